"""The file that -timeline names."""

import os
from collections.abc import Sequence
from pathlib import Path

from spbench._analysis.configurations import counted, name_of
from spbench._analysis.export.chrome_trace import chrome_trace
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._results.protect import check_not_a_result, save_beside_results
from spbench._results.run_files import read_each, read_timeline
from spbench._ui.progress import say
from spbench._util.errors import UsageError

_MOST_RUNS = 8
_FLAG = "-timeline"


def check_timeline(path: str) -> None:
    """Raises UsageError now, and not after the runs, if the file cannot be written."""
    file = Path(path).absolute()
    if file.suffix.lower() != ".json":
        raise UsageError(f"{_FLAG} {path}: the name must end in .json.")
    existing = next(each for each in (file, *file.parents) if each.exists())
    if existing.is_dir() == (existing == file):
        cause = "it is a folder" if existing == file else f"{existing} is not a folder"
        raise UsageError(f"{_FLAG} {path}: {cause}.")
    if not os.access(existing, os.W_OK):
        raise UsageError(f"{_FLAG} {path}: {existing} cannot be written.")
    check_not_a_result(file, None, _FLAG)


def write_timeline(path: str, rows: Sequence[Row], observer: Observer) -> Path | None:
    """Writes the timelines of the latest of the stored runs. Returns None if no run has one."""
    rows = [row for row in counted(rows) if row["run_dir"] and row["items"]]
    if len(rows) > _MOST_RUNS:
        observer.notice(f"{path} has only the latest {_MOST_RUNS} of the {len(rows):,} runs.")
    found = read_each(rows[-_MOST_RUNS:], read_timeline)
    if not (runs := [(f"{name_of(row)} ({row['run_id']})", calls) for row, calls in found]):
        observer.notice(f"No run has a timeline, so {path} was not written.")
        return None
    return save_beside_results(Path(path), chrome_trace(runs), None, _FLAG)


def tell_of_timeline(path: Path) -> None:
    say(f"The timeline is in {path}. Open it at https://ui.perfetto.dev.")
