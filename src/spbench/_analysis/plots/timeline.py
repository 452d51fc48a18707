"""The calls of each thread over a short time, for the latest run of each configuration."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from spbench._analysis.configurations import group, group_by, latest, short_names
from spbench._analysis.disturbance import with_mark
from spbench._analysis.explain.stored import timed_runs
from spbench._analysis.export.chrome_trace import threads_of
from spbench._analysis.plots.stage_colours import stage_colours
from spbench._analysis.plots.style import Panels, add_title_and_legend, wrap
from spbench._model.columns import Row
from spbench._results.run_files import read_stages, read_timeline

MOST_PANELS = 4
_MOST_THREADS = 24
_LEAST_BATCHES = 16
_BATCHES_PER_THREAD = 4
_MOST_IN_LEGEND = 15
_LEAST_WIDTH = 0.0015  # A shorter call is drawn as this share of the axis, so that it can be seen.
_DIGIT_WIDTH = 0.014  # A digit of a batch's number takes this share of the axis.


def _chosen(rows: Sequence[Row]) -> tuple[list[tuple[str, Row]], str]:
    """The latest run of each of the latest configurations, by name, and what those share."""
    groups = group(timed_runs(rows))
    newest = sorted(groups, key=lambda each: latest(each.rows)["run_id"])[-MOST_PANELS:]
    names, shared = short_names(newest, ("latency_monitor", "item_limit", "duration_s", "warmup_s"))
    return [(name, latest(each.rows)) for name, each in zip(names, newest, strict=True)], shared


def choose_panels(rows: Sequence[Row]) -> list[str]:
    chosen, _ = _chosen(rows)
    if len(chosen) < (count := len(group(timed_runs(rows)))):
        warnings.warn(
            f"Only the latest {len(chosen)} of {count} configurations are drawn. Choose with "
            "-bench, -label or -where.",
            stacklevel=2,
        )
    return [name for name, _ in chosen]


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


def _draw_calls(axes: Axes, calls: Sequence[Row], colours: dict[str, str]) -> None:
    start_ms, end_ms = _span_ms(calls)
    unit, scale = ("µs", 1000) if end_ms - start_ms < 2 else ("ms", 1)
    length = max(scale * (end_ms - start_ms), 1e-3)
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
            if left >= 0 and left + width <= length and width > _DIGIT_WIDTH * 2 * length:
                axes.text(left + width / 2, place, label, c="w", ha="center", va="center", size=6)
    size = "x-small" if len(shown) <= 10 else 5
    axes.set_yticks(range(len(shown)), [name for name, _ in shown], fontsize=size)
    axes.set(xlim=(0, length), ylim=(len(shown) - 0.5, -0.5))
    part = f"; {len(shown)} of {len(threads):,} threads" * (len(shown) < len(threads))
    axes.set_xlabel(f"Time ({unit}), from {start_ms / 1000:.3f} s into the run{part}", size="small")


def draw(rows: Sequence[Row], panels: Panels) -> None:
    chosen, shared = _chosen(rows)
    folders = [Path(row["run_dir"]) for _, row in chosen]
    stages = [each.name for folder in folders for each in read_stages(folder).stages]
    timelines = [[x for x in read_timeline(folder) if not x["slowest"]] for folder in folders]
    colours = stage_colours([*stages, *(call["stage"] for calls in timelines for call in calls)])
    names = list(dict.fromkeys(stages))[:_MOST_IN_LEGEND]
    entries = [(name, Patch(color=colours[name])) for name in names]
    add_title_and_legend(panels, "", entries, "Labels are the last two digits of the batch number.")
    for (axes, _), (name, row), calls in zip(panels, chosen, timelines, strict=False):
        _draw_calls(axes, calls, colours)
        title = with_mark(", ".join(filter(None, (name, shared))), [row])
        axes.set_title(wrap(title, 90), fontsize="small", parse_math=False)
