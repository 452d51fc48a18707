"""What a flag is, how given values are parsed, and the flags that many commands share."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any

from spbench._util import values
from spbench._util.errors import UsageError, suggest

Options = dict[str, Any]  # Options are the parsed values of the flags that were given, by key.


@dataclass(frozen=True, eq=False)
class Flag:
    spellings: str  # They have no dashes in front, and the main one comes first.
    metavar: str | None  # A switch has None.
    help: str
    parse: Callable[[object], object] = values.switch
    repeatable: bool = False
    variadic: bool = False  # Several values may follow the flag.

    @property
    def names(self) -> list[str]:
        return self.spellings.split()

    @property
    def usage(self) -> str:
        """The flag as the help and the manual show it."""
        names = ", ".join(f"-{name}" for name in self.names[:2])
        return f"{names} {self.metavar or ''}".strip()

    @property
    def key(self) -> str:
        """The flag's name in Python."""
        return self.names[0].replace("-", "_") + "_" * iskeyword(self.names[0])


def names_flag(spellings: str, help: str, metavar: str = "NAME") -> Flag:
    """A flag that takes names, joined by commas or given one by one."""
    return Flag(spellings, metavar, help, values.names, repeatable=True)


BENCHMARK = names_flag(
    "benchmark bench",
    "The benchmarks: names, quoted globs or all. Join several by commas. `spbench list` has "
    "the names.",
)
APP = names_flag("app", "Only the benchmarks of these applications, such as bzip2.")
PPI = names_flag("ppi", "Only the benchmarks of these PPIs (parallel runtimes), such as tbb.")
SELECTION = (BENCHMARK, APP, PPI)
RESULTS = Flag("results", "DIR", "The results folder [SPBENCH_RESULTS, or results].", values.path)
JSON = Flag("json", None, "Print one JSON object a line, and nothing else, on standard output.")
QUIET = Flag("quiet", None, "Print only warnings and errors.")
PRINT = Flag("print", None, "Show the runs that would be made, and make none.")
YES = Flag("yes", None, "Install without asking.")


def spelled_by_key(given: Mapping[str, object], known: Iterable[Flag]) -> dict[str, object]:
    """Each value that is not None, under its flag's key. Any spelling of a flag is accepted."""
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


def parse_values(given: Mapping[str, object], known: Collection[Flag]) -> Options:
    """Parses values that came from a shell, from a campaign's file or from Python."""
    by_key = {flag.key: flag for flag in known}
    parsed = {}
    for key, value in spelled_by_key(given, known).items():
        try:
            parsed[key] = by_key[key].parse(value)
        except ValueError as error:
            raise refusal(by_key[key], value, error) from None
    return parsed


def refusal(flag: Flag, value: object, cause: object) -> UsageError:
    typed = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    shown = typed if typed.isprintable() and typed.strip() else repr(typed)
    return UsageError(f"-{flag.names[0]} {shown[:200]}: {cause}")
