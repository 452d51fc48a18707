"""Between rows and pandas DataFrames."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from spbench._model.columns import (
    BATCH_ITEMS,
    FIRST_COLUMNS,
    INTEGER,
    NUMBER,
    RUN_COLUMNS,
    SIZE,
    SWITCH,
    TIME,
    Row,
    batch_items,
)
from spbench._model.notes import note_columns
from spbench._results.read import distinct
from spbench._util.errors import UsageError

_BLOCK_ROWS = 128  # A pass over all the rows for each column would miss the cache each time.
_DTYPES = {NUMBER: "float64", INTEGER: "Int64", SIZE: "Int64", SWITCH: "boolean"}


def _typed(values: list[object], kind: str) -> "pd.Series":
    if kind == TIME:
        return pd.to_datetime(pd.Series(values, dtype=object), utc=True, format="ISO8601")
    has_auto = kind == SIZE and "auto" in values
    return pd.Series(values, dtype="object" if has_auto else _DTYPES.get(kind, "object"))


def to_frame(rows: list[Row], columns: Mapping[str, str] = RUN_COLUMNS) -> pd.DataFrame:
    """A frame with all the columns of a run also gets a column for each note of its runs.

    A frame with the batch size, which may be "auto", also gets it as a number.
    """
    if "batch_size" in columns:
        columns = {**columns, BATCH_ITEMS: NUMBER}
    if RUN_COLUMNS.keys() <= columns.keys():
        columns = {**columns, **dict.fromkeys(note_columns(rows), NUMBER)}
    values: dict[str, list[object]] = {name: [] for name in columns}
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        for name, column in values.items():
            column += (
                map(batch_items, block) if name == BATCH_ITEMS else [x.get(name) for x in block]
            )
    return pd.DataFrame({name: _typed(values.pop(name), kind) for name, kind in columns.items()})


def _plain_values(column: "pd.Series") -> list[Any]:
    """The column as Python values, with None for what is missing."""
    values = column.astype(object).where(column.notna(), None).tolist()
    if pd.api.types.is_datetime64_any_dtype(column):
        return [each and each.isoformat(timespec="microseconds") for each in values]
    return [each.item() if hasattr(each, "item") else each for each in values]


def runs_in(runs: object) -> list[Row]:
    """The rows of a frame of runs, or of one row of such a frame."""
    if hasattr(runs, "_asdict"):
        runs = runs._asdict()
    if isinstance(runs, pd.Series | Mapping):
        runs = pd.DataFrame([dict(runs)])
    if not isinstance(runs, pd.DataFrame):
        raise UsageError(
            "those are not runs. Give what spbench.load or spbench.run returns, or a path."
        )
    if lacking := [name for name in FIRST_COLUMNS if name not in runs.columns]:
        # Without a setting's column, runs that differ in it would be pooled.
        raise UsageError(
            f"the frame lacks the column {lacking[0]}. Choose rows of it, and not columns."
        )
    columns = {str(name): _plain_values(column) for name, column in runs.items()}
    columns |= {name: [None] * len(runs) for name in RUN_COLUMNS if name not in columns}
    rows = [dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True)]
    return distinct(rows, "The frame")


def folder_in(run: object) -> Path:
    """The folder of a run that is given as a row, a frame of one run, or a path."""
    if isinstance(run, pd.DataFrame):
        if len(run) != 1:
            raise UsageError(
                f"that is {len(run)} runs. Choose one, as in runs.iloc[0], or call traces."
            )
        run = run.iloc[0]
    folder = getattr(run, "run_dir", run)
    if isinstance(run, pd.Series | Mapping):
        folder = run.get("run_dir")
    if not isinstance(folder, str | Path):
        raise UsageError("that is not a stored run. Give a row of spbench.load, or its run_dir.")
    return Path(folder)
