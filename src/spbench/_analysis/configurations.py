"""Which runs are repetitions of each other, and what to call them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from spbench._model.columns import CONFIGURATION, IDENTITY, Row
from spbench._model.registry import UNREPLICATED
from spbench._util.errors import UsageError
from spbench._util.numbers import show

NAMING = ("benchmark", "app", "ppi", "pattern")

_USUAL = {"batch_size": 1, "arrival": "fixed", "queue": 1, "wait": "block"}
_FROM_THE_PPI = ("queue", "batch_cap")  # whose defaults differ between benchmarks
_SORTED_FIRST = ("label", "app", "input", "benchmark", "params", "relative_rate", "freq_pattern")


@dataclass(frozen=True)
class Group:
    settings: Row
    rows: list[Row]


def setting(row: Row, column: str) -> object:
    """A relative rate is one setting, whatever it came to on the day."""
    follows = row["relative_rate"] and column in ("frequency", "freq_pattern")
    return None if follows else row[column]


def group(rows: Iterable[Row], columns: Sequence[str] = IDENTITY) -> list[Group]:
    """In the order of each group's first run."""
    groups: dict[tuple[object, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(setting(row, column) for column in columns), []).append(row)
    return [Group(dict(zip(columns, key, strict=True)), members) for key, members in groups.items()]


def by_settings(rows: Iterable[Row]) -> list[Row]:
    """For showing runs that were made in a shuffled order."""

    def key(row: Row) -> list[tuple[float, str]]:
        values = (setting(row, column) for column in (*_SORTED_FIRST, *CONFIGURATION))
        return [(x, "") if isinstance(x, int | float) else (0, str(x or "")) for x in values]

    return sorted(rows, key=key)


def latest(rows: Sequence[Row]) -> Row:
    return max(rows, key=lambda row: row["run_id"] or "")  # ids sort by time


def without(*columns: str) -> list[str]:
    return [each for each in IDENTITY if each not in columns]


def ended_well(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["status"] == "ok"]


def ok_rows(rows: Sequence[Row]) -> list[Row]:
    """Raises UsageError if there are none."""
    if found := ended_well(rows):
        return found
    raise UsageError(f"none of the {len(rows)} runs ended well." if rows else "there are no runs.")


def _says_something(settings: Row, column: str) -> bool:
    if column == "nthreads":
        return settings.get("pattern") not in UNREPLICATED
    return bool(settings[column]) and settings[column] != _USUAL.get(column)


def _word(column: str, value: object) -> str:
    if value is True:
        return column
    if column == "params":
        return str(value)
    return f"{column}={show(value) if isinstance(value, float) else value}"


def words(settings: Row, columns: Iterable[str], even_usual: bool = False) -> list[str]:
    return [
        _word(column, settings[column])
        for column in columns
        if column not in NAMING
        and settings.get(column)
        and (_says_something(settings, column) or (even_usual and column != "nthreads"))
    ]


def name_of(settings: Row, more: Iterable[str] = ()) -> str:
    """The same in any company, so that a tool can follow it from one export to the next."""
    naming = settings.get("benchmark") or "_".join(filter(None, map(settings.get, NAMING[1:])))
    return " ".join([naming, *words(settings, CONFIGURATION), *words(settings, more)]).strip()


def varying(groups: Collection[Group]) -> list[str]:
    """The columns that tell the groups apart, beyond their benchmarks."""

    def differs(column: str) -> bool:
        settings = [each.settings for each in groups]
        if column in _FROM_THE_PPI:
            pairs = {(each.get("benchmark"), each[column]) for each in settings}
            return len(pairs) > len({benchmark for benchmark, _ in pairs})
        if column == "nthreads":
            settings = [each for each in settings if _says_something(each, column)]
        return len({each[column] for each in settings}) > 1

    columns = next(iter(groups)).settings if groups else {}
    return [column for column in columns if column not in NAMING and differs(column)]


def short_names(
    groups: Sequence[Group], sayable: Iterable[str] = CONFIGURATION
) -> tuple[list[str], str]:
    """For a legend or a table: what tells each group apart, and what of `sayable` they share."""
    differing = varying(groups)
    names = [
        ", ".join([each.settings["benchmark"], *words(each.settings, differing, even_usual=True)])
        for each in groups
    ]
    shared = [column for column in sayable if column not in (*differing, *_FROM_THE_PPI)]
    return names, ", ".join(
        {word: None for each in groups for word in words(each.settings, shared)}
    )


def named(groups: Sequence[Group]) -> list[tuple[str, Group]]:
    """Each with its name, and what else it takes to tell two apart, such as their labels."""
    names = [name_of(each.settings) for each in groups]
    alike: dict[str, list[Group]] = {}
    for name, each in zip(names, groups, strict=True):
        alike.setdefault(name, []).append(each)
    more = {
        name: [c for c in varying(each) if c not in CONFIGURATION] for name, each in alike.items()
    }
    return [
        (name_of(each.settings, more[name]), each) for name, each in zip(names, groups, strict=True)
    ]
