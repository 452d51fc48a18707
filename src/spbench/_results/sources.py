"""What the public functions take as `runs`."""

import os

from spbench import _paths
from spbench._results.read import read_rows
from spbench._results.schema import Row


class Rows(list[Row]):
    """Runs that a command has read, which saves it the half second of importing pandas."""


def rows_of(runs: object) -> list[Row]:
    if isinstance(runs, Rows):
        return runs
    if runs is None or isinstance(runs, str | os.PathLike):
        return read_rows(_paths.results(runs))
    from spbench._results.frames import runs_in

    return runs_in(runs)
