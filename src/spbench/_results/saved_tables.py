"""The typed rows of one of our own CSV files, which a spreadsheet may have saved since."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from spbench._model.columns import NUMBER, SIZE, SWITCH, TEXT, TIME, Row
from spbench._model.notes import PREFIX, is_note_column
from spbench._util.spreadsheets import column_key, from_text
from spbench._util.table_cells import GROUPED, Cells, Dates, Numbers, gaps, refuse_any, where
from spbench._util.table_reader import Table

_SWITCHES = {"true": True, "false": False, "1": True, "0": False}


def _times(cells: Cells) -> list[object]:
    with suppress(ValueError):
        list(map(datetime.fromisoformat, cells))
        return list(cells)
    times = Dates().add(cells).only_reading("Import it as text")
    refuse_any(cells[times < 86_400 * 10**6], "has no date. Import it as text")
    return [datetime.fromtimestamp(each / 1e6, UTC).isoformat() for each in times]


def _values(cells: Cells, kind: str, numbers: Numbers) -> list[object]:
    """`cells` have no gap."""
    if kind == TEXT:
        return list(map(from_text, cells))
    if kind == TIME:
        return _times(cells)
    if kind == SWITCH:
        refuse_any(cells[~cells.str.lower().isin(_SWITCHES)], "is neither True nor False")
        return [_SWITCHES[text.lower()] for text in cells]
    if (together := "".join(cells.to_numpy())).isascii() and together.isdigit() and kind != NUMBER:
        return list(map(int, cells.to_numpy()))
    found = numbers.plain(cells).to_numpy().astype(float)
    refuse_any(cells[~np.isfinite(found)], "is not a plain number")
    if kind == NUMBER:
        return list(found.tolist())
    wrong = cells[where(cells, GROUPED.fullmatch) | (found % 1 != 0)]
    refuse_any(wrong, "is not a whole number. Remove thousands separators")
    return [int(text if text.isdigit() else x) for text, x in zip(cells, found, strict=True)]


def _column(cells: Cells, kind: str, numbers: Numbers) -> list[object]:
    found = np.full(len(cells), None, object)
    filled = where(cells, bool) if kind == TEXT else ~gaps(cells)
    if kind == SIZE:
        found[is_auto := where(cells, lambda text: text.strip().lower() == "auto")] = "auto"
        filled &= ~is_auto
    if filled.any():
        some = cells[filled] if kind == TEXT else cells[filled].map(str.strip)
        found[filled] = _values(some, kind, numbers)
    return list(found)


def _holds_remarks(cells: Cells) -> bool:
    """Whether the column has text and no number, as one that a person has added for remarks."""
    filled = cells[~gaps(cells)]
    return len(filled) > 0 and not where(filled, re.compile(r"\W*\d").match).any()


def read_rows(
    file: Path, columns: Mapping[str, str], required: Collection[str], with_notes: bool
) -> list[Row]:
    table = Table.open(file, dict.fromkeys(required, ""))
    # Notes may differ only in case, so a note's name is kept unless the header was retyped.
    names = [x if with_notes and x.startswith(PREFIX) else column_key(x) for x in table.header]
    names[1:] = (
        "" if x[:1] == "#" else y for x, y in zip(table.header[1:], names[1:], strict=True)
    )
    if twice := [each for each in names if each and names.count(each) > 1]:
        raise ValueError(f"the header names {twice[0]} twice")
    if not (frames := list(table.frames(trims=table.is_spaced))):
        return []
    frame, numbers = pd.concat(frames), Numbers()
    by_name = {name: frame[place] for place, name in enumerate(names)}
    noted = (
        x for x in names if with_notes and is_note_column(x) and not _holds_remarks(by_name[x])
    )
    columns = {**columns, **dict.fromkeys(noted, NUMBER)}
    known = [name for name in names if name in columns]
    for line in frame.index[by_name[known[-1]].isna()]:
        raise ValueError(f"line {line}: it has {frame.loc[line].count()} values, not {len(names)}")
    values = {name: _column(by_name[name].rename(name), columns[name], numbers) for name in known}
    for name in (name for name in required if None in values[name]):
        line = frame.index[values[name].index(None)]
        raise ValueError(f"line {line}: it has no {name}. Remove rows that were added")
    empty = dict.fromkeys(columns)
    return [
        empty | dict(zip(known, row, strict=True)) for row in zip(*values.values(), strict=True)
    ]
