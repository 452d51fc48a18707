"""The columns of the figures that a PPI or an application gives to `note`.

A row has a key only for the notes that its run gave, so these columns are read with `get`.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from urllib.parse import quote

from spbench._model.columns import NUMBER, RUN_COLUMNS, Row

PREFIX = "note_"
# These characters would split a CSV header, a list of metrics or a condition of -where.
_SEPARATORS = ',;"=:'
_ESCAPE = re.compile(r"%(?=[0-9A-F]{2})")


def _is_plain(character: str) -> bool:
    return character.isprintable() and character not in _SEPARATORS


@lru_cache(maxsize=4096)
def note_column(name: str) -> str:
    """The note's column. A few characters are percent-encoded, and no two names share a column."""
    text = "".join(
        each if _is_plain(each) else quote(each, errors="surrogatepass")
        for each in _ESCAPE.sub("%25", name)
    )
    return PREFIX + (f"{text[:-1]}%20" if text.endswith(" ") else text)


def is_note_column(column: str) -> bool:
    return column.startswith(PREFIX) and all(map(_is_plain, column))


def note_cells(notes: Mapping[str, float]) -> Row:
    return {note_column(name): float(value) for name, value in notes.items()}


def note_columns(rows: Iterable[Row]) -> list[str]:
    """The note columns that any of these runs has, sorted by name."""
    keys: set[str] = set().union(*(row for row in rows if len(row) > len(RUN_COLUMNS)))
    return sorted(filter(is_note_column, keys))


def run_columns(rows: Iterable[Row]) -> dict[str, str]:
    """The kind of each column of these runs. The notes come last."""
    return RUN_COLUMNS | dict.fromkeys(note_columns(rows), NUMBER)
