"""From what a run's child reported to the record of the run, and of each of its sources."""

from typing import Any

from msgspec.structs import replace

from spbench._results.record import Record, RunWarning
from spbench._results.schema import RUN_COLUMNS, Row
from spbench._run import rows
from spbench._run.process import Outcome
from spbench._run.protocol import Summary
from spbench._run.ranks import cores_of
from spbench._run.warnings import find_warnings, of_overridden
from spbench._spec.run_spec import RunSpec
from spbench._spec.sources import together
from spbench._spec.time_pattern import TimePattern

_OF_THE_PROCESS = (
    "cpu_s",
    "cpu_percent",
    "peak_rss_mb",
    "threads_seen",
    "energy_j",
    "energy_per_item_j",
)


def _as_started(spec: RunSpec, summary: Summary | None) -> RunSpec:
    """With what the benchmark's own code set before the first read."""
    if summary is None:
        return spec
    if spec.sources:
        pairs = zip(spec.parts(), summary["sources"], strict=True)
        return together([_as_started(part, own) for part, own in pairs])
    preset = summary["preset"].items()
    return replace(
        spec, **{key: TimePattern(**x) if isinstance(x, dict) else x for key, x in preset}
    )


def _record(
    asked: RunSpec, summary: Summary | None, about: Row, machine: dict[str, Any], trace: list[Row]
) -> Record:
    spec = _as_started(asked, summary)
    row = dict.fromkeys(RUN_COLUMNS) | rows.setting_columns(spec) | about
    record = Record(row=row, spec=asked.to_json(), machine=machine, trace=trace, log=b"")
    if summary and row["status"] == "ok":
        hosts = cores_of(summary.get("ranks", []))
        cores = hosts.total() or len(machine["allowed_cpus"])
        quota = machine["cpu_quota"] if len(hosts) < 2 else None  # it is one host's
        record.warnings = [] if spec.sources else of_overridden(asked, spec)
        record.warnings += find_warnings(spec, summary, cores, quota)
        row |= rows.measured_columns(summary, cores) | {"verified": spec.test_result}
        record.histograms = rows.stored_histograms(summary)
        record.operators = [rows.operator_row(stage) for stage in summary["stages"]]
        record.batches = rows.batch_rows(summary)
        record.replicable = summary["replicable"]
    elif summary:
        row["digest"] = rows.digest_text(summary)
    return record


def make_record(spec: RunSpec, outcome: Outcome, about: Row, machine: dict[str, Any]) -> Record:
    """`about` has the columns that are neither settings nor figures."""
    summary = outcome.ending["summary"] if outcome.ending else None
    record = _record(spec, summary, about, machine, outcome.trace)
    record.log, record.switches = outcome.log, outcome.switches
    record.notes = summary["notes"] if summary else {}
    if outcome.switches or spec.wait == "auto":
        record.row["switches"] = len(outcome.switches)
    record.started = bool(outcome.progress and outcome.progress["started"])
    for place, part in enumerate(spec.parts() if spec.sources else []):
        source = _record(
            part,
            summary["sources"][place] if summary else None,
            about | {"run_id": f"{about['run_id']}-{part.source}"},
            machine,
            outcome.source_traces.get(place, []),
        )
        source.row |= dict.fromkeys(_OF_THE_PROCESS)
        record.sources.append(source)
        record.warnings += [
            RunWarning(each.code, f"{part.source}: {each.message}")
            for each in source.warnings
            if each.code != "too_few_items"  # that is about the source's own percentiles
        ]
    for each in (record, *record.sources):
        each.row["warnings"] = " ".join({warning.code: None for warning in each.warnings})
    return record
