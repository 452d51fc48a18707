"""A figure against one setting: threads, batch size or offered rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from spbench._analysis.configurations import Group, group, without
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.style import Line, add_legend, add_title, finish_axis, lines_for
from spbench._model.columns import Column, Row
from spbench._model.warnings import RATE_NOT_SUSTAINED
from spbench._util.errors import UsageError

_MOST_TICKS = 12


@dataclass(frozen=True)
class Sweep:
    column: str
    label: str
    metrics: tuple[str, ...]
    needs: str
    along: tuple[str, ...] = ()  # other settings that may change along a line

    def groups(self, rows: Sequence[Row]) -> list[Group]:
        """One for each line."""
        usable = (row for row in rows if isinstance(row[self.column], int | float))
        return group(usable, without(self.column, *self.along))

    def points(self, rows: Sequence[Row]) -> dict[float, list[Row]]:
        """The runs of one relative rate are one point, at the mean of what it came to."""
        groups = group(rows, (self.column, *self.along))
        places: dict[float, list[Row]] = {}
        for each in groups:
            places.setdefault(fmean(row[self.column] for row in each.rows), []).extend(each.rows)
        return dict(sorted(places.items(), key=lambda each: each[0]))


SWEEPS = {
    "scaling": Sweep(
        "nthreads", "Workers per farm (nthreads)", ("throughput", "latency_mean_ms"), "-nthreads"
    ),
    "batches": Sweep(
        "batch_size", "Batch size (items)", ("throughput", "latency_mean_ms"), "a fixed -batch-size"
    ),
    "rate": Sweep(
        "frequency",
        "Offered rate (items/s)",
        ("response_p99_ms",),
        "-frequency",
        ("relative_rate",),
    ),
}


@dataclass(frozen=True)
class _Point:
    x: float
    estimate: Estimate
    rows: list[Row]


def _points(sweep: Sweep, line: Line, metric: Column) -> list[_Point]:
    estimated = (
        (x, Repetitions(rows).estimate(metric), rows) for x, rows in sweep.points(line.rows).items()
    )
    return [_Point(x, estimate, rows) for x, estimate, rows in estimated if estimate]


def _is_overloaded(point: _Point) -> bool:
    return any(RATE_NOT_SUSTAINED.code in (row["warnings"] or "") for row in point.rows)


def _draw_line(axes: Axes, line: Line, points: list[_Point]) -> Artist:
    xs, ys = [each.x for each in points], [each.estimate.value for each in points]
    (handle,) = axes.plot(xs, ys, label=line.name, **line.style)
    for each in points:
        value, low, high = each.estimate.value, each.estimate.low, each.estimate.high
        if low is not None and high is not None:
            errors = [[value - low], [high - value]]
            axes.errorbar(
                each.x,
                value,
                errors,
                fmt="none",
                ecolor=line.style["color"],
                elinewidth=1,
                capsize=3,
            )
        if _is_overloaded(each):
            axes.plot(each.x, value, markerfacecolor="white", zorder=3, **line.style)
    return handle


def _threads_used(line: Line) -> str:
    """For the legend, since a number at each point would hide those that lie together."""
    seen = {
        x: round(fmean(row["threads_seen"] for row in rows))
        for x, rows in SWEEPS["scaling"]
        .points([row for row in line.rows if row["threads_seen"]])
        .items()
    }
    counts = [str(each) for each in seen.values()]
    if len(seen) > 4:
        (x0, y0), (x1, y1) = list(seen.items())[:2]
        slope = (y1 - y0) / (x1 - x0)
        if slope >= 1 and all(y == y0 + slope * (x - x0) for x, y in seen.items()):
            counts = [
                f"{slope:g}n + {y0 - slope * x0:g}".removeprefix("1" * (slope == 1)).removesuffix(
                    " + 0"
                )
            ]
    return f" [{', '.join(counts)}]" if counts else ""


def draw(kind: str, rows: Sequence[Row], panels: Sequence[tuple[Axes, str]]) -> None:
    sweep = SWEEPS[kind]
    if not (groups := sweep.groups(rows)):
        raise UsageError(f"-kind {kind} needs runs with {sweep.needs}, and these have none.")
    lines, title = lines_for(groups)
    entries: dict[str, Artist] = {}
    every: list[_Point] = []
    for axes, name in panels:
        metric = metric_for(name, [row for line in lines for row in line.rows])
        by_line = [(line, points) for line in lines if (points := _points(sweep, line, metric))]
        if not by_line:
            raise UsageError(f"-metric {metric.name}: these runs did not measure that.")
        for line, points in by_line:
            entries[line.name + (_threads_used(line) if kind == "scaling" else "")] = _draw_line(
                axes, line, points
            )
        drawn = [point for _, points in by_line for point in points]
        finish_axis(axes.yaxis, metric.label, [each.estimate.value for each in drawn])
        every += drawn
    for axes, _ in panels:
        _finish_x(axes, kind, sorted({each.x for each in every}))
    panels[-1][0].set_xlabel(sweep.label)
    if any(map(_is_overloaded, every)):
        entries["rate not sustained"] = Line2D(
            [], [], color="black", marker="o", markerfacecolor="white", linestyle=""
        )
    notes = ["In brackets: the threads really used."] * (kind == "scaling")
    notes += ["Bars: 95% confidence."] * any(each.estimate.low is not None for each in every)
    add_title(panels[0][0], title)
    add_legend(
        panels[-1][0], [(handle, name) for name, handle in entries.items()], " ".join(notes) or None
    )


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
