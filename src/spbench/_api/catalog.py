"""What can be run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def benchmarks(
    bench: str | Sequence[str] | None = None,
    *,
    app: str | Sequence[str] | None = None,
    ppi: str | Sequence[str] | None = None,
    params: bool = False,
) -> pd.DataFrame:
    """A row for each benchmark, your own included, as `spbench list` gives them.

        spbench.benchmarks(app="bzip2").query("available")
        spbench.benchmarks("synthetic_threads_farm", params=True)

    `bench`, `app` and `ppi` take names or globs. If a benchmark is not `available` on this machine,
    `reason` says what it needs. With `params`, the rows are the parameters that `param` takes.
    """
    import warnings

    from spbench._catalog.selection import select
    from spbench._model import flags
    from spbench._planning import listing
    from spbench._planning.skipping import fault_notices
    from spbench._results.frames import to_frame

    selection = flags.parse_values({"bench": bench, "app": app, "ppi": ppi}, flags.SELECTION)
    chosen = select(**selection)
    for notice in fault_notices(selection.get("benchmark", ())):
        warnings.warn(notice, stacklevel=2)
    if params:
        return to_frame(listing.param_rows(chosen), listing.PARAM_COLUMNS)
    return to_frame(listing.benchmark_rows(chosen), listing.BENCHMARK_COLUMNS)
