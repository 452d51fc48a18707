"""Whether a candidate's runs are better than the base's, worse, the same, or too few to tell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median, variance

from spbench._analysis import rank_tests, signed_verdicts
from spbench._analysis.configurations import counted, ended_well, group_on, input_hashes
from spbench._analysis.disturbance import causes, count_disturbed
from spbench._analysis.histogram import HALF_BUCKET
from spbench._analysis.intervals import t_quantile
from spbench._analysis.metrics import (
    PERCENTILES,
    check_own,
    is_own,
    measured,
    metric_for,
    split_direction,
)
from spbench._analysis.quiet_bounds import quiet_bounds
from spbench._model.columns import INTEGER, NUMBER, TEXT, Column, Row
from spbench._util.errors import UsageError

ALPHA = 0.05  # This level holds for all the comparisons of one command together.
# "same" takes two one-sided tests at ALPHA. They need no correction, since a pass needs them all.
CONFIDENCE = 1 - 2 * ALPHA
FAILING = ("worse", "failed", "missing")
COLUMNS = {
    **dict.fromkeys(("configuration", "metric", "verdict"), TEXT),
    **dict.fromkeys(("ratio", "low", "high", "p_value", "base", "candidate"), NUMBER),
    **dict.fromkeys(("base_runs", "candidate_runs", "more_runs"), INTEGER),
    "note": TEXT,
    **dict.fromkeys(("base_disturbed_runs", "candidate_disturbed_runs"), INTEGER),
}
_RANK_EFFICIENCY = 0.955  # A rank test is this efficient against Student's, on normal noise.
_MOST_RUNS = 10_000


@dataclass(frozen=True)
class Match:
    """The runs to compare, of every status. If they are paired, the two lists are in step."""

    name: str
    base: list[Row]
    candidate: list[Row]
    paired: bool = False
    lacking: str | None = None  # This side cannot run the configuration, so neither side was run.
    any_input: bool = False  # The sides may be compared even if they read different contents.
    other_work: str | None = None  # The sides did different work, as this says, and get no verdict.
    may_be_worse: bool = False  # In spite of `other_work`, the verdict `worse` stands.
    notes: tuple[str, ...] = ()  # Every verdict on the match has these notes.

    def measured(self) -> tuple[list[Row], list[Row]]:
        if not self.paired:
            return counted(self.base), counted(self.candidate)
        every_pair = zip(self.base, self.candidate, strict=False)
        pairs = [pair for pair in every_pair if len(counted(pair)) == 2]
        return [one for one, _ in pairs], [other for _, other in pairs]


def _runs_needed(spread: float, effect: float, threshold: float, alpha: float, paired: bool) -> int:
    """The runs on each side that would give a verdict, if the ratio and the noise stay the same.

    `spread` is the variance of the log ratio with one run on each side.
    """
    edges = math.log1p(-threshold), math.log1p(threshold)
    room, confidence = abs(effect), 1 - alpha
    if edges[0] <= effect <= edges[1]:
        room, confidence = min(effect - edges[0], edges[1] - effect), CONFIDENCE
    count = rank_tests.fewest_runs(alpha, paired)
    while count < _MOST_RUNS:
        half = t_quantile(confidence, (count - 1) * (1 if paired else 2))
        if half * math.sqrt(spread / count / _RANK_EFFICIENCY) <= room:
            break
        count += 1 + count // 20
    return min(count, _MOST_RUNS)


def judge_values(
    base: Sequence[float],
    candidate: Sequence[float],
    *,
    more_is_better: bool,
    threshold: float,
    alpha: float,
    paired: bool,
    rounding: float = 0,
) -> Row:
    """Runs too few to show a difference are not "same".

    `threshold` is a share, such as 0.05. `rounding` is the share by which each figure may be off.
    """
    samples = [[math.log(each) for each in side] for side in (base, candidate)]
    if paired:
        samples = [[after - before for before, after in zip(*samples, strict=True)]]
        shift = rank_tests.paired_shift(samples[0], 2 * ALPHA)
    else:
        shift = rank_tests.unpaired_shift(samples[0], samples[1], 2 * ALPHA, same_shape=False)
    # Runs that round to the same figure show no spread, but their ratio is still uncertain.
    ratio, slack = math.exp(shift.estimate), math.exp(2 * rounding)
    low, high = min(math.exp(shift.low), ratio / slack), max(math.exp(shift.high), ratio * slack)
    runs = min(len(base), len(candidate))
    line: Row = {"ratio": ratio, "p_value": shift.p_value, "more_runs": None}
    if math.isfinite(high):
        line |= {"low": low, "high": high}
    within_threshold = 1 - threshold <= low and high <= 1 + threshold
    # The test assumes that both sides are equally noisy, and the interval does not.
    significant = shift.p_value <= alpha and not (math.isfinite(high) and low <= 1 <= high)
    if significant and abs(ratio - 1) > threshold:
        return line | {"verdict": "better" if (ratio > 1) == more_is_better else "worse"}
    if within_threshold and runs >= rank_tests.fewest_runs(alpha, paired):
        return line | {"verdict": "same"}
    spread = sum(variance(each) for each in samples if len(each) > 1)
    needed = _runs_needed(spread, shift.estimate, threshold, alpha, paired)
    return line | {"verdict": "inconclusive", "more_runs": max(needed - runs, 1)}


def _why_not_comparable(match: Match) -> tuple[str, str] | None:
    """The verdict and its reason, for a match whose figures are not to be compared."""
    failed = [row for row in match.candidate if row["status"] not in ("ok", "interrupted")]
    if failed:
        how_many = f"{len(failed)} of the candidate's {len(match.candidate)} runs"
        return "failed", f"{how_many} did not end well: {failed[0]['error']}"
    if match.lacking:
        verdict = "new" if match.lacking == "base" else "missing"
        return verdict, f"The {match.lacking} cannot run it"
    if match.other_work and not match.may_be_worse:
        return "inconclusive", match.other_work
    if match.base and not counted(match.base):
        verdict = "inconclusive" if counted(match.candidate) else "missing"
        but = ", but for those that were redone" * bool(ended_well(match.base))
        return verdict, f"No run of the base ended well{but}"
    if not counted(match.candidate):
        but = ", but for those that were redone" * bool(ended_well(match.candidate))
        return "missing", f"The candidate has no finished run of it{but}"
    if not match.base:
        return "new", "The base has no run of it"
    if note := _differing_inputs(match):
        return "inconclusive", note
    return None


def _differing_inputs(match: Match) -> str | None:
    """Sides that name different applications or inputs are known to read different contents."""
    base, candidate = match.measured()
    both = [*base, *candidate]
    if match.any_input or len(input_hashes(both)) < 2:
        return None
    if len(group_on(both, ("app", "input", "sources"))) > 1:
        return None
    one, other = (" and ".join(input_hashes(side)) or "unknown" for side in (base, candidate))
    return (
        f"The input's contents differ: {one} against {other}. To compare the runs all the same, "
        "add -ignore input_hash"
    )


def differing_machines(match: Match) -> str | None:
    ids = ({str(row["machine_id"]) for row in side} for side in match.measured())
    base, candidate = (" and ".join(sorted(each)) for each in ids)
    differ = base and candidate and base != candidate
    return f"The machines differ: {base} against {candidate}" if differ else None


def _notes(match: Match, metric: Column) -> Iterator[str]:
    base, candidate = match.measured()
    yield from filter(None, (match.other_work, *match.notes))
    if note := differing_machines(match):
        yield note
    if metric.histogram == "response" and any(row["backlog_end"] for row in (*base, *candidate)):
        yield "The rate was not sustained, so response times are lower bounds"
    if left_out := len(match.base) - len(ended_well(match.base)):
        yield f"{left_out} of the base's runs did not end well, and are left out"
    if redone := sum(bool(row.get("redone")) for row in (*match.base, *match.candidate)):
        yield f"{redone} redone {'runs are' if redone > 1 else 'run is'} left out"


def _disturbance_note(match: Match) -> str:
    sides = []
    for name, rows in zip(("base", "candidate"), match.measured(), strict=True):
        if count := count_disturbed(rows):
            why = f" ({found})" if (found := causes(rows)) else ""
            sides.append(f"{count} of the {name}'s {len(rows)} runs{why}")
    return (
        f"The machine disturbed {' and '.join(sides)}, which could explain the result. Measure "
        "on a quiet machine, or with -redo-disturbed 3"
    )


def _judge_signed(match: Match, metric: Column, threshold: float, alpha: float) -> Row:
    """As `_judge_metric`, by differences in place of ratios."""
    sides = match.measured()
    base, candidate = ([row[metric.name] for row in side] for side in sides)
    verdict_on = partial(
        signed_verdicts.judge_differences,
        more_is_better=metric.more_is_better,
        least_change=signed_verdicts.least_change_of(base, threshold),
        alpha=alpha,
        interval_alpha=2 * ALPHA,
        paired=match.paired,
    )
    line, shift = verdict_on(base, candidate)
    notes = [signed_verdicts.difference_note(metric.name, shift), *_notes(match, metric)]
    if any(map(count_disturbed, sides)):
        (base_least, base_most), (least, most) = quiet_bounds(*sides, metric, match.paired)
        extremes = verdict_on(base_most, least), verdict_on(base_least, most)
        if any(each["verdict"] != line["verdict"] for each, _ in extremes):
            line |= {"verdict": "inconclusive", "more_runs": None}
            notes.insert(0, _disturbance_note(match))
    return line | {"base": median(base), "candidate": median(candidate), "note": ". ".join(notes)}


def _why_untestable(metric: Column, figures: list[list[float | None]]) -> str | None:
    if not is_own(metric):  # A ratio needs figures above 0.
        testable = all(side and all(side) for side in figures)
        return None if testable else "Not every run has that figure, above 0"
    lacking = [
        f"{side.count(None)} of the {name}'s {len(side)} runs"
        for name, side in zip(("base", "candidate"), figures, strict=True)
        if None in side or not side
    ]
    return f"{metric.name} is empty in {' and '.join(lacking)}" if lacking else None


def _judge_metric(match: Match, metric: Column, threshold: float, alpha: float) -> Row:
    """A verdict stands only if it would, whatever the disturbed runs have lost."""
    verdict_on = partial(
        judge_values,
        more_is_better=metric.more_is_better,
        threshold=threshold,
        alpha=alpha,
        paired=match.paired,
        rounding=HALF_BUCKET if metric.statistic in PERCENTILES else 0,
    )

    def finding(of: Row) -> object:
        """The verdict, or if there is none yet, the side of the threshold that the ratio is on."""
        if line["verdict"] != "inconclusive":
            return of["verdict"]
        return of["ratio"] < 1 - threshold, of["ratio"] > 1 + threshold

    sides = match.measured()
    base, candidate = ([row[metric.name] for row in side] for side in sides)
    line, notes = verdict_on(base, candidate), list(_notes(match, metric))
    if any(map(count_disturbed, sides)):
        (base_least, base_most), (least, most) = quiet_bounds(*sides, metric, match.paired)
        extremes = verdict_on(base_most, least), verdict_on(base_least, most)
        if any(finding(each) != finding(line) for each in extremes):
            line |= {"verdict": "inconclusive", "more_runs": None}
            notes.insert(0, _disturbance_note(match))
    figures = {"base": median(base), "candidate": median(candidate)}
    return line | figures | {"note": ". ".join(notes) or None}


def judge(matches: Sequence[Match], metrics: Sequence[str], threshold: float) -> list[Row]:
    """A row for each match and metric, or one for a match that has no figures to compare."""
    lines: list[Row] = []
    tests: list[tuple[Row, Match, Column]] = []
    compared: list[Row] = []
    for match in matches:
        sides = match.measured()
        common = dict.fromkeys(COLUMNS) | {"configuration": match.name}
        common |= {"base_runs": len(sides[0]), "candidate_runs": len(sides[1])}
        common["base_disturbed_runs"], common["candidate_disturbed_runs"] = map(
            count_disturbed, sides
        )
        if reason := _why_not_comparable(match):
            lines.append(common | {"verdict": reason[0], "note": reason[1]})
            continue
        compared += [*sides[0], *sides[1]]
        for metric in dict.fromkeys(metric_for(name, [*sides[0], *sides[1]]) for name in metrics):
            lines.append(line := common | {"metric": metric.name})
            figures = [[row.get(metric.name) for row in side] for side in sides]
            if why := _why_untestable(metric, figures):
                line.update(verdict="inconclusive", note=why)
            else:
                tests.append((line, match, metric))
    any_failing = any(line["verdict"] in FAILING for line in lines)
    own = [name for name in metrics if is_own(metric_for(name, []))]
    if compared:
        # The runs that failed may be those that would have had the figure.
        present = [x for x in own if measured(compared, split_direction(x)[0])]
        check_own(present if any_failing else own, compared)
    if not (tests or own or any_failing) and any(line["metric"] for line in lines):
        raise UsageError(f"-metric {','.join(metrics)}: these runs did not measure that.")

    for line, match, metric in tests:
        # Dividing the level among the tests is Bonferroni's correction.
        signed = any(row[metric.name] <= 0 for side in match.measured() for row in side)
        line |= (_judge_signed if signed else _judge_metric)(
            match, metric, threshold, ALPHA / len(tests)
        )
        if match.other_work and line["verdict"] != "worse":
            line |= {"verdict": "inconclusive", "more_runs": None}
        if metric.name in own:  # The name was given with no direction.
            said = (
                f"Lower {metric.name} is taken as better. If it is not, give {metric.name}:higher"
            )
            line["note"] = ". ".join(filter(None, (line["note"], said)))
        line["p_value"] = min(line["p_value"] * len(tests), 1)
    return lines
