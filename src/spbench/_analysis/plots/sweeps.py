"""A figure against one setting: threads, batch size or offered rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from spbench._analysis.baselines import is_sequential
from spbench._analysis.configurations import Group, group, group_by, group_on, identity_without
from spbench._analysis.disturbance import with_mark
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.axis import cut_long_bars, finish_axis, finish_metric_axis, set_ticks
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Facet, Line
from spbench._analysis.plots.points import (
    BARS_NOTE,
    FEW_ITEMS_NOTE,
    Point,
    draw_points,
    shift,
    shifts_pt,
)
from spbench._analysis.plots.style import Style
from spbench._model.columns import RELATIVE, Column, Row
from spbench._model.registry import UNREPLICATED
from spbench._model.workers import counts_in

_MOST_TICKS = 16
_MOST_COUNTS_LISTED = 4


def _shares_nthreads(row: Row) -> bool:
    return bool(row["workers"]) and sum(counts_in(row["workers"]).values()) == row["nthreads"]


@dataclass(frozen=True)
class Sweep:
    column: str
    label: str
    needs: str  # An error names this flag when no run has the setting.
    along: tuple[str, ...] = ()  # These other settings may change along a line.

    def groups(self, rows: Sequence[Row]) -> list[Group]:
        """A group of runs for each line."""
        usable = [row for row in rows if isinstance(row[self.column], int | float)]
        columns = identity_without(self.column, *self.along)
        if self.column != "nthreads":
            return group(usable, columns)
        # Under -workers auto, each total of workers has its own split, and all make one line.
        lines = group((row for row in usable if not _shares_nthreads(row)), columns)
        shared = [row for row in usable if _shares_nthreads(row)]
        for each in group(shared, [name for name in columns if name != "workers"]):
            if len(group_on(each.rows, ["nthreads", "workers"])) > len(self.points(each.rows)):
                lines += group(each.rows, columns)
            else:
                lines.append(Group(each.settings | {"workers": "sharing nthreads"}, each.rows))
        return lines

    def points(self, rows: Sequence[Row]) -> dict[float, list[Row]]:
        """The runs at each x. The runs of one relative rate are one point, at their mean rate."""
        points: dict[float, list[Row]] = {}
        for each in group_on(rows, (self.column, *self.along)):
            points.setdefault(fmean(row[self.column] for row in each.rows), []).extend(each.rows)
        return dict(sorted(points.items()))


SWEEPS = {
    "scaling": Sweep("nthreads", "Workers per farm (nthreads)", "-nthreads"),
    "batches": Sweep("batch_size", "Batch size (items)", "a fixed -batch-size"),
    "rate": Sweep("frequency", "Offered rate (items/s)", "-frequency", ("relative_rate",)),
}


def _points(sweep: Sweep, line: Line, metric: Column) -> list[Point]:
    found = (
        (x, Repetitions(rows).estimate(metric), rows) for x, rows in sweep.points(line.rows).items()
    )
    return [Point(Estimate(x, len(rows)), y, rows) for x, y, rows in found if y]


def _threads_used(line: Line) -> str:
    """The threads seen, for the legend. A number at each point would hide nearby points."""
    points = SWEEPS["scaling"].points([row for row in line.rows if row["threads_seen"]])
    seen = {x: round(fmean(row["threads_seen"] for row in rows)) for x, rows in points.items()}
    counts = [str(each) for each in seen.values()]
    if len(set(counts)) == 1:
        counts = counts[:1]
    elif len(seen) > 2:
        (x0, y0), (x1, y1) = list(seen.items())[:2]
        slope = (y1 - y0) / (x1 - x0)
        if slope >= 1 and all(y == y0 + slope * (x - x0) for x, y in seen.items()):
            factor, rest = "" if slope == 1 else f"{slope:g}", y0 - slope * x0
            counts = [f"{factor}n {'-' if rest < 0 else '+'} {abs(rest):g}".removesuffix(" + 0")]
    if len(counts) > _MOST_COUNTS_LISTED:
        counts = [f"{min(seen.values())} to {max(seen.values())}"]
    return f" [{', '.join(counts)}]" if counts else ""


def _threads_by_name(canvas: Canvas) -> dict[str, str]:
    """A line that uses other threads in each facet gets no count, since it has one legend entry."""
    lines = group_by((line for facet in canvas.facets for line in facet.lines), lambda x: x.name)
    found = {name: set(map(_threads_used, alike)) for name, alike in lines.items()}
    return {name: texts.pop() if len(texts) == 1 else "" for name, texts in found.items()}


def _is_level(sweep: Sweep, line: Line, facet: Facet) -> bool:
    """Whether the line is one run's figure for the others to be read against, and has no x."""
    if sweep.column == "nthreads":
        return line.rows[0]["pattern"] in UNREPLICATED and len(facet.lines) > 1
    others = (each for each in facet.lines if not is_sequential(each.rows[0]))
    is_one_point = sweep.column == "batch_size" and len(sweep.points(line.rows)) == 1
    return is_one_point and is_sequential(line.rows[0]) and any(others)


def _draw_level(axes: Axes, line: Line, point: Point, canvas: Canvas) -> Artist:
    if ends := point.y.interval:
        axes.axhspan(*ends, color=line.style["color"], alpha=0.15, linewidth=0)
        canvas.add_note(BARS_NOTE)
        canvas.add_note("A band is the interval of its level line.")
    if point.y.has_few_items:
        canvas.add_note(FEW_ITEMS_NOTE)
    look: Style = line.style | {
        "markevery": [1, 2],
        "transform": axes.get_yaxis_transform(),
        "zorder": 1.9,
    }
    (handle,) = axes.plot([0, 0.03, 0.97, 1], [point.y.value] * 4, label=line.name, **look)
    return handle


def draw(sweep: Sweep, facet: Facet, canvas: Canvas) -> list[float]:
    """Returns the values of the setting that have points."""
    threads = _threads_by_name(canvas) if sweep.column == "nthreads" else {}
    if any(threads.values()):
        canvas.add_note("In brackets: the threads really used.")
    xs: set[float] = set()
    for axes, name in facet.panels:
        metric = metric_for(name, [row for each in canvas.facets for row in each.rows])
        found = [(x, points) for x in facet.lines if (points := _points(sweep, x, metric))]
        if not (values := [each.y.value for _, points in found for each in points]):
            canvas.leave_empty(axes, name)
            continue
        curves = [(line, points) for line, points in found if not _is_level(sweep, line, facet)]
        drawn = [draw_points(axes, line, points, canvas) for line, points in curves]
        for (line, points), artists in zip(curves, drawn, strict=True):
            canvas.add_entry(line.name + threads.get(line.name, ""), artists[0])
            xs |= {each.x.value for each in points}
        for line, points in (each for each in found if _is_level(sweep, each[0], facet)):
            entry = with_mark(line.name + threads.get(line.name, ""), line.rows)
            entry += "*" * points[0].y.has_few_items
            canvas.add_entry(entry, _draw_level(axes, line, points[0], canvas), rank=1)
        finish_metric_axis(axes.yaxis, metric, values, False if name in RELATIVE else None)
        cut_long_bars(axes.yaxis, values)
        for artists, by_pt in zip(drawn, shifts_pt([x for _, x in curves], canvas), strict=True):
            shift(axes, artists, by_pt)
    for axes, _ in facet.panels:
        _finish_x(axes, sweep, sorted(xs))
    facet.panels[-1][0].set_xlabel(sweep.label)
    return sorted(xs)


def _finish_x(axes: Axes, sweep: Sweep, xs: list[float]) -> None:
    if not xs:
        axes.set_xticks([])
        return
    if sweep.column == "nthreads":
        margin = max(0.4, 0.07 * (xs[-1] - xs[0]))
        axes.set_xlim(xs[0] - margin, xs[-1] + margin)
        set_ticks(axes.xaxis, MaxNLocator(integer=True))
    else:
        finish_axis(axes.xaxis, "", xs, None if sweep.along else xs[-1] >= 16 * xs[0])
        if axes.get_xscale() == "log":
            margin = (xs[-1] / xs[0]) ** 0.08
            axes.set_xlim(xs[0] / margin, xs[-1] * margin)
    gaps = np.diff(axes.xaxis.get_transform().transform(np.array(xs, float)))
    is_even = len(xs) < 3 or gaps.min() >= gaps.sum() / _MOST_TICKS
    if not sweep.along and is_even:
        set_ticks(axes.xaxis, FixedLocator(xs))
        axes.xaxis.set_minor_locator(NullLocator())
