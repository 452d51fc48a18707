"""Finds what makes the figures of a good run easy to misread. _model/warnings.py has the texts."""

import math
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from spbench._catalog.built_in import built_in
from spbench._execution.backends.protocol import Summary
from spbench._execution.profiling.permission import how_to_allow
from spbench._model import warnings
from spbench._model.columns import ITEMS_FOR_PERCENTILE
from spbench._model.endpoints import NO_MATCHING
from spbench._model.run_spec import SETTINGS, RunSpec
from spbench._model.warnings import RunWarning

_CHILDREN_SHARE = 0.01
_HARNESS_SHARE = 0.1
_LEAST_BATCHES_PER_WORKER = 4
_IDLE_SHARE = 0.1


class Cpus(NamedTuple):
    """The cores that a run was allowed, and the cores' worth of time that its quota allowed."""

    cores: int
    quota: float | None = None


def find_warnings(spec: RunSpec, summary: Summary, cpus: Cpus) -> Iterator[RunWarning]:
    """For a run with several sources, this leaves out what each source is checked for by itself."""
    yield from map(RunWarning._make, summary["warnings"])
    if not spec.sources:
        yield from _arrivals(spec, summary)
    yield from _threads(spec, summary, cpus)
    yield from _own_cost(summary)
    yield from _counters(summary)
    if summary["children_cpu_s"] > _CHILDREN_SHARE * summary["cpu_s"] and not spec.source:
        yield warnings.CHILD_PROCESSES(percent=100 * summary["children_cpu_s"] / summary["cpu_s"])
    if not _is_query(summary):
        yield from _wakeups(spec, summary)
        yield from _batches_per_worker(summary)
        what = "sampled " * (spec.sample > 1) + (
            "items" if summary["results"] is None else "results"
        )
        if times := summary["latency"]:
            yield from _percentiles(times["count"], what)
        elif spec.match != NO_MATCHING:
            yield warnings.NO_RESULTS(what=what)
        return
    if late := summary["late_records"]:
        remedy = "-param lateness keeps them."
        if needed := summary.get("lateness_needed"):
            remedy = f"-param lateness={needed} keeps them all, and so does -param sort=true."
        yield warnings.LATE_RECORDS(count=late, remedy=remedy)
    if latency := summary["latency"]:
        yield from _percentiles(latency["count"], "results")
    else:
        yield warnings.NO_WINDOW_CLOSED()


def _is_query(summary: Summary) -> bool:
    return summary["late_records"] is not None


def find_overridden(asked: RunSpec, started: RunSpec) -> list[RunWarning]:
    lost = [
        f"-{SETTINGS[name].names[0]}"
        for name, value in asked.chosen().items()
        if value and SETTINGS[name].spellings and value != getattr(started, name)
    ]
    return [warnings.FLAG_OVERRIDDEN(flags=" and ".join(lost))] if lost else []


def _arrivals(spec: RunSpec, summary: Summary) -> Iterator[RunWarning]:
    if summary["steered"]:
        yield warnings.SETTINGS_CHANGED_LIVE()
    if cause := _why_not_sustained(spec, summary):
        is_buffered = "block_lines" in summary
        advice = "Its buffer may be the cause" if is_buffered else "Lower the rate, or add threads"
        yield warnings.RATE_NOT_SUSTAINED(why=f"{cause}. {advice}")
    if summary["backlog_end"] > 0:
        yield warnings.RESPONSE_LOWER_BOUND(backlog=summary["backlog_end"])
    if spec.batch_size is None and summary["largest_batch"] == spec.batch_cap:
        yield warnings.BATCH_CAP_REACHED(app=spec.app, cap=spec.batch_cap)


def _why_not_sustained(spec: RunSpec, summary: Summary) -> str | None:
    """The margins let a stall of the machine, or a burst of a Poisson process, pass."""
    if not summary["paced"] and spec.arrival != "closed":
        return None
    span_s = summary["last_due_s"]
    if summary["closed_slip_s"] > 0.01 + 0.05 * (span_s - spec.warmup_s):
        return f"closed arrivals lost {summary['closed_slip_s']:.3g} s to a busy pipeline"
    gap_s = span_s / max(summary["items"] + summary["warmup_items"] - 1, 1)
    burst_s = gap_s * (8 if spec.arrival == "poisson" else 1)
    at_end_s, at_worst_s = max(0.02 + 0.01 * span_s, burst_s), max(0.1 + 0.02 * span_s, 4 * burst_s)
    ended_late_s = summary["elapsed_s"] + spec.warmup_s - max(span_s, spec.duration_s or 0)
    if spec.match == NO_MATCHING and summary["paced"] and ended_late_s > 0.1 + 0.02 * span_s:
        return f"the program ended {ended_late_s:.3g} s late. It was behind, or is slow to exit"
    hidden = "Latency leaves that wait out, and response time includes it"
    if summary["lag_end_s"] > at_end_s:
        return f"the source ended {summary['lag_end_s']:.3g} s behind the arrivals. {hidden}"
    if summary["lag_max_s"] > at_worst_s:
        return f"for a time, the source was {summary['lag_max_s']:.3g} s behind. {hidden}"

    # Queues let the source keep up while items pile up behind it. A slow item looks the same by
    # its time alone, so there must also be more batches under way than the threads can hold.
    places = summary.get("total_workers", summary["nthreads"] * summary["operators"]) + 2
    service_s = summary["shortest_transit_s"]
    ended_s = max(span_s, spec.duration_s or 0) if spec.batch_size != 1 else span_s
    late_s = summary["last_sink_s"] - ended_s - service_s
    crowded = summary["in_flight_at_end"] > (1 if late_s > max(span_s / 4, service_s) else places)
    if crowded and late_s > at_end_s:
        return f"items piled up in the queues, and the last one waited {late_s:.3g} s there"
    waited_s = summary["longest_transit_s"] - service_s - (spec.batch_interval_s or 0)
    batch_gap_s = gap_s * summary["largest_batch"]
    if waited_s > max(at_worst_s, 4 * places * batch_gap_s):
        return f"for a time, items piled up in the queues, and waited {waited_s:.3g} s there"
    return None


def _threads(spec: RunSpec, summary: Summary, cpus: Cpus) -> Iterator[RunWarning]:
    if (threads := summary["threads_seen"]) > cpus.cores:
        yield warnings.OVERSUBSCRIBED(where="", threads=threads, cores=cpus.cores)
        if spec.wait == "spin":
            yield warnings.SPIN_OVERSUBSCRIBED()
    if cpus.quota is not None and min(threads, cpus.cores) > cpus.quota:
        yield warnings.CPU_QUOTA_EXCEEDED(threads=threads, quota=cpus.quota)


def _own_cost(summary: Summary) -> Iterator[RunWarning]:
    """A paced run may be mostly idle, and so the cost is also set against a batch's latency."""
    if not (own_ns := summary["harness_ns"]):
        return
    times_ns = {"the time between two batches": 1e9 * summary["elapsed_s"] / summary["batches"]}
    if (latency := summary["latency"]) and not _is_query(summary):
        times_ns["the median latency"] = latency["p50_ns"]
    what = min(times_ns, key=times_ns.__getitem__)
    if own_ns > _HARNESS_SHARE * times_ns[what]:
        percent = 100 * own_ns / max(times_ns[what], own_ns)
        advice = "Raise -batch-size" + ("." if _is_query(summary) else ", or -sample.")
        yield warnings.HARNESS_BOUND(own_ns=own_ns, percent=percent, what=what, advice=advice)


def _counters(summary: Mapping[str, Any]) -> Iterator[RunWarning]:
    if not (errno := summary.get("counters_errno")):
        return
    effects = ["migrations are empty"]
    if "context_switches" not in summary:
        effects = ["context switches, migrations and page faults are empty"]
    if summary.keys() & {"cycles", "instructions", "cache_misses"}:
        effects.append("hardware counts leave out the kernel's part")
    else:
        effects.append("so are any hardware counts that the machine has")
    yield warnings.COUNTERS_LIMITED(
        cause=os.strerror(errno), effect=", and ".join(effects), remedy=how_to_allow(1)
    )


def _batches_per_worker(summary: Summary) -> Iterator[RunWarning]:
    """Equal batches go through the workers in rounds, and the last round may be partly empty."""
    batches, workers = summary["batches"], summary.get("most_workers", summary["nthreads"])
    if workers == 1 or (summary["paced"] and summary["backlog_max"] <= workers):
        return
    idle_share = 1 - batches / (workers * math.ceil(batches / workers))
    if batches < _LEAST_BATCHES_PER_WORKER * workers or idle_share > _IDLE_SHARE:
        each = batches / workers
        yield warnings.FEW_ITEMS_PER_WORKER(batches=batches, workers=workers, each=each)


def _wakeups(spec: RunSpec, summary: Summary) -> Iterator[RunWarning]:
    """Where a blocked producer wakes only on a timeout, a queue passes its length once a timeout.

    Each worker of a farm has a queue of its own, but a serial operator has one for all batches.
    The PPI is looked up by its name, so that a user's benchmark that is written in it counts too.
    """
    adapter = built_in().adapters.get(spec.ppi)
    if adapter and adapter.wakeup_us and spec.wait == "block" and spec.queue:
        narrowest = summary.get("fewest_workers", summary["nthreads"])
        queues = 1 if summary["serial_operators"] else narrowest
        ceiling = queues * spec.queue * 1e6 / adapter.wakeup_us
        behind = not summary["paced"] or summary["backlog_max"] > spec.queue
        if behind and summary["batches"] > 0.25 * ceiling * summary["elapsed_s"]:
            runtime = adapter.description
            yield warnings.WAKEUP_LIMITED(runtime=runtime, queue=spec.queue, ceiling=ceiling)


def _percentiles(count: int, what: str) -> Iterator[RunWarning]:
    if short := [name for name, least in ITEMS_FOR_PERCENTILE.items() if count < least]:
        which = f"{', '.join(short).replace('999', '99.9')} {'are' if len(short) > 1 else 'is'}"
        yield warnings.TOO_FEW_ITEMS(what=what, count=count, percentiles=which)
