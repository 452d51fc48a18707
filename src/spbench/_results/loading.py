"""What the public functions take as `runs`."""

import os
from pathlib import Path

from spbench._model.columns import Row
from spbench._results.read import read_rows
from spbench._util import paths


class Rows(list[Row]):
    """Runs that a command has read. Unlike a frame, they save the half second to import pandas."""

    def __init__(self, rows: list[Row], source: Path | None) -> None:
        super().__init__(rows)
        self.source = source


def source_of(runs: object) -> Path | None:
    """The path that the runs are read from, or None for a frame."""
    if isinstance(runs, Rows):
        return runs.source
    return paths.results(runs) if runs is None or isinstance(runs, str | os.PathLike) else None


def rows_of(runs: object) -> list[Row]:
    if isinstance(runs, Rows):
        return runs
    if source := source_of(runs):
        return read_rows(source)
    from spbench._results.frames import runs_in

    return runs_in(runs)
