"""A stacked bar for each configuration, of where its mean response time goes."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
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

_LEAST_SHARE = 0.01  # A part that is smaller than this in every bar is not in the legend.
_MOST_IN_LEGEND = 15
_WIDEST_RATIO = 20  # Bars whose lengths differ more than this are drawn as shares.


def _mean_parts(runs: Sequence[Explanation]) -> dict[Part, float]:
    """The keys are the parts, with no times."""
    means: dict[Part, float] = defaultdict(float)
    for run in runs:
        for part in run.parts:
            means[part._replace(ms=0)] += part.ms / len(runs)
    return means


def _in_order(runs: Sequence[Explanation]) -> list[Part]:
    """Every part that any run has, in an order that agrees with that of each run if one does."""
    paths = [[part._replace(ms=0) for part in run.parts] for run in runs]
    sorter: TopologicalSorter[Part] = TopologicalSorter()
    for path in paths:
        for earlier, later in pairwise(path):
            sorter.add(later, earlier)
    try:
        return list(sorter.static_order())
    except CycleError:
        return list(dict.fromkeys(part for path in paths for part in path))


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
    totals = [sum(each.values()) for each in bars]
    as_shares = max(totals) > _WIDEST_RATIO * min(totals)
    scales = [100 / total if as_shares else 1 for total in totals]
    colours = stage_colours(x.stage for each in by_line for x in each[0].stages)

    entries: dict[str, tuple[float, Artist]] = {}
    lefts = [0.0] * len(bars)
    for part in _in_order([run for each in by_line for run in each]):
        widths = [bar.get(part, 0) * scale for bar, scale in zip(bars, scales, strict=True)]
        drawn = axes.barh(range(len(bars)), widths, 0.6, lefts, lw=0, **_look(part, colours))
        lefts = [left + width for left, width in zip(lefts, widths, strict=True)]
        share = max(bar.get(part, 0) / total for bar, total in zip(bars, totals, strict=True))
        entries[part.name] = share, drawn[0]
    kinds = [each[0].split_of or "" for each in by_line]
    mixed = len(set(kinds)) > 1
    for place, (end, total, kind) in enumerate(zip(lefts, totals, kinds, strict=True)):
        text = f"{figure(total)} ms" + f"\n{TIMES[kind].lower()}" * mixed
        axes.annotate(text, (end, place), (3, 0), textcoords="offset points", va="center", size=8)
    names = [wrap(with_mark(line.name, line.rows), 30) for line in lines]
    axes.set_yticks(range(len(lines)), names, parse_math=False, fontsize="small")
    axes.set_ylim(len(lines) - 0.5, -0.5)
    what = " or ".join(TIMES[kind].lower() for kind in dict.fromkeys(kinds))
    label = f"Share of the mean {what} (%)" if as_shares else f"Mean {what} (ms)"
    finish_axis(axes.xaxis, label, [1.15 * each for each in lefts], log=False)
    if as_shares:
        axes.set_xticks(range(0, 101, 20))
    axes.set_axisbelow(True)
    least = max(_LEAST_SHARE, *sorted(x for x, _ in entries.values())[-_MOST_IN_LEGEND:][:1])
    shown = [(name, artist) for name, (share, artist) in entries.items() if share >= least]
    add_title_and_legend(panels, title, shown or [(x, each[1]) for x, each in entries.items()][:1])
