"""A figure over the commits of a range, with its steps marked."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spbench._analysis.configurations import group_by
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.axis import finish_axis
from spbench._analysis.plots.lettering import PLAIN, Lettering, small_pt
from spbench._analysis.plots.style import Style
from spbench._model.columns import Row

_COLOURS = {"better": "#117733", "worse": "#CC3311"}
_MOST_TICKS = 25


def draw(rows: Sequence[Row]) -> list[Axes]:
    """A panel for each configuration and metric of the rows that `history` gives."""
    series = group_by(rows, lambda row: (row["configuration"], row["metric"]))
    figure = Figure(figsize=(8, 1 + 2.6 * len(series)), layout="constrained")
    panels = list(figure.subplots(len(series), sharex=True, squeeze=False)[:, 0])
    lettering = Lettering()
    for axes, ((name, metric), members) in zip(panels, series.items(), strict=True):
        values = {x: row["value"] for x, row in enumerate(members) if row["value"] is not None}
        axes.plot(list(values), list(values.values()), marker="o", markersize=4, color="#332288")
        if disturbed := [x for x in values if members[x]["disturbed_runs"]]:
            ring: Style = {"markersize": 9, "fillstyle": "none", "label": "has disturbed runs"}
            axes.plot(disturbed, [values[x] for x in disturbed], "o", color="#EE7733", **ring)
        if broken := [x for x, row in enumerate(members) if row["status"] in ("failed", "missing")]:
            on_axis = {"transform": axes.get_xaxis_transform(), "label": "cannot be measured"}
            axes.plot(broken, [0.04] * len(broken), "x", color="grey", **on_axis)
        for place, row in enumerate(members):
            if row["verdict"] in _COLOURS:
                change = row["verdict"] if row["change"] is None else f"{row['change'] - 1:+.1%}"
                label = f"{row['commit'][:7]}: {change}"
                axes.axvline(place, color=_COLOURS[row["verdict"]], linestyle="--", label=label)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize="small")
        axes.set_title(lettering.fit(name, 7, small_pt()), fontsize=small_pt(), **PLAIN)
        finish_axis(
            axes.yaxis,
            lettering.fit(metric_for(metric, []).label, 2.2, small_pt()),
            list(values.values()),
        )
        axes.yaxis.label.set(**PLAIN)
    ticks = range(0, len(members), 1 + len(members) // _MOST_TICKS)
    panels[-1].set_xticks(ticks, [members[x]["commit"][:7] for x in ticks], rotation=90)
    panels[-1].set_xlabel("Commit, oldest first")
    lettering.warn_of_missing()
    return panels
