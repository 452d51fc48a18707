"""Between rows and pandas DataFrames."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from spbench._model.columns import INTEGER, NUMBER, RUN_COLUMNS, SIZE, SWITCH, TIME, Row
from spbench._results.read import distinct
from spbench._util.errors import UsageError

_BLOCK_ROWS = 128


def _typed(values: list[object], kind: str) -> "pd.Series":
    if kind == TIME:
        return pd.to_datetime(pd.Series(values, dtype=object), utc=True, format="ISO8601")
    if kind == NUMBER:
        return pd.Series(values, dtype="float64")
    if kind == INTEGER or (kind == SIZE and "auto" not in values):
        return pd.Series(values, dtype="Int64")
    if kind == SWITCH:
        return pd.Series(values, dtype="boolean")
    return pd.Series(values, dtype=object)


def to_frame(rows: list[Row], columns: Mapping[str, str] = RUN_COLUMNS) -> pd.DataFrame:
    """In blocks: a pass over very many rows for each column would miss the cache each time."""
    values: dict[str, list[object]] = {name: [] for name in columns}
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        for name, column in values.items():
            column += [row.get(name) for row in block]
    return pd.DataFrame({name: _typed(values.pop(name), kind) for name, kind in columns.items()})


def to_rows(frame: pd.DataFrame) -> list[Row]:
    """With plain Python values, and None for what is missing."""

    def plain(column: "pd.Series") -> list[Any]:
        values = column.astype(object).where(column.notna(), None).tolist()
        if pd.api.types.is_datetime64_any_dtype(column):
            return [each and each.isoformat(timespec="microseconds") for each in values]
        return [each.item() if hasattr(each, "item") else each for each in values]

    columns = {str(name): plain(column) for name, column in frame.items()}
    return [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]


def runs_in(runs: object) -> list[Row]:
    """From a frame of runs, or one of its rows."""
    if hasattr(runs, "_asdict"):
        runs = runs._asdict()
    if isinstance(runs, pd.Series | Mapping):
        runs = pd.DataFrame([dict(runs)])
    if not isinstance(runs, pd.DataFrame):
        raise UsageError(
            "those are not runs. Give what spbench.load or spbench.run returns, or a path."
        )
    if lacking := [name for name in RUN_COLUMNS if name not in runs.columns]:
        # Without a setting's column, runs that differ in it would be pooled.
        raise UsageError(
            f"the frame lacks the column {lacking[0]}. Choose rows of it, and not columns."
        )
    return distinct(to_rows(runs), "The frame")


def folder_in(run: object) -> Path:
    """From a row, a frame of one run, or a path."""
    if isinstance(run, pd.DataFrame):
        if len(run) != 1:
            raise UsageError(
                f"that is {len(run)} runs. Choose one, as in runs.iloc[0], or call traces."
            )
        run = run.iloc[0]
    folder = (
        run.get("run_dir") if isinstance(run, pd.Series | Mapping) else getattr(run, "run_dir", run)
    )
    if not isinstance(folder, str | Path):
        raise UsageError("that is not a stored run. Give a row of spbench.load, or its run_dir.")
    return Path(folder)
