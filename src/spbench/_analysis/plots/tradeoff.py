"""Response time against the throughput that was achieved, as the offered rate rises."""

from collections.abc import Sequence

from spbench._analysis.configurations import Group
from spbench._analysis.estimates import Repetitions
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.axis import cut_long_bars, finish_metric_axis
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Facet
from spbench._analysis.plots.points import Point, draw_points
from spbench._analysis.plots.sweeps import SWEEPS
from spbench._model.columns import METRICS, Row
from spbench._util.errors import UsageError

_BY_RATE, _THROUGHPUT = SWEEPS["rate"], METRICS["throughput"]


def groups(rows: Sequence[Row]) -> list[Group]:
    if found := _BY_RATE.groups(rows):
        return found
    raise UsageError(
        "-kind tradeoff needs runs at several offered rates, and these have none. Make them with "
        f"`spbench sustain -bench {rows[-1]['benchmark']}`, or with a campaign that has "
        "`frequency: [20%, 40%, 60%, 80%, 100%]`."
    )


def draw(facet: Facet, canvas: Canvas) -> None:
    """A line joins its points in the order of their offered rates, and so may bend back."""
    rates: list[float] = []
    for axes, name in facet.panels:
        metric, values = metric_for(name, facet.rows), []
        for line in facet.lines:
            points = []
            for rows in _BY_RATE.points(line.rows).values():
                runs = Repetitions(rows)
                if (x := runs.estimate(_THROUGHPUT)) and (y := runs.estimate(metric)):
                    points.append(Point(x, y, rows))
            if points:
                canvas.add_entry(line.name, draw_points(axes, line, points, canvas)[0])
            rates += [each.x.value for each in points]
            values += [each.y.value for each in points]
        if values:
            finish_metric_axis(axes.yaxis, metric, values)
            cut_long_bars(axes.yaxis, values)
        else:
            canvas.leave_empty(axes, name)
    if rates:
        axis = facet.panels[-1][0].xaxis
        for axes, _ in facet.panels:
            finish_metric_axis(axes.xaxis, _THROUGHPUT, rates)
            cut_long_bars(axes.xaxis, rates)
            axes.set_xlabel("")
        axis.set_label_text("Achieved throughput (items/s)")
