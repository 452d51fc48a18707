"""Lines through points that have intervals, with the marks for runs that are in doubt."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D, ScaledTranslation

from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.estimate_table import count_not_sustained
from spbench._analysis.estimates import Estimate
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Line
from spbench._analysis.plots.style import Style, for_one_point
from spbench._model.columns import Row

MARKS = 2  # In a legend, the entries for marks have this rank, which puts them after the lines.
BARS_NOTE = "Intervals: 95% confidence."
FEW_ITEMS_NOTE = "*: too few items for the percentile."
_RING: Style = {"marker": "o", "markersize": 10, "fillstyle": "none", "linestyle": ""}
# This is an asterisk that stands above and to the right of its point.
_ASTERISK = MarkerStyle((6, 2, 0), transform=Affine2D().translate(1.3, 1.3))
_STAR: Style = {"marker": _ASTERISK, "markersize": 4, "markeredgewidth": 0.6, "linestyle": ""}
_WIDEST_STEP_PT = 2
_WIDEST_SPREAD = 0.05  # All the lines' shifts together take at most this share of the axis.


class Point(NamedTuple):
    x: Estimate  # A setting is an estimate without an interval.
    y: Estimate
    rows: list[Row]


def errors_of(estimate: Estimate) -> list[list[float]] | None:
    """The lengths of an error bar, as Matplotlib takes them."""
    if not (ends := estimate.interval):
        return None
    return [[max(estimate.value - ends[0], 0)], [max(ends[1] - estimate.value, 0)]]


def shifts_pt(lines: Sequence[Sequence[Point]], canvas: Canvas) -> list[float]:
    """How far to move each line sideways, so that error bars at one x do not hide each other."""
    if sum(any(each.y.interval for each in points) for points in lines) < 2:
        return [0] * len(lines)
    canvas.add_note("Lines are offset sideways.")
    step = min(_WIDEST_STEP_PT, _WIDEST_SPREAD * 72 * canvas.axes_width_in / (len(lines) - 1))
    return [step * (place - (len(lines) - 1) / 2) for place in range(len(lines))]


def draw_points(axes: Axes, line: Line, points: Sequence[Point], canvas: Canvas) -> list[Artist]:
    """Returns all that was drawn, with the line itself first."""
    xs, ys = [each.x.value for each in points], [each.y.value for each in points]
    style = line.style if len(points) > 1 else for_one_point(line.style)
    drawn: list[Artist] = list(axes.plot(xs, ys, label=line.name, **style))
    colour = line.style["color"]
    bars = [[(x.value, end) for end in y.interval] for x, y, _ in points if y.interval]
    bars += [[(end, y.value) for end in x.interval] for x, y, _ in points if x.interval]
    if bars:
        drawn.append(axes.add_collection(LineCollection(bars, colors=colour, linewidths=0.7)))
        axes.autoscale_view()
        canvas.add_note(BARS_NOTE)
    for x, y, rows in points:
        if count_not_sustained(rows):
            hollow: Style = line.style | {
                "markerfacecolor": "white",
                "fillstyle": "full",
                "zorder": 3,
            }
            drawn += axes.plot(x.value, y.value, **hollow)
            look: Style = {
                "color": "black",
                "marker": "o",
                "markerfacecolor": "white",
                "linestyle": "",
            }
            canvas.add_entry("rate not sustained", Line2D([], [], **look), MARKS)
        if count_disturbed(rows):
            drawn += axes.plot(x.value, y.value, color=colour, gid="disturbed", **_RING)
            canvas.add_entry("has disturbed runs", Line2D([], [], color="black", **_RING), MARKS)
        if y.has_few_items:
            drawn += axes.plot(x.value, y.value, color=colour, gid="few items", **_STAR)
            canvas.add_note(FEW_ITEMS_NOTE)
    return drawn


def shift(axes: Axes, drawn: Sequence[Artist], by_pt: float) -> None:
    """Moves what was drawn on the page. Its data stay as they are."""
    offset = ScaledTranslation(by_pt / 72, 0, axes.figure.dpi_scale_trans)
    for each in drawn if by_pt else ():
        each.set_transform(axes.transData + offset)
