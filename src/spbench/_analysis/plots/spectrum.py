"""Latency or response time by percentile, on an axis that stretches the tail."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from spbench._analysis.estimates import Repetitions
from spbench._analysis.metrics import measured
from spbench._analysis.plots.axis import finish_axis, set_ticks
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Facet
from spbench._model.columns import TIMES, Row
from spbench._util.errors import UsageError

# A percentile is drawn at 1 / (1 - its share of the items).
_TICKS = {1: "0", 2: "50", 10: "90", 100: "99", 1000: "99.9", 10_000: "99.99"}
_STEPS_PER_DECADE = 30


def choose_panels(rows: Sequence[Row], given: Sequence[str] | None) -> list[str]:
    for name in set(given or ()) - set(TIMES):
        raise UsageError(f"-metric {name}: a spectrum is of latency or of response.")
    usual = ["latency", "response"] if measured(rows, "response_mean_ms") else ["latency"]
    return list(given or usual)


def draw(facet: Facet, canvas: Canvas) -> None:
    """A line ends where its items run out, since p99.99 needs 10,000, and so does the axis."""
    every_x = 10 ** (np.arange(4 * _STEPS_PER_DECADE + 1) / _STEPS_PER_DECADE)
    repetitions, last_x = [Repetitions(line.rows) for line in facet.lines], 2.0
    for axes, kind in facet.panels:
        drawn: list[float] = []
        for place, (line, runs) in enumerate(zip(facet.lines, repetitions, strict=True)):
            if merged := runs.merged(kind):
                xs = every_x[every_x <= merged.count]
                times = [merged.percentile_ms(100 - 100 / x) for x in xs]
                every = _STEPS_PER_DECADE // 2
                marked = (min(place * every // len(facet.lines), len(xs) - 1), every)
                (handle,) = axes.plot(xs, times, markevery=marked, label=line.name, **line.style)
                canvas.add_line(facet, line, handle)
                drawn, last_x = drawn + times, max(last_x, xs[-1])
        if drawn:
            finish_axis(axes.yaxis, f"{TIMES[kind]} (ms)", drawn, log=True)
        else:
            canvas.leave_empty(axes, kind)
    for axes, _ in facet.panels:
        axes.set(xscale="log", xlim=(1, last_x**1.02))
        set_ticks(
            axes.xaxis, FixedLocator(list(_TICKS)), FuncFormatter(lambda x, _: _TICKS.get(x, ""))
        )
        axes.xaxis.set_minor_locator(NullLocator())
    facet.panels[-1][0].set_xlabel("Percentile")
