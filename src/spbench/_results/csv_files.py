"""CSV files of results: safe to open in a spreadsheet, and read after one has saved them."""

import csv
import io
import math
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path

from spbench._model.columns import NUMBER, RUN_COLUMNS, SIZE, STATUSES, SWITCH, TEXT, TIME, Row
from spbench._model.notes import PREFIX, is_note_column
from spbench._util.errors import UsageError, describe
from spbench._util.files import read_text
from spbench._util.table_reader import likely_delimiters, split_lines

# A spreadsheet takes such text for a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_PLAIN = re.compile(r"[0-9]{1,99}(?:\.[0-9]+)?").fullmatch
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # The mark in 1.234 may separate thousands.
_STARTS_AS_NUMBER = re.compile(r"\W*\d")
_HEADER_WITHIN_LINES = 20


def to_csv(columns: Iterable[str], rows: Iterable[Row], header: bool = True) -> bytes:
    names, text = list(columns), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([names] if header else [])
    for row in rows:
        cells = (row.get(name) for name in names)
        writer.writerow(f"'{x}" if isinstance(x, str) and _FORMULA.match(x) else x for x in cells)
    return text.getvalue().encode(errors="backslashreplace")  # A path need not be UTF-8.


class _CellParser:
    """Parses the cells of one file, which must keep to one decimal mark."""

    def __init__(self) -> None:
        self._examples: dict[str, str] = {}  # This has the first number with each decimal mark.
        self._only_points = False

    def parse(self, cell: str, kind: str) -> object:
        # Nearly every cell takes this fast path.
        if kind == NUMBER and self._only_points and _PLAIN(cell):
            return float(cell)
        if kind == TEXT:
            return (cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell) or None
        if not (text := cell.strip()):
            return None
        if kind == SWITCH:
            if text.lower() not in ("true", "false", "1", "0"):
                raise ValueError("it is neither True nor False")
            return text.lower() in ("true", "1")
        if kind == TIME:
            return _time(text)
        if kind == SIZE and text.lower() == "auto":
            return "auto"
        return self._number(text) if kind == NUMBER else self._integer(text)

    def _number(self, text: str) -> float:
        number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        if not math.isfinite(number):
            raise ValueError("it is not a plain number. Remove units and thousands separators")
        if mark := "," if "," in text else "." if "." in text else "":
            self._examples.setdefault(mark, text)
            self._only_points = mark == "."
            if len(self._examples) > 1:
                raise ValueError(
                    f"the file has both {' and '.join(self._examples.values())}, so one of the two "
                    "marks may separate thousands. Save it without thousands separators"
                )
        return number

    def _integer(self, text: str) -> int:
        if text.isascii() and text.isdigit():
            return int(text)
        if _GROUPED.fullmatch(text) or not (number := self._number(text)).is_integer():
            raise ValueError("it is not a whole number. Remove thousands separators")
        return int(number)


def _time(text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("it is not an ISO 8601 time. Import that column as text") from None
    return text


def column_key(cell: str) -> str:
    return "_".join(cell.lower().split())


def _find_header(text: str, required: Collection[str]) -> tuple[int, str, str]:
    """The number, the text and the delimiter of the first line that names the required columns."""
    fewest_lacking, delimiters = list(required), likely_delimiters(text)
    for number, line in zip(range(1, _HEADER_WITHIN_LINES), io.StringIO(text, None), strict=False):
        for delimiter in delimiters:
            names = {column_key(x) for _, cells in split_lines(line, delimiter) for x in cells}
            if not (lacking := [name for name in required if name not in names]):
                return number, line, delimiter
            fewest_lacking = min(fewest_lacking, lacking, key=len)
    raise ValueError(f"no header with the column {fewest_lacking[0]} is among its first lines")


def _name_in_header(cell: str) -> str:
    """Notes may differ only in case, so a note's name is kept unless the header was retyped."""
    return cell.strip() if cell.strip().startswith(PREFIX) else column_key(cell)


def _holds_remarks(lines: Iterable[list[str]], place: int) -> bool:
    """Whether the column has text and no number, as one that a person has added for remarks."""
    filled = [cells[place] for cells in lines if place < len(cells) and cells[place].strip()]
    return bool(filled) and not any(map(_STARTS_AS_NUMBER.match, filled))


def _rows(
    text: str, columns: Mapping[str, str], required: Collection[str], with_notes: bool
) -> Iterator[Row]:
    first, line, delimiter = _find_header(text, required)
    spaced = f"{delimiter} " in line
    ((_, header),) = split_lines(line, delimiter, skip_spaces=spaced)
    names, parser = list(map(_name_in_header if with_notes else column_key, header)), _CellParser()
    if twice := [each for each in names if each and names.count(each) > 1]:
        raise ValueError(f"the header names {twice[0]} twice")
    lines: Iterable[tuple[int, list[str]]]
    lines = split_lines(text, delimiter, strict=True, skip_spaces=spaced, above=first)
    if with_notes and (noted := list(filter(is_note_column, names))):
        lines = list(lines)
        body = [cells for _, cells in lines if cells != header]
        figures = (name for name in noted if not _holds_remarks(body, names.index(name)))
        columns = {**columns, **dict.fromkeys(figures, NUMBER)}
    known = [(place, name, columns[name]) for place, name in enumerate(names) if name in columns]
    for number, cells in lines:
        where = f"Line {number}"
        if cells == header:  # Files that were joined repeat their header.
            continue
        # pandas would fill a line that was cut short with empty values.
        if len(cells) <= known[-1][0] or any(map(str.strip, cells[len(names) :])):
            raise ValueError(f"{where}: it has {len(cells)} values, not {len(names)}")
        row: Row = dict.fromkeys(columns)
        for place, name, kind in known:
            try:
                row[name] = parser.parse(cells[place], kind)
            except ValueError as error:
                raise ValueError(f"{where}, {name} '{cells[place]}': {error}") from None
        if lacking := [name for name in required if row[name] is None]:
            raise ValueError(f"{where}: it has no {lacking[0]}. Remove rows that were added")
        yield row


def read_csv(
    file: Path, columns: Mapping[str, str], required: Collection[str], with_notes: bool = False
) -> list[Row]:
    """The file's rows. Columns that it lacks are empty, and those not in `columns` are skipped."""
    try:
        return list(_rows(read_text(file), columns, required, with_notes))
    except OSError as error:
        raise UsageError(f"cannot read {file}: {describe(error)}.") from None
    except UnicodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except (ValueError, csv.Error) as error:
        cause = str(error)[:1].upper() + str(error)[1:]
        raise UsageError(f"{file} cannot be read as results. {cause}.") from None


def read_runs_csv(file: Path) -> list[Row]:
    rows = read_csv(file, RUN_COLUMNS, ("run_id", "status", "benchmark"), with_notes=True)
    for row in rows:
        row["status"] = status = row["status"].strip().lower()
        if status not in STATUSES:
            raise UsageError(f"{file}: the run {row['run_id']} has no such status: {status}.")
        row |= {name: row[name] or "" for name in ("warnings", "params")}
        if (beside := file.absolute().parent / row["run_id"]).is_dir():
            row["run_dir"] = str(beside)
        for name, digits in (("digest", 16), ("machine_id", 12)):
            if row[name] and not re.fullmatch(f"[0-9a-f]{{{digits}}}", row[name]):
                warnings.warn(
                    f"{file}: the {name} {row[name]} is not {digits} hex digits. A spreadsheet may "
                    "have taken it for a number: import that column as text.",
                    stacklevel=2,
                )
    return rows
