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
            "The input: a built-in size (test, small, medium, large or huge), the path of your "
            "own file, or an id from new-input [test]. Several inputs make a run each, or a "
            "source each if the benchmark takes several sources.",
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
            "The number of workers in each farm, or of threads in a pool [{}]. A range (1:8, or "
            "1:2:8 with a step) or a list (1,3,5) makes a run for each number.",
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
            "Leave the first S seconds out of the figures. They are part of -duration.",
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
            "Let R items arrive each second. R may be a share, such as 80%, of the throughput "
            "that the benchmark reaches with no rate [no rate: read as fast as possible].",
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
            f"{PATTERN_HELP} min and max may be shares, as for -frequency.",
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
            "How arrivals are spaced: fixed (evenly), poisson (at random), or closed (each delay "
            "counts from the previous read, as in SPBench) [{}].",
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
            "The seed of Poisson arrivals, random walks and generated inputs [{}].",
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
            "The number of items that travel together as one batch [{}]. With auto, a batch has "
            "the items that are due now, up to a cap that auto:CAP can set.",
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
            "Close a batch this long after its first item, even if it is not full. The time is in "
            "seconds, or has a unit, as in 100ms.",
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
            "Vary the batch size over time. The pattern has the form of -freq-pattern.",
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
            "Add a row to the run's trace, which has its figures over time, every MS milliseconds "
            "[{}].",
            time_in("ms", 1, 1e9),
            flow=True,
        ),
    ] = 250
    queue: Annotated[
        int | None,
        Setting(
            "queue",
            "N",
            "The number of batches that may wait in each queue [1]. Under tbb and taskflow, the "
            "number of batches in flight for each thread [10].",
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
        bool,
        Setting(
            "pin",
            None,
            "Bind each thread to one CPU. Threads get a physical core each, while there are "
            "enough.",
            stores_default=True,
        ),
    ] = False
    # Every parameter that has a value is here. The column has those that are not at their defaults.
    params: Annotated[
        dict[str, str],
        Setting(
            "param params",
            "KEY=VALUE",
            "Set a parameter of the application or the PPI. `spbench list -params` shows them. "
            "Repeat the flag for more.",
            values.assignments,
            repeatable=True,
        ),
    ] = {}  # noqa: RUF012
    in_memory: Annotated[
        bool,
        Setting(
            "in-memory in-mem",
            None,
            "Load the input before the clock starts, and write the output after it stops.",
            stores_default=True,
        ),
    ] = False
    output: Annotated[
        str | None,
        Setting(
            "output",
            "PATH",
            "Keep what the application writes in this file. With a folder (out/), each run gets a "
            "file of its own there.",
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
            "Also make a sequential run of the same items, and fail unless both give the same "
            "output.",
            pooled=_NO_FIGURE_DEPENDS,
            column=None,
            in_task_id=False,
        ),
    ] = False
    latency_monitor: Annotated[
        bool,
        Setting(
            "latency-monitor",
            None,
            "Also time each call of the source, the operators and the sink. These times leave "
            "out the waiting between calls, which `spbench explain` then shows.",
            stores_default=True,
        ),
    ] = False
    timeout_s: Annotated[
        float | None,
        Setting(
            "timeout",
            "S",
            "Stop a run that takes more than S seconds, its set-up included.",
            time_in("s", 1e-3),
            pooled=_NO_FIGURE_DEPENDS,
            column=None,
            in_task_id=False,
            flow=True,
        ),
    ] = None
    label: Annotated[
        str | None,
        Setting(
            "label",
            "TEXT",
            "Store this name with the runs, so that plot, compare and others can choose them.",
            values.label,
            flow=True,
        ),
    ] = None
    executor: Annotated[
        tuple[str, ...],
        Setting(
            "executor",
            "CMD",
            "Start each run through this command, such as 'taskset -c 0,1'.",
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
            "Add one of several sources, as in 'name=calm input=small frequency=100'. The keys "
            "are name, and the flags for the input, the arrivals and the batches.",
            values.settings,
            repeatable=True,
        ),
    ] = ()
    sample: Annotated[
        int,
        Setting(
            "sample",
            "N",
            "Time only every Nth batch, which lowers the cost of measuring [{}]. All batches are "
            "still counted and checked.",
            whole(1, 10**9),
            flow=True,
        ),
    ] = 1
    pin_cpus: Annotated[
        tuple[int, ...],
        Setting(
            "pin-cpus",
            "LIST",
            "Bind threads to these CPUs, such as 0,2,4-7. The workers get the first ones, then "
            "the sink, and then the source.",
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
        bool,
        Setting("profile", None, "Draw a flame graph of where the CPU time goes. It needs perf."),
    ] = False
    # A session replaces `auto` with the split that it has measured, before it makes the run.
    workers: Annotated[
        str | None,
        Setting(
            "workers",
            "OPERATOR=N,...|auto",
            "Give operators of a pipe-farm their own numbers of workers, as in Rank=3. With auto, "
            "-nthreads is the total, and is shared out by each operator's measured cost.",
            workers_text.parse,
        ),
    ] = None
    program: Annotated[
        tuple[str, ...],
        Setting(
            "program",
            "CMD",
            "Measure this program in place of a benchmark. It is sent the input's lines, and its "
            "answers are timed. No shell reads the command.",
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
            "How to tell which line an answer belongs to: by order, not at all (none), or by the "
            "id that the expression's first group finds in both [order].",
            endpoints.matching,
        ),
    ] = None
    match_window: Annotated[
        int | None,
        Setting(
            "match-window",
            "N",
            "With an expression for -match, remember the ids of the latest N lines [1,000,000].",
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
            "Start the clock when the program prints a line that matches [when the program is "
            "idle].",
            endpoints.expression,
        ),
    ] = None
    listen: Annotated[
        str | None,
        Setting(
            "listen",
            "[HOST:]PORT[,PORT]",
            "For tcp, wait for the program on this port, and for its answers also on the second "
            "[any free ports, on loopback].",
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
            "For kafka, the topic that the program reads and the one that it writes [new ones, "
            "which are deleted afterwards].",
            endpoints.topics,
        ),
    ] = None
    kafka_config: Annotated[
        str | None,
        Setting(
            "kafka-config",
            "FILE",
            "For kafka, a file of librdkafka's properties, such as a password. Only the file's "
            "path is stored.",
            values.path,
        ),
    ] = None
    startup_timeout_s: Annotated[
        float | None,
        Setting(
            "startup-timeout",
            "S",
            "Fail if the program is not ready after S seconds [60].",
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
            "Give up on a program that neither reads nor answers for S seconds [10].",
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
            "If a pattern's CSV file has more than two columns, the name of the one with the rate.",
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
