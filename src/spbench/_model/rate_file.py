"""A CSV file of a real rate: one column of values, or a time and a value on each row."""

import csv
import re
import stat
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from spbench._model.rate_cells import Cell, is_data, read_numbers, read_times
from spbench._util.errors import UsageError, describe
from spbench._util.files import read_text
from spbench._util.table_reader import Line, likely_delimiters, split_lines

MAX_ROWS = 1_000_000
_MAX_BYTES = 100_000_000
_TIME_WORD = r"(time(stamp)?|date(time)?|elapsed|(day|hour|min(ute)?|sec(ond)?)s?|t|ts|s|ms)"
_TIME_NAME = re.compile(rf"{_TIME_WORD}([ _]*[(\[]?{_TIME_WORD}[)\]]?)?", re.IGNORECASE)
_SHAPES = "It must have one column of values, or a column of times and one of values"


def _lines(text: str, delimiter: str) -> list[Line]:
    """The lines that are not comments. A spreadsheet's #N/A starts as a comment does, and stays."""
    lines = ((n, [cell.strip() for cell in cells]) for n, cells in split_lines(text, delimiter))
    return [(number, cells) for number, cells in lines if cells[0][:1] != "#" or is_data(cells[0])]


def _starts_data(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return sum(map(is_data, filled)) >= min(len(filled), 2)


def _is_faulty_data(cells: list[str], has_line_above: bool) -> bool:
    """Whether a line such as `10,high` is faulty data, which would be lost as a header."""
    filled = list(filter(None, cells))
    if len(filled) > 1:
        return any(map(is_data, filled))
    return has_line_above and bool(re.search(r"(^|\s)\W?\d[\d.,]*(\s|$)", filled[0]))


def _split_header(lines: list[Line]) -> tuple[list[str], list[Line]]:
    """The last line above the data, and the data. A title may have some numbers in it."""

    start = next((at for at, (_, cells) in enumerate(lines) if _starts_data(cells)), len(lines))
    while start and _is_faulty_data(lines[start - 1][1], has_line_above=start > 1):
        start -= 1
    return lines[start - 1][1] if start else [], lines[start:]


def _has_decimal_commas(header: list[str], rows: list[Line]) -> bool:
    """Whether `1,5` is one value, where it could also be a time and a value."""
    if len(header) > 1 or not all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(r)) for _, r in rows):
        return False
    pairs = [cells for _, cells in rows if len(cells) == 2]
    gaps = [int(later[0]) - int(earlier[0]) for (_, earlier), (_, later) in pairwise(rows)]
    like_times, like_one_column = min(gaps) > 0 or max(gaps) < 0, header or len(pairs) < len(rows)
    if pairs and like_times == bool(like_one_column):
        raise ValueError(
            f"'{','.join(pairs[0])}' may be one value with a decimal comma, or a time and a value. "
            "Use decimal points, or name both columns in a header"
        )
    return not like_times


def _columns(header: list[str], rows: list[Line]) -> list[tuple[str, list[Cell]]]:
    """The columns with their names, leaving out empty ones, remarks and a row index."""
    width = max(len(cells) for _, cells in rows)
    names = [*header, *[""] * width][:width]
    columns = [
        (name, [Cell(number, "".join(cells[place : place + 1])) for number, cells in rows])
        for place, name in enumerate(names)
    ]
    columns = [(name, cells) for name, cells in columns if any(cell.text for cell in cells)]
    with_data = [each for each in columns if any(is_data(cell.text) for cell in each[1])]
    columns = with_data if len(with_data) > 1 else columns
    if len(columns) == 3 and not columns[0][0] and columns[1][0]:
        return columns[1:]
    if len(columns) > 2:
        number, cells = max(rows, key=lambda row: sum(map(bool, row[1])))
        raise ValueError(
            f"line {number} has {sum(map(bool, cells))} values. {_SHAPES}, and a number with a "
            "comma needs quotes or semicolons"
        )
    return columns


def _time_is_last(columns: list[tuple[str, list[Cell]]]) -> bool:
    dated = [bool(re.search(r"\d[:/]\d|\d-\d+-\d", cells[0].text)) for _, cells in columns]
    named = [bool(_TIME_NAME.fullmatch(name)) for name, _ in columns]
    if any(dated) or any(named):
        return (dated if any(dated) else named) == [False, True]
    if [bool(re.search("time|date", name.lower())) for name, _ in columns] == [False, True]:
        raise ValueError(f"'{columns[1][0]}' may be the time or the rate. Name the times 'time'")
    return False


def _parse(text: str) -> tuple[list[float], list[float]]:
    delimiter = likely_delimiters(text)[0]
    header, rows = _split_header(_lines(text, delimiter))
    if not 2 <= len(rows) <= MAX_ROWS:
        raise ValueError(f"it has {len(rows):,} rows of numbers, and needs from 2 to {MAX_ROWS:,}")
    if delimiter == "," and _has_decimal_commas(header, rows):
        rows = [(number, [",".join(cells)]) for number, cells in rows]
    columns = _columns(header, rows)
    if len(columns) == 2 and _time_is_last(columns):
        columns.reverse()
    points_are_decimal = delimiter == "," and len(columns) == 2
    values = read_numbers(columns[-1][1], points_are_decimal)
    for cell, value in zip(columns[-1][1], values, strict=True):
        if value < 0:
            raise ValueError(f"line {cell.line}: the rate {cell.text} is below 0")
    if min(values) == max(values):
        raise ValueError("all its values are equal, so it has no shape. Use a constant instead")
    if len(columns) == 1:
        return [], values
    times = read_times(columns[0][1], points_are_decimal)
    return (times, values) if times[0] < times[-1] else (times[::-1], values[::-1])


@lru_cache(maxsize=8)
def _read(file: Path, version: tuple[int, int]) -> tuple[list[float], list[float]]:
    # Only digits matter, so a title in another encoding does no harm.
    text = read_text(file, "replace")
    if "\0" in text:
        raise ValueError("it is not text. Save it as CSV in UTF-8")
    return _parse(text)


def read_rate_file(file: Path) -> tuple[list[float], list[float]]:
    """The file's times, which rise, and its values. A file with no times has equal gaps."""
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
            raise ValueError("it must be a regular file, of at most 100 MB")
        return _read(file, (status.st_mtime_ns, status.st_size))
    except OSError as error:
        raise UsageError(f"cannot read {file}: {describe(error)}.") from None
    except (ValueError, csv.Error) as error:
        raise UsageError(f"{file} cannot be read as a rate: {error}.") from None
