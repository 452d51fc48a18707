"""The time that each operator takes for an item."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist

from spbench._analysis.configurations import group
from spbench._analysis.disturbance import with_mark
from spbench._analysis.estimates import Estimate, mean_of
from spbench._analysis.plots.style import (
    Panels,
    add_title_and_legend,
    finish_axis,
    lines_for,
    wrap,
)
from spbench._model.columns import Row
from spbench._results.run_files import read_each, read_operators
from spbench._util.errors import UsageError

_HATCHES = ("", "////", "....", "xxxx")


def _mean_times(rows: Sequence[Row]) -> dict[str, Estimate]:
    times: dict[str, list[float]] = {}
    for _, operators in read_each(rows, read_operators):
        for each in operators:
            if each["item_mean_ms"] is not None:
                times.setdefault(each["operator"], []).append(each["item_mean_ms"])
    return {name: mean_of(values) for name, values in times.items()}


def draw(rows: Sequence[Row], panels: Panels) -> None:
    ((axes, _),) = panels
    lines, title = lines_for(group(row for row in rows if row["latency_monitor"]))
    times = [_mean_times(line.rows) for line in lines]
    names = sorted({name: None for found in times for name in found}, key=lambda x: x == "Sink")
    if not names:
        raise UsageError("-kind operators needs runs with -latency-monitor, and these have none.")

    entries: list[tuple[str, Artist]] = []
    thickness, ends, colours = 0.8 / len(lines), [], [line.style["color"] for line in lines]
    for place, (line, found) in enumerate(zip(lines, times, strict=True)):
        means = np.array([each.value for each in found.values()])
        lows = np.array([each.low for each in found.values()], float)  # NaN draws no whisker.
        highs = np.array([each.high for each in found.values()], float)
        bars = axes.barh(
            [names.index(name) - 0.4 + (place + 0.5) * thickness for name in found],
            means,
            thickness,
            xerr=[means - lows, highs - means],
            color=colours[place],
            edgecolor="white",
            hatch=_HATCHES[colours[:place].count(colours[place]) % len(_HATCHES)],
            error_kw={"elinewidth": 1},
            label=line.name,
        )
        axes.bar_label(bars, [f"{mean:.3g}" for mean in means], padding=3, fontsize="x-small")
        entries += [(with_mark(line.name, line.rows), bar) for bar in bars[:1]]
        ends += np.fmax(highs, means).tolist()
    axes.set_yticks(range(len(names)), [wrap(name, 24) for name in names], parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    finish_axis(axes.xaxis, "Mean time per item (ms)", ends, log=False)
    axes.set_axisbelow(True)
    repeated = any(each.low is not None for found in times for each in found.values())
    add_title_and_legend(panels, title, entries, "Whiskers: 95% confidence." if repeated else "")
