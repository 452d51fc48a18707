"""The flags of the commands that make runs, and the checks of their values against each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from spbench._model import flags
from spbench._model.flags import Flag, Options, names_flag, parse_values, refusal, spelled_by_key
from spbench._model.rates import Relative
from spbench._model.run_spec import SETTINGS
from spbench._model.time_pattern import PATTERN_HELP
from spbench._planning.axes import Axis
from spbench._planning.lists import COMMA_LISTS, listed_values, refusing_lists
from spbench._util import values
from spbench._util.errors import UsageError
from spbench._util.numbers import show
from spbench._util.values import Auto, one_of, time_in, whole

# Each of these switches is short for `-param <its key>=true`.
PARAM_SWITCHES = (Flag("decompress d", None, "Decompress the input, in place of compressing it."),)
REDO_DISTURBED = Flag(
    "redo-disturbed",
    "N",
    "If other work on the machine disturbed a run, make it again, up to N more times [0].",
    whole(0, 1000),
)
_OF_A_RUN = (*(setting for setting in SETTINGS.values() if setting.spellings), *PARAM_SWITCHES)
# A list for one of these flags is an axis. The planner itself makes a run for each thread count.
_SWEPT = {flag.key: flag for flag in _OF_A_RUN if flag.key != "nthreads"}


def _for_exec(flag: Flag) -> Flag:
    if flag.key in COMMA_LISTS:
        flag = replace(flag, help=f"{flag.help} A list with commas makes a run for each value.")
    return refusing_lists(flag) if flag.key in _SWEPT else flag


EXEC = (
    *flags.SELECTION,
    *map(_for_exec, _OF_A_RUN),
    Flag(
        "latency", None, "Has no effect, since latency is always measured. SPBench has this flag."
    ),
    Flag(
        "throughput thr",
        None,
        "Has no effect, since throughput is always measured. SPBench has this flag.",
    ),
    Flag(
        "resource-usage",
        None,
        "Has no effect, since CPU use and memory are always measured. SPBench has this flag.",
    ),
    Flag(
        "repeat",
        "N",
        "Make every run N times [1]. The runs go in rounds, so that a drift of the machine "
        "affects all configurations alike.",
        whole(1, 100_000),
    ),
    REDO_DISTURBED,
    *(flags.PRINT, flags.QUIET, flags.RESULTS, flags.JSON),
)
EXEC_BY_KEY = {flag.key: flag for flag in EXEC}

CAMPAIGN = (
    Flag(
        "cluster",
        "ADDRESS",
        "Spread the runs over a Dask cluster. Give its scheduler's address, or its scheduler file.",
        values.path,
    ),
    Flag("short", None, "Use the settings under the file's `short` keys, for a quick trial."),
    Flag(
        "changed",
        "WHAT",
        "What to do if the code or an input has changed since the stored runs were made: stop, "
        "redo those runs, or keep them [stop].",
        one_of("stop", "redo", "keep"),
    ),
    REDO_DISTURBED,
    *(flags.PRINT, flags.QUIET, flags.RESULTS, flags.JSON),
)
PACE = (
    replace(SETTINGS["frequency"], help="Let R lines through each second."),
    replace(SETTINGS["freq_pattern"], help=PATTERN_HELP),
    SETTINGS["rate_column"],
    SETTINGS["arrival"],
    SETTINGS["seed"],
    replace(SETTINGS["items"], help="Stop after N lines."),
    replace(SETTINGS["duration_s"], help="Stop after S seconds."),
)
_BOUND = time_in("ms", 1e-6, 1e9)
MAX_P99 = Flag(
    "max-p99",
    "MS",
    "Also require the 99th percentile of the response time to be at most MS milliseconds.",
    _BOUND,
)
MAX_OUTPUT_DELAY = Flag(
    "max-output-delay",
    "MS",
    "Also require the 99th percentile of the epoch engine's output delay to be at most MS "
    "milliseconds.",
    _BOUND,
)
_THRESHOLD = Flag(
    "threshold",
    "PERCENT",
    "Count a change only if it is larger than this, in percent [5].",
    partial(values.percentage, low=0, high=99),
)
# `compare -paired` and `history` hand these flags on to each version that they run.
PASSED_TO_SIDES = EXEC_BY_KEY.keys() - {"repeat", "results", "quiet", "print", "json"}
HISTORY = (
    *(flag for flag in EXEC if flag.key in PASSED_TO_SIDES),
    names_flag("metric", "The figures to follow [throughput]."),
    _THRESHOLD,
    replace(EXEC_BY_KEY["repeat"], help="The number of runs of each commit [3]."),
    Flag(
        "max-commits",
        "N",
        "Measure at most N evenly spaced commits, and bisect where two of them differ [50].",
        whole(2, 100_000),
    ),
    *(flags.QUIET, flags.RESULTS),
)
COMPARE = (
    names_flag(
        "metric",
        "The figures to judge [throughput,p99]. For a figure of your own, lower is better "
        "unless you write it as note_hits:higher.",
    ),
    _THRESHOLD,
    names_flag(
        "ignore", "Compare runs even though they differ in this column, such as ppi.", "COLUMN"
    ),
    Flag(
        "paired",
        None,
        "Make the runs now, with the two sides taking turns, in place of reading stored runs.",
    ),
    Flag(
        "candidate-param",
        "KEY=VALUE",
        "With -paired, a parameter for the candidate alone.",
        values.assignments,
        repeatable=True,
    ),
)


def parse_options(given: Mapping[str, object]) -> Options:
    """Parses the flags of `exec`. The planner checks each source, and each run of a sweep."""
    options = parse_with_lists(given, EXEC)
    if not options.get("source") and not any(isinstance(x, Axis) for x in options.values()):
        check_together(options)
    return options


def parse_with_lists(given: Mapping[str, object], known: Sequence[Flag]) -> Options:
    """The value of a setting that was given several is an Axis, which `make_plan` sweeps."""
    options: Options = {}
    for key, value in spelled_by_key(given, known).items():
        if key not in _SWEPT:
            if key in ("repeat", REDO_DISTURBED.key) and isinstance(value, list | tuple | range):
                raise refusal(EXEC_BY_KEY[key], value, "it must be one number.")
            options |= parse_values({key: value}, known)
            continue
        flag, distinct = _SWEPT[key], {}
        try:
            members = listed_values(flag, value)
        except ValueError as error:
            raise refusal(flag, value, error) from None
        for member in members:
            parsed = parse_values({key: member}, [flag]).get(key)
            distinct[repr(parsed)] = parsed
        if len(distinct) > 1:
            options[key] = Axis(key, list(distinct.values()))
        elif parsed is not None:
            options[key] = parsed
    return options


def check_together(options: Options) -> None:
    """Raises UsageError for flags that contradict each other, whatever the benchmark is."""
    given = options.get
    rate, size = given("frequency") or given("freq_pattern"), given("batch_size")
    arrival, warmup_s = given("arrival", "fixed"), given("warmup", 0)
    if given("frequency") and given("freq_pattern"):
        raise UsageError("-frequency and -freq-pattern both set the rate. Give one of them.")
    if size and given("batch_pattern"):
        raise UsageError("-batch-size and -batch-pattern both set the size. Give one of them.")
    if isinstance(size, Auto) and given("batch_interval"):
        raise UsageError(
            "-batch-size auto never waits to fill, so -batch-interval would do nothing. "
            "Give one of them."
        )
    if arrival != "fixed" and not rate:
        raise UsageError(f"-arrival {arrival} needs a rate. Add -frequency or -freq-pattern.")
    only_interval = given("batch_interval") and not (size or given("batch_pattern"))
    if isinstance(rate, Relative) and only_interval:
        raise UsageError(
            "this needs an unpaced run first, in which -batch-interval alone would fill each batch "
            "with all that can be read. Add -batch-size as a limit."
        )
    if (duration_s := given("duration")) and warmup_s >= duration_s:
        raise UsageError(
            f"-warmup {show(warmup_s)} is not shorter than -duration {show(duration_s)}, so "
            "nothing would be measured. The duration includes the warm-up."
        )
    if (items := given("items")) and isinstance(rate, float) and arrival == "fixed":
        last_due_s = (items - 1) / rate
        if warmup_s > last_due_s:
            raise UsageError(
                f"-warmup {show(warmup_s)}: the last of the {items} items is due after "
                f"{last_due_s:g} s, so nothing would be measured. Shorten the warm-up, or raise "
                "-items."
            )
