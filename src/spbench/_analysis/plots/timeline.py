"""The calls of each thread over a short time, for the latest run of each configuration."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import AutoLocator

from spbench._analysis.configurations import Group, group, group_by, latest
from spbench._analysis.disturbance import with_mark
from spbench._analysis.explain.stored import timed_runs
from spbench._analysis.export.chrome_trace import threads_of
from spbench._analysis.plots.axis import set_ticks
from spbench._analysis.plots.bars import name_bars
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.stage_colours import stage_colours
from spbench._model.columns import Row
from spbench._results.run_files import read_stages, read_timeline

MOST_PANELS = 4
_MOST_THREADS = 24
_LEAST_BATCHES = 16
_BATCHES_PER_THREAD = 4
_MOST_IN_LEGEND = 15
_LEAST_WIDTH = 0.0015  # A shorter call is drawn as this share of the axis, so that it can be seen.
_LABEL_WIDTH_IN = 0.15  # A call has its batch's number if it is at least this wide.


def groups(rows: Sequence[Row]) -> list[Group]:
    return [Group(each.settings, [latest(each.rows)]) for each in group(timed_runs(rows))]


def _span_ms(calls: Sequence[Row]) -> tuple[float, float]:
    """A span in the middle of the calls, in which each thread gets a few batches."""
    # Batches may come in bursts, so the span's length follows from their mean rate.
    by_batch = group_by(calls, lambda call: (call["source"], call["batch"]))
    ends = sorted(max(x["end_ms"] for x in each) for each in by_batch.values())
    threads = len({call["thread"] for call in calls})
    batches = max(_LEAST_BATCHES, _BATCHES_PER_THREAD * min(threads, _MOST_THREADS))
    first = (len(ends) - batches) // 2
    if first <= 0:
        return min(x["start_ms"] for x in calls), max(x["end_ms"] for x in calls)
    usual_ms = batches * (ends[-1] - ends[0]) / (len(ends) - 1)
    start_ms = min(ends[first], ends[-1] - usual_ms)
    return start_ms, start_ms + usual_ms


def _draw_calls(axes: Axes, calls: Sequence[Row], colours: dict[str, str], canvas: Canvas) -> float:
    start_ms, end_ms = _span_ms(calls)
    unit, scale = ("µs", 1000) if end_ms - start_ms < 2 else ("ms", 1)
    length = max(scale * (end_ms - start_ms), 1e-3)
    least_labelled = length * _LABEL_WIDTH_IN / (0.7 * canvas.facet_width_in)
    threads = threads_of(calls)
    shown = list(threads.items())
    if len(shown) > _MOST_THREADS:
        shown = [*shown[: _MOST_THREADS - 1], shown[-1]]
    for place, (_, own) in enumerate(shown):
        seen = [x for x in own if x["end_ms"] >= start_ms and x["start_ms"] <= end_ms]
        lefts = [scale * (x["start_ms"] - start_ms) for x in seen]
        widths = [max(scale * (x["end_ms"] - x["start_ms"]), _LEAST_WIDTH * length) for x in seen]
        axes.broken_barh(
            list(zip(lefts, widths, strict=True)),
            (place - 0.38, 0.76),
            facecolors=[colours[call["stage"]] for call in seen],
            edgecolors="white",
            linewidths=[0.5 if width > 0.01 * length else 0 for width in widths],
        )
        for call, left, width in zip(seen, lefts, widths, strict=True):
            label = "" if call["batch"] is None else str(call["batch"] % 100)
            if left >= 0 and left + width <= length and width > least_labelled:
                axes.text(left + width / 2, place, label, c="w", ha="center", va="center", size=6)
    row_in = name_bars(axes, [name for name, _ in shown], canvas)
    axes.set_xlim(0, length)
    set_ticks(axes.xaxis, AutoLocator())
    part = f"; {len(shown)} of {len(threads):,} threads" * (len(shown) < len(threads))
    axes.set_xlabel(f"Time ({unit}), from {start_ms / 1000:.3f} s into the run{part}")
    return max(row_in * len(shown), 0.6)


def draw(canvas: Canvas) -> float:
    """Returns the height that a panel needs."""
    folders = [Path(facet.rows[0]["run_dir"]) for facet in canvas.facets]
    stages = [each.name for folder in folders for each in read_stages(folder).stages]
    timelines = [[x for x in read_timeline(folder) if not x["slowest"]] for folder in folders]
    colours = stage_colours([*stages, *(call["stage"] for calls in timelines for call in calls)])
    for name in list(dict.fromkeys(stages))[:_MOST_IN_LEGEND]:
        canvas.add_entry(name, Patch(color=colours[name]))
    canvas.add_note("Labels are the last two digits of the batch number.")
    heights_in = []
    for facet, calls in zip(canvas.facets, timelines, strict=True):
        heights_in.append(_draw_calls(facet.panels[0][0], calls, colours, canvas))
        facet.title = with_mark(facet.title, facet.rows)
    return max(heights_in)
