"""Exact rank tests for a shift between two samples, with the interval that inverts each.

SciPy has their p-values, which the tests hold these against, but not their intervals.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

_EXACT_UP_TO = 40_000  # values of the statistic. Beyond, its normal limit is as good

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Shift:
    estimate: float  # Hodges and Lehmann's
    low: float  # both are infinite if so few values can show nothing
    high: float
    p_value: float


def _normal_cdf(most: int, variance: float) -> Floats:
    from scipy.special import ndtr

    return np.asarray(ndtr((np.arange(most + 1) + 0.5 - most / 2) / math.sqrt(variance)))


@cache
def _rank_sum_cdf(one: int, other: int) -> Floats:
    """Of Mann and Whitney's U, whose counts are the coefficients of a Gaussian binomial."""
    if one * other > _EXACT_UP_TO:
        return _normal_cdf(one * other, one * other * (one + other + 1) / 12)
    counts = np.zeros(one * other + 1, object)  # whole numbers: floats would cancel
    counts[0] = 1
    for step in range(1, min(one, other) + 1):
        power = max(one, other) + step
        counts[power:] = counts[power:] - counts[:-power]
        for start in range(step):
            counts[start::step] = counts[start::step].cumsum()
    return np.asarray(counts.cumsum() / math.comb(one + other, one), float)


@cache
def _signed_rank_cdf(pairs: int) -> Floats:
    """Of Wilcoxon's sum of the positive rank_tests."""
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
    return Shift(
        float(np.median(ordered)), float(low), float(high), min(2 * float(cdf[statistic]), 1)
    )


def unpaired_shift(base: Sequence[float], candidate: Sequence[float], alpha: float) -> Shift:
    return _shift(
        np.subtract.outer(candidate, base).ravel(), _rank_sum_cdf(len(base), len(candidate)), alpha
    )


def paired_shift(differences: Sequence[float], alpha: float) -> Shift:
    averages = np.add.outer(differences, differences)[np.triu_indices(len(differences))] / 2
    return _shift(averages, _signed_rank_cdf(len(differences)), alpha)


def fewest_runs(alpha: float, paired: bool) -> int:
    """On each side, for which the most extreme outcome would be significant."""
    count = 1
    while 2 / (2**count if paired else math.comb(2 * count, count)) > alpha:
        count += 1
    return count
