"""The figures of a range of commits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from spbench._api import StrPath
from spbench._api.options import HistoryOptions, with_keywords

if TYPE_CHECKING:
    import pandas as pd

    from spbench._model.columns import Row


@with_keywords(HistoryOptions)
def history(
    range: str,
    *,
    metric: str | Sequence[str] | None = None,
    threshold: float | str = 5,
    max_commits: int = 50,
    plot: StrPath | None = None,
    **options: Unpack[HistoryOptions],
) -> pd.DataFrame:
    """Measure the commits of a range such as "v1..main": a row for each commit and metric.

        spbench.history("v1..main", bench="mine_tbb_farm", plot="trend.png")

    `change` is the ratio at a commit where paired runs have confirmed a step, and else empty.
    `metric` is throughput unless given, and `threshold` is in percent. Of more than `max_commits`,
    that many are measured, and a step is narrowed down by bisection. `plot` saves the trend as PNG,
    SVG or PDF. The options are those of `run`, and `repeat` is 3 by default.
    """
    from spbench._experiments.history.trends import COLUMNS
    from spbench._results.frames import to_frame

    settings = {"metric": metric, "threshold": threshold, "max_commits": max_commits}
    if plot:
        check_plot(plot)
    rows = measured_rows(range, {"quiet": True, **settings, **options})
    if plot:
        save_plot(rows, plot)
    return to_frame(rows, COLUMNS)


def measured_rows(span: str, given: Mapping[str, object]) -> list[Row]:
    from spbench._experiments.history.trends import history_rows
    from spbench._model.flags import QUIET, parse_values
    from spbench._ui.run_report import RunReport

    quiet = parse_values({"quiet": given.get("quiet")}, [QUIET]).get("quiet", False)
    with RunReport(quiet, as_json=False) as report:
        report.shows(given.get("metric"))
        rows = history_rows(str(span), given, report)
    if not quiet:
        report.conclude(with_tables=False)
    return rows


def check_plot(file: StrPath) -> None:
    from spbench._util.errors import UsageError

    if Path(file).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"-plot {file}: the name must end in .png, .svg or .pdf.")


def save_plot(rows: Sequence[Row], file: StrPath) -> Path:
    from spbench._analysis.plots import figure
    from spbench._analysis.plots.choices import Choices
    from spbench._analysis.plots.history import draw
    from spbench._results.protect import save_beside_results

    path = Path(file).expanduser()
    with figure.styled(usual := Choices()):
        contents = figure.render(draw(rows)[0], figure.format_of(path), usual)
    return save_beside_results(path, contents, None, "-plot")
