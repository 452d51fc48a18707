"""Where the level of a series may have changed."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean, median

_MEDIAN_STEP_OF_NOISE = 0.954  # Neighbours differ by this many standard deviations, in the median.
_FEWEST_FOR_NOISE = 8  # In a shorter series, the steps themselves would pass for its noise.


def change_points(values: Sequence[float], least: float) -> list[int]:
    """The places at which a new level begins that is more than `least` from the one before.

    The levels minimise the squared error plus a penalty for each level (optimal partitioning).
    """
    if (count := len(values)) < 2:
        return []
    noise = median(abs(b - a) for a, b in pairwise(values)) / _MEDIAN_STEP_OF_NOISE
    if count < _FEWEST_FOR_NOISE:
        noise = min(noise, least / 2)
    penalty = 3 * max(noise, 1e-4) ** 2 * math.log(count)
    sums = [0.0, *accumulate(each - values[0] for each in values)]
    # The sum of squares is the same for every partition, so the costs leave it out.
    best = [(0.0, 0)]  # Each end has its least cost, and the start of its last level.
    for end in range(1, count + 1):
        costs = (best[x][0] + penalty - (sums[end] - sums[x]) ** 2 / (end - x) for x in range(end))
        best.append(min(zip(costs, range(end), strict=True)))
    edges = [count]
    while edges[0]:
        edges.insert(0, best[edges[0]][1])
    levels = [fmean(values[start:end]) for start, end in pairwise(edges)]
    return [x for x, (a, b) in zip(edges[1:], pairwise(levels), strict=False) if abs(b - a) > least]
