"""The columns that are figures: their units, and which way is better."""

from collections.abc import Sequence
from dataclasses import dataclass

from spbench._errors import UsageError, suggest
from spbench._results.schema import STATISTICS, Row
from spbench._spec import values

PERCENTILES = {"p50": 50.0, "p90": 90.0, "p99": 99.0, "p999": 99.9}
KINDS = {"latency": "Latency", "response": "Response time"}
P99 = "p99"  # that of the response time if a run has one, or else that of the latency
USUAL_METRICS = (
    *("throughput", "latency_mean_ms", "latency_p50_ms", "latency_p99_ms"),
    *("response_mean_ms", "response_p99_ms", "cpu_percent", "peak_rss_mb"),
)


@dataclass(frozen=True)
class Metric:
    column: str
    title: str
    unit: str
    more_is_better: bool = False
    kind: str = ""  # for a figure of one of the two histograms
    statistic: str = ""

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})"


METRICS = {
    each.column: each
    for each in (
        Metric("throughput", "Throughput", "items/s", more_is_better=True),
        *(
            Metric(
                f"{kind}_{name}_ms",
                f"{title}, {name.replace('999', '99.9')}",
                "ms",
                False,
                kind,
                name,
            )
            for kind, title in KINDS.items()
            for name in STATISTICS
        ),
        Metric("output_delay_p99_ms", "Output delay, p99", "ms"),
        Metric("elapsed_s", "Elapsed time", "s"),
        Metric("cpu_s", "CPU time", "s"),
        Metric("cpu_percent", "CPU", "% of one core"),
        Metric("peak_rss_mb", "Peak memory", "MB"),
        Metric("energy_j", "Energy", "J"),
        Metric("energy_per_item_j", "Energy per item", "J"),
    )
}


def parse_metrics(given: object, default: Sequence[str]) -> list[str]:
    names = list(default) if given is None else [str(each) for each in values.parts(given)]
    for name in names or [""]:
        if name not in (*METRICS, P99):
            raise UsageError(
                f"-metric {name}: there is no such metric. {suggest(name, [*METRICS, P99])}"
            )
    return list(dict.fromkeys(names))


def metric_for(name: str, rows: Sequence[Row]) -> Metric:
    if name != P99:
        return METRICS[name]
    paced = all(row["response_p99_ms"] is not None for row in rows)
    return METRICS["response_p99_ms" if rows and paced else "latency_p99_ms"]
