"""The one reader of CSV files that people or spreadsheets have saved. A fault raises ValueError.

Rows come as pandas frames of text. They are split by the csv module, since pandas' own splitter
cuts a cell at a NUL, fills a line that is cut short, and does not know a row's line.
"""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from spbench._util.spreadsheets import column_key
from spbench._util.table_cells import is_data

Line = tuple[int, list[str]]  # A line is its number in the file, and its cells.
_DELIMITERS = ",;\t| "
_MOST_LINES_ABOVE, _LONGEST_LINE, _LONGEST_CELL, _CELLS_AT_ONCE = 50, 10**7, 10**6, 300_000


def text_lines(file: Path, errors: str) -> Iterator[str]:
    """Reads UTF-8, with or without a byte order mark, and the UTF-16 that Windows tools save."""
    with file.open("rb") as start:
        encoding = json.detect_encoding(start.read(4))
    with file.open(encoding=encoding, errors=errors, newline="") as text:
        for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
            if len(line) == _LONGEST_LINE:
                raise ValueError(f"line {number}: it is longer than 10 MB")
            yield line


def likely_delimiter(lines: list[str]) -> str:
    """The delimiter of a table with no known header, from its last lines, which are surely data.

    A comma is chosen only when no other delimiter is there, since numbers may have decimal commas.
    """
    last = [line.strip(" \r\n") for line in lines[-2000:] if line.strip(" ,;\t|\r\n")][-3:]
    likely = [each for each in ";\t|" if 2 * sum(each in line for line in last) > len(last)]
    is_spaced = all(re.fullmatch(r"[\d.,eE+-]*\d( +\d[\d.,eE+-]*)+", line) for line in last)
    return next(iter(likely), " " if is_spaced else ",")


def split_lines(
    lines: Iterable[str], delimiter: str, *, strict: bool, trims: bool = True, above: int = 0
) -> Iterator[Line]:
    """The rows with any text, after `above` lines. Spaces are trimmed, except within quotes."""
    mark, blank = re.escape(delimiter), "[ ]" if delimiter == "\t" else "[ \t]"
    start, end = f"(?<![^{mark}])", f"(?![^{mark}\r\n])"
    has_spaces = re.compile(f"{blank}(?:{end}|(?<![^{mark}].))").search
    spaces = re.compile(f'{start}{blank}*+("(?:[^"]|"")*+"?)?|(?<!{blank}){blank}++{end}')
    first = above + 1

    def trimmed() -> Iterator[str]:
        for number, line in enumerate(islice(lines, above, None), first):
            if trims and delimiter != " " and has_spaces(line):
                quote = '"' * (number != first)  # A row goes on only within quotes.
                line = spaces.sub(lambda x: x[1] or "", quote + line)[len(quote) :]
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(
        trimmed(), delimiter=delimiter, strict=strict, skipinitialspace=delimiter == " "
    )
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield first, cells
            first = above + reader.line_num + 1
    except csv.Error as error:
        causes = {
            "end of data": "a quote is never closed",
            "field limit": "a cell is longer than 1 MB. A quote may be open",
            "expected after": "text follows a closing quote. A quote in a cell is written twice",
        }
        cause = next((causes[key] for key in causes if key in str(error)), error)
        raise ValueError(f"line {first}: {cause}") from None


def as_frame(rows: Collection[Line], width: int) -> pd.DataFrame:
    """The index has the line numbers, and a cell that its row lacks is None."""
    for number, cells in rows:
        if len(cells) > width and "".join(cells[width:]).strip():
            raise ValueError(
                f"line {number}: it has more fields than the header, {len(cells)} and not {width}. "
                "A cell with the delimiter in it needs quotes"
            )
    fitted = [x if len(x) == width else [*x, *[None] * width][:width] for _, x in rows]
    return pd.DataFrame(fitted, [number for number, _ in rows], range(width), dtype=object)


class Table(NamedTuple):
    """A file whose header is known by the names in it."""

    file: Path
    errors: str  # Bytes that are not of the file's encoding are treated in this way.
    delimiter: str
    header: list[str]
    header_line: int
    is_spaced: bool  # The header has a space after a delimiter.

    @classmethod
    def open(cls, file: Path, names: Mapping[str, str], errors: str = "strict") -> "Table":
        """`names` maps each needed column to the flag to suggest if it is absent, or to ''."""
        filled = (x for x in enumerate(text_lines(file, errors), 1) if x[1].strip(" ,;\t|\r\n"))
        top = list(islice(filled, _MOST_LINES_ABOVE + 1))
        wanted, likeliest = set(map(column_key, names)), ((0, 0), list[str]())
        for delimiter in _DELIMITERS:
            for number, line in top:
                for _, cells in split_lines([line[:_LONGEST_CELL]], delimiter, strict=False):
                    if not (lacking := wanted - set(map(column_key, cells))):
                        is_spaced = f"{delimiter} " in line
                        return cls(file, errors, delimiter, cells, number, is_spaced)
                    named = [each for each in cells if each and not is_data(each)]
                    score = len(wanted) - len(lacking), len(named)
                    if delimiter != " " and score > likeliest[0]:
                        likeliest = score, named
        if any("\0" in line for _, line in top):
            raise ValueError("it is not text. Save it as CSV in UTF-8")
        found = [each[:40] for each in likeliest[1][:30]] or ["none"]
        absent = [x for x in names if column_key(x) not in map(column_key, likeliest[1])]
        flags = " ".join(filter(None, map(names.get, absent)))
        raise ValueError(
            f"at its top: there is no header with the column {' or '.join(absent)}. The columns "
            f"found are: {', '.join(found)}{flags and '. Choose with '}{flags}"
        )

    def frames(self, trims: bool = True) -> Iterator[pd.DataFrame]:
        """The rows, some at a time. A header that joined files repeat is left out."""
        lines, width = text_lines(self.file, self.errors), len(self.header)
        rows = split_lines(lines, self.delimiter, strict=True, trims=trims, above=self.header_line)
        first, names = self.header[0], "".join(map(str.strip, self.header))
        rows = (
            x for x in rows if x[1][0].strip() != first or "".join(map(str.strip, x[1])) != names
        )
        while some := list(islice(rows, 1 + _CELLS_AT_ONCE // width)):
            yield as_frame(some, width)
