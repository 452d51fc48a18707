"""What a run with timed stages stores for `explain`. All of it is measured, past the warm-up."""

from dataclasses import dataclass
from typing import Literal

from spbench._model.columns import INTEGER, NUMBER, TEXT

# An `ingress` scans a query's event times, in turns with the source. An `engine` stage is a part of
# a window engine, such as its emitter or its lock.
StageKind = Literal["source", "ingress", "operator", "engine", "sink"]

# A call of one of the slowest batches has that batch's rank in `slowest`, and its response time or
# latency in `time_ms`. All other calls are those of one stretch of time.
TIMELINE_COLUMNS = {
    **dict.fromkeys(("source", "stage", "thread"), TEXT),
    **dict.fromkeys(("batch", "items"), INTEGER),
    **dict.fromkeys(("start_ms", "end_ms"), NUMBER),
    "slowest": INTEGER,
    "time_ms": NUMBER,
}


@dataclass(frozen=True)
class StageTimes:
    """The sums are over all calls of all the stage's workers."""

    name: str
    kind: StageKind
    workers: int
    partitioned: bool  # Each worker has its own share of the keys or of the windows.
    time_s: float
    busiest_s: float  # This is the time of the worker that has most.
    serial_s: float  # Further workers could not share this much of the time.
    # These two come from a sample of the calls, and are None if the kernel tells nothing.
    cpu_s: float | None
    own_s: float | None  # This is the time less the waits for a core. It includes sleep.
    wait_s: float
    waits: int
    follows: bool  # Every batch came to the stage on the thread that made the call before.
    thread_group: int  # Stages that ran on a common thread have the same group.
    # These three are the stage's part of an item's mean response time, or of its latency.
    item_wait_ms: float
    item_reorder_ms: float
    item_service_ms: float


@dataclass(frozen=True)
class Stages:
    stages: list[StageTimes]
    group_threads: list[int]  # Each thread group has this many threads.
    cores: float  # The run was allowed this many cores, by its CPUs and its quota.
    other_cores: float  # Other programs and the hypervisor took this many of those.
    arrival_wait_share: float  # The source waited for arrivals for this share of the run.
    unread_wait_s: float  # The batches that were due and never read had waited this long in all.
    # This says which mean is split into parts. A query that closed no window has neither.
    split_of: Literal["response", "latency"] | None
    backlog_ms: float
    fill_ms: float
