"""Format 1 of the results folder. Columns may be added at the end, and never renamed."""

import shlex
from typing import Any

FORMAT = 1
RUN_FILE = "run.json"
TRACE_FILE = "trace.csv"
HISTOGRAMS_FILE = "histograms.json"
OPERATORS_FILE = "operators.csv"
BATCHES_FILE = "batches.csv"
SWITCHES_FILE = "switches.csv"
SOURCES_FOLDER = "sources"
INDEX_FILE = "runs.csv"

_USUAL_MONITOR_MS = 250

Row = dict[str, Any]

STATUSES = ("ok", "failed", "timeout", "interrupted", "wrong_output")
UNREPLICATED = (
    "sequential",
    "pipeline",
    "ring",
    "sources",
)  # the patterns that -nthreads leaves alone
STATISTICS = ("mean", "min", "p50", "p90", "p99", "p999", "max")
TEXT, INTEGER, NUMBER, SWITCH, TIME, SIZE = "text", "integer", "number", "switch", "time", "size"


def _each(kind: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), kind)


RUN_COLUMNS = {
    **_each(TEXT, "run_id status error warnings label"),
    "started_at": TIME,
    **_each(TEXT, "host machine_id run_dir benchmark app ppi pattern input"),
    **_each(INTEGER, "nthreads threads_seen"),
    "batch_size": SIZE,  # an integer, or "auto"
    "frequency": NUMBER,
    **_each(TEXT, "freq_pattern arrival params"),
    "repetition": INTEGER,
    "source": TEXT,
    **_each(INTEGER, "items results batches bytes_in"),
    **_each(NUMBER, "elapsed_s throughput"),
    **_each(INTEGER, "backlog_max backlog_end late_records"),
    **{f"{kind}_{name}_ms": NUMBER for kind in ("latency", "response") for name in STATISTICS},
    **_each(NUMBER, "cpu_s cpu_percent peak_rss_mb energy_j"),
    **_each(TEXT, "digest output"),
    "batch_interval_s": NUMBER,
    "batch_pattern": TEXT,
    **_each(INTEGER, "batch_cap queue"),
    "wait": TEXT,
    **_each(SWITCH, "pin in_memory"),
    "seed": INTEGER,
    **_each(NUMBER, "duration_s warmup_s"),
    "warmup_items": INTEGER,
    "verified": SWITCH,
    **_each(INTEGER, "skipped_files item_limit"),
    **_each(SWITCH, "latency_monitor writes_output"),
    **_each(TEXT, "executor relative_rate"),
    "unpaced_rate": NUMBER,
    **_each(TEXT, "sources user_args"),
    "own_operators": SWITCH,  # true, or empty
    "energy_per_item_j": NUMBER,
    "switches": INTEGER,
    "output_delay_p99_ms": NUMBER,
    **_each(TEXT, "campaign task fingerprint"),
    "revision": INTEGER,
    "monitor_ms": NUMBER,  # empty at the default
}


def columns_from_spec(spec: Row) -> Row:
    """The settings whose columns are not named as in the spec. Early runs have only the spec."""
    return {
        "item_limit": spec.get("items"),
        "latency_monitor": spec.get("latency_monitor"),
        "writes_output": bool(spec.get("output")),
        "executor": shlex.join(spec.get("executor") or ()) or None,
        "monitor_ms": monitor_from_spec(spec),
    }


def monitor_from_spec(spec: Row) -> object:
    return None if (interval_ms := spec.get("monitor_ms")) == _USUAL_MONITOR_MS else interval_ms


TRACE_COLUMNS = {
    "time_s": NUMBER,
    "items": INTEGER,
    **_each(NUMBER, "throughput target_frequency"),
    "backlog": INTEGER,
    **_each(NUMBER, "batch_size latency_mean_ms latency_p99_ms response_mean_ms response_p99_ms"),
    **_each(NUMBER, "cpu_percent rss_mb power_w"),
}

SWITCH_COLUMNS = {"time_s": NUMBER, **_each(TEXT, "queue wait reason")}

OPERATOR_COLUMNS = {
    "operator": TEXT,
    **_each(INTEGER, "replicas batches items"),
    **_each(NUMBER, "total_s item_mean_ms"),
    **{f"batch_{name}_ms": NUMBER for name in STATISTICS},
}
