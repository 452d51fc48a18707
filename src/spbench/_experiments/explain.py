"""Makes runs whose stages are timed, so that they can be explained."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spbench._analysis.explain.bottleneck import least_batches, why_too_short
from spbench._experiments.sweep import execute
from spbench._model.flags import Options
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._planning.planner import Plan, make_plan

_LEAST_LONGER_S = 1
_MOST_LONGER_S = 60


def plan_for(options: Options) -> Plan:
    return make_plan(options | {"latency_monitor": True})


def make_runs(plan: Plan, results: Path, observer: Observer, records: list[Record]) -> None:
    """The observer must add each run's record to `records`.

    If one pass over the input is too short to judge, and the user chose no length, the runs are
    made again for a set time, and `records` then has only those.
    """
    execute(plan, results, observer)
    specs = plan.configurations
    is_one_pass = not any(x.items or x.duration_s or x.output or x.sources for x in specs)
    if is_one_pass and (seconds := _longer_s(records)):
        observer.notice(
            f"One pass over the input is too short to judge, so it will now loop for {seconds} s."
        )
        records.clear()
        longer = [_lasting(each, seconds) for each in specs]
        execute(replace(plan, configurations=longer, notices=()), results, observer)


def _longer_s(records: Sequence[Record]) -> int | None:
    """How long the runs must be, or None if they were long enough, or if any failed."""
    if any(each.row["status"] != "ok" or not each.stages for each in records):
        return None
    needed_s = [
        2 * each.row["elapsed_s"] * least_batches(each.stages) / each.row["batches"]
        for each in records
        if why_too_short(each.row, each.stages)
    ]
    if not needed_s or max(needed_s) > _MOST_LONGER_S:
        return None
    return max(math.ceil(max(needed_s)), _LEAST_LONGER_S)


def _lasting(spec: RunSpec, seconds: int) -> RunSpec:
    return spec._replace(duration_s=float(spec.warmup_s + seconds))
