"""The plot that `demo` leaves."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

_COLOURS = ("#0072B2", "#D55E00")  # from Okabe and Ito's colour-blind-safe set
_MARKERS = ("o", "s")


def draw_traces(
    traces: Mapping[str, pd.DataFrame], title: str, duration_s: float, path: Path
) -> None:
    """Leaves out the drain after `duration_s`: a rate over a sliver of time is only noise."""
    figure = Figure(figsize=(8, 7.5), layout="constrained")
    rate, times, cpu = figure.subplots(3, sharex=True)
    for index, (name, whole) in enumerate(traces.items()):
        trace = whole[whole["time_s"] <= duration_s]
        ends = trace["time_s"]
        middles = (ends + ends.shift(fill_value=0)) / 2
        if index == 0:
            rate.plot(middles, trace["target_frequency"], "k--", label="target frequency")
        style = {"color": _COLOURS[index], "marker": _MARKERS[index], "markersize": 4}
        rate.plot(middles, trace["throughput"], label=name, **style)
        times.plot(middles, trace["latency_mean_ms"], label=f"latency, {name}", **style)
        times.plot(
            middles, trace["response_mean_ms"], ":", color=style["color"], label=f"response, {name}"
        )
        cpu.plot(middles, trace["cpu_percent"], **style)
    labels = ("Throughput (items/s)", "Mean time per item (ms)", "CPU (% of one core)")
    for axes, label in zip((rate, times, cpu), labels, strict=True):
        axes.set_ylabel(label)
        axes.set_ylim(0, axes.get_ylim()[1] * (1.05 if axes is cpu else 1.4))
        axes.grid(alpha=0.3)
    rate.legend(loc="upper center", ncols=3, frameon=False)
    times.legend(loc="upper center", ncols=2, frameon=False)
    cpu.set(xlabel="Time (s)", xlim=(0, duration_s))
    figure.suptitle(title)
    figure.savefig(path, dpi=120)
