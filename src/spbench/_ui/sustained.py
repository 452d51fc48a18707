"""What `sustain` prints."""

from collections.abc import Sequence

from spbench._results.schema import Row
from spbench._ui.progress import say
from spbench._ui.tables import figure, print_table


def print_rates(rows: Sequence[Row]) -> None:
    print_table(
        [
            "benchmark",
            "nthreads",
            "sustainable_rate\nitems/s",
            "unpaced\nitems/s",
            "response\np99 ms",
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
                row["limit"] or "-",
                figure(row["probes"]),
            ]
            for row in rows
        ],
    )


def problem_of(row: Row) -> str | None:
    if row["sustainable_rate"] or row["status"] is None:
        return None
    broken = (
        f"p99 was above {row['max_p99_ms']:g} ms" if row["limit"] == "p99" else "the backlog grew"
    )
    cause = row["error"] or f"no rate held. Even at 1% of the unpaced one, {broken}"
    return f"{row['benchmark']}: {cause}"


def say_problems(rows: Sequence[Row]) -> int:
    """Returns the exit code."""
    problems = [problem for row in rows if (problem := problem_of(row))]
    for problem in problems:
        say(f"Error: {problem}.")
    return 1 if problems else 0
