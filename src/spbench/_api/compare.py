"""The regression gate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

from spbench._api import Runs
from spbench._api.options import CompareOptions, with_keywords

if TYPE_CHECKING:
    import pandas as pd

    from spbench._model.columns import Row


@with_keywords(CompareOptions)
def compare(
    base: Runs,
    candidate: Runs,
    *,
    metric: str | Sequence[str] | None = None,
    threshold: float | str = 5,
    ignore: str | Sequence[str] = (),
    where: Mapping[str, object] | None = None,
    paired: bool = False,
    **options: Unpack[CompareOptions],
) -> pd.DataFrame:
    """Judge a candidate against a base: a row for each configuration and metric, with a `verdict`.

        spbench.compare("before", "after", metric="throughput")
        spbench.compare("git:main", "git:HEAD", paired=True, bench="mine_tbb_farm")

    Each side is a label in `results`, a results folder or a frame of runs. `where` has filters, as
    `load` takes them. `threshold` is in percent. `metric` is throughput and p99 unless given.
    It may be a note or an added column, for which lower is better unless it is `NAME:higher`.
    The verdict is `inconclusive`, with the cause in `note`, if disturbed runs could explain it.

    With `paired`, each side is a benchmark's name, a folder that holds spbench-own/, "git:REF" or a
    checkout of spbench. They are built and run here in alternation, ten times unless `repeat` says
    otherwise. The options are then those of `run`, and `candidate_param` has parameters for the
    candidate alone.
    """
    from spbench._analysis.verdicts import COLUMNS
    from spbench._results.frames import to_frame

    settings = {"metric": metric, "threshold": threshold, "ignore": ignore or None}
    given = {"quiet": True, **settings, "paired": paired, **options}
    return to_frame(judged_rows(base, candidate, given, where or {}), COLUMNS)


def judged_rows(
    base: object, candidate: object, given: Mapping[str, object], where: Mapping[str, object]
) -> list[Row]:
    from spbench._experiments.compare import compare_rows
    from spbench._model.flags import QUIET, parse_values
    from spbench._ui.run_report import RunReport

    quiet = parse_values({"quiet": given.get("quiet")}, [QUIET]).get("quiet", False)
    with RunReport(quiet, as_json=False) as report:
        report.shows(given.get("metric"))
        rows = compare_rows(base, candidate, given, where, report)
    if not quiet:
        report.conclude(with_tables=False)
    return rows
