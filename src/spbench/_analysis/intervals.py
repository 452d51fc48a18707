"""Confidence intervals over a few runs. scripts/measure/intervals.py measures their coverage.

A machine slows a run far more often than it speeds one up, so the figures of runs are skewed. A
few runs cannot show by how much, and they look most alike when the slow ones are absent. These
intervals therefore assume that the slow side is skewed as an exponential distribution is.
"""

import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from spbench._analysis.histogram import HALF_BUCKET, Histogram

Interval = tuple[float, float]

_ASSUMED_SKEWNESS = 2.0
_FEWEST_RUNS_FOR_PERCENTILE = 3  # Two runs bound the spread between runs only to a factor of 30.
_ITEMS_BEYOND = 5  # A percentile of one run is steady enough with this many items beyond it.


@cache
def t_quantile(confidence: float, degrees: int) -> float:
    """The two-sided quantile of Student's distribution."""
    from scipy.special import stdtrit  # Importing scipy.stats would take a second.

    return float(stdtrit(degrees, (1 + confidence) / 2))


def _margin(count: int, confidence: float, skewness: float) -> float:
    """How many standard deviations the true mean may lie beyond the sample's, toward a tail.

    This is Student's quantile with the first term of its Cornish-Fisher expansion. That term
    overshoots for two runs, so the result is at most three times Student's.
    """
    t = t_quantile(confidence, count - 1)
    corrected = t + skewness * (2 * t**2 + 1) / (6 * math.sqrt(count))
    return min(corrected, 3 * t) / math.sqrt(count)


def _variation(values: Sequence[float]) -> float:
    """The standard deviation over the mean."""
    mean = fmean(values)
    deviation = math.dist(values, [mean] * len(values)) / math.sqrt(len(values) - 1)
    return deviation / mean if mean else 0


def mean_interval(
    values: Sequence[float], confidence: float, *, tail_below: bool, tail_above: bool
) -> Interval | None:
    """Student's interval, widened on each side where the figure may have a tail."""
    if len(set(values)) < 2:
        return None  # Equal values show only that the figure is coarse, and not that it is exact.
    count, mean, variation = len(values), fmean(values), _variation(values)
    # A figure that cannot be negative, and that varies widely, is skewed as a lognormal one is.
    above = _ASSUMED_SKEWNESS * tail_above + 3 * variation + variation**3
    fall = variation * _margin(count, confidence, _ASSUMED_SKEWNESS * tail_below)
    return mean * max(1 - fall, 0), mean * (1 + variation * _margin(count, confidence, above))


def signed_mean_interval(values: Sequence[float], confidence: float) -> Interval | None:
    """Student's interval for a figure that may be negative, and may have a tail on either side."""
    if len(set(values)) < 2:
        return None
    half = float(np.std(values, ddof=1)) * _margin(len(values), confidence, _ASSUMED_SKEWNESS)
    return fmean(values) - half, fmean(values) + half


def ratio_interval(
    above: float, of_above: Interval, below: float, of_below: Interval
) -> Interval | None:
    """The interval for the ratio of two independent figures, from the interval of each.

    This is Zou and Donner's method of recovering variance estimates, on logarithms. It keeps the
    skew of both intervals. A denominator that may be 0 gives no interval.
    """
    if not of_below[0]:
        return None
    rise = math.hypot(math.log(of_above[1] / above), math.log(below / of_below[0]))
    own_fall = math.log(above / of_above[0]) if of_above[0] else math.inf
    fall = math.hypot(own_fall, math.log(of_below[1] / below))
    return above / below * math.exp(-fall), above / below * math.exp(rise)


def _by_items(
    runs: Sequence[Histogram], merged: Histogram, share: float, confidence: float
) -> Interval:
    """Woodruff's interval, from Clopper and Pearson's bounds on the share of items up to a time.

    The more the runs differ in that share, the fewer independent items they count as. This
    interval finds a jump near the percentile, such as the gap between two modes.
    """
    from scipy.special import betaincinv, ndtri

    value_ms, tail = merged.percentile_ms(100 * share), (1 - confidence) / 2
    counts = np.array([each.count for each in runs])
    up_to = np.array([each.count_up_to(value_ms) for each in runs])
    residuals = up_to - counts * up_to.sum() / merged.count
    variance = residuals.var(ddof=1) * len(runs) / merged.count**2
    variance *= (t_quantile(confidence, len(runs) - 1) / ndtri(tail)) ** 2
    independent = share * (1 - share) / max(variance, share * (1 - share) / merged.count)
    below, above = independent * share, independent * (1 - share)
    low, high = betaincinv(below, above + 1, tail), betaincinv(below + 1, above, 1 - tail)
    # The true percentile lies between two items, so each end takes the next item outward.
    step = 1 / merged.count
    return merged.percentile_ms(100 * (low - step)), merged.percentile_ms(100 * (high + step))


def _with_noise(
    times: NDArray[np.float64], counts: NDArray[np.int64], share: float, deviation: float
) -> float:
    """The percentile of the times after exponential noise with a mean of 0 is added to each."""
    from scipy.optimize import brentq

    scaled, weights = times / deviation - 1, counts / counts.sum()

    def excess(level: float) -> float:
        return float(np.exp(np.minimum(scaled - level / deviation, 0)) @ weights) - (1 - share)

    least, most = times.min() - deviation, times.max() - deviation * math.log1p(-share)
    return float(brentq(excess, least, most, xtol=deviation * 1e-9))


def _by_runs(
    runs: Sequence[Histogram], merged: Histogram, share: float, confidence: float
) -> Interval:
    """An interval that allows for runs that are slower or faster than any that was seen.

    Two things are uncertain: the typical run's percentile, and how far the runs spread round it.
    A wider spread moves a percentile of all items outward, even past the slowest item seen.
    """

    def own(place: float) -> list[float]:
        return [each.percentile_ms(100 * place) for each in runs]

    def variation_of(times_ms: list[float]) -> float:
        return math.hypot(_variation(times_ms), HALF_BUCKET / math.sqrt(3))

    value, each_run = merged.percentile_ms(100 * share), own(share)
    variation, margin = variation_of(each_run), _margin(len(runs), confidence, _ASSUMED_SKEWNESS)
    # One unusual run can set the percentile of all items, so the typical run's is enclosed too.
    least, most = sorted((value, fmean(each_run)))
    low = least * math.exp(-variation * _margin(len(runs), confidence, 0))
    high = most * (1 + variation * margin)

    # A far percentile differs between runs by chance too, so a steady one shows their spread.
    tail = max(min(_ITEMS_BEYOND * len(runs) / merged.count, 0.25), min(share, 1 - share))
    spread = min(variation, variation_of(own(1 - tail if share >= 0.5 else tail)))
    # A spread that is 1 + m times as large has m (m + 2) times more variance. The 6 in place of
    # the 2 is from simulation, in which even 100 skewed runs lack the slow ones that set p99.9.
    noise = value * spread * math.sqrt(margin * (margin + 6))
    if not noise:
        return low, high
    times = (merged.least_ns + merged.greatest_ns) / 2e6
    if share >= 0.5:
        return low, high + max(_with_noise(times, merged.counts, share, noise) - value, 0)
    fall = max(value + _with_noise(-times, merged.counts, 1 - share, noise), 0)
    return max(low - fall, 0), high


def percentile_interval(
    runs: Sequence[Histogram], merged: Histogram, percent: float, confidence: float
) -> Interval | None:
    """The interval for a percentile of the items of all runs that could be made."""
    share = percent / 100
    # This is the chance that all the items lie on one side of the true percentile.
    unseen = max(share, 1 - share) ** merged.count
    if len(runs) < _FEWEST_RUNS_FOR_PERCENTILE or unseen > (1 - confidence) / 2:
        return None
    ends = (
        *_by_items(runs, merged, share, confidence),
        *_by_runs(runs, merged, share, confidence),
    )
    return min(ends) * (1 - HALF_BUCKET), max(ends) * (1 + HALF_BUCKET)
