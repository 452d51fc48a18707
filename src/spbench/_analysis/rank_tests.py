"""Exact rank tests for a shift between two samples, with the interval that inverts each.

SciPy gives these tests' p-values, which our test suite checks against, but not their intervals.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

_EXACT_UP_TO = 40_000  # For a statistic with more values, the normal approximation is as good.
# Three noisy runs are all on one side of their median a quarter of the time.
_FEWEST_OF_ANY_SHAPE = 4

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Shift:
    estimate: float  # This is the Hodges-Lehmann estimate.
    low: float  # Both ends are infinite if the samples are too small to show a shift.
    high: float
    p_value: float


def _normal_cdf(most: int, variance: float) -> Floats:
    from scipy.special import ndtr

    return np.asarray(ndtr((np.arange(most + 1) + 0.5 - most / 2) / math.sqrt(variance)))


@cache
def _rank_sum_cdf(one: int, other: int) -> Floats:
    """The distribution of Mann-Whitney's U. Its counts are a Gaussian binomial's coefficients."""
    if one * other > _EXACT_UP_TO:
        return _normal_cdf(one * other, one * other * (one + other + 1) / 12)
    counts = np.zeros(one * other + 1, object)  # Floats would lose digits in the subtraction.
    counts[0] = 1
    for step in range(1, min(one, other) + 1):
        power = max(one, other) + step
        counts[power:] = counts[power:] - counts[:-power]
        for start in range(step):
            counts[start::step] = counts[start::step].cumsum()
    return np.asarray(counts.cumsum() / math.comb(one + other, one), float)


@cache
def _signed_rank_cdf(pairs: int) -> Floats:
    """The distribution of Wilcoxon's sum of the positive ranks."""
    most = pairs * (pairs + 1) // 2
    if most > _EXACT_UP_TO:
        return _normal_cdf(most, most * (2 * pairs + 1) / 12)
    chances = np.zeros(most + 1)
    chances[0] = 1
    for rank in range(1, pairs + 1):
        chances = (chances + np.concatenate([np.zeros(rank), chances[:-rank]])) / 2
    return chances.cumsum()


def _shift(contrasts: Floats, cdf: Floats, alpha: float, widening: float = 1) -> Shift:
    """The statistic is the number of contrasts on one side of 0. Ties count against a difference,
    so without `widening`, `p_value` is at most `alpha` exactly when the interval leaves out 0."""
    ordered = np.sort(contrasts)
    statistic = min(np.count_nonzero(ordered <= 0), np.count_nonzero(ordered >= 0))
    cut = int(np.searchsorted(2 * cdf, alpha, side="right")) - 1
    if cut > 0:
        cut = max(cut - math.ceil((len(ordered) / 2 - cut) * (widening - 1)), 0)
    low, high = (ordered[cut], ordered[-1 - cut]) if cut >= 0 else (-math.inf, math.inf)
    p_value = min(2 * float(cdf[statistic]), 1)
    return Shift(float(np.median(ordered)), float(low), float(high), p_value)


def _widening(differences: Floats) -> float:
    """How many times as much U varies as it would if the two samples had one shape, or else 1.

    The variance is Brunner and Munzel's, taken after the shift between the samples is removed.
    """
    above = (np.sign(differences - np.median(differences)) + 1) / 2
    placements = above.sum(axis=0), above.sum(axis=1)
    variance = sum(each.var(ddof=1) * len(each) for each in placements)
    return max(math.sqrt(variance / (above.size * (sum(above.shape) + 1) / 12)), 1)


def unpaired_shift(
    base: Sequence[float], candidate: Sequence[float], alpha: float, *, same_shape: bool = True
) -> Shift:
    """Without `same_shape`, the interval also allows for one side being noisier than the other."""
    differences, sizes = np.subtract.outer(candidate, base), (len(base), len(candidate))
    contrasts, cdf = differences.ravel(), _rank_sum_cdf(*sizes)
    if same_shape:
        return _shift(contrasts, cdf, alpha)
    if min(sizes) < _FEWEST_OF_ANY_SHAPE:
        return replace(_shift(contrasts, cdf, alpha), low=-math.inf, high=math.inf)
    return _shift(contrasts, cdf, alpha, _widening(differences))


def paired_shift(differences: Sequence[float], alpha: float) -> Shift:
    averages = np.add.outer(differences, differences)[np.triu_indices(len(differences))] / 2
    return _shift(averages, _signed_rank_cdf(len(differences)), alpha)


def fewest_runs(alpha: float, paired: bool) -> int:
    """The fewest runs on each side for which the most extreme outcome is significant."""
    count = 1
    while 2 / (2**count if paired else math.comb(2 * count, count)) > alpha:
        count += 1
    return count
