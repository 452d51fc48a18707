"""A figure against one setting: threads, batch size or offered rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from spbench._analysis.configurations import Group, group, group_on, identity_without
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.style import (
    Line,
    Panels,
    add_title_and_legend,
    finish_axis,
    finish_metric_axis,
    lines_for,
)
from spbench._model.columns import Column, Row
from spbench._model.warnings import DISTURBED, RATE_NOT_SUSTAINED
from spbench._model.workers import counts_in
from spbench._util.errors import UsageError

_MOST_TICKS = 12
_RING: dict[str, Any] = {"marker": "o", "markersize": 11, "fillstyle": "none", "linestyle": ""}


def _shares_nthreads(row: Row) -> bool:
    return bool(row["workers"]) and sum(counts_in(row["workers"]).values()) == row["nthreads"]


@dataclass(frozen=True)
class Sweep:
    column: str
    label: str
    metrics: tuple[str, ...]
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


_SPEED = ("throughput", "latency_mean_ms")
_P99 = ("response_p99_ms",)
SWEEPS = {
    "scaling": Sweep("nthreads", "Workers per farm (nthreads)", _SPEED, "-nthreads"),
    "batches": Sweep("batch_size", "Batch size (items)", _SPEED, "a fixed -batch-size"),
    "rate": Sweep("frequency", "Offered rate (items/s)", _P99, "-frequency", ("relative_rate",)),
}


@dataclass(frozen=True)
class _Point:
    x: float
    estimate: Estimate
    overloaded: bool
    disturbed: bool


def _points(sweep: Sweep, line: Line, metric: Column) -> Iterator[_Point]:
    for x, rows in sweep.points(line.rows).items():
        if estimate := Repetitions(rows).estimate(metric):
            overloaded = any(RATE_NOT_SUSTAINED.code in (row["warnings"] or "") for row in rows)
            yield _Point(x, estimate, overloaded, any(map(DISTURBED.is_in, rows)))


def _draw_line(axes: Axes, line: Line, points: list[_Point]) -> Artist:
    xs, ys = [each.x for each in points], [each.estimate.value for each in points]
    (handle,) = axes.plot(xs, ys, label=line.name, **line.style)
    for each in points:
        value, low, high = each.estimate.value, each.estimate.low, each.estimate.high
        if low is not None and high is not None:
            errors, colour = [[value - low], [high - value]], line.style["color"]
            axes.errorbar(each.x, value, errors, fmt="none", ecolor=colour, elinewidth=1, capsize=3)
        if each.overloaded:
            axes.plot(each.x, value, markerfacecolor="white", zorder=3, **line.style)
        if each.disturbed:
            axes.plot(each.x, value, color=line.style["color"], gid="disturbed", **_RING)
    return handle


def _threads_used(line: Line) -> str:
    """The threads seen, for the legend. A number at each point would hide nearby points."""
    points = SWEEPS["scaling"].points([row for row in line.rows if row["threads_seen"]])
    seen = {x: round(fmean(row["threads_seen"] for row in rows)) for x, rows in points.items()}
    counts = [str(each) for each in seen.values()]
    if len(seen) > 4:
        (x0, y0), (x1, y1) = list(seen.items())[:2]
        slope = (y1 - y0) / (x1 - x0)
        if slope >= 1 and all(y == y0 + slope * (x - x0) for x, y in seen.items()):
            factor = "" if slope == 1 else f"{slope:g}"
            counts = [f"{factor}n + {y0 - slope * x0:g}".removesuffix(" + 0")]
    return f" [{', '.join(counts)}]" if counts else ""


def draw(kind: str, rows: Sequence[Row], panels: Panels) -> None:
    sweep = SWEEPS[kind]
    if not (groups := sweep.groups(rows)):
        raise UsageError(f"-kind {kind} needs runs with {sweep.needs}, and these have none.")
    lines, title = lines_for(groups)
    entries: dict[str, Artist] = {}
    every: list[_Point] = []
    for axes, name in panels:
        metric = metric_for(name, [row for line in lines for row in line.rows])
        drawn: list[_Point] = []
        for line in lines:
            if points := list(_points(sweep, line, metric)):
                threads = _threads_used(line) if kind == "scaling" else ""
                entries[line.name + threads] = _draw_line(axes, line, points)
                drawn += points
        if not drawn:
            raise UsageError(f"-metric {metric.name}: these runs did not measure that.")
        finish_metric_axis(axes.yaxis, metric, [each.estimate.value for each in drawn])
        _cut_long_bars(axes, [each.estimate.value for each in drawn])
        every += drawn
    for axes, _ in panels:
        _finish_x(axes, kind, sorted({each.x for each in every}))
    panels[-1][0].set_xlabel(sweep.label)
    if any(each.overloaded for each in every):
        hollow = Line2D([], [], color="black", marker="o", markerfacecolor="white", linestyle="")
        entries["rate not sustained"] = hollow
    if any(each.disturbed for each in every):
        entries["has disturbed runs"] = Line2D([], [], color="black", **_RING)
    notes = ["In brackets: the threads really used."] * (kind == "scaling")
    notes += ["Bars: 95% confidence."] * any(each.estimate.low is not None for each in every)
    add_title_and_legend(panels, title, entries.items(), " ".join(notes))


def _cut_long_bars(axes: Axes, values: list[float]) -> None:
    """Lets a very long error bar run off the axes, where it would otherwise flatten the lines."""
    bottom, top = axes.get_ylim()
    if axes.get_yscale() == "log":
        least = min(each for each in values if each > 0)
        axes.set_ylim(max(bottom, least / 10), min(top, max(values) * 10))
    elif min(values) < 0:
        size = max(map(abs, values))
        axes.set_ylim(max(bottom, -3 * size), min(top, 3 * size))
    elif max(values):
        axes.set_ylim(bottom, min(top, max(values) * 3))


def _finish_x(axes: Axes, kind: str, xs: list[float]) -> None:
    if kind == "scaling":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlim(xs[0] - 0.5, xs[-1] + 0.5)
        axes.grid(alpha=0.3)
    else:
        finish_axis(axes.xaxis, "", xs, xs[-1] >= 16 * xs[0] if kind == "batches" else None)
    if kind != "rate" and len(xs) <= _MOST_TICKS:
        axes.set_xticks(xs)
        axes.xaxis.set_minor_locator(NullLocator())
