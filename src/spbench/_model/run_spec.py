"""Everything that defines one run, with the one declaration of each setting.

A setting's flag, help, parser, column, pooling and key in the harness's job follow from its field
here. Stored campaigns know their runs by a hash of these fields' names, order and defaults, so
change none of those, and add new fields at the end.
"""

from dataclasses import asdict
from typing import Annotated, Any, Literal, NamedTuple, get_args

from spbench._model import endpoints, rates, time_pattern
from spbench._model import workers as workers_text
from spbench._model.setting import Setting, declared_in
from spbench._model.time_pattern import PATTERN_HELP, TimePattern
from spbench._util import values
from spbench._util.values import one_of, time_in, whole

WaitPolicy = Literal["block", "spin", "backoff2", "backoff3", "auto"]
TRANSPORTS = ("pipe", "tcp", "kafka")
_NO_FIGURE_DEPENDS = "It changes no figure of a run that ends well."


class RunSpec(NamedTuple):
    benchmark: Annotated[str, Setting()]
    app: Annotated[str, Setting()]
    ppi: Annotated[str, Setting()]
    pattern: Annotated[str, Setting()]
    # The input is the name of a class, or an absolute path.
    input: Annotated[
        str,
        Setting(
            "input",
            "CLASS|PATH...",
            "test, small, medium, large, huge, an id or a path [test]. Several make a run each, "
            "or a source each if the benchmark takes several.",
            values.paths,
            repeatable=True,
            variadic=True,
        ),
    ]
    nthreads: Annotated[
        int,
        Setting(
            "nthreads nth",
            "N",
            "Workers per farm: 4, 1:8, 1:2:8 or 1,3,5 [{}].",
            values.thread_counts,
            stores_default=True,
        ),
    ] = 1
    items: Annotated[
        int | None,
        Setting(
            "items",
            "N",
            "Stop after N items, looping the input as needed.",
            whole(1, 10**15),
            column="item_limit",
            flow=True,
        ),
    ] = None
    duration_s: Annotated[
        float | None,
        Setting(
            "duration",
            "S",
            "Stop reading after S seconds, looping the input as needed.",
            time_in("s", 1e-6),
            flow=True,
        ),
    ] = None
    warmup_s: Annotated[
        float,
        Setting(
            "warmup",
            "S",
            "Leave the first S seconds out of the summary.",
            time_in("s", 0),
            stores_default=True,
            flow=True,
        ),
    ] = 0
    frequency: Annotated[
        float | None,
        Setting(
            "frequency freq",
            "R",
            "Items per second, or a share of the unpaced rate, as in 80% [unpaced].",
            rates.frequency,
            flow=True,
            per_source=True,
        ),
    ] = None
    freq_pattern: Annotated[
        TimePattern | None,
        Setting(
            "freq-pattern freq-patt",
            "PATTERN",
            f"{PATTERN_HELP} min and max may be in %.",
            rates.pattern,
            flow=True,
            per_source=True,
        ),
    ] = None
    # A rate in percent is kept as text. With the unpaced rate, it gives one of the two above.
    relative_rate: Annotated[str | None, Setting()] = None
    unpaced_rate: Annotated[float | None, Setting(pooled="Each command measures it anew.")] = None
    # The arrival is None where several sources differ in it.
    arrival: Annotated[
        str | None,
        Setting(
            "arrival",
            "KIND",
            "fixed, poisson or closed [{}].",
            one_of("fixed", "poisson", "closed"),
            stores_default=True,
            flow=True,
            per_source=True,
        ),
    ] = "fixed"
    seed: Annotated[
        int,
        Setting(
            "seed",
            "N",
            "For Poisson arrivals, random walks and seeded applications [{}].",
            whole(0, 2**63 - 1),
            pooled="Other seeds give other samples of one configuration.",
            stores_default=True,
            flow=True,
        ),
    ] = 0
    # The size is None when only a pattern or an interval closes batches.
    batch_size: Annotated[
        int | Literal["auto"] | None,
        Setting(
            "batch-size batch",
            "N|auto",
            "Items in a batch [{}]. auto takes what is due now, up to a cap (auto:CAP).",
            values.batch_size,
            kind="size",
            stores_default=True,
            flow=True,
            per_source=True,
        ),
    ] = 1
    # The cap limits a batch under auto, or under an interval alone.
    batch_cap: Annotated[int | None, Setting(per_source=True)] = None
    batch_interval_s: Annotated[
        float | None,
        Setting(
            "batch-interval",
            "TIME",
            "Close a batch after this time: seconds, or with a unit (100ms).",
            time_in("s", 1e-6),
            flow=True,
            per_source=True,
        ),
    ] = None
    batch_pattern: Annotated[
        TimePattern | None,
        Setting(
            "batch-pattern",
            "PATTERN",
            "Vary the batch size, as -freq-pattern does.",
            time_pattern.batch_pattern,
            flow=True,
            per_source=True,
        ),
    ] = None
    monitor_ms: Annotated[
        float,
        Setting(
            "monitor monitor-thread",
            "MS",
            "The trace's interval [{}].",
            time_in("ms", 1, 1e9),
            flow=True,
        ),
    ] = 250
    queue: Annotated[
        int | None,
        Setting(
            "queue",
            "N",
            "Queue length [1], or tokens a thread for tbb and taskflow [10].",
            whole(1, 2**20),
            flow=True,
        ),
    ] = None
    # The policy is None for a classic benchmark, whose own source decides how threads wait.
    wait: Annotated[
        str | None,
        Setting(
            "wait",
            "POLICY",
            "How idle threads wait: block, spin, backoff2, backoff3 or auto [{}].",
            one_of(*get_args(WaitPolicy)),
            stores_default=True,
        ),
    ] = "block"
    pin: Annotated[
        bool, Setting("pin", None, "Pin threads, one to each core first.", stores_default=True)
    ] = False
    # Every parameter that has a value is here. The column has those that are not at their defaults.
    params: Annotated[
        dict[str, str],
        Setting(
            "param params",
            "KEY=VALUE",
            "A parameter of the benchmark (see list -params). Repeatable.",
            values.assignments,
            repeatable=True,
        ),
    ] = {}  # noqa: RUF012
    in_memory: Annotated[
        bool,
        Setting(
            "in-memory in-mem",
            None,
            "Preload the input, and write the output after the clock stops.",
            stores_default=True,
        ),
    ] = False
    output: Annotated[
        str | None,
        Setting(
            "output",
            "PATH",
            "Keep the output in this file, or in this folder.",
            values.path,
            column="writes_output",
            to_cell=bool,
            kind="switch",
        ),
    ] = None
    test_result: Annotated[
        bool,
        Setting(
            "test-result test",
            None,
            "Check the output against a sequential run.",
            pooled=_NO_FIGURE_DEPENDS,
            column=None,
            in_task_id=False,
        ),
    ] = False
    latency_monitor: Annotated[
        bool, Setting("latency-monitor", None, "Also time each operator.", stores_default=True)
    ] = False
    timeout_s: Annotated[
        float | None,
        Setting(
            "timeout",
            "S",
            "Stop a run that takes longer, set-up included.",
            time_in("s", 1e-3),
            pooled=_NO_FIGURE_DEPENDS,
            column=None,
            in_task_id=False,
            flow=True,
        ),
    ] = None
    label: Annotated[
        str | None,
        Setting("label", "TEXT", "A label to keep with the runs.", values.label, flow=True),
    ] = None
    executor: Annotated[
        tuple[str, ...],
        Setting(
            "executor",
            "CMD",
            "Start each run through this command, such as taskset.",
            values.command,
        ),
    ] = ()
    repetition: Annotated[
        int,
        Setting(pooled="Repetitions are what is pooled.", stores_default=True, in_task_id=False),
    ] = 1
    user_args: Annotated[
        tuple[str, ...],
        Setting(
            "user-arg user",
            "VALUE...",
            "Arguments for a benchmark of your own.",
            values.arguments,
            repeatable=True,
            variadic=True,
        ),
    ] = ()
    debug: Annotated[
        bool,
        Setting(
            "debug",
            None,
            "Show what the benchmark itself prints, on standard error.",
            pooled="What a benchmark prints is read and kept in any case.",
            column=None,
            in_task_id=False,
        ),
    ] = False
    # A run with several sources has a RunSpec for each in `sources`, with its name in `source`.
    source: Annotated[str | None, Setting()] = None
    sources: Annotated[
        tuple["RunSpec", ...],
        Setting(
            "source",
            "'KEY=VALUE ...'",
            "One source's name, input, rate and batching, by their flags. Repeatable.",
            values.settings,
            repeatable=True,
        ),
    ] = ()
    sample: Annotated[
        int,
        Setting(
            "sample",
            "N",
            "Time only every Nth batch [{}]. All are still counted and checked.",
            whole(1, 10**9),
            flow=True,
        ),
    ] = 1
    pin_cpus: Annotated[
        tuple[int, ...],
        Setting(
            "pin-cpus",
            "LIST",
            "Pin threads to these CPUs, such as 0,2,4-7: the workers, the sink, then the source.",
            values.cpu_list,
            to_cell=lambda cpus: " ".join(map(str, cpus or ())) or None,
            kind="text",
        ),
    ] = ()
    counters: Annotated[
        bool,
        Setting("counters", None, "Count context switches, faults, cycles and more for each item."),
    ] = False
    profile: Annotated[
        bool, Setting("profile", None, "Make a flame graph of the measured span, with perf.")
    ] = False
    # A session replaces `auto` with the split that it has measured, before it makes the run.
    workers: Annotated[
        str | None,
        Setting(
            "workers",
            "OPERATOR=N,...|auto",
            "Workers for single stages of a pipe-farm. auto shares -nthreads by measured cost.",
            workers_text.parse,
        ),
    ] = None
    program: Annotated[
        tuple[str, ...],
        Setting(
            "program",
            "CMD",
            "Measure this program, which is sent the input's lines. No shell reads the command.",
            values.command,
            kind="text",
        ),
    ] = ()
    transport: Annotated[
        str | None,
        Setting(
            "transport",
            "KIND",
            "How lines go to a program: pipe, tcp or kafka [pipe].",
            one_of(*TRANSPORTS),
        ),
    ] = None
    match: Annotated[
        str | None,
        Setting(
            "match",
            "order|none|REGEX",
            "Which line an answer is to: by order, not at all, or by the id in a group [order].",
            endpoints.matching,
        ),
    ] = None
    match_window: Annotated[
        int | None,
        Setting(
            "match-window",
            "N",
            "Remember the ids of this many lines [1,000,000].",
            whole(1, 10**9),
            pooled=_NO_FIGURE_DEPENDS,
            column=None,
            in_task_id=False,
        ),
    ] = None
    ready: Annotated[
        str | None,
        Setting(
            "ready",
            "REGEX",
            "Start when the program has printed such a line [when it is idle].",
            endpoints.expression,
        ),
    ] = None
    listen: Annotated[
        str | None,
        Setting(
            "listen",
            "[HOST:]PORT[,PORT]",
            "For tcp, the ports for a program's input and output [any, on loopback].",
            endpoints.listening,
        ),
    ] = None
    connect: Annotated[
        str | None,
        Setting(
            "connect",
            "HOST:PORT",
            "For tcp, connect to a program that listens here.",
            endpoints.connecting,
        ),
    ] = None
    brokers: Annotated[
        str | None,
        Setting("brokers", "HOST:PORT,...", "For kafka, the brokers.", endpoints.brokers),
    ] = None
    topics: Annotated[
        str | None,
        Setting(
            "topics",
            "IN,OUT",
            "For kafka, the program's two topics [new ones, deleted afterwards].",
            endpoints.topics,
        ),
    ] = None
    kafka_config: Annotated[
        str | None,
        Setting(
            "kafka-config",
            "FILE",
            "librdkafka's properties, such as a password. Only the file's path is stored.",
            values.path,
        ),
    ] = None
    startup_timeout_s: Annotated[
        float | None,
        Setting(
            "startup-timeout",
            "S",
            "How long a program may take to be ready [60].",
            time_in("s", 1e-3),
            pooled=_NO_FIGURE_DEPENDS,
            column=None,
            in_task_id=False,
        ),
    ] = None
    idle_timeout_s: Annotated[
        float | None,
        Setting(
            "idle-timeout",
            "S",
            "How long a program may neither read nor answer [10].",
            time_in("s", 0.05),
            pooled=_NO_FIGURE_DEPENDS,
            column=None,
            in_task_id=False,
        ),
    ] = None
    program_folder: Annotated[
        str | None,
        Setting(
            pooled="Each version of a program is in a folder of its own.",
            column=None,
            in_task_id=False,
        ),
    ] = None
    rate_column: Annotated[
        str | None,
        Setting(
            "rate-column",
            "NAME",
            "The column with the rate, in a pattern's CSV file that has several.",
            values.label,
            per_source=True,
        ),
    ] = None

    def parts(self) -> list["RunSpec"]:
        """Each source, as a run of its own."""
        return [
            each._replace(nthreads=self.nthreads, repetition=self.repetition)
            for each in self.sources
        ] or [self]

    def shapes(self) -> list[str]:
        """The shapes of the run's patterns. Each is a name, or the path of a file."""
        found = [each.shape for each in (self.freq_pattern, self.batch_pattern) if each]
        if self.relative_rate and "," in self.relative_rate and not self.freq_pattern:
            spike = self.relative_rate.startswith("spike,")
            found.append("spike" if spike else self.relative_rate.rsplit(",", 3)[0])
        return found

    def chosen(self) -> dict[str, object]:
        """The fields that are not at their defaults."""
        return {key: x for key, x in self._asdict().items() if x != SETTINGS[key].default}

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict().items()
        plain = {key: asdict(x) if isinstance(x, TimePattern) else x for key, x in fields}
        return plain | {"sources": [each.to_json() for each in self.sources]}


SETTINGS = declared_in(RunSpec)
