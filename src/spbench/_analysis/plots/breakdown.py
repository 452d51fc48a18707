"""A stacked bar for each configuration, of where its mean response time goes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.colors import to_rgba

from spbench._analysis.configurations import group
from spbench._analysis.disturbance import with_mark
from spbench._analysis.explain.explanation import Explanation, Part, explain
from spbench._analysis.explain.stored import timed_runs
from spbench._analysis.plots.stage_colours import stage_colours
from spbench._analysis.plots.style import Panels, add_title_and_legend, finish_axis, lines_for, wrap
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


def draw(rows: Sequence[Row], panels: Panels) -> None:
    ((axes, _),) = panels
    found = (explain(row, data) for row, data in read_each(timed_runs(rows), read_stages))
    runs = {id(each.row): each for each in found if each.parts}
    if not runs:
        raise UsageError(
            "-kind breakdown: no window closed in these runs, so they have no latency."
        )
    lines, title = lines_for(group(each.row for each in runs.values()))
    by_line = [[runs[id(row)] for row in line.rows] for line in lines]
    bars = list(map(_mean_parts, by_line))
    totals = [sum(part.ms for part in each) for each in bars]
    as_shares = max(totals) > _WIDEST_RATIO * min(totals)
    colours = stage_colours(x.stage for runs in by_line for run in runs for x in run.stages)
    kinds = [TIMES[each[0].split_of or ""].lower() for each in by_line]

    shares: dict[str, float] = defaultdict(float)
    artists: dict[str, Artist] = {}
    for place, (line, parts, total) in enumerate(zip(lines, bars, totals, strict=True)):
        scale, left = 100 / total if as_shares else 1, 0.0
        for part in parts:
            look = _look(part, colours)
            (artists[part.name],) = axes.barh(place, scale * part.ms, 0.5, left, lw=0, **look)
            shares[part.name] = max(shares[part.name], part.ms / total)
            left += scale * part.ms
        name = f"{with_mark(line.name, line.rows)}: {figure(total)} ms"
        name += f" of {kinds[place]}" * (len(set(kinds)) > 1)
        axes.text(0, place - 0.31, f" {wrap(name, 100)}", size="small", parse_math=False)
    axes.set(yticks=[], ylim=(len(lines) - 0.6, -0.7))
    what = " or ".join(dict.fromkeys(kinds))
    label = f"Share of the mean {what} (%)" if as_shares else f"Mean {what} (ms)"
    finish_axis(axes.xaxis, label, totals, log=False)
    if as_shares:
        axes.set_xlim(0, 100)
    axes.set_axisbelow(True)
    largest = sorted(shares, key=lambda name: -shares[name])[:_MOST_IN_LEGEND]
    named = {largest[0], *(name for name in largest if shares[name] >= _LEAST_SHARE)}
    add_title_and_legend(panels, title, [each for each in artists.items() if each[0] in named])
