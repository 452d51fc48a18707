"""One figure from several runs, with its confidence interval. The run is the sample."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from spbench._analysis.configurations import group, short_names
from spbench._analysis.histogram import Histogram, has_histograms, merge, read_histograms
from spbench._analysis.metrics import PERCENTILES, measured
from spbench._model.columns import METRICS, Column, Row
from spbench._results.run_files import read_each

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    runs: int
    low: float | None = None  # A single run has no interval.
    high: float | None = None


def t_quantile(confidence: float, degrees: int) -> float:
    """The two-sided quantile of Student's distribution."""
    from scipy.special import stdtrit  # Importing scipy.stats would take a second.

    return float(stdtrit(degrees, (1 + confidence) / 2))


def mean_of(values: Sequence[float], confidence: float = CONFIDENCE) -> Estimate:
    """The mean with Student's interval, which is cut off at 0 since no metric is negative."""
    mean, count = fmean(values), len(values)
    if count == 1:
        return Estimate(mean, 1)
    half = t_quantile(confidence, count - 1) * stdev(values) / math.sqrt(count)
    return Estimate(mean, count, max(mean - half, 0), mean + half)


def percentile_of(
    runs: Sequence[Histogram], percent: float, confidence: float = CONFIDENCE
) -> Estimate:
    """The percentile of all the runs' items together, with Woodruff's interval.

    The runs' shares of items up to that value give an interval for the share, which the merged
    histogram turns back into times.
    """
    merged, count = merge(runs), len(runs)
    value = merged.percentile_ms(percent)
    if count == 1:
        return Estimate(value, 1)
    share = merged.count_up_to(value) / merged.count
    squares = sum((each.count_up_to(value) - share * each.count) ** 2 for each in runs)
    error = 100 * math.sqrt(squares * count / (count - 1)) / merged.count
    half = t_quantile(confidence, count - 1) * error
    low, high = merged.percentile_ms(percent - half), merged.percentile_ms(percent + half)
    return Estimate(value, count, low, high)


class Repetitions:
    """Runs that ended well. Their histograms are read once, and only if they are needed."""

    def __init__(self, rows: Sequence[Row], confidence: float = CONFIDENCE) -> None:
        self._rows = rows
        self._confidence = confidence

    @cached_property
    def _histograms(self) -> list[dict[str, Histogram]]:
        timed = filter(has_histograms, self._rows)
        return [found for _, found in read_each(timed, read_histograms)]

    def histograms(self, kind: str) -> list[Histogram]:
        return [each[kind] for each in self._histograms if kind in each]

    def percentile(self, kind: str, percent: float) -> Estimate | None:
        runs = self.histograms(kind)
        return percentile_of(runs, percent, self._confidence) if runs else None

    def estimate(self, metric: Column) -> Estimate | None:
        """The metric over these runs, or None if they did not measure it."""
        values = [row[metric.name] for row in self._rows if row[metric.name] is not None]
        if not values:
            return None
        if metric.statistic in ("min", "max"):
            return Estimate(min(values) if metric.statistic == "min" else max(values), len(values))
        if metric.statistic in PERCENTILES and len(values) > 1:
            return self.percentile(metric.histogram, PERCENTILES[metric.statistic])
        return mean_of(values, self._confidence)


class EstimateTable:
    """The measured metrics of each configuration, as the report and `campaign` show them."""

    def __init__(self, rows: Sequence[Row], metrics: Iterable[str]) -> None:
        groups = group(rows)
        names, self.shared_settings = short_names(groups)
        self.metrics = [METRICS[name] for name in measured(rows, *metrics)]
        self.lines = [
            (name, len(each.rows), list(map(Repetitions(each.rows).estimate, self.metrics)))
            for name, each in zip(names, groups, strict=True)
        ]
