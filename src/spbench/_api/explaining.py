"""Saying why runs were as fast as they were."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from spbench._api.options import ExplainOptions, with_keywords

if TYPE_CHECKING:
    import pandas as pd

    from spbench._api import Runs


@with_keywords(ExplainOptions)
def explain(
    runs: str | Sequence[str] | Runs = None,
    *,
    cores: int | str | Sequence[int] | None = None,
    timeline: str | os.PathLike[str] | None = None,
    **options: Unpack[ExplainOptions],
) -> pd.DataFrame:
    """Name the bottleneck of each run, and return a row for each.

    Given benchmarks and the options of `run`, it makes and stores runs with their stages timed.
    Given a frame of runs, a row of one or a path, it explains those stored runs:

        found = spbench.explain("ferret_threads_pipe-farm", input="small")
        found.summary[0], pandas.DataFrame(found.stages[0])
        spbench.explain(spbench.load(label="monday"))

    The columns are the keys of `spbench explain -json`. `cores` has the core counts that `bounds`
    is for, and `timeline` names a Chrome trace to write. A run that failed has no row, and a run
    that is too short to judge has no bottleneck. Each of those gives a Python warning.
    """
    import pandas as pd

    from spbench._api.explain_request import Request
    from spbench._ui.explanation import JSON_KEYS, ExplainReport, json_rows, print_explanations
    from spbench._ui.tables import print_json

    names = [runs] if isinstance(runs, str) else runs
    are_names = isinstance(names, list | tuple) and all(
        isinstance(each, str) and "/" not in each and not os.path.isdir(each)  # noqa: PTH112
        for each in names
    )
    given = {"cores": cores, "timeline": timeline, "quiet": True, **options}
    request = Request(
        given | {"bench": runs} if are_names and runs else given, None if are_names else runs
    )
    with ExplainReport(request.quiet, collects_notices=True) as report:
        explained = request.carry_out(report)
    rows = json_rows(explained, request.cores)
    if request.as_json:
        print_json(rows)
    elif not request.quiet:
        print_explanations(explained, request.cores)
    report.warn()
    for summary in {each.summary: None for each in explained if not each.bottleneck}:
        warnings.warn(summary, stacklevel=2)
    return pd.DataFrame(rows, columns=JSON_KEYS)
