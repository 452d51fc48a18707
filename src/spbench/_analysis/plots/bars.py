"""A metric of each configuration, for runs that sweep no setting."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from spbench._analysis.disturbance import with_mark
from spbench._analysis.estimate_table import count_not_sustained
from spbench._analysis.estimates import Repetitions
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.axis import cut_long_bars, finish_metric_axis
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Facet
from spbench._analysis.plots.lettering import PLAIN, small_pt, width_in
from spbench._analysis.plots.points import BARS_NOTE, FEW_ITEMS_NOTE, errors_of

_LABEL_SHARE = 0.5  # The names of the bars take at most this share of the width.


def name_bars(axes: Axes, names: Sequence[str], canvas: Canvas) -> float:
    """Names the rows of a bar chart from the top. Returns the height that a row's name needs."""
    fitted = [canvas.label(name, _LABEL_SHARE * canvas.facet_width_in) for name in names]
    axes.set_yticks(range(len(names)), fitted, fontsize=small_pt(), **PLAIN)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_axisbelow(True)
    widest_in = max(width_in(each, small_pt()) for each in fitted)
    canvas.label_width_in = max(canvas.label_width_in, widest_in + 2 * canvas.em_in)
    return (1.15 * max(each.count("\n") + 1 for each in fitted) + 0.5) * canvas.em_in


def draw(facet: Facet, canvas: Canvas) -> float:
    """Returns the height that a panel needs."""
    names = [
        with_mark(line.name, line.rows) + " (not sustained)" * bool(count_not_sustained(line.rows))
        for line in facet.lines
    ]
    for axes, name in facet.panels:
        metric = metric_for(name, [row for each in canvas.facets for row in each.rows])
        found = [Repetitions(line.rows).estimate(metric) for line in facet.lines]
        for place, (line, each) in enumerate(zip(facet.lines, found, strict=True)):
            if not each:
                axes.annotate(" not measured", (0, place), va="center", fontsize=small_pt())
                continue
            axes.barh(place, each.value, 0.6, color=line.style["color"])
            if errors := errors_of(each):
                axes.errorbar(each.value, place, xerr=errors, fmt="none", ecolor="black", capsize=2)
                canvas.add_note(BARS_NOTE)
            if each.has_few_items:
                axes.annotate(" *", (each.value, place), va="center", fontsize=small_pt())
                canvas.add_note(FEW_ITEMS_NOTE)
        row_in = name_bars(axes, names, canvas)
        if values := [each.value for each in found if each]:
            finish_metric_axis(axes.xaxis, metric, values, log=False)
            cut_long_bars(axes.xaxis, values)
        else:
            canvas.empty.append(name)
    return row_in * len(names) + 3.6 * canvas.em_in * (len(facet.panels) > 1)
