"""The reader of CSV files that people or spreadsheets have saved."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

Line = tuple[int, list[str]]  # A line is its number in the file, and its cells.


def likely_delimiters(text: str) -> list[str]:
    """Every delimiter that a table may have, with the likeliest first.

    The last lines decide, because they are sure to be data. A comma is chosen only when no other
    delimiter is there, since numbers may have decimal commas.
    """
    last = [line.strip(" ") for line in text[-4000:].splitlines() if line.strip(" ,;\t|")][-3:]
    likely = [each for each in ";\t|" if 2 * sum(each in line for line in last) > len(last)]
    if all(re.fullmatch(r"[\d.,eE+-]*\d +\d[\d.,eE+-]*", line) for line in last):
        likely.append(" ")
    return list(dict.fromkeys([*likely, *",;\t|"]))


def split_lines(
    text: str, delimiter: str, *, strict: bool = False, skip_spaces: bool = True, above: int = 0
) -> Iterator[Line]:
    """The lines that have any text, after the first `above` lines of the file."""
    source = islice(io.StringIO(text, newline=""), above, None)
    reader = csv.reader(source, delimiter=delimiter, strict=strict, skipinitialspace=skip_spaces)
    return ((above + reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
