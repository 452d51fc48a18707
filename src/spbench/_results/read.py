"""Reading runs back from their folders."""

import json
import os
import re
import time
import warnings
from collections.abc import Container
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from spbench._model import columns
from spbench._model.columns import RUN_COLUMNS, STATUSES, Row, setting_cells
from spbench._model.notes import note_cells
from spbench._results import classic_log, layout
from spbench._results.csv_files import read_runs_csv
from spbench._util.errors import UsageError, describe

_RUN_ID = re.compile(r"\d{8}-\d{6}-\d{6}-")
_DRAFT = re.compile(r"\.spbench-\w+\.part")
_WRITING_TAKES_S = 60

_T = TypeVar("_T")
_TYPES: dict[str, Any] = {
    columns.TEXT: str,
    columns.TIME: str,
    columns.INTEGER: int,
    columns.NUMBER: int | float,
    columns.SWITCH: bool,
    columns.SIZE: int | Literal["auto"],
}
_REQUIRED: dict[str, Any] = {"run_id": str, "status": Literal[STATUSES], "benchmark": str}
_FIELDS = [
    (name, _REQUIRED[name]) if name in _REQUIRED else (name, _TYPES[kind] | None, None)
    for name, kind in RUN_COLUMNS.items()
]
# Decoding straight into a struct checks every value, and is several times as quick as `json`.
_Summary: Any = msgspec.defstruct("Summary", _FIELDS, kw_only=True, gc=False)


class _Format(msgspec.Struct):
    format: int


class _Run(_Format):
    summary: _Summary
    spec: Row = {}
    notes: dict[str, float] = {}


class _Warning(msgspec.Struct):
    code: str
    message: str


class Details(msgspec.Struct):
    """The parts of run.json that are not in a run's row."""

    machine: Row
    warnings: list[_Warning]


class DamagedRunError(UsageError):
    """One run cannot be read, though the other runs still can."""


def decode(file: str | Path, shape: type[_T]) -> _T:
    try:
        with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
            data = opened.read()
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(data, type=shape)
        # Unlike msgspec, `json` takes a byte order mark and the escapes of a non-UTF-8 path.
        return msgspec.convert(json.loads(data, parse_constant=_refuse_constant), shape)
    except FileNotFoundError:
        raise DamagedRunError(f"{file} is missing.") from None
    except OSError as error:
        raise DamagedRunError(f"{file} cannot be read: {describe(error)}.") from None
    except msgspec.ValidationError as error:
        raise DamagedRunError(f"{file} is damaged: {error}.") from None
    except (ValueError, RecursionError) as error:
        raise DamagedRunError(f"{file} is damaged, and is not JSON: {error}.") from None


def _refuse_constant(constant: str) -> None:
    raise ValueError(f"it has {constant}")


def _check_format(file: str, number: int) -> None:
    if number > layout.FORMAT:
        raise UsageError(
            f"{file} has format {number}, and this spbench reads up to format {layout.FORMAT}. "
            "Upgrade spbench."
        )


def _folder_names(results: Path) -> list[str]:
    with os.scandir(results) as entries:
        return sorted(each.name for each in entries if each.is_dir())


def run_folders(results: Path) -> list[Path]:
    """The runs' folders, oldest first. A hidden folder is a run that is still being written."""
    return [results / name for name in _folder_names(results) if not name.startswith(".")]


def columns_from_spec(spec: Row) -> Row:
    """The columns that the earliest runs lack, and have only in their specification."""
    return setting_cells(spec, ("items", "latency_monitor", "output", "executor", "monitor_ms"))


def read_row(folder: str | Path) -> Row | None:
    """The run's row, with `run_dir` where the folder is now, or None if the folder is no run."""
    file = f"{folder}/{layout.RUN_FILE}"
    try:
        stored = decode(file, _Run)
    except DamagedRunError:
        if Path(file).exists():  # A file of a newer format may have another shape.
            _check_format(file, decode(file, _Format).format)
        elif not (_RUN_ID.match(Path(folder).name) or Path(folder, layout.TRACE_FILE).exists()):
            return None
        raise
    _check_format(file, stored.format)
    row = msgspec.structs.asdict(stored.summary)
    try:
        datetime.fromisoformat(row["started_at"])
        if row["writes_output"] is None:
            row |= columns_from_spec(stored.spec)
        elif row["monitor_ms"] is None:
            row |= setting_cells(stored.spec, ["monitor_ms"])
    except (ValueError, TypeError):
        raise DamagedRunError(f"{file} is damaged: its started_at or its spec is wrong.") from None
    row["run_dir"] = str(folder)
    if stored.notes and row["status"] == "ok":
        row |= note_cells(stored.notes)
    return row


def leave_out(problem: object, what: str = "That run") -> None:
    warnings.warn(f"{problem} {what} is left out.", stacklevel=2)


def rows_in(results: Path, known: Container[str] = ()) -> list[Row]:
    """The runs in a results folder, but for those whose folders are `known`."""
    rows, names = [], _folder_names(results)
    for name in names:
        folder = f"{results}/{name}"
        try:
            if _DRAFT.fullmatch(name) and _is_abandoned(folder):
                leave_out(f"{folder} is a run that was never written to its end.")
            elif not name.startswith(".") and folder not in known and (row := read_row(folder)):
                rows.append(row)
        except DamagedRunError as error:
            leave_out(error)
    index = results / layout.INDEX_FILE
    if not rows and not any(map(_RUN_ID.match, names)) and index.is_file():
        return read_runs_csv(index)  # The folder was passed on without its runs' folders.
    if not rows and (log := results / classic_log.FILE).is_file():
        return classic_log.read_classic_log(log)
    return rows


def _is_abandoned(draft: str) -> bool:
    with suppress(FileNotFoundError):  # A draft that is gone has just been finished.
        return time.time() - Path(draft).stat().st_mtime > _WRITING_TAKES_S
    return False


def read_rows(path: Path) -> list[Row]:
    """The runs in a results folder, a run's folder, or a CSV file of runs."""
    try:
        if path.is_file():
            is_classic = classic_log.is_classic_log(path)
            rows = classic_log.read_classic_log(path) if is_classic else read_runs_csv(path)
        elif (path / layout.RUN_FILE).exists():
            rows = [row] if (row := read_row(path)) else []
        else:
            rows = rows_in(path)
    except OSError as error:
        raise UsageError(
            f"cannot read the results folder {path}: {describe(error)}. Make runs with "
            "`spbench exec` first, or name another folder with -results."
        ) from None
    return distinct(rows, str(path))


def distinct(rows: list[Row], holder: str) -> list[Row]:
    """The rows without copies of a run, which would count as repetitions."""
    first: dict[object, Row] = {}
    for each in rows:
        if first.setdefault(each["run_id"] or id(each), each) is not each:
            leave_out(f"{holder} has the run {each['run_id']} twice.", "The copy")
    return list(first.values())
