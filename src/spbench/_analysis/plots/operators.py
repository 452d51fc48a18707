"""The time that each operator takes for an item."""

from collections.abc import Sequence

import numpy as np

from spbench._analysis.configurations import Group, group
from spbench._analysis.estimates import Estimate, mean_of
from spbench._analysis.plots.axis import finish_axis
from spbench._analysis.plots.bars import name_bars
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Facet
from spbench._analysis.plots.lettering import small_pt
from spbench._analysis.plots.points import BARS_NOTE
from spbench._model.columns import Row
from spbench._results.run_files import read_each, read_operators
from spbench._util.errors import UsageError

_HATCHES = (
    "",
    "////",
    "....",
    "xxxx",
    "\\\\\\\\",
    "----",
    "||||",
    "oo",
    "++++",
    "//",
    "..",
    "xx",
    "**",
)


def _mean_times(rows: Sequence[Row]) -> dict[str, Estimate]:
    times: dict[str, list[float]] = {}
    for _, operators in read_each(rows, read_operators):
        for each in operators:
            if each["item_mean_ms"] is not None:
                times.setdefault(each["operator"], []).append(each["item_mean_ms"])
    return {name: mean_of(values) for name, values in times.items()}


def groups(rows: Sequence[Row]) -> list[Group]:
    timed = group(row for row in rows if row["latency_monitor"])
    if found := [each for each in timed if _mean_times(each.rows)]:
        return found
    raise UsageError("-kind operators needs runs with -latency-monitor, and these have none.")


def draw(facet: Facet, canvas: Canvas) -> float:
    """Returns the height that the panel needs."""
    ((axes, _),) = facet.panels
    times = [_mean_times(line.rows) for line in facet.lines]
    names = sorted({name: None for found in times for name in found}, key=lambda x: x == "Sink")
    # Bars have no markers, so in greyscale it is their hatching that tells them apart.
    every = list(dict.fromkeys(line.name for each in canvas.facets for line in each.lines))
    thickness, ends = 0.85 / len(facet.lines), []
    for place, (line, found) in enumerate(zip(facet.lines, times, strict=True)):
        means = np.array([each.value for each in found.values()])
        lows = np.array([each.low for each in found.values()], float)  # NaN draws no whisker.
        highs = np.array([each.high for each in found.values()], float)
        bars = axes.barh(
            [names.index(name) - 0.425 + (place + 0.5) * thickness for name in found],
            means,
            thickness,
            xerr=[means - lows, highs - means],
            color=line.style["color"],
            edgecolor="white",
            hatch=_HATCHES[every.index(line.name) % len(_HATCHES)],
            error_kw={"elinewidth": 0.8},
            label=line.name,
        )
        axes.bar_label(bars, [f"{mean:.3g}" for mean in means], padding=3, size=0.9 * small_pt())
        canvas.add_line(facet, line, bars[0])
        ends += np.fmax(highs, means).tolist()
    row_in = max(name_bars(axes, names, canvas), 1.2 * canvas.em_in * len(facet.lines))
    finish_axis(axes.xaxis, "Mean time per item (ms)", ends, log=False)
    # The number beside the longest bar takes about four times the font's size.
    axes.set_xlim(0, max(ends) * (1.03 + 4 * canvas.em_in / canvas.axes_width_in) or 1)
    if any(each.interval for found in times for each in found.values()):
        canvas.add_note(BARS_NOTE)
    return row_in * len(names)
