"""A metric of each configuration, for runs that sweep no setting."""

from collections.abc import Sequence

from spbench._analysis.configurations import group
from spbench._analysis.disturbance import with_mark
from spbench._analysis.estimates import Repetitions
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.style import Panels, finish_metric_axis, lines_for, wrap
from spbench._model.columns import Row
from spbench._util.errors import UsageError


def draw(rows: Sequence[Row], panels: Panels) -> None:
    lines, title = lines_for(group(rows))
    names = [wrap(with_mark(line.name, line.rows), 40) for line in lines]
    has_intervals = False
    for axes, name in panels:
        metric = metric_for(name, [row for line in lines for row in line.rows])
        values = []
        for place, line in enumerate(lines):
            if not (each := Repetitions(line.rows).estimate(metric)):
                axes.annotate(" not measured", (0, place), va="center", fontsize="small")
                continue
            values.append(each.value)
            axes.barh(place, each.value, 0.6, color=line.style["color"])
            if each.low is not None and each.high is not None:
                errors = [[each.value - each.low], [each.high - each.value]]
                axes.errorbar(each.value, place, xerr=errors, fmt="none", ecolor="black", capsize=3)
                has_intervals = True
        if not values:
            raise UsageError(f"-metric {metric.name}: these runs did not measure that.")
        axes.set_yticks(range(len(lines)), names, fontsize="small", parse_math=False)
        axes.set_ylim(len(lines) - 0.5, -0.5)
        finish_metric_axis(axes.xaxis, metric, values, log=False)
        axes.set_axisbelow(True)
    heading = wrap(title, 70) + "\nError bars: 95% confidence." * has_intervals
    panels[0][0].set_title(heading.strip(), fontsize="small", parse_math=False)
