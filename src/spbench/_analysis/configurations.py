"""Which runs are repetitions of each other, and what to call them."""

import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeVar

from spbench._analysis.code_versions import VERSION_COLUMNS, by_version
from spbench._model.columns import CONFIGURATION, IDENTITY, Row
from spbench._model.registry import UNREPLICATED
from spbench._model.run_spec import SETTINGS
from spbench._model.warnings import CAMPAIGN_CHANGED
from spbench._util.errors import UsageError
from spbench._util.git import abbreviated
from spbench._util.numbers import show

_T = TypeVar("_T")

NAMING = ("benchmark", "app", "ppi", "pattern")
DEFAULT_SET_BY = {"queue": "ppi", "batch_cap": "app"}  # These defaults differ between benchmarks.
_SET_BY_BENCHMARK = (*DEFAULT_SET_BY, "routes_keys", "parallel_prepare")
# A configuration's name leaves out a setting that has its usual value.
_USUAL = {x.column: x.default for x in SETTINGS.values() if x.stores_default and not x.pooled}
_USUAL |= {"queue": 1, "transport": "pipe", "match": "order"}
_SORTED_FIRST = ("label", "app", "input", "benchmark", "params", "relative_rate", "freq_pattern")
# These settings say which files a run reads. A parameter may name a file too.
_input_of = itemgetter("app", "input", "params", "sources", "source")


@dataclass(frozen=True)
class Group:
    settings: Row
    rows: list[Row]


def setting_of(row: Row, column: str) -> object:
    """The value to group by. Runs at one relative rate match, whatever rate each was paced at."""
    derived = row["relative_rate"] and column in ("frequency", "freq_pattern")
    return None if derived else row[column]


def group_by(members: Iterable[_T], key: Callable[[_T], object]) -> dict[Any, list[_T]]:
    groups: dict[object, list[_T]] = {}
    for each in members:
        groups.setdefault(key(each), []).append(each)
    return groups


def group_on(rows: Iterable[Row], columns: Sequence[str]) -> list[Group]:
    """The runs that agree in `columns`, in the order of each group's first run."""
    as_stored = itemgetter(*columns) if len(columns) > 1 else None

    def key(row: Row) -> object:
        if as_stored and not row["relative_rate"]:  # This takes a tenth of the time.
            return as_stored(row)
        return tuple(setting_of(row, column) for column in columns)

    groups = group_by(rows, key)
    return [Group(dict(zip(columns, x, strict=True)), members) for x, members in groups.items()]


def input_hashes(rows: Iterable[Row]) -> list[str]:
    """The different contents that the runs read, as far as the runs record them."""
    return list(dict.fromkeys(filter(None, (row.get("input_hash") for row in rows))))


def group(rows: Iterable[Row], columns: Sequence[str] = IDENTITY) -> list[Group]:
    """The runs that agree in `columns`, and that differ neither in contents nor in code.

    A run without a hash goes with the others, unless those have several hashes. A group's settings
    have its `input_hash` only where the same input's name stands for several contents, and
    its `source_commit` only where runs with the same settings measured other code.
    """
    rows = list(rows)
    by_input = group_by(rows, _input_of)
    changed = {name for name, members in by_input.items() if len(input_hashes(members)) > 1}
    groups = []
    for each in group_on(rows, columns):
        # A campaign that was told to keep its runs after a change has asked for them to be pooled.
        kept = any(map(CAMPAIGN_CHANGED.is_in, each.rows))
        mixed = len(input_hashes(each.rows)) > 1 and not kept
        for part in group_on(each.rows, ["input_hash"]) if mixed else [each]:
            hashes = input_hashes(part.rows) if mixed or _input_of(part.rows[0]) in changed else []
            settings = each.settings | {"input_hash": next(iter(hashes), None)}
            versions = (
                [(dict.fromkeys(VERSION_COLUMNS), part.rows)] if kept else by_version(part.rows)
            )
            groups += [Group(settings | version, members) for version, members in versions]
    return groups


def by_settings(rows: Iterable[Row]) -> list[Row]:
    """The runs sorted by their settings, since a campaign makes them in a shuffled order."""

    def key(row: Row) -> list[tuple[float, str]]:
        values = (setting_of(row, column) for column in (*_SORTED_FIRST, *CONFIGURATION))
        return [(x, "") if isinstance(x, int | float) else (0, str(x or "")) for x in values]

    return sorted(rows, key=key)


def latest(rows: Sequence[Row]) -> Row:
    return max(rows, key=lambda row: row["run_id"] or "")  # Ids sort by time.


def identity_without(*columns: str) -> list[str]:
    return [each for each in IDENTITY if each not in columns]


def ended_well(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["status"] == "ok"]


def counted(rows: Iterable[Row]) -> list[Row]:
    """The runs that statistics use: those that ended well, and that were not made again."""
    return [row for row in ended_well(rows) if not row.get("redone")]


def redone_note(rows: Sequence[Row]) -> str | None:
    """A sentence on the runs that were redone, which names configurations that have no other."""
    if not (count := sum(bool(row.get("redone")) for row in rows)):
        return None
    note = f"{count:,} redone {'runs are' if count > 1 else 'run is'} left out."
    emptied = [
        name
        for name, each in named(group(rows))
        if not counted(each.rows) and any(row.get("redone") for row in each.rows)
    ]
    return f"{note} That leaves no run of {'; '.join(emptied)}." if emptied else note


def warn_of_redone(rows: Sequence[Row]) -> None:
    if note := redone_note(rows):
        warnings.warn(note, stacklevel=1)


def ok_rows(rows: Sequence[Row]) -> list[Row]:
    """The runs that count, with a warning if some were redone. Raises UsageError if none counts."""
    if found := counted(rows):
        warn_of_redone(rows)
        return found
    if note := redone_note(rows):
        raise UsageError(f"{note} Make the runs again.")
    raise UsageError(f"none of the {len(rows)} runs ended well." if rows else "there are no runs.")


def _is_informative(settings: Row, column: str) -> bool:
    if column == "nthreads":
        return settings.get("pattern") not in UNREPLICATED
    return bool(settings[column]) and settings[column] != _USUAL.get(column)


def _as_word(column: str, value: object) -> str:
    if value is True:
        return column
    if column == "params":
        return str(value)
    if column == "source_commit":
        return f"{column}={abbreviated(str(value))}"
    return f"{column}={show(value) if isinstance(value, float) else value}"


def as_words(settings: Row, columns: Iterable[str], even_usual: bool = False) -> list[str]:
    """A word such as `nthreads=4` for each of the columns that is set to something unusual."""
    return [
        _as_word(column, settings[column])
        for column in columns
        if column not in NAMING
        and settings.get(column)
        and (_is_informative(settings, column) or (even_usual and column != "nthreads"))
    ]


def without_app(settings: Row) -> str:
    return str(settings["benchmark"]).removeprefix(f"{settings['app']}_")


def name_of(settings: Row, more: Iterable[str] = ()) -> str:
    """A name that depends on no other run, so that a tool can follow it between exports."""
    benchmark = settings.get("benchmark") or "_".join(filter(None, map(settings.get, NAMING[1:])))
    return " ".join([benchmark, *as_words(settings, [*CONFIGURATION, *more])]).strip()


def varying(groups: Collection[Group]) -> list[str]:
    """The columns that tell the groups apart, beyond their benchmarks."""

    def differs(column: str) -> bool:
        settings = [each.settings for each in groups]
        if column in _SET_BY_BENCHMARK:
            owners = ["benchmark", *["batch_size"] * (column == "batch_cap")]
            pairs = {(tuple(map(each.get, owners)), each[column]) for each in settings}
            return len(pairs) > len({owner for owner, _ in pairs})
        if column == "nthreads":
            settings = [each for each in settings if _is_informative(each, column)]
        return len({each[column] for each in settings}) > 1

    columns = next(iter(groups)).settings if groups else {}
    return [column for column in columns if column not in NAMING and differs(column)]


def shared_words(groups: Sequence[Group], omitted: Iterable[str]) -> list[str]:
    """The words for the settings that the groups share. `omitted` must have those that vary.

    Benchmarks may differ in their default queues, so a queue is named only if all have the same.
    """
    queues = {each.settings.get("queue") for each in groups} - {None}
    unnamed = set(DEFAULT_SET_BY)
    if len(queues) == 1:
        unnamed.remove("queue")
    unnamed.update(omitted)
    shared = [column for column in CONFIGURATION if column not in unnamed]
    return list(dict.fromkeys(word for each in groups for word in as_words(each.settings, shared)))


def short_names(groups: Sequence[Group], omitted: Iterable[str] = ()) -> tuple[list[str], str]:
    """Names that tell the groups apart, and a title of the shared settings that are not omitted."""
    differing = varying(groups)
    names = [
        ", ".join([x.settings["benchmark"], *as_words(x.settings, differing, even_usual=True)])
        for x in groups
    ]
    return names, ", ".join(shared_words(groups, (*differing, *omitted)))


def named(groups: Sequence[Group]) -> list[tuple[str, Group]]:
    """Each group with its name. Equal names get what tells them apart, such as their labels."""
    names: dict[int, str] = {}
    for alike in group_by(groups, lambda each: name_of(each.settings)).values():
        more = [column for column in varying(alike) if column not in CONFIGURATION]
        names |= {id(each): name_of(each.settings, more) for each in alike}
    return [(names[id(each)], each) for each in groups]
