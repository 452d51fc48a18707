"""Takes from a run, and from its explanation, the figures that the search goes by."""

from collections.abc import Mapping
from dataclasses import replace

from spbench._analysis.explain.explanation import Explanation, explain
from spbench._experiments.probing import BOUNDS, broken_limit
from spbench._experiments.tune.reading import FAILED, Cause, Reading
from spbench._experiments.tune.space import Point
from spbench._model.record import Record
from spbench._util.values import MAX_CPUS

_NOT_STAGES: dict[str, Cause] = {"runtime": "runtime", "cpu": "cpu", "arrivals": "arrivals"}


def read(point: Point, record: Record, bounds_ms: Mapping[str, float]) -> Reading:
    row = record.row
    if row["status"] != "ok":
        return Reading(point, FAILED)
    paced = row["frequency"] or row["freq_pattern"]
    ratios = [(row[BOUNDS[limit][1]] or 0) / bound_ms for limit, bound_ms in bounds_ms.items()]
    batch_items = row["items"] / row["batches"] if row["batches"] else 1
    figures = Reading(
        point,
        broken_limit(row, bounds_ms) if paced else None,
        row["throughput"] or 0,
        row["cpu_percent"] or 0,
        max(ratios, default=0),
        row["threads_seen"] or 0,
        batch_items,
    )
    return _explained(figures, explain(row, record.stages)) if row["latency_monitor"] else figures


def _cause(found: Explanation) -> Cause | None:
    if found.bottleneck is None:
        return None
    replicable = (x.stage for x in found.stages if not x.serial)
    return _NOT_STAGES.get(
        found.bottleneck, "workers" if found.bottleneck in replicable else "serial"
    )


def _explained(figures: Reading, found: Explanation) -> Reading:
    by_kind: dict[str, float] = {}
    for part in found.parts:
        by_kind[part.kind] = by_kind.get(part.kind, 0) + part.ms
    # A run that is too short to judge still shows how long its calls took.
    in_calls_s = sum(each.service_ms for each in found.stages) / 1000 / figures.batch_items
    ceiling = figures.throughput / found.load.share if found.load and found.load.share else None
    # With few batches, a slight overload may not show in the backlog, but it does in the work.
    overloaded = (
        ceiling and found.bottleneck != "arrivals" and ceiling < (found.row["frequency"] or 0)
    )
    return replace(
        figures,
        limit="backlog" if overloaded else figures.limit,
        cause=_cause(found),
        item_s=found.item_work_s or in_calls_s or None,
        ceiling=ceiling,
        serial_rate=found.bound(MAX_CPUS),
        slowest_part=max(by_kind, key=by_kind.__getitem__, default=None),
        summary=found.summary,
    )
