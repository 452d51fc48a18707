"""Decides what limits a run. docs/reference/explain.md gives these rules in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from spbench._analysis.explain.loads import Load, Work, busiest_workers, loads_of
from spbench._model.columns import Row
from spbench._model.stages import Stages
from spbench._model.warnings import RATE_NOT_SUSTAINED, SETTINGS_CHANGED_LIVE

_LEAST_BATCHES = 10
_LEAST_BATCHES_PER_WORKER = 2
_LEAST_S = 0.02
_SATURATED = 0.9  # A rate that holds is the limit, unless some threads are at least this busy.
_RECOVERED = 0.98
_MOSTLY = 0.5
_DOMINANT = 0.6
_CORES_FULL = 0.8
_CORES_LACKING = 1.25
_LEAST_ACTIVE_SHARE = 0.05
_KIND_NAMES = {"source": "Source", "ingress": "Source", "engine": "runtime", "sink": "Sink"}


@dataclass(frozen=True)
class Bottleneck:
    cause: Literal["stage", "runtime", "cpu", "arrivals"]
    load: Load  # These threads are the busiest, whatever the cause is.
    free_cores: float  # Neither the stages' calls nor other programs used these cores.
    wanted_cores: float  # The calls would use this many cores if the busiest threads never waited.

    @property
    def name(self) -> str:
        largest = self.load.largest.times
        return _KIND_NAMES.get(largest.kind, largest.name) if self.cause == "stage" else self.cause


def least_batches(data: Stages | None) -> int:
    """With fewer batches, threads are mostly idle because the pipeline is filling or draining."""
    workers = max(each.workers for each in data.stages) if data else 1
    return max(_LEAST_BATCHES, _LEAST_BATCHES_PER_WORKER * workers)


def why_too_short(row: Row, data: Stages | None) -> str | None:
    if row["batches"] < (least := least_batches(data)):
        return f"it has {row['batches']:,} of the {least:,} batches that it needs"
    if row["elapsed_s"] < _LEAST_S:
        return (
            f"it lasted {1000 * row['elapsed_s']:.3g} of the {1000 * _LEAST_S:g} ms that it needs"
        )
    if data and not any(each.time_s for each in data.stages):
        return "no call was long enough for the clock"
    return None


def _rate_varies(row: Row) -> bool:
    return not row["frequency"] or SETTINGS_CHANGED_LIVE.is_in(row)


def keeps_up(row: Row, data: Stages) -> bool:
    """Whether the run had a rate, and held it. One stall does not count against a fixed rate."""
    recovered = not _rate_varies(row) and row["throughput"] >= _RECOVERED * row["frequency"]
    return data.arrival_wait_share > 0 and (recovered or not RATE_NOT_SUSTAINED.is_in(row))


def find_bottleneck(row: Row, data: Stages, works: Sequence[Work]) -> Bottleneck:
    top = max(loads_of(row, data, works), key=lambda each: each.share)
    cores = max(data.cores - data.other_cores, 0.1)
    in_calls = sum(each.cpu_s for each in works) / row["elapsed_s"]
    used = max((row["cpu_percent"] or 0) / 100, in_calls)
    free, wanted = cores - in_calls, in_calls / top.share if top.share else 0
    uneven = max([top, *busiest_workers(row, works)], key=lambda each: each.share)

    # A rate that varies may be too high for a part of the run, and that part is then judged.
    is_judged_at_peaks = RATE_NOT_SUSTAINED.is_in(row) and _rate_varies(row)
    active = max(1 - data.arrival_wait_share, _LEAST_ACTIVE_SHARE) if is_judged_at_peaks else 1
    has_time = uneven.share < _SATURATED and in_calls < _SATURATED * cores
    if keeps_up(row, data) and has_time:
        return Bottleneck("arrivals", uneven, free, wanted)
    cores_are_full = used >= _CORES_FULL * cores * active and in_calls >= _MOSTLY * cores * active
    # Threads that fit on the cores and do most of the work are the limit, whatever else is running.
    in_top = sum(each.cpu_s for each in top.members) / row["elapsed_s"]
    dominates = top.threads <= round(cores) and in_top >= _DOMINANT * in_calls
    if cores_are_full and wanted > _CORES_LACKING * cores and not dominates:
        return Bottleneck("cpu", top, free, wanted)
    # The calls themselves show a lack of cores, even in a run too short to tell who took them. If
    # the run's own hand-offs used that much CPU time, it is they that took the cores.
    by_hand_offs = used - in_calls >= uneven.threads * (uneven.busy - uneven.share)
    if (
        uneven.share < _MOSTLY * active <= uneven.busy
        and row["wait"] != "spin"
        and not by_hand_offs
    ):
        return Bottleneck("cpu", uneven, free, wanted)
    return Bottleneck(
        "stage" if uneven.share >= _MOSTLY * active else "runtime", uneven, free, wanted
    )
