"""The SPBench paper's figure: a run's figures over time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from spbench._analysis.configurations import Group, group, latest
from spbench._analysis.plots.style import (
    REFERENCE,
    Line,
    add_legend,
    add_title,
    finish_axis,
    lines_for,
)
from spbench._model.columns import Row
from spbench._results.run_files import read_switches, read_trace, with_parts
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
    "rss_mb": "Memory\n(MB)",
    "power_w": "Power\n(W)",
}
_MARKERS_PER_LINE = 12


def choose_panels(rows: Sequence[Row], given: Sequence[str] | None) -> list[str]:
    for name in set(given or ()) - set(PANELS):
        raise UsageError(f"-metric {name}: a trace has no such panel. {suggest(name, PANELS)}")
    paced = any(row["backlog_max"] is not None for row in rows)
    usual = [
        "throughput",
        "latency_mean_ms",
        *["response_mean_ms"] * paced,
        "batch_size",
        "cpu_percent",
        *["power_w"] * any(row["energy_j"] is not None for row in rows),
        "rss_mb",
    ]
    return list(given or usual)


def _without_sliver(trace: list[Row]) -> list[Row]:
    """A rate over a last, much shorter interval is only noise."""
    if len(trace) > 1 and trace[-1]["time_s"] - trace[-2]["time_s"] < trace[0]["time_s"] / 2:
        return trace[:-1]
    return trace


def _mark_switches(line: Line, level: int, axes: Axes) -> dict[str, Artist]:
    """Along the top of the panel, a row for each line. Returns a mark of each kind, by its name."""
    marks: dict[str, Artist] = {}
    for _, switches in with_parts((row for row in line.rows if row["switches"]), read_switches):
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
    return marks


def draw(rows: Sequence[Row], panels: Sequence[tuple[Axes, str]]) -> None:
    """The latest run of each configuration: the mean of several traces would hide their stalls."""
    lines, title = lines_for([Group(each.settings, [latest(each.rows)]) for each in group(rows)])
    entries: list[tuple[Artist, str]] = []
    drawn: dict[str, list[float]] = {column: [] for _, column in panels}
    target, end_s = None, 0.0
    for line in lines:
        for _, whole in with_parts(line.rows, read_trace):
            trace = _without_sliver(whole)
            ends = np.array([0.0, *(each["time_s"] for each in trace)])
            middles, end_s = (ends[:-1] + ends[1:]) / 2, max(end_s, ends[-1])
            offered = np.array([each["target_frequency"] for each in trace], float)
            for axes, column in panels:
                values = np.array([each[column] for each in trace], float)
                known = ~np.isnan(values)
                every = max(int(known.sum()) // _MARKERS_PER_LINE, 1)
                style = {**line.style, "linewidth": 0.7} if len(trace) > 1000 else line.style
                (handle,) = axes.plot(
                    middles[known],
                    values[known],
                    markevery=every,
                    label=line.name,
                    **style,
                )
                drawn[column] += values[known].tolist()
                if column == "throughput" and not np.isnan(offered).all():
                    (target,) = axes.plot(
                        middles, offered, label="target frequency", zorder=3, **REFERENCE
                    )
            entries.append((handle, line.name))
    if not entries:
        raise UsageError("none of these runs has a trace that can be read.")
    for axes, column in panels:
        finish_axis(
            axes.yaxis, PANELS[column], drawn[column], None if column.endswith("_ms") else False
        )
        axes.set_xlim(0, end_s or None)
        axes.grid(alpha=0.3)
    marks: dict[str, Artist] = {}
    switching = [line for line in lines if line.rows[0]["switches"]]
    top = panels[0][0]
    if switching and top.get_yscale() == "linear":
        top.set_ylim(top=top.get_ylim()[1] * (1.05 + 0.15 * len(switching)))
    for level, line in enumerate(switching):
        marks = _mark_switches(line, level, top) | marks
    entries += [(mark, name) for name, mark in marks.items()]
    add_title(panels[0][0], title)
    panels[-1][0].set_xlabel("Time (s)")
    add_legend(panels[-1][0], [*entries, *([(target, "target frequency")] if target else [])])
