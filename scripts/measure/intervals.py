"""Measures how often spbench's confidence intervals cover the truth:

    .venv/bin/python scripts/measure/intervals.py [NAME ...]

It is a seeded simulation, so it needs no quiet machine. It takes about fifteen minutes, and exits
with 1 on a miss. Every interval in a table, a plot, the report or an export comes from `mean_of`,
`percentile_of` or `judge_values`, which are what it calls.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from statistics import median
from typing import NamedTuple

import numpy as np
from figures import Figure, report
from numpy.random import Generator
from numpy.typing import NDArray

from spbench._analysis.estimates import Estimate, mean_of, percentile_of
from spbench._analysis.histogram import Histogram
from spbench._analysis.verdicts import judge_values
from spbench._model.columns import METRICS

Times = NDArray[np.float64]
Shape = tuple[int, int]  # A simulation has a row for each run, and a column for each item.


def _autoregressive(random: Generator, shape: Shape) -> Times:
    logs = random.normal(0, 0.5, shape)
    for item in range(1, shape[1]):
        logs[:, item] = 0.95 * logs[:, item - 1] + np.sqrt(1 - 0.95**2) * logs[:, item]
    return np.exp(logs)


def _queue(random: Generator, shape: Shape) -> Times:
    """Response times of an M/M/1 queue at 80% load, in its steady state."""
    times, gaps = random.exponential(1, shape), random.exponential(1 / 0.8, shape)
    times[:, 0] /= 1 - 0.8
    for item in range(1, shape[1]):
        times[:, item] += np.maximum(times[:, item - 1] - gaps[:, item], 0)
    return times


def _batches(random: Generator, shape: Shape) -> Times:
    return np.repeat(random.lognormal(0, 0.5, (shape[0], shape[1] // 16 + 1)), 16, 1)[:, : shape[1]]


# These give the items' times in ms.
WITHIN_RUNS: dict[str, Callable[[Generator, Shape], Times]] = {
    "steady": lambda random, shape: random.normal(1, 0.01, shape),
    "lognormal": lambda random, shape: random.lognormal(0, 1, shape),
    "Pareto": lambda random, shape: 1 + random.pareto(2.5, shape),
    "two modes": lambda random, shape: (
        random.lognormal(0, 0.1, shape) * np.where(random.random(shape) < 0.05, 10, 1)
    ),
    "autoregressive": _autoregressive,
    "queue": _queue,
    "batches": _batches,
}
# These change the times of each run by an amount of its own.
BETWEEN_RUNS: dict[str, Callable[[Generator, Times], Times]] = {
    "alike": lambda _, times: times,
    "5% apart": lambda random, times: times * random.lognormal(0, 0.05, (len(times), 1)),
    "30% apart": lambda random, times: times * random.lognormal(0, 0.3, (len(times), 1)),
    "some slower": lambda random, times: times * (1 + random.exponential(0.1, (len(times), 1))),
    "tails differ": lambda random, times: (
        times + np.maximum(times - 1, 0) * random.exponential(0.5, (len(times), 1))
    ),
}


class Case(NamedTuple):
    within: str
    between: str
    runs: int
    items: int

    def __str__(self) -> str:
        return f"{self.within}, {self.between}, {self.runs} runs of {self.items:,} items"

    def draw(self, trials: int, seed: int = 1) -> Times:
        """The time of each item, by trial and run."""
        random = np.random.default_rng([seed, *str(self).encode()])
        times = WITHIN_RUNS[self.within](random, (trials * self.runs, self.items))
        return BETWEEN_RUNS[self.between](random, times).reshape(trials, self.runs, self.items)


class Coverage(NamedTuple):
    covered: float  # This is a share of the intervals that were given.
    width: float  # This is the median interval's width over the truth.


def _coverage(estimates: Sequence[Estimate], truth: float) -> Coverage | None:
    ends = [(x.low, x.high) for x in estimates if x.low is not None and x.high is not None]
    if not ends:
        return None
    covered = sum(low <= truth <= high for low, high in ends) / len(ends)
    width = median(high - low for low, high in ends) / truth
    return Coverage(covered, width)


def histogram_of(times_ms: Times) -> Histogram:
    """The harness's histogram, whose buckets have eight significant bits."""
    times_ns = (times_ms * 1e6).astype(np.int64)
    shifts = np.maximum(np.frexp(times_ns)[1] - 8, 0).astype(np.int64)
    least, first, counts = np.unique(
        times_ns >> shifts << shifts, return_index=True, return_counts=True
    )
    greatest = least + (1 << shifts[first]) - 1
    return Histogram(least, greatest, counts, int(times_ns.min()), int(times_ns.max()))


@cache
def _true_percentiles(within: str, between: str, percents: tuple[float, ...]) -> list[float]:
    """The percentiles of one item from each of very many runs."""
    times = Case(within, between, 1, 1).draw(1_000_000, seed=2)
    return list(np.percentile(times, percents))


def percentile_coverage(
    case: Case, percents: tuple[float, ...], trials: int
) -> dict[float, Coverage | None]:
    samples = [[histogram_of(run) for run in trial] for trial in case.draw(trials)]
    truths = _true_percentiles(case.within, case.between, percents)
    return {
        percent: _coverage([percentile_of(runs, percent) for runs in samples], truth)
        for percent, truth in zip(percents, truths, strict=True)
    }


def mean_coverage(case: Case, trials: int) -> dict[str, Coverage | None]:
    """The truth is the mean over the runs of all trials. Throughput is that of one worker."""
    means_ms = case.draw(trials).mean(axis=2)
    return {
        name: _coverage([mean_of(x, metric=METRICS[name]) for x in values.tolist()], values.mean())
        for name, values in (("latency_mean_ms", means_ms), ("throughput", 1000 / means_ms))
    }


# These give the logarithms of the runs' figures, with a standard deviation of about 1.
RUN_NOISE: dict[str, Callable[[Generator, Shape], Times]] = {
    "normal": lambda random, shape: random.normal(0, 1, shape),
    "skewed": lambda random, shape: random.exponential(1, shape),
    "heavy-tailed": lambda random, shape: random.standard_t(2, shape),
    "p99 of 48 items": lambda random, shape: random.normal(0, 2, (*shape, 48)).max(axis=2),
}


def ratio_coverage(
    noise: str, runs: tuple[int, int], noisier: float, paired: bool, trials: int
) -> Coverage | None:
    """The candidate is 10% slower, and `noisier` times as noisy. Pairs share a drift of 30%.

    The truth is what Hodges and Lehmann's estimate tends to: the median of the log ratios of two
    runs, or for pairs that of the means of two log ratios.
    """
    random = np.random.default_rng([*runs, paired, *noise.encode()])

    def draw(shapes: Sequence[Shape]) -> list[Times]:
        base, candidate = (0.03 * RUN_NOISE[noise](random, each) for each in shapes)
        return [base, np.log(1.1) + noisier * candidate]

    base, candidate = draw([(50_000, 1 + paired)] * 2)
    truth = float(np.exp(np.median((candidate - base).mean(axis=1))))
    drift = np.linspace(0, 0.3, runs[0]) if paired else 0
    sides = (np.exp(each + drift).tolist() for each in draw([(trials, count) for count in runs]))
    lines = (
        judge_values(one, other, more_is_better=False, threshold=0.05, alpha=0.025, paired=paired)
        for one, other in zip(*sides, strict=True)
    )
    return _coverage([Estimate(x["ratio"], 0, x.get("low"), x.get("high")) for x in lines], truth)


def _figure(name: str, cases: dict[str, Coverage | None], least: float) -> Figure:
    if not (found := {case: each for case, each in cases.items() if each}):
        return Figure(name, "no interval is given")
    worst = min(found, key=lambda case: found[case].covered)
    covered, width = (median(getattr(x, key) for x in found.values()) for key in Coverage._fields)
    measured = f"{found[worst].covered:.1%} at worst ({worst}), and {covered:.1%} in the median of "
    measured += f"{len(found)} cases, whose median width is {width:.0%} of the truth"
    return Figure(name, measured, f"{least:.0%} or more", found[worst].covered >= least)


def _cases(runs: int, items: int) -> list[Case]:
    return [Case(*kinds, runs, items) for kinds in product(WITHIN_RUNS, BETWEEN_RUNS)]


def means() -> Iterator[Figure]:
    for runs, items in ((2, 48), (3, 48), (3, 1000), (5, 48), (10, 48), (30, 48)):
        found = {f"{x.within}, {x.between}": mean_coverage(x, 4000) for x in _cases(runs, items)}
        for metric in ("throughput", "latency_mean_ms"):
            cases = {case: each[metric] for case, each in found.items()}
            yield _figure(f"{metric}, {runs} runs of {items:,} items", cases, 0.93)


def percentiles() -> Iterator[Figure]:
    percents = (50, 90, 99, 99.9)
    for runs, items in ((3, 48), (3, 400), (5, 1000), (10, 48), (30, 200)):
        found = {
            f"{x.within}, {x.between}": percentile_coverage(x, percents, 1000)
            for x in _cases(runs, items)
        }
        for percent in percents:
            cases = {case: each[percent] for case, each in found.items()}
            yield _figure(f"p{percent}, {runs} runs of {items:,} items", cases, 0.93)


def ratios() -> Iterator[Figure]:
    unpaired = [(3, 3), (4, 4), (5, 5), (7, 7), (10, 10), (30, 30), (20, 4), (20, 5), (5, 20)]
    for paired, sizes in ((False, unpaired), (True, [(x, x) for x in (4, 5, 7, 10, 30)])):
        for runs in sizes:
            cases = {
                f"{noise}, {noisier} to 1": ratio_coverage(noise, runs, noisier, paired, 4000)
                for noise, noisier in product(RUN_NOISE, (1, 4))
            }
            name = f"{runs[0]} pairs" if paired else f"{runs[0]} runs against {runs[1]}"
            yield _figure(f"compare, {name}", cases, 0.88)


if __name__ == "__main__":
    sys.exit(report(means, percentiles, ratios))
