"""What `sustain` prints."""

from collections.abc import Sequence

from spbench._model.columns import METRICS, Row
from spbench._planning import differences
from spbench._ui.progress import say
from spbench._ui.tables import print_table
from spbench._util.numbers import figure


def _swept(rows: Sequence[Row]) -> list[str]:
    return differences.differing(list(map(differences.settings_of, rows)))


def print_rates(rows: Sequence[Row]) -> None:
    headings = {
        "sustainable_rate": "sustainable_rate\nitems/s",
        "unpaced_rate": "unpaced\nitems/s",
        "response_p99_ms": "response\np99 ms",
    }
    if any(row["output_delay_p99_ms"] for row in rows):
        headings["output_delay_p99_ms"] = METRICS["output_delay_p99_ms"].heading
    lines = []
    apart = ["input"] * (len({row["input"] for row in rows}) > 1) + _swept(rows)
    for row in rows:
        settings = differences.settings_of(row)
        line = [row["benchmark"], str(row["nthreads"])]
        line += [differences.as_text(settings[key]) for key in apart]
        line += [figure(row[key]) for key in headings]
        lines.append([*line, row["limit"] or "-", figure(row["probes"])])
    headers = ["benchmark", "nthreads", *apart, *headings.values(), "limited\nby", "probes"]
    print_table(headers, lines)


def _problem_of(row: Row, swept: Sequence[str]) -> str | None:
    if row["sustainable_rate"] or row["status"] is None:
        return None
    exceeded = "the backlog grew"
    if row["limit"] != "backlog" and not row["error"]:
        bound_ms = row[f"max_{row['limit']}_ms"]
        exceeded = f"{row['limit'].replace('_', ' ')} was above {bound_ms:g} ms"
    cause = row["error"] or f"no rate held. Even at 1% of the unpaced one, {exceeded}"
    apart = differences.describe(differences.settings_of(row), swept)
    return f"{row['benchmark']}{f' ({apart})' if apart else ''}: {cause}"


def problems_of(rows: Sequence[Row]) -> list[str]:
    """A sentence for each search that found no rate."""
    swept = _swept(rows)
    return [problem for row in rows if (problem := _problem_of(row, swept))]


def say_problems(rows: Sequence[Row]) -> int:
    """Prints an error for each search that found no rate. Returns the exit code."""
    problems = problems_of(rows)
    for problem in problems:
        say(f"Error: {problem}.")
    return 1 if problems else 0
