"""The files of a run beside run.json."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from spbench._model.columns import NUMBER, OPERATOR_COLUMNS, SWITCH_COLUMNS, TRACE_COLUMNS, Row
from spbench._model.stages import TIMELINE_COLUMNS, Stages
from spbench._results import layout
from spbench._results.csv_files import read_csv
from spbench._results.read import Details, decode, leave_out, read_rows
from spbench._util.errors import UsageError
from spbench._util.spreadsheets import column_key

_T = TypeVar("_T")


def read_trace(path: Path) -> list[Row]:
    """The trace in a run's folder, or in the file that `path` names."""
    file = path if path.is_file() else path / layout.TRACE_FILE
    return read_csv(file, TRACE_COLUMNS, ("time_s", "items"))


def read_operators(folder: Path) -> list[Row]:
    return read_csv(folder / layout.OPERATORS_FILE, OPERATOR_COLUMNS, ("operator", "items"))


def read_batches(folder: Path) -> list[Row]:
    columns = [each["operator"] for each in read_operators(folder)]
    keys = {name: column_key(name) for name in batch_columns(columns)}
    kinds = dict.fromkeys(keys.values(), NUMBER)
    rows = read_csv(folder / layout.BATCHES_FILE, kinds, list(kinds))
    return [{name: row[key] for name, key in keys.items()} for row in rows]


def batch_columns(operators: list[str]) -> list[str]:
    """The operators' names as columns. A name that two operators share gets its position."""
    keys = [column_key(name) for name in operators]
    return [
        name if keys.count(key) == 1 else f"{name}_{place}"
        for place, (name, key) in enumerate(zip(operators, keys, strict=True))
    ]


def read_stages(folder: Path) -> Stages:
    return decode(folder / layout.STAGES_FILE, Stages)


def read_timeline(folder: Path) -> list[Row]:
    needed = ("stage", "thread", "start_ms", "end_ms")
    return read_csv(folder / layout.TIMELINE_FILE, TIMELINE_COLUMNS, needed)


def read_switches(folder: Path) -> list[Row]:
    return read_csv(folder / layout.SWITCHES_FILE, SWITCH_COLUMNS, ("time_s", "queue", "wait"))


def read_sources(folder: Path) -> list[Row]:
    return read_rows(folder / layout.SOURCES_FOLDER)


def read_details(folder: Path) -> Details:
    return decode(folder / layout.RUN_FILE, Details)


def read_each(rows: Iterable[Row], read: Callable[[Path], _T]) -> Iterator[tuple[Row, _T]]:
    """Each run with what `read` finds in its folder. A damaged run is reported and left out."""
    for row in rows:
        try:
            if not row.get("run_dir"):
                raise UsageError(f"the run {row.get('run_id')} has no folder.")
            contents = read(Path(row["run_dir"]))
        except UsageError as error:
            leave_out(error, "What that file holds")
        else:
            yield row, contents
