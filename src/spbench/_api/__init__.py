"""The public functions. They import late, since `import spbench` also starts every command."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import pandas as pd

    from spbench._results.loading import Rows

StrPath: TypeAlias = str | os.PathLike[str]
# Runs are a frame that `load` or `run` returned, one of its rows, or a path that `load` takes.
Runs: TypeAlias = "pd.DataFrame | pd.Series | Rows | StrPath | None"
