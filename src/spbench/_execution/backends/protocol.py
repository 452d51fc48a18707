"""What a parent and a run's child say to each other.

The parent writes a Job to the child's standard input as one line: its length, a space and JSON.
Anything more, or the end of that input, stops the run.

The child writes a Report a line to its standard output, each after MARK.
Those two channels pass through any executor, which other descriptors may not.

A run on MPI ranks has a child for each, with a RankJob on its command line. Rank 0 then does all of
the above.
"""

from typing import Any, Literal, NotRequired, TypedDict

from spbench._model.stages import StageKind

MARK = "\x1espbench "
RANK_THREADS = 2**30  # A worker rank counts as the thread with this number plus its rank.


# A stream's job has every field of its RunSpec under the field's name, and what job.py adds.
StreamJob = dict[str, Any]


class Job(TypedDict):
    mark: str
    module: str
    application: str
    ppi: str
    pattern: str
    drafts: list[str]  # The child removes these files if the parent dies.
    debug: bool
    streams: list[StreamJob]
    program: NotRequired[dict[str, Any]]  # program_job.py makes this for another program.
    digests_lines: NotRequired[bool]  # The digest is to be one that another program can give.


class RankJob(TypedDict):
    module: str
    application: str
    ppi: str
    environment: dict[str, str]  # A launcher may not pass variables on to another host.
    stream: StreamJob  # This is what a worker rank is told.


class Rank(TypedDict):
    host: str
    allowed_cpus: list[int]
    threads_seen: int
    cpu_s: float  # This counts the measured span only.
    peak_rss_mb: float | None


class Histogram(TypedDict):
    count: int
    sum_ns: int
    min_ns: int
    max_ns: int
    p50_ns: float
    p90_ns: float
    p99_ns: float
    p999_ns: float
    buckets: list[tuple[int, int, int]]  # Each has a least and greatest value, and a count.


class Stage(TypedDict):
    """_model/stages.py describes the times."""

    name: str
    kind: StageKind
    replicas: int
    partitioned: bool
    items: int
    per_batch: Histogram | None
    busiest_ns: int
    serial_ns: int
    cpu_ns: float | None
    own_ns: float | None
    wait_ns: int
    waits: int
    same_thread: int  # After this many of the waits, the batch was still on the same thread.
    threads: list[int]  # These threads made calls.


class Split(TypedDict):
    """Sums over items, which together are the sum of their response times or their latencies."""

    paced: bool
    items: int
    backlog_ns: float
    fill_ns: float
    stages: list[tuple[float, float, float]]  # Each stage has its wait, reordering and service.


# A call has its stage's place, its thread, its start and end in ns, its batch and its items.
Call = tuple[int, int, int, int, int | None, int]


class Contention(TypedDict):
    run_delay_s: float  # No thread of the run waited longer than this for a CPU, in all.
    total_run_delay_s: float
    threads: int
    pinned_cpus: int  # The cores that threads are pinned to have this many CPUs, if there are any.
    pinned_other_s: float  # Other processes used this much of them.
    cpus: list[int]  # Other processes' use of these CPUs was measured.


class Summary(TypedDict):
    """The figures of a good run that Python works with. Columns may copy further keys."""

    items: int
    warmup_items: int
    batches: int
    elapsed_s: float
    cpu_s: float
    children_cpu_s: float  # This part of `cpu_s` is that of child processes.
    other_cpu_percent: float | None
    steal_percent: float | None
    throttled_percent: float | None
    stopped_s: float | None
    contention: Contention | None
    disturbance_percent: NotRequired[float | None]  # The parent adds this.
    harness_ns: float | None  # The harness's own time for a batch, if batches were quick.
    placement: list[int]
    energy_j: float | None
    peak_rss_mb: float | None
    nthreads: int
    # Under -workers, these are the sum, the greatest and the least of the operators' workers.
    total_workers: NotRequired[int]
    most_workers: NotRequired[int]
    fewest_workers: NotRequired[int]
    threads_seen: int
    operators: int
    serial_operators: int
    replicable: bool
    digest: int
    paced: bool
    backlog_max: int
    backlog_end: int
    lag_max_s: float
    lag_end_s: float
    closed_slip_s: float
    last_due_s: float
    largest_batch: int
    longest_transit_s: float
    last_sink_s: float
    in_flight_at_end: int
    shortest_transit_s: float
    results: int | None  # A chain with one result for each item has None.
    late_records: int | None  # Only a query has this.
    latency: Histogram | None  # A run with no results has None.
    response: Histogram | None
    stages: list[Stage]
    warnings: list[tuple[str, str]]  # Each is a code and a message from a plug-in.
    batch_times_ns: list[int]  # This has each stage's time, for one batch after another.
    split: Split | None
    arrival_wait_s: float
    stretch: list[Call]  # These are all the calls of one stretch of time.
    slowest: list[tuple[int, list[Call]]]  # Each of the slowest batches has its time and its calls.
    preset: dict[str, Any]  # The benchmark set these fields of RunSpec before its first read.
    steered: bool  # The benchmark set another value later.
    notes: dict[str, float]
    sources: list["Summary"]  # A run with one source has none here.
    ranks: NotRequired[list[Rank]]
    skipped_rows: NotRequired[int]  # The parent adds these two for a table of events.
    lateness_needed: NotRequired[int]
    # The other keys are for a run of another program.
    sender_cpu_s: NotRequired[float]
    program_peak_bytes: NotRequired[int]
    share_unconfirmed: NotRequired[float]  # Nothing shows that this much input was processed.
    discards_children: NotRequired[int]
    last_answer_s: NotRequired[float]
    block_lines: NotRequired[int]  # These two are there if the answers came in blocks.
    block_hold_s: NotRequired[float]
    is_elsewhere: NotRequired[bool]  # The run did not start the engine, so it has no CPU time.


class Failure(TypedDict):
    kind: Literal["failed", "bad_input", "wrong_output", "stopped"]
    message: str


class Progress(TypedDict):
    process: int  # This is the id of the run's own process.
    started: bool
    elapsed_s: float
    items: int
    planned_items: int | None
    rows: list[dict[str, float | None]]  # These trace rows are new since the last report.
    source_rows: list[list[dict[str, float | None]]]  # Each of several sources has its own.
    switches: list[dict[str, Any]]  # These are new since the last report.


class Ending(TypedDict):
    summary: Summary | None
    failure: Failure | None
    clock: str
    allowed_cpus: list[int]


class Report(TypedDict):
    progress: Progress
    ending: NotRequired[Ending]
