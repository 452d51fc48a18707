"""Where the difference between two configurations lies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spbench._analysis.configurations import Group, group, group_by, short_names
from spbench._analysis.explain.explanation import Explanation
from spbench._model.columns import Row
from spbench._util.numbers import figure

_LEAST_RATIO = 1.05
_OUTSIDE_CALLS = "the time outside calls, in hand-offs and waits"
_WITHOUT_CORE = "the time in calls without a core"


class Configuration(NamedTuple):
    name: str
    runs: list[Explanation]

    @property
    def typical(self) -> Explanation:
        """The run with the median throughput, among those that could be judged if any could."""
        runs = [each for each in self.runs if each.bottleneck] or self.runs
        return sorted(runs, key=lambda each: each.row["throughput"] or 0)[len(runs) // 2]


class Difference(NamedTuple):
    against: str  # This is the id of the run that is compared with.
    metric: str
    ratio: float  # The run's time for an item, or its mean time, is this many times the other's.
    part: str | None  # Most of the difference lies here. It is None if the two are alike.
    share: float | None
    summary: str


def configurations_of(runs: Sequence[Explanation]) -> tuple[list[Configuration], str]:
    """The runs by configuration, and the settings that all of them share."""
    by_id = {id(each.row): each for each in runs}
    groups: list[Group] = group(each.row for each in runs)
    names, shared = short_names(groups, ("latency_monitor",))
    found = ([by_id[id(row)] for row in each.rows] for each in groups)
    return [Configuration(*each) for each in zip(names, found, strict=True)], shared


def find_differences(configurations: Sequence[Configuration]) -> dict[str, Difference]:
    """By run id, how each run differs from the best configuration of its application and input."""
    judged = [each for each in configurations if each.typical.bottleneck]
    differences = {}
    for alike in group_by(
        judged, lambda x: (x.typical.row["app"], x.typical.row["input"])
    ).values():
        # Where every configuration keeps up with its arrivals, only their times can differ.
        kinds = {each.typical.split_of for each in alike}
        by_time = all(x.typical.keeps_up for x in alike) and len(kinds - {None}) == len(kinds) == 1
        best = min(alike, key=lambda each: sum(_terms_ms(each.typical, by_time).values()))
        for name, run in _runs_of(each for each in alike if each is not best):
            if run.parts or not by_time:
                differences[run.row["run_id"]] = _difference(name, run, best, by_time)
    return differences


def _runs_of(configurations: Iterator[Configuration]) -> Iterator[tuple[str, Explanation]]:
    return ((x.name, run) for x in configurations for run in x.runs if run.bottleneck)


def _terms_ms(run: Explanation, by_time: bool) -> dict[str, float]:
    """Terms that add up to the mean response time or latency, or else to 1 / throughput.

    The latter is the time that the busiest threads have for each item, which they spend in their
    stages, waiting for a core within those, or outside any call.
    """
    terms: dict[str, float] = defaultdict(float)
    if by_time:
        for part in run.parts:
            terms[part.name if part.stage and part.kind == "service" else f"the {part.name}"] += (
                part.ms
            )
        return terms
    assert run.load
    item_ms, load = 1000 / run.row["throughput"], run.load
    own_s = sum(each.own_s for each in load.members)
    for each in load.members:
        terms[each.name] += item_ms * load.share * each.own_s / own_s
    terms[_WITHOUT_CORE] = item_ms * (load.busy - load.share)
    idle = "the wait for arrivals" if run.keeps_up else _OUTSIDE_CALLS
    terms[idle] = item_ms * (1 - load.busy)
    return terms


def _difference(name: str, run: Explanation, best: Configuration, by_time: bool) -> Difference:
    other = best.typical
    own, others = _terms_ms(run, by_time), _terms_ms(other, by_time)
    own_ms, other_ms = sum(own.values()), sum(others.values())
    metric = f"{run.split_of}_mean_ms" if by_time else "throughput"
    what = {"response": "response time", "latency": "latency"}[run.split_of or "latency"]
    what = f"mean {what}" if by_time else "time for an item"
    against, ratio = other.row["run_id"], own_ms / other_ms
    if 1 / _LEAST_RATIO < ratio < _LEAST_RATIO:
        summary = f"{name} and {best.name} are within 5% of each other in their {what}."
        return Difference(against, metric, ratio, None, None, summary)
    shares = {x: (own.get(x, 0) - others.get(x, 0)) / (own_ms - other_ms) for x in own | others}
    part = max(shares, key=lambda each: shares[each])
    amount = "All" if shares[part] >= 0.995 else f"{shares[part]:.0%}"
    summary = (
        f"The {what} is {figure(ratio)} times as long under {name} as under {best.name} "
        f"({figure(own_ms)} against {figure(other_ms)} ms). {amount} of the difference is in {part}"
        f"{_how(part, run, other, by_time)}."
    )
    return Difference(against, metric, ratio, part, min(shares[part], 1), summary)


def _how(part: str, run: Explanation, other: Explanation, by_time: bool) -> str:
    """Whether a stage differs by its cost or by its threads."""
    facts: list[Row] = []
    for each in (run, other):
        stage = next((x for x in each.stages if x.stage == part), None)
        if stage is None or by_time:
            return ""
        cost_ms = stage.service_ms * each.row["batches"] / each.row["items"]
        facts.append({"ms": figure(cost_ms), "workers": stage.workers})
    own, others = facts
    return (
        f", which costs {own['ms']} against {others['ms']} ms an item, and has "
        f"{own['workers']} against {others['workers']} workers"
    )
