"""What the report opens with: the best configuration for each work, and what limits it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spbench._analysis.configurations import Group, group_by, identity_without, short_names
from spbench._analysis.estimate_table import TableLine
from spbench._analysis.estimates import Estimate
from spbench._analysis.rankings import ranked, significance
from spbench._analysis.workloads import by_work, describe_works, is_paced
from spbench._model.columns import METRICS, Column

# A run whose stages were timed explains the configuration that differs from it only in these.
_SAME_BOTTLENECK = identity_without(
    "latency_monitor", "label", "item_limit", "duration_s", "warmup_s", "monitor_ms", "revision"
)


class Finding(NamedTuple):
    question: str
    name: str
    metric: Column
    estimate: Estimate
    doubts: list[str]
    second: str = ""  # This names the runner-up, with its figure in `second_estimate`.
    second_estimate: Estimate | None = None
    is_significant: bool = False
    significance: str = ""


class Answer(NamedTuple):
    work: str
    findings: list[Finding]
    bottlenecks: list[tuple[str, str]]  # A configuration's name comes with `explain`'s sentence.


def _doubts(line: TableLine, estimate: Estimate) -> list[str]:
    return [
        *["the rate was not sustained"] * bool(line.runs_not_sustained),
        *["the machine disturbed some of its runs"] * bool(line.disturbed_runs),
        *["too few items for the percentile"] * estimate.has_few_items,
    ]


def _finding(
    question: str, order: Sequence[TableLine], metric: Column, names: Mapping[int, str]
) -> Finding:
    best, estimate = order[0], order[0].estimates[metric]
    assert estimate
    found = Finding(question, names[id(best)], metric, estimate, _doubts(best, estimate))
    if len(order) == 1:
        return found
    second = order[1]
    verdict = False, "No other configuration sustained the rate."
    if best.configuration.settings["relative_rate"]:
        verdict = False, "Each was offered a share of its own unpaced rate, so their loads differ."
    elif best.runs_not_sustained:
        verdict = False, "No configuration sustained the rate, so these are lower bounds."
    elif not second.runs_not_sustained:
        verdict = significance(best, second, metric)
    return Finding(*found[:5], names[id(second)], second.estimates[metric], *verdict)


def _key(configuration: Group) -> tuple[object, ...]:
    return tuple(configuration.settings[column] for column in _SAME_BOTTLENECK)


def _answer(work: str, lines: Sequence[TableLine], sentences: Mapping[object, str]) -> Answer:
    short, _ = short_names([each.configuration for each in lines])
    names = dict(zip(map(id, lines), short, strict=True))
    questions = {"Fastest": "throughput", "Lowest latency": "latency_p99_ms"}
    if is_paced(lines[0].configuration.rows[0]):
        timed = any(each.estimates.get(METRICS["response_p99_ms"]) for each in lines)
        questions = {"Responds soonest": "response_p99_ms" if timed else "latency_p99_ms"}
    findings, winners = [], []
    for question, name in questions.items():
        if order := ranked(lines, METRICS[name]):
            findings.append(_finding(question, order, METRICS[name], names))
            winners.append([each for each in order if _key(each.configuration) in sentences][:1])
    explained = {_key(x.configuration): names[id(x)] for each in winners for x in each}
    return Answer(work, findings, [(name, sentences[key]) for key, name in explained.items()])


def answers(
    lines: Sequence[TableLine], bottlenecks: Sequence[tuple[Group, str]]
) -> Iterator[tuple[str, list[Answer]]]:
    """Each application, with an answer for each work. Those with a choice to make come first."""
    sentences: dict[object, str] = {_key(each): sentence for each, sentence in bottlenecks}
    by_id = {id(line.configuration): line for line in lines}
    for app, own in group_by(lines, lambda x: x.configuration.settings["app"]).items():
        works = by_work(line.configuration for line in own)
        described = zip(describe_works(works), works, strict=True)
        in_order = sorted(described, key=lambda x: (len(x[1]) == 1, is_paced(x[1][0].rows[0])))
        found = (_answer(text, [by_id[id(x)] for x in work], sentences) for text, work in in_order)
        yield app or "Other benchmarks", [each for each in found if each.findings]
