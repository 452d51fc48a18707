"""The explanations of stored runs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from spbench._analysis.configurations import counted, ok_rows
from spbench._analysis.explain.explanation import Explanation, explain
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._results import layout
from spbench._results.run_files import read_each, read_stages
from spbench._util.errors import UsageError


def with_stages(rows: Iterable[Row]) -> list[Row]:
    """The runs that have the data. A run of the first release never has it."""
    return [
        row for row in rows if row["run_dir"] and Path(row["run_dir"], layout.STAGES_FILE).exists()
    ]


def timed_runs(rows: Sequence[Row]) -> list[Row]:
    """The runs that count and that have the data. Raises UsageError if there is none."""
    if found := with_stages(good := ok_rows(rows)):
        return found
    which = f"none of the {len(good):,} runs has" if len(good) > 1 else "the run does not have"
    raise UsageError(
        f"{which} the times of its stages. Make runs with `spbench explain -bench "
        f"{good[-1]['benchmark']}`, or with -latency-monitor."
    )


def explain_stored(rows: Sequence[Row], observer: Observer) -> list[Explanation]:
    timed = timed_runs(rows)
    if others := len(counted(rows)) - len(timed):
        observer.notice(f"Runs whose stages were not timed are left out: {others:,}.")
    found = [explain(row, data) for row, data in read_each(timed, read_stages)]
    if not found:
        raise UsageError("the times of the stages cannot be read in any of the runs.")
    return found
