"""A CSV file of a real rate: one column of values, or a time and a value on each row."""

import re
import stat
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from spbench._model.rate_times import Seconds, read_numbers, read_times
from spbench._util.errors import UsageError, describe
from spbench._util.spreadsheets import column_key
from spbench._util.table_cells import NUMBER, Cells, gaps, is_data, refuse_any, where
from spbench._util.table_reader import Line, as_frame, likely_delimiter, split_lines, text_lines

MAX_ROWS, _MAX_BYTES, _MAX_CELLS = 1_000_000, 100_000_000, 50_000_000
_TIME_WORD = r"(time(stamp)?|date(time)?|elapsed|(day|hour|min(ute)?|sec(ond)?)s?|t|ts|s|ms)"
_TIME_NAME = re.compile(rf"{_TIME_WORD}([ _]*[(\[]?{_TIME_WORD}[)\]]?)?", re.IGNORECASE)
_DATED = re.compile(r"\d[:/]\d|\d-\d+-\d").search
_WITH_UNIT = re.compile(rf"({NUMBER.pattern})\s*((?:[^\W\d]|[%/])\D*)?")
_POWERS = {"": 0, "k": 1, "K": 1, "M": 2, "Mil": 2, "G": 3, "Bil": 3, "T": 4}
Column = tuple[str, Cells]


class RateFile(NamedTuple):
    times: list[float]  # These rise. A file with no times has equal gaps.
    values: list[float]
    notices: list[str]


def _is_value(cell: str) -> bool:
    return is_data(cell) or bool(_WITH_UNIT.fullmatch(cell))


def _starts_data(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    count = sum(map(_is_value if _DATED(filled[0]) and is_data(filled[0]) else is_data, filled))
    return count >= min(len(filled), 2) and not _TIME_NAME.fullmatch(filled[0])


def _is_faulty_data(cells: list[str], below: list[str], has_line_above: bool) -> bool:
    """Whether a line such as `10,high` is faulty data, which would be lost as a header."""
    filled = list(filter(None, cells))
    if len(filled) == 1:
        has_units = _WITH_UNIT.fullmatch(below[0]) and not NUMBER.fullmatch(below[0])
        return bool(
            (has_line_above or has_units) and re.search(r"(^|\s)\W?\d[\d.,]*(\s|$)", filled[0])
        )
    names_dates = not has_line_above and any(
        x and _DATED(y) and not is_data(x) for x, y in zip(cells, below, strict=False)
    )
    return any(map(is_data, filled)) and not (names_dates or any(map(_TIME_NAME.fullmatch, filled)))


def _split_header(lines: list[Line]) -> tuple[list[str], list[Line]]:
    """The last line above the data, and the data. A title may have some numbers in it."""
    start = next((at for at, (_, cells) in enumerate(lines) if _starts_data(cells)), len(lines))
    if len(lines) > start + 1 and _TIME_NAME.fullmatch(lines[start + 1][1][0]):
        return lines[start + 1][1], lines[start + 2 :]  # What looked like data was a title.
    while start and _is_faulty_data(lines[start - 1][1], lines[-1][1], has_line_above=start > 1):
        start -= 1
    return lines[start - 1][1] if start else [], lines[start:]


def _has_decimal_commas(header: list[str], rows: list[Line]) -> bool:
    """Whether `1,5` is one value, where it could also be a time and a value."""
    if len(header) > 1 or not all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(r)) for _, r in rows):
        return False
    pairs = [cells for _, cells in rows if len(cells) == 2]
    steps = [int(later[0]) - int(earlier[0]) for (_, earlier), (_, later) in pairwise(rows)]
    like_times, like_one_column = min(steps) > 0 or max(steps) < 0, header or len(pairs) < len(rows)
    if pairs and like_times == bool(like_one_column):
        raise ValueError(
            f"'{','.join(pairs[0])}' may be one value with a decimal comma, or a time and a value. "
            "Use decimal points, or name both columns in a header"
        )
    return not like_times


def _columns(header: list[str], rows: list[Line]) -> list[Column]:
    """The columns with their names, leaving out empty ones, remarks and a row index."""
    if (width := max(len(cells) for _, cells in rows)) * len(rows) > _MAX_CELLS:
        raise ValueError(f"it has over {_MAX_CELLS:,} cells. Remove the other columns")
    frame = as_frame(rows, width).fillna("")
    named = zip([*header, *[""] * width], (frame[place] for place in frame), strict=False)
    columns = [(name, cells) for name, cells in named if any(cells)]
    with_data = [each for each in columns if any(map(_is_value, each[1]))]
    if len(plain := [each for each in with_data if any(map(is_data, each[1]))]) > 1:
        with_data = plain
    columns = with_data if len(with_data) > 1 else columns
    has_index = len(columns) > 2 and not columns[0][0] and columns[1][0]
    return columns[1:] if has_index and not _DATED(columns[0][1].iloc[0]) else columns


def _choose(columns: list[Column], wanted: str | None) -> tuple[Column | None, Cells]:
    """The column of times, if there is one, and the rates."""
    names = ", ".join(name or "one with no name" for name, _ in columns[:30])
    chosen = [x for x in columns if wanted and column_key(x[0]) == column_key(wanted)]
    if wanted and len(chosen) != 1:
        raise ValueError(f"-rate-column {wanted} must name one of its columns of numbers: {names}")
    if not wanted and len(columns) > 2:
        raise ValueError(
            f"it has {len(columns)} columns: {names}. Name the rate's with -rate-column. A number "
            "with a comma needs quotes or semicolons"
        )
    others = [each for each in columns if not chosen or each is not chosen[0]]
    dated = [each for each in others if _DATED(each[1].iloc[0])]
    times = dated or [each for each in others if _TIME_NAME.fullmatch(each[0])]
    if len(dated) > 1 and chosen and ":" not in dated[0][1].iloc[0]:  # A date, and then a time.
        return (dated[0][0], dated[0][1] + " " + dated[1][1]), chosen[0][1]
    if chosen:
        named = [each for each in others if re.search("(?i)^(unix|epoch)|timestamp", each[0])]
        return next(iter(times or named or others * (len(others) == 1)), None), chosen[0][1]
    if len(columns) == 1:
        return None, columns[0][1]
    if not times and [bool(re.search("time|date", x.lower())) for x, _ in columns] == [False, True]:
        raise ValueError(f"'{columns[1][0]}' may be the time or the rate. Give -rate-column")
    first, second = columns[::-1] if times and times[0] is columns[1] else columns
    return first, second[1]


def _values(cells: Cells, points_are_decimal: bool) -> Seconds:
    """All values must have one unit, which may have a prefix such as k or M."""
    if where(cells, NUMBER.fullmatch).all() or not where(cells, _WITH_UNIT.fullmatch).all():
        return read_numbers(cells, points_are_decimal)
    parts = cells.str.extract(_WITH_UNIT).fillna("")
    units = parts[1].str.replace(" ", "")
    first, distinct = units.iloc[0], set(units)
    endings = (first[start:] for start in range(len(first) + 1))
    shared = next(x for x in endings if all(each.endswith(x) for each in distinct))
    powers = units.str.removesuffix(shared).map(_POWERS)
    refuse_any(cells[powers.isna()], "has another unit than the others. Export plain numbers")
    base = 1024 if shared.startswith("i") else 1000
    return read_numbers(parts[0], points_are_decimal) * base ** powers.to_numpy(float)


def _parse(lines: list[str], wanted: str | None) -> RateFile:
    delimiter, notices = likely_delimiter(lines), []
    found = (
        (n, [x.strip() for x in row]) for n, row in split_lines(lines, delimiter, strict=False)
    )
    # A spreadsheet's #N/A starts as a comment does, and stays.
    header, rows = _split_header([x for x in found if x[1][0][:1] != "#" or is_data(x[1][0])])
    if not 2 <= len(rows) <= MAX_ROWS:
        raise ValueError(f"it has {len(rows):,} rows of numbers, and needs from 2 to {MAX_ROWS:,}")
    if delimiter == "," and _has_decimal_commas(header, rows):
        rows = [(number, [",".join(cells)]) for number, cells in rows]
    columns = _columns(header, rows)
    timed, cells = _choose(columns, wanted)
    points_are_decimal, is_gap = delimiter == "," and len(columns) > 1, gaps(cells)
    rates = pd.Series(_values(cells[~is_gap], points_are_decimal), cells.index[~is_gap])
    refuse_any(cells[~is_gap][rates < 0].rename("the rate"), "is below 0")
    if rates.nunique() < 2:
        raise ValueError("all its values are equal, so it has no shape. Use a constant instead")
    frame = pd.DataFrame({"rate": rates}, cells.index)
    if timed:
        frame["time"] = times = read_times(timed[1].rename("the time"), points_are_decimal)
        if len(set(np.sign(np.diff(times)))) > 1:
            notices.append("its rows were not in order of time, and have been sorted")
        frame = frame.sort_values("time")
    elif len(columns) > 1:
        notices.append("no column has dates or a name such as time, so its rows are evenly spaced")
    if is_gap.any():
        count = f"{is_gap.sum():,}, the first on line {cells.index[is_gap][0]}"
        notices.append(f"the rate before them holds over rows that lack a value ({count})")
    frame = frame.ffill().dropna()
    return RateFile(frame["time"].tolist() if timed else [], frame["rate"].tolist(), notices)


@lru_cache(maxsize=8)
def _read(file: Path, column: str | None, version: tuple[int, int]) -> RateFile:
    # Only digits matter, so a title in another encoding does no harm.
    lines = list(text_lines(file, "replace"))
    for number in (number for number, line in enumerate(lines, 1) if "\0" in line):
        raise ValueError(f"line {number} is not text. Save it as CSV in UTF-8")
    return _parse(lines, column)


def read_rate_file(file: Path, column: str | None = None) -> RateFile:
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
            raise ValueError("it must be a regular file, of at most 100 MB")
        return _read(file, column, (status.st_mtime_ns, status.st_size))
    except OSError as error:
        raise UsageError(f"cannot read {file}: {describe(error)}.") from None
    except ValueError as error:
        raise UsageError(f"{file} cannot be read as a rate: {error}.") from None
