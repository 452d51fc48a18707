"""The SPBench paper's figure: a run's figures over time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import AutoLocator
from numpy.typing import NDArray

from spbench._analysis.configurations import Group, group, latest
from spbench._analysis.metrics import measured
from spbench._analysis.plots.axis import finish_axis, set_ticks
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Facet, Line, Panels
from spbench._analysis.plots.points import MARKS
from spbench._analysis.plots.style import REFERENCE
from spbench._model.columns import Row
from spbench._model.warnings import DISTURBED
from spbench._results.run_files import read_each, read_switches, read_trace
from spbench._util.errors import UsageError, suggest

PANELS = {
    "throughput": "Throughput\n(items/s)",
    "latency_mean_ms": "Mean latency\n(ms)",
    "latency_p99_ms": "p99 latency\n(ms)",
    "response_mean_ms": "Mean response\ntime (ms)",
    "response_p99_ms": "p99 response\ntime (ms)",
    "backlog": "Backlog\n(items)",
    "batch_size": "Batch size\n(items)",
    "cpu_percent": "CPU\n(% of one core)",
    "other_cpu_percent": "Others' CPU\n(% of one core)",
    "steal_percent": "Steal time\n(%)",
    "throttled_percent": "Throttled\n(%)",
    "rss_mb": "Memory\n(MB)",
    "power_w": "Power\n(W)",
}
_MARKERS_PER_LINE = 12
_LEAST_SHADED_PERCENT = 5
_TARGET = "target frequency"
_PANEL_HEIGHT_EM = 9


def choose_panels(rows: Sequence[Row], given: Sequence[str] | None) -> list[str]:
    for name in set(given or ()) - set(PANELS):
        raise UsageError(f"-metric {name}: a trace has no such panel. {suggest(name, PANELS)}")
    response = ["response_mean_ms"] if measured(rows, "backlog_max") else []
    power = ["power_w"] if measured(rows, "energy_j") else []
    usual = ["throughput", "latency_mean_ms", *response, "batch_size", "cpu_percent"]
    disturbed = any(DISTURBED.is_in(latest(each.rows)) for each in group(rows))
    return list(given or [*usual, *["other_cpu_percent"] * disturbed, *power, "rss_mb"])


def _without_short_last_interval(trace: list[Row]) -> list[Row]:
    """A rate over a last, much shorter interval is only noise."""
    if len(trace) > 1 and trace[-1]["time_s"] - trace[-2]["time_s"] < trace[0]["time_s"] / 2:
        return trace[:-1]
    return trace


def _disturbed_spans(run: Row, trace: list[Row]) -> list[tuple[float, float]]:
    """The start and the length of each stretch of intervals in which the run was disturbed.

    Other programs may have used spare cores, so their use counts only in a disturbed run, and only
    in the intervals where it was not far below its mean.
    """

    # Where intervals are short, a row with figures also covers the empty rows before it.
    names = ("other_cpu_percent", "steal_percent", "throttled_percent", "stopped_s")
    measured = [row for row in trace if any(row[name] is not None for name in names)]

    def column(name: str) -> NDArray[np.float64]:
        return np.array([each[name] or 0 for each in measured], float)

    held_up = np.maximum(column("steal_percent"), column("throttled_percent"))
    hit = (held_up >= _LEAST_SHADED_PERCENT) | (column("stopped_s") > 0)
    if DISTURBED.is_in(run):
        least = max(_LEAST_SHADED_PERCENT, (run["other_cpu_percent"] or 0) / 2)
        hit |= column("other_cpu_percent") >= least
    borders = np.append(0, column("time_s"))
    edges = borders[np.flatnonzero(np.diff(hit, prepend=False, append=False))]
    return [(start, end - start) for start, end in edges.reshape(-1, 2).tolist()]


def _shade(panels: Panels, spans: list[tuple[float, float]], colour: str) -> Artist:
    """Shades the spans in every panel. Returns the legend's handle for them."""
    for axes, _ in panels:
        boxes = [Rectangle((start, 0), length, 1) for start, length in spans]
        shades = PatchCollection(boxes, facecolor=colour, alpha=0.15, gid="disturbed")
        shades.set_transform(axes.get_xaxis_transform())
        axes.add_collection(shades, autolim=False)
    return Patch(facecolor="grey", alpha=0.3)


def _mark_switches(lines: Sequence[Line], axes: Axes) -> dict[str, Artist]:
    """Marks each line's switches in a row at the top. Returns the legend's entries for them."""
    if lines and axes.get_yscale() == "linear":
        axes.set_ylim(top=axes.get_ylim()[1] * (1.05 + 0.15 * len(lines)))
    entries: dict[str, Artist] = {}
    for level, line in enumerate(lines):
        marks: dict[str, Artist] = {}
        for _, switches in read_each(line.rows, read_switches):
            for wait, marker in (("spin", r"$\uparrow$"), ("block", r"$\downarrow$")):
                if times := [each["time_s"] for each in switches if each["wait"] == wait]:
                    (marks[f"a queue switches to {wait}"],) = axes.plot(
                        times,
                        [0.92 - 0.12 * level] * len(times),
                        linestyle="",
                        marker=marker,
                        color=line.style["color"],
                        markersize=8,
                        transform=axes.get_xaxis_transform(),
                        gid=f"switches to {wait}",
                    )
        entries = marks | entries
    return entries


def groups(rows: Sequence[Row]) -> list[Group]:
    """Each configuration's latest run, since a mean of traces would hide their stalls."""
    return [Group(each.settings, [latest(each.rows)]) for each in group(rows)]


def draw(facet: Facet, canvas: Canvas) -> float | None:
    """Returns the height that a panel needs."""
    drawn: dict[str, list[float]] = {column: [] for _, column in facet.panels}
    end_s = None
    for place, line in enumerate(facet.lines):
        for run, whole in read_each(line.rows, read_trace):
            trace = _without_short_last_interval(whole)
            ends = np.array([0.0, *(each["time_s"] for each in trace)])
            middles, end_s = (ends[:-1] + ends[1:]) / 2, max(end_s or 0, ends[-1])
            offered = np.array([each["target_frequency"] for each in trace], float)
            look = line.style | {"linewidth": 0.7} if len(trace) > 1000 else line.style
            for axes, column in facet.panels:
                values = np.array([each[column] for each in trace], float)
                xs, ys = middles[~np.isnan(values)], values[~np.isnan(values)]
                every = max(len(xs) // _MARKERS_PER_LINE, 1)
                marked = (place * every // len(facet.lines), every)  # Lines take turns.
                (handle,) = axes.plot(xs, ys, markevery=marked, label=line.name, **look)
                drawn[column] += ys.tolist()
                if column == "throughput" and not np.isnan(offered).all():
                    (target,) = axes.plot(middles, offered, label=_TARGET, zorder=3, **REFERENCE)
                    canvas.add_entry(_TARGET, target, MARKS)
            canvas.add_line(facet, line, handle)
            if spans := _disturbed_spans(run, trace):
                shade = _shade(facet.panels, spans, line.style["color"])
                canvas.add_entry("a disturbed interval", shade, MARKS + 1)
    if end_s is None:
        which = f"the runs of {facet.title}" if facet.title else "these runs"
        raise UsageError(f"none of {which} has a trace that can be read.")
    for axes, column in facet.panels:
        log = None if column.endswith("_ms") else False
        finish_axis(axes.yaxis, PANELS[column], drawn[column], log)
        axes.set_xlim(0, end_s or None)
        set_ticks(axes.xaxis, AutoLocator())
    switching = [line for line in facet.lines if line.rows[0]["switches"]]
    for name, mark in _mark_switches(switching, facet.panels[0][0]).items():
        canvas.add_entry(name, mark, MARKS)
    facet.panels[-1][0].set_xlabel("Time (s)")
    return _PANEL_HEIGHT_EM * canvas.em_in if len(facet.panels) > 2 else None
