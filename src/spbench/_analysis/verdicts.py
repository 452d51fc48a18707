"""Whether a candidate's runs are better than the base's, worse, the same, or too few to tell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median, variance

from spbench._analysis import rank_tests
from spbench._analysis.configurations import ended_well
from spbench._analysis.intervals import t_quantile
from spbench._analysis.metrics import metric_for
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

    def measured(self) -> tuple[list[Row], list[Row]]:
        if not self.paired:
            return ended_well(self.base), ended_well(self.candidate)
        every_pair = zip(self.base, self.candidate, strict=False)
        pairs = [pair for pair in every_pair if len(ended_well(pair)) == 2]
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
) -> Row:
    """`threshold` is a share, such as 0.05. Runs too few to show a difference are not "same"."""
    samples = [[math.log(each) for each in side] for side in (base, candidate)]
    if paired:
        samples = [[after - before for before, after in zip(*samples, strict=True)]]
        shift = rank_tests.paired_shift(samples[0], 2 * ALPHA)
    else:
        shift = rank_tests.unpaired_shift(samples[0], samples[1], 2 * ALPHA, same_shape=False)
    ratio, low, high = (math.exp(each) for each in (shift.estimate, shift.low, shift.high))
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
        counted = f"{len(failed)} of the candidate's {len(match.candidate)} runs"
        return "failed", f"{counted} did not end well: {failed[0]['error']}"
    if match.lacking:
        verdict = "new" if match.lacking == "base" else "missing"
        return verdict, f"The {match.lacking} cannot run it"
    if match.base and not ended_well(match.base):
        verdict = "inconclusive" if ended_well(match.candidate) else "missing"
        return verdict, "No run of the base ended well"
    if not ended_well(match.candidate):
        return "missing", "The candidate has no finished run of it"
    if not match.base:
        return "new", "The base has no run of it"
    return None


def differing_machines(match: Match) -> str | None:
    ids = ({str(row["machine_id"]) for row in side} for side in match.measured())
    base, candidate = (" and ".join(sorted(each)) for each in ids)
    differ = base and candidate and base != candidate
    return f"The machines differ: {base} against {candidate}" if differ else None


def _notes(match: Match, metric: Column) -> Iterator[str]:
    base, candidate = match.measured()
    if note := differing_machines(match):
        yield note
    if metric.histogram == "response" and any(row["backlog_end"] for row in (*base, *candidate)):
        yield "The rate was not sustained, so response times are lower bounds"
    if left_out := len(match.base) - len(ended_well(match.base)):
        yield f"{left_out} of the base's runs did not end well, and are left out"


def judge(matches: Sequence[Match], metrics: Sequence[str], threshold: float) -> list[Row]:
    """A row for each match and metric, or one for a match that has no figures to compare."""
    lines: list[Row] = []
    tests: list[tuple[Row, Match, Column, list[list[float]]]] = []
    for match in matches:
        sides = match.measured()
        common = dict.fromkeys(COLUMNS) | {"configuration": match.name}
        common |= {"base_runs": len(sides[0]), "candidate_runs": len(sides[1])}
        if reason := _why_not_comparable(match):
            lines.append(common | {"verdict": reason[0], "note": reason[1]})
            continue
        for metric in dict.fromkeys(metric_for(name, [*sides[0], *sides[1]]) for name in metrics):
            lines.append(line := common | {"metric": metric.name})
            figures = [[row[metric.name] for row in side] for side in sides]
            if all(side and all(side) for side in figures):  # A ratio needs figures above 0.
                tests.append((line, match, metric, figures))
            else:
                line.update(verdict="inconclusive", note="Not every run has that figure, above 0")
    any_failing = any(line["verdict"] in FAILING for line in lines)
    if not tests and not any_failing and any(line["metric"] for line in lines):
        raise UsageError(f"-metric {','.join(metrics)}: these runs did not measure that.")

    for line, match, metric, (base, candidate) in tests:
        line |= judge_values(
            base,
            candidate,
            more_is_better=metric.more_is_better,
            threshold=threshold,
            alpha=ALPHA / len(tests),  # This is Bonferroni's correction.
            paired=match.paired,
        )
        line["p_value"] = min(line["p_value"] * len(tests), 1)
        line |= {"base": median(base), "candidate": median(candidate)}
        line["note"] = ". ".join(_notes(match, metric)) or None
    return lines
