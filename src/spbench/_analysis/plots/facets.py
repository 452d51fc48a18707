"""Shares configurations out among a figure's facets, and names them.

A facet is the part of a figure that shows one application on one input. It has a panel for each
metric, and a line for each configuration.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

from matplotlib.axes import Axes

from spbench._analysis.baselines import is_sequential
from spbench._analysis.configurations import (
    NAMING,
    Group,
    as_words,
    group_by,
    shared_words,
    varying,
    without_app,
)
from spbench._analysis.plots.dimensions import Dimension, sort_key
from spbench._analysis.plots.style import MOST_LINES, Style, styles_of
from spbench._analysis.renaming import Renaming
from spbench._analysis.swept_defaults import with_swept_defaults
from spbench._model.columns import Row

USUAL_DIMENSIONS = ("app", "input", "machine_id")
MOST_FACETS = 12
# A title gives every other setting that the lines share.
_NOT_IN_TITLES = (
    *("item_limit", "duration_s", "warmup_s", "latency_monitor", "writes_output", "executor"),
    *("source", "sources", "user_args", "own_operators", "monitor_ms"),
)

Panels = Sequence[tuple[Axes, str]]  # Each panel has the name of what it shows.


@dataclass(frozen=True)
class Line:
    name: str
    rows: list[Row]
    style: Style


@dataclass
class Facet:
    title: str
    lines: list[Line]
    panels: Panels = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [row for line in self.lines for row in line.rows]


def _began(groups: Sequence[Group]) -> str:
    return min(row["run_id"] or "" for each in groups for row in each.rows)  # Ids sort by time.


def _latest(parts: list[list[Group]], most: int, what: str) -> tuple[list[list[Group]], str]:
    """The latest of the parts in their order, and words for a title if some are left out."""
    if len(parts) <= most:
        return parts, ""
    newest = {id(each) for each in sorted(parts, key=_began)[-most:]}
    words = f"the latest {most} of {len(parts)} {what}"
    warnings.warn(f"Only {words} are drawn. Choose with -bench, -label or -where.", stacklevel=2)
    return [each for each in parts if id(each) in newest], f" ({words})"


class _Names:
    """Each setting is named once: in the legend, over a facet, or in the figure's title."""

    def __init__(self, parts: Sequence[Sequence[Group]]) -> None:
        every = [each for part in parts for each in part]
        within = {column for part in parts for column in varying(part)}
        self.differing = [column for column in every[0].settings if column in within]
        self._apart = [column for column in varying(every) if column not in within]
        apps = [{each.settings["app"] for each in part} for part in parts]
        self._by_app = len(set().union(*apps)) > 1 and all(len(each) == 1 for each in apps)
        self.shared = shared_words(every, (*within, *self._apart, *_NOT_IN_TITLES))

    def of_line(self, settings: Row) -> tuple[str, ...]:
        benchmark = without_app(settings) if self._by_app else settings["benchmark"]
        words = as_words(settings, self.differing, even_usual=True)
        return tuple(filter(None, (benchmark, *words)))

    def of_facet(self, part: Sequence[Group], dimensions: Sequence[Dimension]) -> list[str]:
        named = [x.name for x in dimensions if x.name in NAMING and x.name != "app"]
        words = (x for each in part for x in as_words(each.settings, self._apart, even_usual=True))
        names = (part[0].settings[column] or "" for column in (*["app"] * self._by_app, *named))
        return [*names, *dict.fromkeys(words)]


def _split(groups: Sequence[Group], dimensions: Sequence[Dimension]) -> list[list[Group]]:
    parts = group_by(groups, lambda each: tuple(x.value(each.rows[0]) for x in dimensions))
    return [parts[key] for key in sorted(parts, key=lambda key: list(map(sort_key, key)))]


def facets_of(
    groups: Sequence[Group], dimensions: Sequence[Dimension], renaming: Renaming
) -> tuple[list[Facet], str]:
    """The facets, with a line for each group, and a title of what all the lines share."""
    parts, fewer_facets = _latest(
        _split(with_swept_defaults(groups), dimensions), MOST_FACETS, "panels"
    )
    names = _Names(parts)
    by_name = group_by((x for part in parts for x in part), lambda x: names.of_line(x.settings))
    alike = list(by_name.values())
    # One sequential line is the baseline of the others, and is drawn beyond their limit.
    baseline = [each for each in alike if is_sequential(each[0].settings)]
    baseline = baseline if len(baseline) == 1 else []
    kept, fewer_lines = _latest([x for x in alike if x not in baseline], MOST_LINES, "lines")
    drawn = {id(each) for line in (*kept, *baseline) for each in line}
    parts = list(filter(None, ([x for x in part if id(x) in drawn] for part in parts)))
    every = [each for part in parts for each in part]
    styles = styles_of([each.settings for each in every], names.differing)
    lines = {
        id(each): Line(_renamed(names.of_line(each.settings), each, renaming), each.rows, style)
        for each, style in zip(every, styles, strict=True)
    }
    # Lines have the same order in every facet, though a campaign makes its runs in a shuffled one.
    places = {name: place for place, name in enumerate(by_name)}
    parts = [sorted(part, key=lambda x: places[names.of_line(x.settings)]) for part in parts]
    facets = [
        Facet(renaming.joined(names.of_facet(part, dimensions)), [lines[id(each)] for each in part])
        for part in parts
    ]
    return facets, f"{renaming.joined(names.shared)}{fewer_facets}{fewer_lines}".strip()


def _renamed(words: Sequence[str], configuration: Group, renaming: Renaming) -> str:
    settings = configuration.settings
    return renaming.joined(words, settings if settings["benchmark"] else None)


def facet_for_each(
    groups: Sequence[Group], most: int, renaming: Renaming
) -> tuple[list[Facet], str]:
    """A facet for each group, with the group's name as its title, and a title for all."""
    parts, fewer = _latest([[each] for each in with_swept_defaults(groups)], most, "configurations")
    drawn = [each for (each,) in parts]
    names = _Names([drawn])
    titles = [_renamed(names.of_line(each.settings), each, renaming) for each in drawn]
    facets = [Facet(x, [Line(x, each.rows, {})]) for x, each in zip(titles, drawn, strict=True)]
    return facets, f"{renaming.joined(names.shared)}{fewer}".strip()
