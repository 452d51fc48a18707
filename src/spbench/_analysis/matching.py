"""Which of a candidate's stored runs go with which of the base's."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from spbench._analysis.code_versions import VERSION_COLUMNS
from spbench._analysis.configurations import (
    DEFAULT_SET_BY,
    NAMING,
    Group,
    group,
    group_on,
    input_hashes,
    name_of,
    named,
    varying,
)
from spbench._analysis.same_contents import same_but_for_paths
from spbench._analysis.verdicts import Match
from spbench._model.columns import CONFIGURATION, IDENTITY, Row
from spbench._results.filters import check_column, filter_rows
from spbench._results.loading import rows_of
from spbench._results.read import read_rows
from spbench._util.errors import UsageError, suggest

# Ignoring a column also ignores these columns, which change along with it.
_IMPLIES = {
    "benchmark": NAMING,
    **dict.fromkeys(NAMING[1:], ("benchmark",)),
    "frequency": ("relative_rate",),
    "freq_pattern": ("relative_rate",),
    "batch_size": ("batch_cap",),
    "input": ("input_hash",),
}


def find_sides(
    base: object, candidate: object, results: Path, filters: Mapping[str, object]
) -> tuple[list[Row], list[Row], str | None]:
    """Each side's runs, and what to say if the candidate has none."""
    by_name = any(isinstance(each, str) for each in (base, candidate))
    stored = read_rows(results) if by_name and results.exists() else []
    labels = {row["label"] for row in stored} - {None}

    def runs_of(side: object) -> list[Row]:
        if not isinstance(side, str):
            return rows_of(side)
        if side in labels:
            return [row for row in stored if row["label"] == side]
        return rows_of(side) if side and Path(side).expanduser().exists() else []

    def why_none(side: object) -> str:
        if not isinstance(side, str) or side in labels or Path(side).exists():
            return "has no runs" + " that pass the filters" * bool(filters)
        hint = suggest(side, sorted(labels)) if labels else "That folder has no labels."
        return f"{side} is neither a label in {results} nor a results folder. {hint}".rstrip(".")

    one, other = (filter_rows(runs_of(side), filters) for side in (base, candidate))
    if not one:
        raise UsageError(f"the base {why_none(base)}.".replace("?.", "?"))
    if shared := {row["run_id"] for row in one} & {row["run_id"] for row in other}:
        advice = "Give two labels, or two folders."
        raise UsageError(f"the run {min(shared)} is on both sides. {advice}")
    return one, other, None if other else f"The candidate {why_none(candidate)}"


def ignored_columns(ignore: Collection[str]) -> set[str]:
    """The columns that -ignore names, and those that change along with them."""
    others = ("input_hash", "label", "machine_id", "host", "seed", "repetition")
    ignored = {check_column(name, "-ignore ", (*CONFIGURATION, *others)) for name in ignore}
    return ignored | {each for column in ignored for each in _IMPLIES.get(column, ())}


def matched_columns(ignore: Collection[str], sides: Sequence[list[Row]]) -> list[str]:
    ignored = ignored_columns(ignore)
    # A default is ignored with the column that sets it, unless the user has varied it as well.
    for column, owner in DEFAULT_SET_BY.items():
        if owner in ignored and all(
            len(group_on(side, (owner, column))) == len(group_on(side, (owner,))) for side in sides
        ):
            ignored.add(column)
    return [column for column in CONFIGURATION if column not in ignored]


def _only_base(bases: list[Group], candidate: Group, identity: Sequence[str]) -> Group:
    """The one base to compare with. Different configurations or machines are never pooled."""
    choice = [x for x in bases if x.settings["machine_id"] == candidate.settings["machine_id"]]
    choice = choice or bases
    # The contents decide only between bases that differ in nothing else.
    if len(group_on((x.rows[0] for x in choice), identity)) == 1:
        read = input_hashes(candidate.rows)
        choice = [x for x in choice if input_hashes(x.rows) == read] or choice
    if len(choice) == 1:
        return choice[0]
    columns = varying(choice) or ["benchmark"]
    advice = "Ignore less, or choose one with -where."
    if set(columns) <= set(VERSION_COLUMNS):
        advice = "They measured different code, so give each version's runs their own -label."
    raise UsageError(
        f"{name_of(candidate.settings)} matches {len(choice)} configurations of the base, which "
        f"differ in {', '.join(columns)}. {advice}"
    )


def match(base: list[Row], candidate: list[Row], ignore: Collection[str]) -> list[Match]:
    columns = matched_columns(ignore, (base, candidate))
    sides: dict[tuple[object, ...], tuple[list[Group], list[Group]]] = {}
    identity = [column for column in IDENTITY if column != "label" or "label" not in ignore]
    for side, rows in enumerate((base, candidate)):
        for each in group(rows, identity):
            key = tuple(each.settings[column] for column in columns)
            sides.setdefault(key, ([], []))[side].append(each)
    matches, any_input = [], "input_hash" in ignored_columns(ignore)
    every_base = [each for bases, _ in sides.values() for each in bases]
    by_contents = {
        id(each): same_but_for_paths(every_base, each, columns)
        for bases, candidates in sides.values()
        for each in candidates
        if not bases
    }
    taken = {id(each) for bases in by_contents.values() for each in bases}
    for bases, candidates in sides.values():
        if not candidates:
            matches += [Match(name, x.rows, []) for name, x in named(bases) if id(x) not in taken]
        for name, each in named(candidates):
            choice = bases or by_contents[id(each)]
            rows = _only_base(choice, each, identity).rows if choice else []
            matches.append(Match(name, rows, each.rows, any_input=any_input))
    return matches


def unmatched_hint(matches: Sequence[Match]) -> str | None:
    """If a configuration is missing and another is new, they may have been meant to match."""
    missing = [group_on(x.base, CONFIGURATION) for x in matches if not x.candidate]
    new = [group_on(x.candidate, CONFIGURATION) for x in matches if not x.base]
    if not (missing and new):
        return None
    wanted = missing[0][0].settings
    differences = ([x for x in CONFIGURATION if each[0].settings[x] != wanted[x]] for each in new)
    nearest = min(differences, key=len)
    implied = {"benchmark", *(x for x, owner in DEFAULT_SET_BY.items() if owner in nearest)}
    columns = [each for each in nearest if each not in implied] or nearest
    return f"To compare runs that differ in it, add -ignore {','.join(columns)}"
