"""One figure from several runs, with its confidence interval. The run is the sample."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from spbench._analysis.baselines import is_own_baseline
from spbench._analysis.configurations import name_of
from spbench._analysis.histogram import Histogram, has_histograms, merge, read_histograms
from spbench._analysis.intervals import (
    Interval,
    mean_interval,
    percentile_interval,
    ratio_interval,
    signed_mean_interval,
)
from spbench._analysis.metrics import (
    BASELINE,
    PERCENTILES,
    falls_when_slow,
    is_own,
    rises_when_slow,
)
from spbench._model.columns import ITEMS_FOR_PERCENTILE, METRICS, RELATIVE, Column, Row
from spbench._model.notes import is_note_column
from spbench._model.warnings import TOO_FEW_ITEMS
from spbench._results.run_files import read_each
from spbench._util.errors import UsageError
from spbench._util.numbers import figure

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    runs: int
    low: float | None = None  # Too few runs or items give no interval.
    high: float | None = None
    has_few_items: bool = False  # The percentile has so few items that it is just their maximum.
    is_lower_bound: bool = False  # A run ended with a backlog, whose response times are unknown.

    @property
    def text(self) -> str:
        return ">" * self.is_lower_bound + figure(self.value) + "*" * self.has_few_items

    @property
    def interval(self) -> Interval | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


def mean_of(
    values: Sequence[float], confidence: float = CONFIDENCE, metric: Column | None = None
) -> Estimate:
    """The mean of a figure over the runs. Without a `metric`, the figure is a time."""
    if metric and is_own(metric):
        return Estimate(fmean(values), len(values), *signed_mean_interval(values, confidence) or ())
    below, above = (falls_when_slow(metric), rises_when_slow(metric)) if metric else (False, True)
    interval = mean_interval(values, confidence, tail_below=below, tail_above=above)
    return Estimate(fmean(values), len(values), *interval or ())


def percentile_of(
    runs: Sequence[Histogram],
    percent: float,
    confidence: float = CONFIDENCE,
    merged: Histogram | None = None,
) -> Estimate:
    """The percentile of all the runs' items together."""
    merged = merged or merge(runs)
    interval = percentile_interval(runs, merged, percent, confidence)
    return Estimate(merged.percentile_ms(percent), len(runs), *interval or ())


def _partly_empty(column: str, rows: Sequence[Row]) -> UsageError:
    """A run may lack a note because its figure would be 0, so a mean of the others may mislead."""
    lacking = [row for row in rows if row.get(column) is None]
    choice = f"-where '{column}=*', or " * is_note_column(column)
    return UsageError(
        f"-metric {column}: it is empty in {len(lacking)} of the {len(rows)} runs pooled with "
        f"{lacking[0]['run_id']} ({name_of(lacking[0])}). Choose the runs that have it, with "
        f"{choice}a frame's dropna, or fill it in."
    )


_Memory = dict[object, Any]
_MEMORIES: ContextVar[dict[object, _Memory] | None] = ContextVar("memories", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Within this, the same runs' histograms are merged once, however many views show them."""
    token = _MEMORIES.set({})
    try:
        yield
    finally:
        _MEMORIES.reset(token)


class Repetitions:
    """Runs that count. Their histograms are read once, and only if they are needed."""

    def __init__(self, rows: Sequence[Row], confidence: float = CONFIDENCE) -> None:
        self._rows = rows
        self._confidence = confidence
        self._memory: _Memory = {}
        if (memories := _MEMORIES.get()) is not None:
            self._memory = memories.setdefault(frozenset(row["run_dir"] for row in rows), {})

    @cached_property
    def _histograms(self) -> list[dict[str, Histogram]]:
        timed = filter(has_histograms, self._rows)
        return [found for _, found in read_each(timed, read_histograms)]

    def histograms(self, kind: str) -> list[Histogram]:
        return [each[kind] for each in self._histograms if kind in each]

    def merged(self, kind: str) -> Histogram | None:
        if kind not in self._memory:
            self._memory[kind] = merge(runs) if (runs := self.histograms(kind)) else None
        found: Histogram | None = self._memory[kind]
        return found

    def percentile(self, kind: str, percent: float) -> Estimate | None:
        if (key := (kind, percent, self._confidence)) not in self._memory:
            merged = self.merged(kind)
            self._memory[key] = merged and percentile_of(
                self.histograms(kind), percent, self._confidence, merged
            )
        found: Estimate | None = self._memory[key]
        return found

    def estimate(self, metric: Column) -> Estimate | None:
        """The metric over these runs, or None if they did not measure it."""
        found = self._estimate(metric)
        if found and metric.histogram == "response" and any(x["backlog_end"] for x in self._rows):
            return replace(found, is_lower_bound=True)
        return found

    def _estimate(self, metric: Column) -> Estimate | None:
        values = [row[metric.name] for row in self._rows if row.get(metric.name) is not None]
        if not values:
            return None
        if is_own(metric) and len(values) < len(self._rows):
            raise _partly_empty(metric.name, self._rows)
        if metric.statistic in ("min", "max"):
            return Estimate(min(values) if metric.statistic == "min" else max(values), len(values))
        if metric.name in RELATIVE:
            return self._relative(metric, fmean(values))
        if metric.statistic not in PERCENTILES:
            return mean_of(values, self._confidence, metric)
        found: Estimate | None = Estimate(values[0], 1)
        if len(values) > 1:
            found = self.percentile(metric.histogram, PERCENTILES[metric.statistic])
        return found and replace(found, has_few_items=self._has_few_items(metric))

    def _has_few_items(self, metric: Column) -> bool:
        if not all(map(TOO_FEW_ITEMS.is_in, self._rows)):
            return False
        merged = self.merged(metric.histogram)
        items = merged.count if merged else sum(row["results"] or 0 for row in self._rows)
        return items < ITEMS_FOR_PERCENTILE[metric.statistic]

    def _relative(self, metric: Column, value: float) -> Estimate:
        """The interval allows for the noise of these runs, and for that of their baseline."""
        runs = [row for row in self._rows if row.get(metric.name) is not None]
        own, base = (
            mean_of([x["throughput"] for x in side], self._confidence, METRICS["throughput"])
            for side in (runs, runs[0][BASELINE].rows)
        )
        if is_own_baseline(runs):
            return Estimate(1.0, len(runs))
        if not (own.interval and base.interval):
            return Estimate(value, len(runs))
        ends = ratio_interval(own.value, own.interval, base.value, base.interval) or ()
        scale = value * base.value / own.value
        low, high = [scale * each for each in ends] or (None, None)
        return Estimate(value, len(runs), low, high)
