"""The options of one `exec`, parsed and checked against each other."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from spbench._errors import UsageError, suggest
from spbench._spec import flags
from spbench._spec.rates import Relative
from spbench._spec.time_pattern import TimePattern
from spbench._spec.values import Auto, show


@dataclass(frozen=True)
class Options:
    """A field for each of `flags.EXEC`, in the flag's own unit."""

    benchmark: tuple[str, ...] = ()
    app: tuple[str, ...] = ()
    ppi: tuple[str, ...] = ()
    input: tuple[str, ...] = ("test",)
    source: tuple[dict[str, object], ...] = ()
    nthreads: tuple[int, ...] = (1,)
    items: int | None = None
    duration: float | None = None
    warmup: float = 0
    frequency: float | Relative | None = None
    freq_pattern: TimePattern | Relative | None = None
    arrival: str = "fixed"
    seed: int = 0
    batch_size: int | Auto | None = None
    batch_interval: float | None = None
    batch_pattern: TimePattern | None = None
    monitor: float = 250
    queue: int | None = None
    wait: str | None = None
    pin: bool = False
    param: dict[str, object] = field(default_factory=dict)
    user_arg: tuple[str, ...] = ()
    in_memory: bool = False
    output: str | None = None
    test_result: bool = False
    latency_monitor: bool = False
    latency: bool = False
    throughput: bool = False
    resource_usage: bool = False
    decompress: bool = False
    repeat: int = 1
    timeout: float | None = None
    label: str | None = None
    executor: tuple[str, ...] = ()
    debug: bool = False
    print: bool = False
    quiet: bool = False
    results: str | None = None
    json: bool = False


def spelled_by_key(given: Mapping[str, object], known: Iterable[flags.Flag]) -> dict[str, object]:
    """Each value that is not None, under its flag's key. Any spelling of a flag will do."""
    by_name = {
        name.replace("-", "_"): flag for flag in known for name in (flag.key, *flag.names[1:])
    }
    found: dict[str, object] = {}
    for name, value in given.items():
        if (flag := by_name.get(name)) is None:
            hint = suggest(name, by_name, "The options are those of `spbench exec --help`.")
            raise UsageError(f"there is no option {name}. {hint}")
        if value is None:
            continue
        if flag.key in found:
            raise UsageError(f"-{flag.names[0]} is given twice. Give it once.")
        found[flag.key] = value
    return found


def parse_values(given: Mapping[str, object], known: Collection[flags.Flag]) -> dict[str, Any]:
    """The same, parsed."""
    by_key = {flag.key: flag for flag in known}
    parsed: dict[str, Any] = {}
    for key, value in spelled_by_key(given, known).items():
        flag = by_key[key]
        try:
            parsed[flag.key] = flag.parse(value)
        except ValueError as error:
            typed = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
            shown = typed if typed.isprintable() and typed.strip() else repr(typed)
            raise UsageError(f"-{flag.names[0]} {shown[:200]}: {error}") from None
    return parsed


def parse_options(given: Mapping[str, object]) -> Options:
    options = Options(**parse_values(given, flags.EXEC))
    if not options.source:  # or else each source is checked, with its own settings
        check_together(options)
    return options


def check_together(options: Options) -> None:
    if options.frequency and options.freq_pattern:
        raise UsageError("-frequency and -freq-pattern both set the rate. Give one of them.")
    if options.batch_size and options.batch_pattern:
        raise UsageError("-batch-size and -batch-pattern both set the size. Give one of them.")
    if isinstance(options.batch_size, Auto) and options.batch_interval:
        raise UsageError(
            "-batch-size auto never waits to fill, so -batch-interval would do nothing. "
            "Give one of them."
        )
    if options.arrival != "fixed" and not (options.frequency or options.freq_pattern):
        raise UsageError(
            f"-arrival {options.arrival} needs a rate. Add -frequency or -freq-pattern."
        )
    relative = isinstance(options.frequency or options.freq_pattern, Relative)
    if relative and options.batch_interval and not (options.batch_size or options.batch_pattern):
        raise UsageError(
            "this needs an unpaced run first, in which -batch-interval alone would fill each batch "
            "with all that can be read. Add -batch-size as a limit."
        )
    warmup = f"-warmup {show(options.warmup)}"
    if options.duration and options.warmup >= options.duration:
        raise UsageError(
            f"{warmup} is not shorter than -duration {show(options.duration)}, so nothing would be "
            "measured. The duration includes the warm-up."
        )
    if options.items and isinstance(options.frequency, float) and options.arrival == "fixed":
        last_due_s = (options.items - 1) / options.frequency
        if options.warmup > last_due_s:
            raise UsageError(
                f"{warmup}: the last of the {options.items} items is due after {last_due_s:g} s, "
                "so nothing would be measured. Shorten the warm-up, or raise -items."
            )
