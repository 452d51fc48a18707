"""What a parent and a run's child say to each other.

The parent writes a Job to the child's standard input as one line: its length, a space and JSON.
Anything more, or the end of that input, stops the run.

The child writes a Report a line to its standard output, each after MARK.
Those two channels pass through any executor, which other descriptors may not.

A run on MPI ranks has a child for each, with a Ticket on its command line. All of the above is
then for rank 0.
"""

from typing import Any, Literal, NotRequired, TypedDict

MARK = "\x1espbench "


class StreamJob(TypedDict):
    name: str  # empty, unless the run has several
    input_path: str
    input_items: int
    output_path: str
    table_path: str
    cache_folder: str
    ppi_cache_folder: str
    cpu_quota: float | None
    routes_keys: bool
    prefers_pipeline: bool
    in_memory: bool
    checking: bool
    seed: int
    params: dict[str, str]
    items: int | None
    duration_s: float | None
    warmup_s: float
    monitor_ms: float
    frequency: float | None
    freq_pattern: dict[str, Any] | None
    arrival: str
    batch_size: int | None
    auto_batch_cap: int | None
    interval_batch_cap: int
    batch_interval_s: float | None
    batch_pattern: dict[str, Any] | None
    nthreads: int
    queue: int | None
    wait: str
    pin: bool
    latency_monitor: bool
    user_args: list[str]


class Job(TypedDict):
    mark: str
    module: str
    application: str
    ppi: str
    pattern: str
    drafts: list[str]  # to remove if the parent dies
    debug: bool
    streams: list[StreamJob]


class Ticket(TypedDict):
    module: str
    application: str
    ppi: str
    environment: dict[str, str]  # which a launcher may not pass on to another host
    stream: StreamJob  # for a worker


class Rank(TypedDict):
    host: str
    allowed_cpus: list[int]
    threads_seen: int
    cpu_s: float  # in the measured span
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
    buckets: list[tuple[int, int, int]]  # least value, greatest value, count


class Stage(TypedDict):
    name: str
    replicas: int
    items: int
    per_batch: Histogram | None


class Summary(TypedDict):
    items: int
    warmup_items: int
    batches: int
    bytes_in: int
    elapsed_s: float
    cpu_s: float
    energy_j: float | None
    peak_rss_mb: float | None
    nthreads: int
    threads_seen: int
    operators: int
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
    results: int | None  # of a query, as is the next
    late_records: int | None
    output_delay_p99_ms: float | None
    latency: Histogram | None  # a query may close no window
    response: Histogram | None
    stages: list[Stage]
    warnings: list[tuple[str, str]]  # the plug-ins' own: code and message
    skipped_files: int | None
    batch_times_ns: list[int]  # of each stage, for one batch after another
    preset: dict[str, Any]  # fields of the RunSpec that the benchmark set before its first read
    steered: bool  # it set another value later
    notes: dict[str, float]
    sources: list["Summary"]  # if there are several
    ranks: NotRequired[list[Rank]]


class Failure(TypedDict):
    kind: Literal["failed", "bad_input", "wrong_output", "stopped"]
    message: str


class Progress(TypedDict):
    started: bool
    elapsed_s: float
    items: int
    planned_items: int | None
    rows: list[dict[str, float | None]]  # of the trace, since the last report
    source_rows: list[list[dict[str, float | None]]]  # the same for each of several sources
    switches: list[dict[str, Any]]  # since the last report


class Ending(TypedDict):
    summary: Summary | None
    failure: Failure | None
    clock: str
    allowed_cpus: list[int]


class Report(TypedDict):
    progress: Progress
    ending: NotRequired[Ending]
