"""Runs and traces as pandas DataFrames."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from spbench._errors import UsageError, describe
from spbench._results import schema
from spbench._results.read import DamagedRunError, read_row, read_trace, run_folders
from spbench._results.schema import Row


def _typed(values: list[object], kind: str) -> "pd.Series":
    if kind == schema.TIME:
        return pd.to_datetime(pd.Series(values, dtype=object), utc=True, format="ISO8601")
    if kind == schema.NUMBER:
        return pd.Series(values, dtype="float64")
    if kind == schema.INTEGER or (kind == schema.SIZE and "auto" not in values):
        return pd.Series(values, dtype="Int64")
    if kind == schema.SWITCH:
        return pd.Series(values, dtype="boolean")
    return pd.Series(values, dtype=object)


def _frame(rows: list[Row], columns: Mapping[str, str]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: _typed([row.get(name) for row in rows], kind) for name, kind in columns.items()}
    )


def runs_frame(rows: list[Row]) -> pd.DataFrame:
    return _frame(rows, schema.RUN_COLUMNS)


def load_runs(folder: Path) -> pd.DataFrame:
    try:
        folders = [folder] if (folder / schema.RUN_FILE).exists() else run_folders(folder)
    except OSError as error:
        raise UsageError(f"cannot read the results folder {folder}: {describe(error)}.") from None
    rows = []
    for each in folders:
        try:
            if row := read_row(each):
                rows.append(row)
        except DamagedRunError as error:
            warnings.warn(f"{error} That run is left out.", stacklevel=3)
    return runs_frame(rows)


def folder_of(run: object) -> Path:
    """From a row, a frame of one run, or a path."""
    if isinstance(run, pd.DataFrame):
        if len(run) != 1:
            raise UsageError(f"that is {len(run)} runs. Choose one, as in runs.iloc[0].")
        run = run.iloc[0]
    folder = (
        run.get("run_dir") if isinstance(run, pd.Series | Mapping) else getattr(run, "run_dir", run)
    )
    if not isinstance(folder, str | Path):
        raise UsageError("that is not a stored run. Give a row of spbench.load, or its run_dir.")
    return Path(folder)


def load_trace(folder: Path) -> pd.DataFrame:
    return _frame(read_trace(folder), schema.TRACE_COLUMNS)
