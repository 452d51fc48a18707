"""From what the harness knows about timed stages to what a run stores about them."""

import math
from collections.abc import Iterable, Iterator, Sequence

from spbench._execution.backends.protocol import RANK_THREADS, Call, Stage, Summary
from spbench._execution.diagnostics import Cpus
from spbench._model.columns import STATISTICS, Row, statistic_ms
from spbench._model.run_spec import RunSpec
from spbench._model.stages import Stages, StageTimes
from spbench._results.run_files import batch_columns


def operator_rows(summary: Summary) -> list[Row]:
    """The source, the application's operators and the sink, without the parts of an engine."""
    shown = (each for each in summary["stages"] if each["kind"] not in ("ingress", "engine"))
    return [_operator_row(each) for each in shown if each["per_batch"] or each["name"] != "Format"]


def _operator_row(stage: Stage) -> Row:
    row: Row = {"operator": stage["name"], "replicas": stage["replicas"], "items": stage["items"]}
    if times := stage["per_batch"]:
        row |= {"batches": times["count"], "total_s": times["sum_ns"] / 1e9}
        row["item_mean_ms"] = times["sum_ns"] / stage["items"] / 1e6 if stage["items"] else None
        row |= {f"batch_{name}_ms": statistic_ms(times, name) for name in STATISTICS}
    return row


def batch_rows(summary: Summary) -> list[Row]:
    names = batch_columns([each["name"] for each in summary["stages"]])
    times = summary["batch_times_ns"]
    return [
        {name: times[start + place] / 1e6 for place, name in enumerate(names)}
        for start in range(0, len(times), len(names) or 1)
    ]


def stages_of(spec: RunSpec, summary: Summary, cpus: Cpus) -> Stages | None:
    """Leaves out a stage that was never called. A run whose stages were not timed has None."""
    split = summary["split"]
    by_stage = dict(enumerate(split["stages"])) if split else {}
    items_ms = 1e6 * split["items"] if split else 1
    called = [(place, each) for place, each in enumerate(summary["stages"]) if each["per_batch"]]
    if not called:
        return None
    groups, group_threads = _thread_groups([each["threads"] for _, each in called])
    if spec.sources:  # Each source has its own replicas, and one thread may run those of all.
        called = [(x, each | {"replicas": len(each["threads"])}) for x, each in called]
    cores = min(cpus.cores, cpus.quota or math.inf)
    # The unread items fell due at an even rate, over the time by which the source ended behind.
    unread_batches = summary["backlog_end"] * summary["batches"] / summary["items"]
    return Stages(
        stages=[
            _times(each, group, [ns / items_ms for ns in by_stage.get(place, (0, 0, 0))])
            for (place, each), group in zip(called, groups, strict=True)
        ],
        group_threads=group_threads,
        cores=cores,
        other_cores=max(cores - _cpus_left(spec, summary, cpus), 0),
        arrival_wait_share=min(summary["arrival_wait_s"] / summary["last_sink_s"], 1),
        unread_wait_s=unread_batches * summary["lag_end_s"] / 2,
        split_of=None if not split else "response" if split["paced"] else "latency",
        backlog_ms=split["backlog_ns"] / items_ms if split else 0.0,
        fill_ms=split["fill_ns"] / items_ms if split else 0.0,
    )


def _cpus_left(spec: RunSpec, summary: Summary, cpus: Cpus) -> float:
    """How many of the run's CPUs nothing else took. A quota may allow the run fewer."""
    contention = summary["contention"]
    if spec.pin_cpus and contention and contention["pinned_cpus"]:
        taken_share = (
            contention["pinned_other_s"] / contention["pinned_cpus"] / summary["elapsed_s"]
        )
        return cpus.cores * (1 - taken_share)
    return (
        cpus.cores - ((summary["other_cpu_percent"] or 0) + (summary["steal_percent"] or 0)) / 100
    )


def _times(stage: Stage, group: int, item_ms: Sequence[float]) -> StageTimes:
    time_ns = stage["per_batch"]["sum_ns"] if stage["per_batch"] else 0
    return StageTimes(
        stage["name"],
        stage["kind"],
        stage["replicas"],
        stage["partitioned"],
        time_ns / 1e9,
        stage["busiest_ns"] / 1e9,
        stage["serial_ns"] / 1e9,
        None if stage["cpu_ns"] is None else stage["cpu_ns"] / 1e9,
        None if stage["own_ns"] is None else stage["own_ns"] / 1e9,
        stage["wait_ns"] / 1e9,
        stage["waits"],
        0 < stage["same_thread"] == stage["waits"],
        group,
        *item_ms,
    )


def _thread_groups(threads_by_stage: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
    """The group of each stage, and the number of threads in each group."""
    groups: list[set[int]] = []
    for threads in map(set, threads_by_stage):
        apart = [each for each in groups if each.isdisjoint(threads)]
        groups = [*apart, threads.union(*(each for each in groups if each not in apart))]
    group_of = {thread: place for place, threads in enumerate(groups) for thread in threads}
    return [group_of[threads[0]] for threads in threads_by_stage], [len(each) for each in groups]


def timeline_rows(spec: RunSpec, summary: Summary) -> list[Row]:
    """The calls of each source's stretch of time, and then those of its slowest batches."""
    used = {thread for each in summary["stages"] for thread in each["threads"]}
    found = [
        (part.source, own["stages"], *each)
        for part, own in zip(spec.parts(), summary["sources"] or [summary], strict=True)
        for each in _calls(own)
    ]
    used.update(call[1] for _, _, call, _ in found)
    names = {
        thread: f"rank {thread - RANK_THREADS}" if thread >= RANK_THREADS else f"thread {number}"
        for number, thread in enumerate(sorted(used), 1)
    }
    return [
        {"source": source, "stage": stages[stage]["name"], "thread": names[thread], "batch": batch}
        | {"items": items, "start_ms": start_ns / 1e6, "end_ms": end_ns / 1e6}
        | slow
        for source, stages, (stage, thread, start_ns, end_ns, batch, items), slow in found
    ]


def _calls(summary: Summary) -> Iterator[tuple[Call, Row]]:
    found: list[tuple[Call, Row]] = [
        (call, {}) for call in sorted(summary["stretch"], key=lambda call: (call[2], call[0]))
    ]
    slowest = sorted(summary["slowest"], key=lambda batch: -batch[0])
    for rank, (time_ns, calls) in enumerate(slowest, 1):
        found += [(call, {"slowest": rank, "time_ms": time_ns / 1e6}) for call in calls]
    early_ns = _overlaps_on_ranks(call for call, _ in found)
    for (stage, thread, start_ns, end_ns, batch, items), slow in found:
        by_ns = early_ns.get((thread, batch, stage), 0)
        yield (stage, thread, start_ns - by_ns, end_ns - by_ns, batch, items), slow


def _overlaps_on_ranks(calls: Iterable[Call]) -> dict[tuple[int, int | None, int], int]:
    """How much earlier each call on a rank must be, by its thread, batch and stage.

    A rank's calls are taken to end when their replies were read, and two may be read together.
    """
    on_ranks = {(x[1], x[4], x[0]): x for x in calls if x[1] >= RANK_THREADS}
    next_start_ns: dict[int, int] = {}
    early_ns = {}
    for key, (_, thread, start_ns, end_ns, *_) in sorted(on_ranks.items(), key=lambda x: -x[1][3]):
        early_ns[key] = max(end_ns - next_start_ns.get(thread, end_ns), 0)
        next_start_ns[thread] = start_ns - early_ns[key]
    return early_ns
