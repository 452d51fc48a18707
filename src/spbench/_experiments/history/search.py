"""Finding the steps of one series. Commits are known only by their places, oldest first."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from spbench._analysis.change_points import change_points
from spbench._model.columns import Row

# This gives the verdict of paired runs of two commits, or None if one of them cannot be measured.
Compare = Callable[[int, int], Row | None]
_CHANGED = ("better", "worse")
_WIDER_BY = 2  # Noise may put a change point this many measured commits away from its step.


class Step(NamedTuple):
    before: int
    after: int
    line: Row  # This is the verdict on the pairs of those two commits.
    located: bool  # It is confirmed, and no commit between the two can be measured.


def spread(count: int, most: int) -> list[int]:
    """At most that many places, evenly spaced, with the first and the last among them."""
    taken = min(count, most)
    return [round(each * (count - 1) / (taken - 1)) for each in range(taken)]


class StepSearch:
    def __init__(self, compare: Compare, usable: Callable[[int], bool], threshold: float) -> None:
        """`usable` is false for a commit once it is known that it cannot be measured."""
        self._compare, self._usable, self._least = compare, usable, math.log1p(threshold) / 2

    def steps(self, values: Mapping[int, float]) -> list[Step]:
        """The steps that pairs confirm, and those that the values suggest and pairs leave open."""
        places = sorted(values)
        points = self._change_points([values[each] for each in places])
        found: dict[int, Step] = {}
        edges = [0, *points, len(places)]
        for start, point, end in zip(edges, points, edges[2:], strict=False):
            near = places[point - 1], places[point]
            wide = (
                places[max(point - 1 - _WIDER_BY, start)],
                places[min(point + _WIDER_BY, end - 1)],
            )
            steps = self._between(*near)
            if wide != near and not any(each.line["verdict"] in _CHANGED for each in steps):
                wider = self._between(*wide)
                steps = [each for each in wider if each.line["verdict"] in _CHANGED] or steps
            found |= {each.after: each for each in steps}
        return [found[place] for place in sorted(found)]

    def _change_points(self, series: list[float]) -> list[int]:
        """A series that is not all above 0 has no logarithms, so its differences are used."""
        if all(each > 0 for each in series):
            return change_points([math.log(each) for each in series], self._least)
        sizes = [abs(each) for each in series]
        unit = max(sizes) or 1
        return change_points([each / unit for each in series], self._least * min(sizes) / unit)

    def _explain(self, steps: list[Step], line: Row) -> bool:
        """Whether the steps make up the whole change. Without ratios, that is not known."""
        ratios = [each.line["ratio"] for each in steps]
        if not (ratios and all(ratios) and line["ratio"]):
            return False
        return abs(math.log(line["ratio"] / math.prod(ratios))) <= self._least

    def _between(self, before: int, after: int) -> list[Step]:
        """Bisects, for as long as paired runs show a difference."""
        line = self._compare(before, after)
        if line is None:  # The values came from stored runs, and such a commit no longer builds.
            note = "One of the two commits cannot be measured now"
            return [Step(before, after, {"verdict": "inconclusive", "note": note}, False)]
        if line["verdict"] == "same":
            return []
        if line["verdict"] not in _CHANGED:
            return [Step(before, after, line, False)]
        inner = sorted(range(before + 1, after), key=lambda x: abs(2 * x - before - after))
        for middle in filter(self._usable, inner):
            if self._compare(before, middle) is None:
                if not self._usable(before):  # The commits between are not at fault.
                    return [Step(before, after, line, False)]
                continue
            steps = self._changes(before, middle)
            if not self._explain(steps, line):
                steps += self._changes(middle, after)
            return steps or [Step(before, after, line, False)]
        return [Step(before, after, line, True)]

    def _changes(self, before: int, after: int) -> list[Step]:
        return [x for x in self._between(before, after) if x.line["verdict"] in _CHANGED]
