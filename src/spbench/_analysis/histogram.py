"""A run's histogram of latency or of response time, and merging those of several runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from spbench._model.columns import Row
from spbench._results.layout import HISTOGRAMS_FILE
from spbench._results.read import DamagedRunError, decode

HALF_BUCKET = 2**-8  # A percentile from a histogram is off by at most this share.
_MERGED_AT_ONCE = 32  # The buckets of this many histograms fit in a processor's cache.


class _StoredHistogram(msgspec.Struct):
    count: int
    min_ns: int
    max_ns: int
    buckets: list[tuple[int, int, int]]


class _File(msgspec.Struct):
    latency: _StoredHistogram | None
    response: _StoredHistogram | None


@dataclass(frozen=True)
class Histogram:
    """The buckets that are not empty, in order. Every run's buckets have the same borders."""

    least_ns: NDArray[np.int64]
    greatest_ns: NDArray[np.int64]
    counts: NDArray[np.int64]
    min_ns: int
    max_ns: int

    @cached_property
    def _counts_up_to(self) -> NDArray[np.int64]:
        return self.counts.cumsum()

    @cached_property
    def count(self) -> int:
        return int(self._counts_up_to[-1])

    def percentile_ms(self, percent: float) -> float:
        """The nearest-rank percentile, as csrc/harness/core/histogram.cpp computes a run's own."""
        rank = math.ceil(percent / 100 * self.count * (1 - 1e-15))
        if rank <= 1 or rank >= self.count:
            return (self.min_ns if rank <= 1 else self.max_ns) / 1e6
        bucket = self._counts_up_to.searchsorted(rank)
        least = max(int(self.least_ns[bucket]), self.min_ns)
        return (least + min(int(self.greatest_ns[bucket]), self.max_ns)) / 2 / 1e6

    def count_up_to(self, ms: float) -> int:
        """The number of items up to that time, counting all of the bucket that holds it."""
        buckets = self.least_ns.searchsorted(round(ms * 1e6), "right")
        return int(self._counts_up_to[buckets - 1]) if buckets else 0


def has_histograms(row: Row) -> bool:
    """SPBench's logs have no folders, and a query that closes no window times nothing."""
    return bool(row["run_dir"]) and row["latency_mean_ms"] is not None


def read_histograms(folder: Path) -> dict[str, Histogram]:
    """The histograms by kind. An unpaced run lacks "response", and an untimed run lacks both."""
    file = folder / HISTOGRAMS_FILE
    found = {}
    for kind, stored in msgspec.structs.asdict(decode(file, _File)).items():
        if stored and (stored.count or stored.buckets):
            numbers = chain.from_iterable(sorted(stored.buckets))
            buckets = np.fromiter(numbers, np.int64, 3 * len(stored.buckets)).reshape(-1, 3)
            least, greatest, counts = buckets.T
            if not 0 < stored.count == counts.sum():
                raise DamagedRunError(f"{file} is damaged: its buckets do not add up to its count.")
            found[kind] = Histogram(least, greatest, counts, stored.min_ns, stored.max_ns)
    return found


def merge(histograms: Sequence[Histogram]) -> Histogram:
    if len(histograms) > _MERGED_AT_ONCE:
        firsts = range(0, len(histograms), _MERGED_AT_ONCE)
        return merge([merge(histograms[x : x + _MERGED_AT_ONCE]) for x in firsts])
    every_least = np.concatenate([each.least_ns for each in histograms])
    order = every_least.argsort(kind="stable")  # This kind gains from each part's being sorted.
    starts = np.flatnonzero(np.diff(every_least[order], prepend=-1))
    least = every_least[order[starts]]
    greatest = np.concatenate([each.greatest_ns for each in histograms])[order[starts]]
    counts = np.add.reduceat(np.concatenate([each.counts for each in histograms])[order], starts)
    extremes = min(each.min_ns for each in histograms), max(each.max_ns for each in histograms)
    return Histogram(least, greatest, counts, *extremes)
