"""Choosing stored runs by the values of their columns."""

import sys
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from operator import methodcaller

from spbench._model.columns import (
    BATCH_ITEMS,
    NUMBER,
    RUN_COLUMNS,
    SWITCH,
    TEXT,
    TIME,
    Row,
    batch_items,
)
from spbench._model.notes import PREFIX, note_columns
from spbench._util import values
from spbench._util.errors import UsageError, suggest

_GLOB_COLUMNS = ("benchmark", "app", "ppi")  # These columns take globs, as they do in `exec`.
_ANY_VALUE = "*"  # This chooses the runs that have a note.


def check_column(name: str, flag: str, known: Iterable[str] = RUN_COLUMNS) -> str:
    column = {"bench": "benchmark"}.get(name, name.replace("-", "_"))
    if column not in known:
        otherwise = "docs/reference/results.md lists them." if known is RUN_COLUMNS else None
        hint = suggest(column, known, otherwise)
        raise UsageError(f"{flag}{name}: there is no such column. {hint}")
    return column


def _value(column: str, wanted: object) -> object:
    """The wanted value in the column's own type, since a shell gives every value as text."""
    kind = RUN_COLUMNS.get(column, NUMBER)
    if wanted is None or wanted == "":
        return None
    is_note = column not in RUN_COLUMNS
    if kind in (TEXT, TIME) or wanted == (_ANY_VALUE if is_note else "auto"):
        return str(wanted)
    try:
        if kind == SWITCH:
            return values.switch(wanted)
        if kind == NUMBER:
            most = sys.float_info.max if is_note else 1e30
            return values.number(wanted, -most, most)
        return values.integer(wanted, 0, 1e30)
    except ValueError as error:
        raise UsageError(f"{column}={wanted}: {error}") from None


def _predicate(column: str, wanted: object) -> Callable[[object], bool]:
    if callable(wanted):
        return lambda value: value is not None and bool(wanted(value))
    several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    allowed = [_value(column, each) for each in (wanted if several else [wanted])]  # type: ignore[attr-defined]
    if column in _GLOB_COLUMNS:
        return lambda value: any(x == "all" or fnmatchcase(str(value), str(x)) for x in allowed)
    if column not in RUN_COLUMNS and _ANY_VALUE in allowed:
        return lambda value: value is not None or None in allowed
    if column == "warnings":
        return lambda value: not set(allowed).isdisjoint(str(value or "").split() or {None})
    return lambda value: (None if value == "" else value) in allowed


def _column_of(name: str, rows: list[Row]) -> str:
    if name.replace("-", "_") == BATCH_ITEMS:
        return BATCH_ITEMS
    if not name.startswith(PREFIX):
        return check_column(name, "")
    if rows and name not in (noted := note_columns(rows)):
        hint = suggest(name, noted) if noted else "They have no notes."
        raise UsageError(f"{name}: none of these runs has that note. {hint}")
    return name


def filter_rows(rows: list[Row], filters: Mapping[str, object]) -> list[Row]:
    every = rows
    for name, wanted in filters.items():
        column = _column_of(name, every)
        test = _predicate(column, wanted)
        cell = batch_items if column == BATCH_ITEMS else methodcaller("get", column)
        try:
            rows = [row for row in rows if test(cell(row))]
        except TypeError as error:
            if column != "batch_size":
                raise
            advice = f'It may be "auto", so use {BATCH_ITEMS}, which is always a number.'
            raise UsageError(f"batch_size: {error}. {advice}") from error
    return rows
