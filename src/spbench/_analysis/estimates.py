"""One figure from several runs, with its confidence interval. The run is the sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from spbench._analysis.configurations import group, name_of, short_names
from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.histogram import Histogram, has_histograms, merge, read_histograms
from spbench._analysis.intervals import mean_interval, percentile_interval, signed_mean_interval
from spbench._analysis.metrics import (
    PERCENTILES,
    falls_when_slow,
    is_own,
    measured,
    metric_for,
    rises_when_slow,
)
from spbench._model.columns import Column, Row
from spbench._model.notes import is_note_column
from spbench._results.run_files import read_each
from spbench._util.errors import UsageError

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
    if metric and is_own(metric):
        return Estimate(fmean(values), len(values), *signed_mean_interval(values, confidence) or ())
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


def _partly_empty(column: str, rows: Sequence[Row]) -> UsageError:
    """A run may lack a note because its figure would be 0, so a mean of the others may mislead."""
    lacking = [row for row in rows if row.get(column) is None]
    choice = f"-where '{column}=*', or " * is_note_column(column)
    return UsageError(
        f"-metric {column}: it is empty in {len(lacking)} of the {len(rows)} runs pooled with "
        f"{lacking[0]['run_id']} ({name_of(lacking[0])}). Choose the runs that have it, with "
        f"{choice}a frame's dropna, or fill it in."
    )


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
        values = [row[metric.name] for row in self._rows if row.get(metric.name) is not None]
        if not values:
            return None
        if is_own(metric) and len(values) < len(self._rows):
            raise _partly_empty(metric.name, self._rows)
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
        self.metrics = [metric_for(name, rows) for name in measured(rows, *metrics)]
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
