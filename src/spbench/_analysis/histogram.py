"""A run's histogram of latency or of response time, and merging those of several runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from spbench._model.columns import Row
from spbench._results.layout import HISTOGRAMS_FILE
from spbench._results.read import DamagedRunError, decode

HALF_BUCKET = 2**-8  # A percentile from a histogram is off by at most this share.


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

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    def percentile_ms(self, percent: float) -> float:
        """The nearest-rank percentile, as csrc/harness/core/histogram.cpp computes a run's own."""
        rank = math.ceil(percent / 100 * self.count * (1 - 1e-15))
        if rank <= 1 or rank >= self.count:
            return (self.min_ns if rank <= 1 else self.max_ns) / 1e6
        bucket = np.searchsorted(self.counts.cumsum(), rank)
        least = max(int(self.least_ns[bucket]), self.min_ns)
        return (least + min(int(self.greatest_ns[bucket]), self.max_ns)) / 2 / 1e6

    def count_up_to(self, ms: float) -> int:
        """The number of items up to that time, counting all of the bucket that holds it."""
        return int(self.counts[self.least_ns <= round(ms * 1e6)].sum())


def has_histograms(row: Row) -> bool:
    """SPBench's logs have no folders, and a query that closes no window times nothing."""
    return bool(row["run_dir"]) and row["latency_mean_ms"] is not None


def read_histograms(folder: Path) -> dict[str, Histogram]:
    """The histograms by kind. An unpaced run lacks "response", and an untimed run lacks both."""
    file = folder / HISTOGRAMS_FILE
    found = {}
    for kind, stored in msgspec.structs.asdict(decode(file, _File)).items():
        if stored and (stored.count or stored.buckets):
            if not 0 < stored.count == sum(count for _, _, count in stored.buckets):
                raise DamagedRunError(f"{file} is damaged: its buckets do not add up to its count.")
            least, greatest, counts = np.array(sorted(stored.buckets), np.int64).T
            found[kind] = Histogram(least, greatest, counts, stored.min_ns, stored.max_ns)
    return found


def merge(histograms: Sequence[Histogram]) -> Histogram:
    every_least = np.concatenate([each.least_ns for each in histograms])
    least, first, place = np.unique(every_least, return_index=True, return_inverse=True)
    counts = np.zeros(len(least), np.int64)
    np.add.at(counts, place, np.concatenate([each.counts for each in histograms]))
    greatest = np.concatenate([each.greatest_ns for each in histograms])[first]
    extremes = min(each.min_ns for each in histograms), max(each.max_ns for each in histograms)
    return Histogram(least, greatest, counts, *extremes)
