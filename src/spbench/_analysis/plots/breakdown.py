"""A stacked bar for each configuration, of where its mean response time goes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.colors import to_rgba

from spbench._analysis.configurations import Group, group
from spbench._analysis.disturbance import with_mark
from spbench._analysis.explain.explanation import Explanation, Part, explain
from spbench._analysis.explain.stored import timed_runs
from spbench._analysis.plots.axis import finish_axis
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Facet
from spbench._analysis.plots.lettering import PLAIN, small_pt
from spbench._analysis.plots.stage_colours import stage_colours
from spbench._model.columns import TIMES, Row
from spbench._results.run_files import read_each, read_stages
from spbench._util.errors import UsageError
from spbench._util.numbers import figure

_KINDS = ("backlog", "fill", "reorder", "wait", "service")
_LEAST_SHARE = 0.01  # A part that is smaller than this in every bar is not in the legend.
_MOST_IN_LEGEND = 15
_WIDEST_RATIO = 20  # Bars whose lengths differ more than this are drawn as shares.


def _mean_parts(runs: Sequence[Explanation]) -> list[Part]:
    """Every part that any of the runs has, in the order in which an item meets them."""
    means: dict[Part, float] = defaultdict(float)
    for run in runs:
        for part in run.parts:
            means[part._replace(ms=0)] += part.ms / len(runs)
    stages = list(dict.fromkeys(each.stage for run in runs for each in run.stages))

    def place(part: Part) -> tuple[int, int]:
        at_start = part.kind in _KINDS[:2] or part.stage is None
        return -1 if at_start else stages.index(part.stage or ""), _KINDS.index(part.kind)

    return [part._replace(ms=means[part]) for part in sorted(means, key=place)]


def _look(part: Part, colours: dict[str, str]) -> dict[str, Any]:
    """A stage's service is solid, and the waits before it are a hatched tint of its colour."""
    if part.stage is None or part.kind == "fill":
        return {"color": "#999999" if part.kind == "backlog" else "#DDDDDD"}
    colour = colours[part.stage]
    if part.kind == "service":
        return {"color": colour}
    hatch = "////" if part.kind == "wait" else "...."
    return {"color": to_rgba(colour, 0.2), "edgecolor": colour, "hatch": hatch}


def _explained(rows: Sequence[Row]) -> list[Explanation]:
    found = (explain(row, data) for row, data in read_each(rows, read_stages))
    return [each for each in found if each.parts]


def groups(rows: Sequence[Row]) -> list[Group]:
    if found := group(each.row for each in _explained(timed_runs(rows))):
        return found
    raise UsageError("-kind breakdown: no window closed in these runs, so they have no latency.")


def _draw_facet(
    facet: Facet, by_line: Sequence[list[Explanation]], colours: dict[str, str], canvas: Canvas
) -> tuple[dict[str, tuple[float, Artist]], float]:
    """Returns each part's largest share with its handle, and the height that the panel needs."""
    ((axes, _),) = facet.panels
    bars = list(map(_mean_parts, by_line))
    totals = [sum(part.ms for part in each) for each in bars]
    as_shares = max(totals) > _WIDEST_RATIO * min(totals)
    kinds = [TIMES[each[0].split_of or ""].lower() for each in by_line]
    names = [
        f"{with_mark(line.name, line.rows)}: {figure(total)} ms"
        + f" of {kind}" * (len(set(kinds)) > 1)
        for line, total, kind in zip(facet.lines, totals, kinds, strict=True)
    ]
    names = [canvas.label(name, canvas.facet_width_in - 0.45) for name in names]
    # A row is one unit high, and has its name above its bar.
    row_em = 1.1 * max(name.count("\n") + 1 for name in names) + 1.9
    drawn: dict[str, tuple[float, Artist]] = {}
    for place, (name, parts, total) in enumerate(zip(names, bars, totals, strict=True)):
        scale, left = 100 / total if as_shares else 1, 0.0
        for part in parts:
            look = _look(part, colours)
            (handle,) = axes.barh(place, scale * part.ms, 1.2 / row_em, left, lw=0, **look)
            drawn[part.name] = max(drawn.get(part.name, (0,))[0], part.ms / total), handle
            left += scale * part.ms
        above: dict[str, Any] = {"xytext": (2, 1), "textcoords": "offset points", "va": "bottom"}
        axes.annotate(name, (0, place - 0.6 / row_em), size=small_pt(), **above, **PLAIN)
    axes.set(yticks=[], ylim=(len(names) - 1 + 1 / row_em, 1 / row_em - 1), axisbelow=True)
    what = " or ".join(dict.fromkeys(kinds))
    label = f"Share of the mean {what} (%)" if as_shares else f"Mean {what} (ms)"
    finish_axis(axes.xaxis, label, totals, log=False)
    if as_shares:
        axes.set_xlim(0, 100)
    return drawn, row_em * canvas.em_in * len(names)


def draw(canvas: Canvas) -> float:
    """Returns the height that a panel needs."""
    runs = [[_explained(line.rows) for line in facet.lines] for facet in canvas.facets]
    colours = stage_colours(x.stage for lines in runs for y in lines for z in y for x in z.stages)
    canvas.label_width_in = 2 * canvas.em_in
    shares: dict[str, float] = defaultdict(float)
    handles: dict[str, Artist] = {}
    heights_in = []
    for facet, by_line in zip(canvas.facets, runs, strict=True):
        drawn, height_in = _draw_facet(facet, by_line, colours, canvas)
        heights_in.append(height_in)
        for name, (share, handle) in drawn.items():
            shares[name], handles[name] = max(shares[name], share), handle
    largest = sorted(shares, key=lambda name: -shares[name])[:_MOST_IN_LEGEND]
    for name, handle in handles.items():
        if name == largest[0] or (name in largest and shares[name] >= _LEAST_SHARE):
            canvas.add_entry(name, handle)
    return max(heights_in)
