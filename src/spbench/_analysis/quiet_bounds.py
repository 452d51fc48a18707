"""What the figures of disturbed runs could have been on a quiet machine."""

import math
from collections.abc import Iterable, Sequence
from statistics import median

from spbench._analysis import rank_tests
from spbench._analysis.metrics import falls_when_slow, is_own, rises_when_slow
from spbench._model.columns import Column, Row
from spbench._model.warnings import DISTURBED

Bounds = tuple[list[float], list[float]]  # These are each run's least and greatest figure.

# A disturbance can raise these figures, and every statistic of a histogram, by any factor: one
# stall makes a whole queue wait, and the energy counters include other programs.
_UNBOUNDED = ("output_delay_p99_ms", "energy_j", "energy_per_item_j")
_ANY_FACTOR = 1e6
# Two sides are disturbed alike if their slowdowns differ by less than this much, or this share.
_ALIKE_DIFFERENCE = 0.03
_ALIKE_SHARE = 0.2


def _slowdown(row: Row) -> float:
    """The logarithm of how many times as fast the run could have been."""
    if (percent := row.get("disturbance_percent")) is None:
        percent = 100 if DISTURBED.is_in(row) else 0
    return -math.log(max(1 - percent / 100, 1 / _ANY_FACTOR))


def _excess_if_alike(base: Sequence[Row], candidate: Sequence[Row]) -> float | None:
    """The candidate's slowdown less the base's in a typical pair, or None if they are far apart."""
    pairs = [(_slowdown(one), _slowdown(other)) for one, other in zip(base, candidate, strict=True)]
    excess = rank_tests.paired_shift([other - one for one, other in pairs], alpha=0).estimate
    if abs(excess) <= _ALIKE_DIFFERENCE:
        return 0
    return excess if abs(excess) <= _ALIKE_SHARE * median(map(max, pairs)) else None


def _bounds(rows: Sequence[Row], metric: Column, factors: Iterable[float]) -> Bounds:
    least, greatest = [], []
    for row, factor in zip(rows, factors, strict=True):
        value, room = row[metric.name], factor if DISTURBED.is_in(row) else 1
        least.append(value / room if rises_when_slow(metric) else value)
        greatest.append(value * room if falls_when_slow(metric) else value)
    return least, greatest


def _signed_bounds(rows: Sequence[Row], name: str, factors: Iterable[float], size: float) -> Bounds:
    """No factor moves a figure of 0, so each figure moves as far as one of `size` would."""
    moves = [size * (x - 1) * DISTURBED.is_in(row) for row, x in zip(rows, factors, strict=True)]
    pairs = [(row[name] - move, row[name] + move) for row, move in zip(rows, moves, strict=True)]
    return [least for least, _ in pairs], [greatest for _, greatest in pairs]


def quiet_bounds(
    base: Sequence[Row], candidate: Sequence[Row], metric: Column, paired: bool
) -> tuple[Bounds, Bounds]:
    """For each side, the figures that its runs could have had without the disturbance.

    For pairs that were disturbed alike, only the amount by which one side had more is taken out.
    """
    figures = [[row[metric.name] for row in side] for side in (base, candidate)]
    if is_own(metric) and all(len(side) > 1 and len(set(side)) == 1 for side in figures):
        # A figure that is the same in every run, such as a count, does not depend on the machine.
        return (figures[0], figures[0]), (figures[1], figures[1])
    if paired and (excess := _excess_if_alike(base, candidate)) is not None:
        one, other = ([math.exp(max(each, 0))] * len(base) for each in (-excess, excess))
    elif metric.histogram or metric.name in _UNBOUNDED or is_own(metric):
        one, other = ([_ANY_FACTOR] * len(side) for side in (base, candidate))
    else:
        # The slowdown counts twice, since it is an estimate that leaves out caches and memory.
        one, other = ([math.exp(2 * _slowdown(row)) for row in side] for side in (base, candidate))
    if min(map(min, figures)) <= 0:
        size = max(abs(each) for side in figures for each in side)
        name = metric.name
        return _signed_bounds(base, name, one, size), _signed_bounds(candidate, name, other, size)
    return _bounds(base, metric, one), _bounds(candidate, metric, other)
