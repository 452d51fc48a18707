"""The one declaration of each column of a run's row, and the columns of its other tables.

A setting's column follows from its field in run_spec.py. A column is never renamed or removed.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from spbench._model.run_spec import SETTINGS
from spbench._model.setting import Setting

Row = dict[str, Any]

STATUSES = ("ok", "failed", "timeout", "interrupted", "wrong_output")
STATISTICS = ("mean", "min", "p50", "p90", "p99", "p999", "max")
ITEMS_FOR_PERCENTILE = {"p50": 2, "p90": 10, "p99": 100, "p999": 1000}  # Fewer give the maximum.
TIMES = {"latency": "Latency", "response": "Response time"}  # A run has a histogram of each.
# These are the kinds of column. A size is an integer, or "auto".
TEXT, INTEGER, NUMBER, SWITCH, TIME, SIZE = "text", "integer", "number", "switch", "time", "size"


class Column(NamedTuple):
    name: str
    kind: str
    # A measured column is computed from the summary that the harness gives for a good run, or is
    # copied from the summary's key of the same name if this is True.
    measure: Callable[[Any], object] | bool = False
    title: str = ""  # A column with a title is a metric, which can be summarised and compared.
    unit: str = ""
    more_is_better: bool = False
    heading: str = ""  # A column with a heading is shown in the table that `exec` prints.
    per_process: bool = False  # The column is empty in the row of one of several sources.
    separates: bool = False  # Runs that differ in the column are never pooled.
    histogram: str = ""  # The column is this statistic of that histogram.
    statistic: str = ""

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


def statistic_ms(histogram: Mapping[str, Any] | None, name: str) -> float | None:
    if histogram is None:
        return None
    mean_ns = histogram["sum_ns"] / histogram["count"]
    return float(mean_ns if name == "mean" else histogram[f"{name}_ns"]) / 1e6


def _time_column(kind: str, statistic: str) -> Column:
    return Column(
        f"{kind}_{statistic}_ms",
        NUMBER,
        lambda summary: statistic_ms(summary[kind], statistic),
        f"{TIMES[kind]}, {statistic.replace('999', '99.9')}",
        "ms",
        heading=f"{kind}\n{statistic} ms" if statistic in ("mean", "p99") else "",
        histogram=kind,
        statistic=statistic,
    )


def _ratio(amount: float, per: float) -> float | None:
    return amount / per if per else None


_process_figure = partial(Column, kind=NUMBER, per_process=True)
# -counters counts these events. Each has its heading in the table that `exec` prints.
EVENTS = {
    "context_switches": "context\nswitches/item",
    "migrations": "migrations\n/item",
    "page_faults": "faults\n/item",
    "cycles": "cycles\n/item",
    "instructions": "instructions\n/item",
    "cache_misses": "cache\nmisses/item",
}


def _event_column(event: str) -> Column:
    return _process_figure(
        f"{event}_per_item",
        measure=lambda x: _ratio(x[event], x["items"]) if event in x else None,
        title=event.replace("_", " ").capitalize(),
        unit="per item",
        heading=EVENTS[event],
    )


_MEASURED = (
    Column("threads_seen", INTEGER, lambda x: x["threads_seen"] or None, per_process=True),
    Column("items", INTEGER, True, heading="items"),
    Column(
        "results",
        INTEGER,
        lambda x: x["items"] if x["results"] is None else x["results"],
        heading="results",
    ),
    *(Column(name, INTEGER, True) for name in ("batches", "bytes_in", "warmup_items")),
    *(Column(name, INTEGER, True) for name in ("late_records", "skipped_files")),
    Column("backlog_max", INTEGER, lambda x: x["backlog_max"] if x["paced"] else None),
    Column("backlog_end", INTEGER, lambda x: x["backlog_end"] if x["paced"] else None),
    Column(
        "throughput",
        NUMBER,
        lambda x: _ratio(x["items"], x["elapsed_s"]),
        "Throughput",
        "items/s",
        more_is_better=True,
        heading="items/s",
    ),
    *(_time_column(kind, statistic) for kind in TIMES for statistic in STATISTICS),
    Column(
        "output_delay_p99_ms",
        NUMBER,
        True,
        "Output delay, p99",
        "ms",
        heading="output delay\np99 ms",
    ),
    Column("elapsed_s", NUMBER, True, "Elapsed time", "s"),
    _process_figure("cpu_s", measure=True, title="CPU time", unit="s"),
    _process_figure(
        "cpu_percent",
        measure=lambda x: None if x["cpu_s"] is None else _ratio(100 * x["cpu_s"], x["elapsed_s"]),
        title="CPU",
        unit="% of one core",
        heading="CPU %",
    ),
    _process_figure("peak_rss_mb", measure=True, title="Peak memory", unit="MB", heading="MB"),
    # An energy of 0 comes from a counter that did not move, and is no measurement.
    _process_figure(
        "energy_j", measure=lambda x: x["energy_j"] or None, title="Energy", unit="J", heading="J"
    ),
    _process_figure(
        "energy_per_item_j",
        measure=lambda x: (x["energy_j"] or 0) / max(x["items"], 1) or None,
        title="Energy per item",
        unit="J",
    ),
    *(
        _process_figure(name, measure=True)
        for name in (
            *("other_cpu_percent", "steal_percent", "throttled_percent", "stopped_s"),
            "disturbance_percent",
        )
    ),
    Column(
        "placement", TEXT, lambda x: " ".join(map(str, x["placement"])) or None, per_process=True
    ),
    *map(_event_column, EVENTS),
    Column("unanswered", INTEGER, True, heading="unanswered"),
    Column("skipped_rows", INTEGER, lambda x: x.get("skipped_rows")),
    Column("routes_keys", SWITCH, lambda x: "routes_keys" in x or None, separates=True),
)
# The runner, the store or a campaign fills these.
_RECORDED = (
    *(Column(name, TEXT) for name in ("run_id", "status", "error", "warnings", "host", "run_dir")),
    *(Column(name, TEXT) for name in ("digest", "output", "campaign", "task", "fingerprint")),
    Column("started_at", TIME),
    Column("verified", SWITCH),
    Column("switches", INTEGER, heading="switches"),
    Column("own_operators", SWITCH, separates=True),  # It is true, or empty.
    Column("machine_id", TEXT, separates=True),
    Column("revision", INTEGER, separates=True),
    Column("input_hash", TEXT),
    Column("redone", SWITCH),  # It is true if -redo-disturbed made the run again, or else empty.
    Column("source_commit", TEXT),
    Column("code_hash", TEXT),
    Column("check", TEXT),
    Column("parallel_prepare", SWITCH, separates=True),  # It is true, or empty.
)


def _setting_column(setting: Setting) -> Column:
    kinds = {bool: SWITCH, int: INTEGER, float: NUMBER}
    kind = setting.kind or next((kinds[each] for each in kinds if each in setting.types), TEXT)
    return Column(setting.column or "", kind, separates=not setting.pooled)


def _in_order(found: Iterable[Column], released: str) -> list[Column]:
    """Released columns keep their order, and all others follow them."""
    places = {name: place for place, name in enumerate(released.split())}
    return sorted(found, key=lambda column: places.get(column.name, len(places)))


_ORDER_IN_FILES = f"""
    run_id status error warnings label started_at host machine_id run_dir benchmark app ppi pattern
    input nthreads threads_seen batch_size frequency freq_pattern arrival params repetition source
    items results batches bytes_in elapsed_s throughput backlog_max backlog_end late_records
    {" ".join(f"{kind}_{statistic}_ms" for kind in TIMES for statistic in STATISTICS)}
    cpu_s cpu_percent peak_rss_mb energy_j digest output batch_interval_s batch_pattern batch_cap
    queue wait pin in_memory seed duration_s warmup_s warmup_items verified skipped_files item_limit
    latency_monitor writes_output executor relative_rate unpaced_rate sources user_args
    own_operators energy_per_item_j switches output_delay_p99_ms campaign task fingerprint revision
    monitor_ms
"""
# Other tools follow a configuration by its name, which lists its settings in this order.
_ORDER_IN_NAMES = """
    benchmark app ppi pattern input nthreads params batch_size batch_interval_s batch_pattern
    batch_cap frequency freq_pattern relative_rate arrival item_limit duration_s warmup_s queue wait
    pin in_memory latency_monitor writes_output executor source sources user_args own_operators
    monitor_ms
"""

COLUMNS = (*(_setting_column(x) for x in SETTINGS.values() if x.column), *_MEASURED, *_RECORDED)
RUN_COLUMNS = {column.name: column.kind for column in _in_order(COLUMNS, _ORDER_IN_FILES)}
# A frame that was saved under the first release has only these.
FIRST_COLUMNS = tuple(RUN_COLUMNS)[: list(RUN_COLUMNS).index("monitor_ms") + 1]
# A metric leaves out the function that measures it, and so can be passed between processes.
METRICS = {column.name: column._replace(measure=False) for column in COLUMNS if column.title}
# These metrics are computed from a run and its baseline, and are never stored.
RELATIVE = {
    "speedup": Column("speedup", NUMBER, title="Speed-up", more_is_better=True),
    "efficiency": Column("efficiency", NUMBER, title="Efficiency", more_is_better=True),
}
# Runs are pooled only if they agree in all of IDENTITY. CONFIGURATION is the part that says what
# was run, which is what `compare` matches and what a configuration's name is made of.
_CIRCUMSTANCES = ("label", "machine_id", "revision", "routes_keys", "parallel_prepare")
CONFIGURATION = tuple(
    column.name
    for column in _in_order(COLUMNS, _ORDER_IN_NAMES)
    if column.separates and column.name not in _CIRCUMSTANCES
)
IDENTITY = (*CONFIGURATION, *_CIRCUMSTANCES)


BATCH_ITEMS = "batch_items"  # Frames and filters compute this column, and no file stores it.


def batch_items(row: Mapping[str, Any]) -> float | None:
    """The batch size as a number. Where the size is not fixed, it is the measured mean."""
    if isinstance(size := row.get("batch_size"), int | float):
        return size
    return row["items"] / row["batches"] if row.get("batches") else row.get(BATCH_ITEMS)


def setting_cells(spec: Mapping[str, object], names: Iterable[str]) -> Row:
    """The columns of those settings, from the fields of a RunSpec."""
    settings = (SETTINGS[name] for name in names)
    return {each.column: each.cell(spec.get(each.name)) for each in settings if each.column}


TRACE_COLUMNS = {
    "time_s": NUMBER,
    "items": INTEGER,
    **dict.fromkeys(("throughput", "target_frequency"), NUMBER),
    "backlog": INTEGER,
    "batch_size": NUMBER,
    **{f"{kind}_{name}_ms": NUMBER for kind in TIMES for name in ("mean", "p99")},
    **dict.fromkeys(("cpu_percent", "rss_mb", "power_w"), NUMBER),
    **dict.fromkeys(("other_cpu_percent", "steal_percent", "throttled_percent"), NUMBER),
    "stopped_s": NUMBER,
}
SWITCH_COLUMNS = {"time_s": NUMBER, **dict.fromkeys(("queue", "wait", "reason"), TEXT)}
OPERATOR_COLUMNS = {
    "operator": TEXT,
    **dict.fromkeys(("replicas", "batches", "items"), INTEGER),
    **dict.fromkeys(("total_s", "item_mean_ms"), NUMBER),
    **{f"batch_{name}_ms": NUMBER for name in STATISTICS},
}
