"""One figure from several runs, with its confidence interval. The run is the sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from spbench._analysis.histogram import Histogram, has_histograms, merge, read_histograms
from spbench._analysis.metrics import PERCENTILES
from spbench._model.columns import Column, Row
from spbench._results.run_files import with_parts

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    runs: int
    low: float | None = None  # one run has no interval
    high: float | None = None


def t_quantile(confidence: float, degrees: int) -> float:
    """Two-sided."""
    from scipy.special import stdtrit  # and not scipy.stats, which takes a second to import

    return float(stdtrit(degrees, (1 + confidence) / 2))


def mean_of(values: Sequence[float], confidence: float = CONFIDENCE) -> Estimate:
    """Student's interval. No figure here can be negative, so neither can its low end."""
    mean, count = fmean(values), len(values)
    if count == 1:
        return Estimate(mean, 1)
    half = t_quantile(confidence, count - 1) * stdev(values) / math.sqrt(count)
    return Estimate(mean, count, max(mean - half, 0), mean + half)


def percentile_of(
    runs: Sequence[Histogram], percent: float, confidence: float = CONFIDENCE
) -> Estimate:
    """That of all their items together, with Woodruff's interval: the runs' shares of items up to
    that value give an interval for the share, which the merged histogram turns back into times."""
    merged, count = merge(runs), len(runs)
    value = merged.percentile_ms(percent)
    if count == 1:
        return Estimate(value, 1)
    share = merged.count_up_to(value) / merged.count
    squares = sum((each.count_up_to(value) - share * each.count) ** 2 for each in runs)
    error = 100 * math.sqrt(squares * count / (count - 1)) / merged.count
    half = t_quantile(confidence, count - 1) * error
    return Estimate(
        value, count, merged.percentile_ms(percent - half), merged.percentile_ms(percent + half)
    )


class Repetitions:
    """Runs that ended well. Their histograms are read once, and only if they are needed."""

    def __init__(self, rows: Sequence[Row], confidence: float = CONFIDENCE) -> None:
        self._rows = rows
        self._confidence = confidence

    @cached_property
    def _histograms(self) -> list[dict[str, Histogram]]:
        return [
            found for _, found in with_parts(filter(has_histograms, self._rows), read_histograms)
        ]

    def histograms(self, kind: str) -> list[Histogram]:
        return [each[kind] for each in self._histograms if kind in each]

    def percentile(self, kind: str, percent: float) -> Estimate | None:
        runs = self.histograms(kind)
        return percentile_of(runs, percent, self._confidence) if runs else None

    def estimate(self, metric: Column) -> Estimate | None:
        """None for a figure that was not measured."""
        values = [row[metric.name] for row in self._rows if row[metric.name] is not None]
        if not values:
            return None
        if metric.statistic in ("min", "max"):
            return Estimate(min(values) if metric.statistic == "min" else max(values), len(values))
        if metric.statistic in PERCENTILES and len(values) > 1:
            return self.percentile(metric.histogram, PERCENTILES[metric.statistic])
        return mean_of(values, self._confidence)
