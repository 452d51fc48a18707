"""Exact rank tests for a shift between two samples, with the interval that inverts each.

SciPy gives these tests' p-values, which our test suite checks against, but not their intervals.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

_EXACT_UP_TO = 40_000  # For a statistic with more values, the normal approximation is as good.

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


def _shift(contrasts: Floats, cdf: Floats, alpha: float) -> Shift:
    """The statistic is the number of contrasts on one side of 0. Ties count against a difference,
    so `p_value` is at most `alpha` exactly when the interval leaves out 0."""
    ordered = np.sort(contrasts)
    statistic = min(np.count_nonzero(ordered <= 0), np.count_nonzero(ordered >= 0))
    cut = int(np.searchsorted(2 * cdf, alpha, side="right")) - 1
    low, high = (ordered[cut], ordered[-1 - cut]) if cut >= 0 else (-math.inf, math.inf)
    p_value = min(2 * float(cdf[statistic]), 1)
    return Shift(float(np.median(ordered)), float(low), float(high), p_value)


def unpaired_shift(base: Sequence[float], candidate: Sequence[float], alpha: float) -> Shift:
    differences = np.subtract.outer(candidate, base).ravel()
    return _shift(differences, _rank_sum_cdf(len(base), len(candidate)), alpha)


def paired_shift(differences: Sequence[float], alpha: float) -> Shift:
    averages = np.add.outer(differences, differences)[np.triu_indices(len(differences))] / 2
    return _shift(averages, _signed_rank_cdf(len(differences)), alpha)


def fewest_runs(alpha: float, paired: bool) -> int:
    """The fewest runs on each side for which the most extreme outcome is significant."""
    count = 1
    while 2 / (2**count if paired else math.comb(2 * count, count)) > alpha:
        count += 1
    return count
