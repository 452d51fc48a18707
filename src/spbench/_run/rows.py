"""The columns of a run's row: those that it was asked for, and those that it measured."""

import shlex

from spbench._results.parts import batch_columns
from spbench._results.schema import STATISTICS, Row, columns_from_spec
from spbench._run.protocol import Histogram, Stage, Summary
from spbench._spec.run_spec import RunSpec
from spbench._spec.sources import describe_sources


def setting_columns(spec: RunSpec) -> Row:
    same = (
        *("label", "benchmark", "app", "ppi", "pattern", "input", "nthreads", "batch_size"),
        *("frequency", "arrival", "repetition", "batch_interval_s", "batch_cap", "queue", "wait"),
        *("pin", "in_memory", "seed", "duration_s", "warmup_s", "relative_rate", "unpaced_rate"),
        "source",
    )
    return (
        {name: getattr(spec, name) for name in same}
        | columns_from_spec(spec.to_json())
        | {
            "freq_pattern": str(spec.freq_pattern) if spec.freq_pattern else None,
            "batch_pattern": str(spec.batch_pattern) if spec.batch_pattern else None,
            "params": spec.changed_params,
            "sources": describe_sources(spec.sources) or None,
            "user_args": shlex.join(spec.user_args) or None,
            "own_operators": spec.entry.own_operators or None,
        }
    )


def _statistics_ms(histogram: Histogram) -> dict[str, float]:
    nanoseconds = (
        histogram["sum_ns"] / histogram["count"],
        histogram["min_ns"],
        histogram["p50_ns"],
        histogram["p90_ns"],
        histogram["p99_ns"],
        histogram["p999_ns"],
        histogram["max_ns"],
    )
    return {name: value / 1e6 for name, value in zip(STATISTICS, nanoseconds, strict=True)}


def digest_text(summary: Summary) -> str:
    return f"{summary['digest']:016x}"


def measured_columns(summary: Summary, cores: int) -> Row:
    elapsed_s = summary["elapsed_s"]
    # CPU time is read some microseconds outside the span, which shows in a run that is as short.
    cpu_s = min(summary["cpu_s"], elapsed_s * min(cores, summary["threads_seen"] or cores))
    row: Row = {
        "nthreads": summary["nthreads"],
        "threads_seen": summary["threads_seen"] or None,
        "items": summary["items"],
        "results": summary["items"] if summary["results"] is None else summary["results"],
        "output_delay_p99_ms": summary["output_delay_p99_ms"],
        "late_records": summary["late_records"],
        "warmup_items": summary["warmup_items"],
        "batches": summary["batches"],
        "bytes_in": summary["bytes_in"],
        "elapsed_s": elapsed_s,
        "throughput": summary["items"] / elapsed_s if elapsed_s else None,
        "backlog_max": summary["backlog_max"] if summary["paced"] else None,
        "backlog_end": summary["backlog_end"] if summary["paced"] else None,
        "cpu_s": cpu_s,
        "cpu_percent": 100 * cpu_s / elapsed_s if elapsed_s else None,
        "energy_j": summary["energy_j"] or None,  # 0 is a counter that did not move
        "energy_per_item_j": (summary["energy_j"] or 0) / max(summary["items"], 1) or None,
        "peak_rss_mb": summary["peak_rss_mb"],
        "digest": digest_text(summary),
        "skipped_files": summary["skipped_files"],
    }
    for kind, histogram in (("latency", summary["latency"]), ("response", summary["response"])):
        if histogram:
            row |= {f"{kind}_{name}_ms": ms for name, ms in _statistics_ms(histogram).items()}
    return row


def stored_histograms(summary: Summary) -> dict[str, object]:
    kept = ("count", "sum_ns", "min_ns", "max_ns", "buckets")
    return {
        kind: {key: value for key, value in histogram.items() if key in kept} if histogram else None
        for kind, histogram in (("latency", summary["latency"]), ("response", summary["response"]))
    }


def operator_row(stage: Stage) -> Row:
    row: Row = {"operator": stage["name"], "replicas": stage["replicas"], "items": stage["items"]}
    if times := stage["per_batch"]:
        row |= {
            "batches": times["count"],
            "total_s": times["sum_ns"] / 1e9,
            "item_mean_ms": times["sum_ns"] / stage["items"] / 1e6 if stage["items"] else None,
        }
        row |= {f"batch_{name}_ms": ms for name, ms in _statistics_ms(times).items()}
    return row


def batch_rows(summary: Summary) -> list[Row]:
    names, times = (
        batch_columns([each["name"] for each in summary["stages"]]),
        summary["batch_times_ns"],
    )
    return [
        {name: times[start + place] / 1e6 for place, name in enumerate(names)}
        for start in range(0, len(times), len(names) or 1)
    ]
