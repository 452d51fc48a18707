"""One figure from several runs, with its confidence interval. The run is the sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from spbench._analysis.configurations import group, short_names
from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.histogram import Histogram, has_histograms, merge, read_histograms
from spbench._analysis.intervals import mean_interval, percentile_interval
from spbench._analysis.metrics import PERCENTILES, falls_when_slow, measured, rises_when_slow
from spbench._model.columns import METRICS, Column, Row
from spbench._results.run_files import read_each

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    runs: int
    low: float | None = None  # Too few runs or items give no interval.
    high: float | None = None


def mean_of(
    values: Sequence[float], confidence: float = CONFIDENCE, metric: Column | None = None
) -> Estimate:
    """The mean of a figure over the runs. Without a `metric`, the figure is a time."""
    below, above = (falls_when_slow(metric), rises_when_slow(metric)) if metric else (False, True)
    interval = mean_interval(values, confidence, tail_below=below, tail_above=above)
    return Estimate(fmean(values), len(values), *interval or ())


def percentile_of(
    runs: Sequence[Histogram], percent: float, confidence: float = CONFIDENCE
) -> Estimate:
    """The percentile of all the runs' items together."""
    merged = merge(runs)
    interval = percentile_interval(runs, merged, percent, confidence)
    return Estimate(merged.percentile_ms(percent), len(runs), *interval or ())


class Repetitions:
    """Runs that count. Their histograms are read once, and only if they are needed."""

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
        return mean_of(values, self._confidence, metric)


class TableLine(NamedTuple):
    name: str
    runs: int
    disturbed_runs: int
    estimates: list[Estimate | None]


class EstimateTable:
    """The measured metrics of each configuration, as the report and `campaign` show them."""

    def __init__(self, rows: Sequence[Row], metrics: Iterable[str]) -> None:
        groups = group(rows)
        names, self.shared_settings = short_names(groups)
        self.metrics = [METRICS[name] for name in measured(rows, *metrics)]
        self.lines = [
            TableLine(
                name,
                len(each.rows),
                count_disturbed(each.rows),
                list(map(Repetitions(each.rows).estimate, self.metrics)),
            )
            for name, each in zip(names, groups, strict=True)
        ]
        self.has_disturbed_runs = any(line.disturbed_runs for line in self.lines)
