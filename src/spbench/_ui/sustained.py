"""What `sustain` prints."""

from collections.abc import Sequence

from spbench._model.columns import METRICS, Row
from spbench._ui.progress import say
from spbench._ui.tables import print_table
from spbench._util.numbers import figure


def print_rates(rows: Sequence[Row]) -> None:
    headings = {
        "sustainable_rate": "sustainable_rate\nitems/s",
        "unpaced_rate": "unpaced\nitems/s",
        "response_p99_ms": "response\np99 ms",
    }
    if any(row["output_delay_p99_ms"] for row in rows):
        headings["output_delay_p99_ms"] = METRICS["output_delay_p99_ms"].heading
    lines = []
    for row in rows:
        line = [row["benchmark"], str(row["nthreads"]), *(figure(row[key]) for key in headings)]
        lines.append([*line, row["limit"] or "-", figure(row["probes"])])
    print_table(["benchmark", "nthreads", *headings.values(), "limited\nby", "probes"], lines)


def problem_of(row: Row) -> str | None:
    if row["sustainable_rate"] or row["status"] is None:
        return None
    exceeded = "the backlog grew"
    if row["limit"] != "backlog" and not row["error"]:
        bound_ms = row[f"max_{row['limit']}_ms"]
        exceeded = f"{row['limit'].replace('_', ' ')} was above {bound_ms:g} ms"
    cause = row["error"] or f"no rate held. Even at 1% of the unpaced one, {exceeded}"
    return f"{row['benchmark']}: {cause}"


def say_problems(rows: Sequence[Row]) -> int:
    """Prints an error for each search that found no rate. Returns the exit code."""
    problems = [problem for row in rows if (problem := problem_of(row))]
    for problem in problems:
        say(f"Error: {problem}.")
    return 1 if problems else 0
