"""The metrics that -metric names. A metric is a column that is declared with a title."""

from collections.abc import Sequence

from spbench._model.columns import METRICS, Column, Row
from spbench._util import values
from spbench._util.errors import UsageError, suggest

PERCENTILES = {"p50": 50.0, "p90": 90.0, "p99": 99.0, "p999": 99.9}
P99 = "p99"  # This stands for the response time's p99 if runs have one, or else the latency's.
USUAL_METRICS = (
    *("throughput", "latency_mean_ms", "latency_p50_ms", "latency_p99_ms"),
    *("response_mean_ms", "response_p99_ms", "cpu_percent", "peak_rss_mb"),
)


def parse_metrics(given: object, default: Sequence[str]) -> list[str]:
    names = list(default) if given is None else [str(each) for each in values.parts(given)]
    for name in names or [""]:
        if name not in (*METRICS, P99):
            hint = suggest(name, [*METRICS, P99])
            raise UsageError(f"-metric {name}: there is no such metric. {hint}")
    return list(dict.fromkeys(names))


def measured(rows: Sequence[Row], *names: str) -> list[str]:
    """The named columns in which any of the runs has a value."""
    return [name for name in names if any(row[name] is not None for row in rows)]


def metric_for(name: str, rows: Sequence[Row]) -> Column:
    if name != P99:
        return METRICS[name]
    paced = all(row["response_p99_ms"] is not None for row in rows)
    return METRICS["response_p99_ms" if rows and paced else "latency_p99_ms"]


def rises_when_slow(metric: Column) -> bool:
    """Whether the figure may be higher in a run that the machine slowed."""
    return not metric.more_is_better


def falls_when_slow(metric: Column) -> bool:
    """Whether the figure may be lower in a slowed run. The CPU share may be lower or higher."""
    return metric.more_is_better or metric.name == "cpu_percent"
