"""What `sustain` prints."""

from collections.abc import Sequence

from spbench._model.columns import Row
from spbench._ui.progress import say
from spbench._ui.tables import print_table
from spbench._util.numbers import figure


def print_rates(rows: Sequence[Row]) -> None:
    delays = any(row["output_delay_p99_ms"] for row in rows)
    print_table(
        [
            "benchmark",
            "nthreads",
            "sustainable_rate\nitems/s",
            "unpaced\nitems/s",
            "response\np99 ms",
            *["output delay\np99 ms"] * delays,
            "limited\nby",
            "probes",
        ],
        [
            [
                row["benchmark"],
                str(row["nthreads"]),
                *(
                    figure(row[key])
                    for key in ("sustainable_rate", "unpaced_rate", "response_p99_ms")
                ),
                *[figure(row["output_delay_p99_ms"])] * delays,
                row["limit"] or "-",
                figure(row["probes"]),
            ]
            for row in rows
        ],
    )


def problem_of(row: Row) -> str | None:
    if row["sustainable_rate"] or row["status"] is None:
        return None
    broken = "the backlog grew"
    if row["limit"] != "backlog" and not row["error"]:
        bound_ms = row[f"max_{row['limit']}_ms"]
        broken = f"{row['limit'].replace('_', ' ')} was above {bound_ms:g} ms"
    cause = row["error"] or f"no rate held. Even at 1% of the unpaced one, {broken}"
    return f"{row['benchmark']}: {cause}"


def say_problems(rows: Sequence[Row]) -> int:
    """Returns the exit code."""
    problems = [problem for row in rows if (problem := problem_of(row))]
    for problem in problems:
        say(f"Error: {problem}.")
    return 1 if problems else 0
