"""From a run's outcome to its record, and to the record of each of its sources."""

from collections.abc import Mapping

from spbench._execution import stage_records
from spbench._execution.backends.backend import Outcome
from spbench._execution.backends.protocol import Summary
from spbench._execution.diagnostics import Cpus, find_overridden, find_warnings
from spbench._model.columns import COLUMNS, RUN_COLUMNS, Row
from spbench._model.notes import note_cells
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._model.time_pattern import TimePattern
from spbench._model.warnings import DISTURBED, TOO_FEW_ITEMS, RunWarning
from spbench._planning.rows import setting_columns
from spbench._planning.sources import together


def make_record(spec: RunSpec, outcome: Outcome, about: Row, machine: Row) -> Record:
    """`about` has the columns that are neither settings nor figures."""
    summary, hosts = outcome.summary, outcome.cores_by_host
    quota = machine["cpu_quota"] if len(hosts) < 2 else None  # A quota is that of one host.
    cpus = Cpus(hosts.total() or len(set(spec.pin_cpus) or machine["allowed_cpus"]), quota)
    record = _record(spec, summary, about, machine, cpus)
    record.trace, record.log, record.switches = outcome.trace, outcome.log, outcome.switches
    record.started = outcome.started
    if summary and record.stages:
        record.timeline = stage_records.timeline_rows(spec, summary)
    if outcome.switches or spec.wait == "auto":
        record.row["switches"] = len(outcome.switches)
    for place, part in enumerate(spec.parts() if spec.sources else []):
        own = summary["sources"][place] if summary else None
        run_id = f"{about['run_id']}-{part.source}"
        source = _record(part, own, about | {"run_id": run_id}, machine, cpus)
        source.trace = outcome.source_traces.get(place, [])
        source.row |= {column.name: None for column in COLUMNS if column.per_process}
        record.sources.append(source)
        # A source's own percentiles may have too few items while those of the run have enough.
        shared = (each for each in source.warnings if each.code != TOO_FEW_ITEMS.code)
        named = (RunWarning(code, f"{part.source}: {message}") for code, message in shared)
        record.set_warnings(*record.warnings, *named)
        disturbed = (each for each in record.warnings if each.code == DISTURBED.code)
        source.set_warnings(*source.warnings, *disturbed)
    return record


def _record(
    asked: RunSpec, summary: Summary | None, about: Row, machine: Row, cpus: Cpus
) -> Record:
    spec = _as_started(asked, summary)
    row = dict.fromkeys(RUN_COLUMNS) | setting_columns(spec) | about | {"warnings": ""}
    record = Record(row, asked.to_json(), machine)
    if summary is None:
        return record
    row["digest"], record.notes = f"{summary['digest']:016x}", summary["notes"]
    if row["status"] == "ok":
        overridden = [] if spec.sources else find_overridden(asked, spec)
        record.set_warnings(*overridden, *find_warnings(spec, summary, cpus))
        row |= _measured_columns(summary, cpus.cores) | {"verified": spec.test_result}
        row |= note_cells(record.notes)
        record.histograms = {
            "latency": _stored(summary["latency"]),
            "response": _stored(summary["response"]),
        }
        record.operators = stage_records.operator_rows(summary)
        record.batches = stage_records.batch_rows(summary)
        record.stages = stage_records.stages_of(spec, summary, cpus)
        record.replicable = summary["replicable"]
    return record


def _as_started(spec: RunSpec, summary: Summary | None) -> RunSpec:
    """The specification, with the settings that the benchmark's code made before its first read."""
    if summary is None:
        return spec
    if spec.sources:
        pairs = zip(spec.parts(), summary["sources"], strict=True)
        return together([_as_started(part, own) for part, own in pairs])
    preset: Row = {
        key: TimePattern(**x) if isinstance(x, dict) else x for key, x in summary["preset"].items()
    }
    return spec._replace(**preset)


def _measured_columns(summary: Summary, cores: int) -> Row:
    # CPU time is read some microseconds outside the span, which would show in a run that short.
    threads = 0 if summary["children_cpu_s"] else summary["threads_seen"]
    most_cpu_s = summary["elapsed_s"] * min(cores, threads or cores)
    cpu_s = None if summary.get("is_elsewhere") else min(summary["cpu_s"], most_cpu_s)
    figures = {**summary, "cpu_s": cpu_s}
    return {"nthreads": summary["nthreads"]} | {
        each.name: each.measure(figures) if callable(each.measure) else figures.get(each.name)
        for each in COLUMNS
        if each.measure
    }


def _stored(histogram: Mapping[str, object] | None) -> Row | None:
    kept = ("count", "sum_ns", "min_ns", "max_ns", "buckets")
    return {key: histogram[key] for key in kept} if histogram else None
