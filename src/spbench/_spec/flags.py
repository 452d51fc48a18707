"""The options of `exec`, declared once for the command line and for `spbench.run`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from keyword import iskeyword

from spbench._spec import rates, values
from spbench._spec.time_pattern import NAMES, batch_pattern


@dataclass(frozen=True)
class Flag:
    spellings: str  # without dashes, the main one first
    metavar: str | None  # None for a switch
    help: str
    parse: Callable[[object], object] = values.switch
    repeatable: bool = False
    variadic: bool = False  # several values may follow it

    @property
    def names(self) -> list[str]:
        return self.spellings.split()

    @property
    def key(self) -> str:
        """Its name in Python."""
        return self.names[0].replace("-", "_") + "_" * iskeyword(self.names[0])


BENCHMARK = Flag(
    "benchmark bench", "NAME", "Benchmarks: names, globs or all.", values.names, repeatable=True
)
APP = Flag("app", "NAME", "Only these applications.", values.names, repeatable=True)
PPI = Flag("ppi", "NAME", "Only these PPIs.", values.names, repeatable=True)
SELECTION = (BENCHMARK, APP, PPI)
RESULTS = Flag("results", "DIR", "The results folder [SPBENCH_RESULTS, or results].", values.path)
JSON = Flag("json", None, "Print one JSON object a line, and nothing else, on standard output.")
QUIET = Flag("quiet", None, "Print only warnings and errors.")
YES = Flag("yes", None, "Install without asking.")

EXEC = (
    *SELECTION,
    Flag(
        "input",
        "CLASS|PATH...",
        "test, small, medium, large, huge, an id or a path [test]. Several make a run each, or a "
        "source each if the benchmark takes several.",
        values.paths,
        repeatable=True,
        variadic=True,
    ),
    Flag(
        "source",
        "'KEY=VALUE ...'",
        "One source's name, input, rate and batching, by their flags. Repeatable.",
        values.settings,
        repeatable=True,
    ),
    Flag(
        "nthreads nth", "N", "Workers per farm: 4, 1:8, 1:2:8 or 1,3,5 [1].", values.thread_counts
    ),
    Flag(
        "items",
        "N",
        "Stop after N items, looping the input as needed.",
        partial(values.integer, low=1, high=10**15),
    ),
    Flag(
        "duration",
        "S",
        "Stop reading after S seconds, looping the input as needed.",
        partial(values.duration, low=1e-6),
    ),
    Flag(
        "warmup",
        "S",
        "Leave the first S seconds out of the summary.",
        partial(values.duration, low=0),
    ),
    Flag(
        "frequency freq",
        "R",
        "Items per second, or a share of the unpaced rate, as in 80% [unpaced].",
        rates.frequency,
    ),
    Flag(
        "freq-pattern freq-patt",
        "PATTERN",
        f"name,period,min,max[,spike%], with {', '.join(NAMES)} or a CSV file. "
        "min and max may be in %.",
        rates.pattern,
    ),
    Flag(
        "arrival",
        "KIND",
        "fixed, poisson or closed [fixed].",
        partial(values.choice, choices=("fixed", "poisson", "closed")),
    ),
    Flag(
        "seed",
        "N",
        "For Poisson arrivals, random walks and seeded applications [0].",
        partial(values.integer, low=0, high=2**63 - 1),
    ),
    Flag(
        "batch-size batch",
        "N|auto",
        "Items in a batch [1]. auto takes what is due now, up to a cap (auto:CAP).",
        values.batch_size,
    ),
    Flag(
        "batch-interval",
        "TIME",
        "Close a batch after this time: seconds, or with a unit (100ms).",
        partial(values.duration, low=1e-6),
    ),
    Flag("batch-pattern", "PATTERN", "Vary the batch size, as -freq-pattern does.", batch_pattern),
    Flag(
        "monitor monitor-thread",
        "MS",
        "The trace's interval [250].",
        partial(values.duration, low=1, high=1e9, unit="ms"),
    ),
    Flag(
        "queue",
        "N",
        "Queue length [1], or tokens a thread for tbb and taskflow [10].",
        partial(values.integer, low=1, high=2**20),
    ),
    Flag(
        "wait",
        "POLICY",
        "How idle threads wait: block, spin, backoff2, backoff3 or auto [block].",
        partial(values.choice, choices=("block", "spin", "backoff2", "backoff3", "auto")),
    ),
    Flag("pin", None, "Pin threads, within the allowed CPUs."),
    Flag(
        "param params",
        "KEY=VALUE",
        "A parameter of the benchmark (see list -params). Repeatable.",
        values.assignments,
        repeatable=True,
    ),
    Flag(
        "user-arg user",
        "VALUE...",
        "Arguments for a benchmark of your own.",
        values.arguments,
        repeatable=True,
        variadic=True,
    ),
    Flag(
        "in-memory in-mem", None, "Preload the input, and write the output after the clock stops."
    ),
    Flag("output", "PATH", "Keep the output in this file, or in this folder.", values.path),
    Flag("test-result test", None, "Check the output against a sequential run."),
    Flag("latency-monitor", None, "Also time each operator."),
    Flag("latency", None, "Accepted: latency is always measured."),
    Flag("throughput thr", None, "Accepted: throughput is always measured."),
    Flag("resource-usage", None, "Accepted: CPU and memory are always measured."),
    Flag("decompress d", None, "bzip2 decompresses."),
    Flag(
        "repeat",
        "N",
        "Repetitions, interleaved across configurations [1].",
        partial(values.integer, low=1, high=100_000),
    ),
    Flag(
        "timeout",
        "S",
        "Stop a run that takes longer, set-up included.",
        partial(values.duration, low=1e-3),
    ),
    Flag("label", "TEXT", "A label to keep with the runs.", values.label),
    Flag(
        "executor", "CMD", "Start each run through this command, such as taskset.", values.command
    ),
    Flag("debug", None, "Show what the benchmark itself prints, on standard error."),
    Flag("print", None, "Show the runs that would be made, and make none."),
    QUIET,
    RESULTS,
    JSON,
)


def of_exec(*keys: str) -> tuple[Flag, ...]:
    return tuple(flag for flag in EXEC if flag.key in keys)


CAMPAIGN = (
    Flag("cluster", "ADDRESS", "A Dask scheduler, or its scheduler file.", values.path),
    Flag("short", None, "Run the file's short form."),
    Flag(
        "changed",
        "WHAT",
        "If a build or an input has changed: stop, redo its runs, or keep them [stop].",
        partial(values.choice, choices=("stop", "redo", "keep")),
    ),
    *of_exec("print", "quiet", "results", "json"),
)

PACE = (
    Flag("frequency freq", "R", "Lines per second.", rates.frequency),
    Flag(
        "freq-pattern freq-patt",
        "PATTERN",
        f"name,period,min,max[,spike%], with {', '.join(NAMES)} or a CSV file.",
        rates.pattern,
    ),
    *of_exec("arrival", "seed"),
    replace(*of_exec("items"), help="Stop after N lines."),
    replace(*of_exec("duration"), help="Stop after S seconds."),
)

# Which stored runs a command reads.
WHERE = Flag(
    "where",
    "COLUMN=VALUE",
    "Only runs with this value. Repeat it for more columns, or more values.",
    values.conditions,
    repeatable=True,
)
FILTERS = (
    Flag(
        "results",
        "PATH",
        "A results folder, a run's folder or a CSV file [as for exec].",
        values.path,
    ),
    *SELECTION,
    Flag("label", "TEXT", "Only runs with this label. Repeatable.", values.texts, repeatable=True),
    WHERE,
)

MAX_OUTPUT_DELAY = Flag(
    "max-output-delay",
    "MS",
    "Also keep the p99 of the output delay within this, under `epochs`.",
    partial(values.duration, low=1e-6, high=1e9, unit="ms"),
)
MAX_P99 = Flag(
    "max-p99",
    "MS",
    "Also keep the response time's p99 within this.",
    partial(values.duration, low=1e-6, high=1e9, unit="ms"),
)

COMPARE = (
    Flag("metric", "NAME", "The figures to judge [throughput,p99].", values.names, repeatable=True),
    Flag(
        "threshold",
        "PERCENT",
        "The least change that matters [5].",
        partial(values.percentage, low=0, high=99),
    ),
    Flag(
        "ignore",
        "COLUMN",
        "Match runs that differ in this, such as ppi.",
        values.names,
        repeatable=True,
    ),
    Flag("paired", None, "Run both sides here, in alternation."),
    Flag(
        "candidate-param",
        "KEY=VALUE",
        "With -paired, a parameter for the candidate alone.",
        values.assignments,
        repeatable=True,
    ),
)
