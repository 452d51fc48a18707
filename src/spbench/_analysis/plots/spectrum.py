"""Latency or response time by percentile, on an axis that stretches the tail."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.ticker import NullLocator

from spbench._analysis.configurations import group
from spbench._analysis.disturbance import with_mark
from spbench._analysis.estimates import Repetitions
from spbench._analysis.histogram import merge
from spbench._analysis.metrics import measured
from spbench._analysis.plots.style import (
    Panels,
    add_title_and_legend,
    finish_axis,
    lines_for,
)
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


def draw(rows: Sequence[Row], panels: Panels) -> None:
    """A line ends where its items run out: p99.99 needs 10,000."""
    lines, title = lines_for(group(rows))
    repetitions = [Repetitions(line.rows) for line in lines]
    entries: dict[str, Artist] = {}
    for axes, kind in panels:
        drawn: list[float] = []
        for line, runs in zip(lines, repetitions, strict=True):
            if histograms := runs.histograms(kind):
                merged = merge(histograms)
                xs = 10 ** (np.arange(4 * _STEPS_PER_DECADE + 1) / _STEPS_PER_DECADE)
                xs = xs[xs <= merged.count]
                times = [merged.percentile_ms(100 - 100 / x) for x in xs]
                (entries[with_mark(line.name, line.rows)],) = axes.plot(
                    xs, times, markevery=_STEPS_PER_DECADE // 2, label=line.name, **line.style
                )
                drawn += times
        if not drawn:
            raise UsageError(f"none of these runs has a histogram of its {TIMES[kind].lower()}.")
        finish_axis(axes.yaxis, f"{TIMES[kind]} (ms)", drawn, log=True)
        axes.set(xscale="log", xlim=(1, 11_000))
        axes.set_xticks(list(_TICKS), list(_TICKS.values()))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.grid(alpha=0.3)
    panels[-1][0].set_xlabel("Percentile")
    add_title_and_legend(panels, title, entries.items())
