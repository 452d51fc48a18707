"""Gaps, numbers and dates in a table's column, whose index has the line numbers."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

Cells: TypeAlias = "pd.Series[str]"
Times = npt.NDArray[np.int64]

NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,5})?", re.ASCII)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # The mark in 1.234 may separate thousands.
_SURELY_GROUPED = re.compile(
    r"[+-]?\d{1,3}(?:(?:([ '])\d{3})+(?:[.,]\d+)?|(?:([.,])\d{3})+(?!\2)[.,]\d+)"
)
COMPACT_DATE = re.compile(r"(19[7-9]\d|20\d\d)(0[1-9]|1[0-2])(\d\d(\d{4}|\d{6})?)?")
ZONE = re.compile(r"\b(?![AP]M\b)[A-Z]{3,5}$")
UNCLEAR_ORDER = "can be read with the day, the month or the year first"
_GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "-", "--", "\\n"}
_NO_VALUE = re.compile(r"#?n/?a|nan|null|none|[-+]?inf\w*|-+|#[\w/]+[!?]", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_IN_WORDS = re.compile(
    rf"(\w+day,? |[a-z]{{3}},? )?(\d+\w*[ .-]+{_MONTH}|{_MONTH})[ ,-]+\d", re.IGNORECASE
)
_DATE = re.compile(r"(\d{1,4})[./-](\d{1,2})[./-](\d{1,4})(?:[Tt, ]+(.*))?")
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_LEAP_SECOND = re.compile(r"([T ]\d\d:?\d\d:?)60")
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def is_data(text: str) -> bool:
    """Whether a cell is a number or a time, or an attempt at one, and not a name or a title."""
    if _NO_VALUE.fullmatch(text) or _IN_WORDS.match(text):
        return True
    return bool(re.match(r"[-+.,$€£]?\d", text)) and not re.search(r"[^\W\d]{4}", text)


def where(cells: Cells, test: Callable[[str], object]) -> npt.NDArray[np.bool_]:
    return np.fromiter(map(bool, map(test, cells.to_numpy())), bool, len(cells))


def gaps(cells: Cells) -> npt.NDArray[np.bool_]:
    return where(cells, lambda text: not text or text.strip().lower() in _GAPS)


def refuse_any(cells: Cells, cause: str) -> None:
    """Raises ValueError for the first of the cells. The column's name says what the cell is."""
    if len(cells):
        what = f"{cells.name} " * isinstance(cells.name, str)
        raise ValueError(f"line {cells.index[0]}: {what}'{cells.iloc[0][:60]}' {cause}")


def _as_typed_plainly(text: str) -> str:
    """Removes thousands separators that can be nothing else, and typographic digits and signs."""
    plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if match := _SURELY_GROUPED.fullmatch(plain):
        plain = plain.replace(match[1] or match[2], "")
    return plain if NUMBER.fullmatch(plain) else text


class Numbers:
    """The numbers of one file, which must keep to one decimal mark."""

    def __init__(self) -> None:
        self._first: dict[str, Cells] = {}  # This has the first number with each mark.
        self._decimal: set[str] = set()  # These marks are in a number that has no thousands.

    def plain(self, cells: Cells) -> Cells:
        """The same numbers, with decimal points."""
        if not where(cells, NUMBER.fullmatch).all():
            cells = cells.map(_as_typed_plainly)
            cause = "is not a plain number. Remove units, thousands separators and totals"
            refuse_any(cells[~where(cells, NUMBER.fullmatch)], cause)
        together = "".join(cells.to_numpy())
        for mark in (each for each in ".," if each in together and each not in self._decimal):
            marked = cells[cells.str.contains(mark, regex=False)]
            self._first.setdefault(mark, marked[:1])
            if not all(map(GROUPED.fullmatch, marked.to_numpy())):
                self._decimal.add(mark)
        if len(self._first) > 1:
            one, other = sorted(self._first.values(), key=lambda each: each.index[0])
            raise ValueError(
                f"line {other.index[0]}: the file has both {one.iloc[0]} (line {one.index[0]}) and "
                f"{other.iloc[0]}. Use one decimal mark, and no thousands separators"
            )
        return cells.str.replace(",", ".") if "," in together else cells

    def check_not_thousands(self, marks: str) -> None:
        """Refuses the file if one of the marks could separate thousands wherever it stands."""
        cause = "has a mark that may separate thousands or decimals. Remove thousands separators"
        for mark in set(marks) & self._first.keys() - self._decimal:
            refuse_any(self._first[mark], f"{cause}, or write a fourth decimal")


def microseconds(text: str) -> int:
    """The Unix time of a date. A date with no zone is read in UTC, which has no summer time."""
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        from dateutil import parser

        if _LEAP_SECOND.search(text.upper()):
            return microseconds(_LEAP_SECOND.sub(r"\g<1>59", text.upper(), 1)) + 10**6
        # dateutil would read GMT+2 as POSIX does, as two hours behind.
        text = re.sub(r"(?i)\b(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?", r"\1", text)
        zones = dict.fromkeys(ZONE.findall(text), 0)
        moment = parser.parse(
            text, default=datetime(2000, 1, 1), yearfirst=text[:4].isdigit(), tzinfos=zones
        )
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def _in_digits(order: str, text: str) -> int:
    if order == "ymd" and re.match(r"\d{4}-\d\d-\d\d|\d{8}[Tt ]\d\d", text):
        return microseconds(text)
    if not (match := _DATE.fullmatch(text)):
        raise ValueError
    year, month, day = (match[order.index(part) + 1] for part in "ymd")
    # Nobody writes a date with a two-digit year first and dots or slashes.
    short_year_leads = order == "ymd" and len(year) == 2 and text[2] != "-"
    if len(day) > 2 or len(year) not in (2, 4) or short_year_leads:
        raise ValueError
    date = datetime(int(year) + 2000 * (len(year) == 2), int(month), int(day))
    return microseconds(f"{date.date()} {match[4] or '00:00'}")


def on_a_clock(text: str) -> int:
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError
    seconds = float((match[3] or "0").replace(",", "."))
    return 60 * 10**6 * (60 * int(match[1]) + int(match[2])) + round(10**6 * seconds)


def _in_any_form(text: str) -> int:
    if _DATE.fullmatch(text) or NUMBER.fullmatch(text) or not re.search(r"\d", text):
        raise ValueError
    return microseconds(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text)


class Dates:
    """Each way in which all dates so far can be read: with the year, day or month first."""

    def __init__(self) -> None:
        reads: list[Callable[[str], int]] = [partial(_in_digits, x) for x in ("ymd", "dmy", "mdy")]
        self._parts = {read: list[Times]() for read in (*reads, on_a_clock)}
        self._first: Cells | None = None

    def add(self, cells: Cells) -> "Dates":
        if cells.empty:
            return self
        codes, texts = pd.factorize(cells.to_numpy())
        reads, furthest = list(self._parts), 0
        for read in [*reads, _in_any_form] if self._first is None else reads:
            if read not in reads and self._parts:
                break
            times: list[int] = []
            with suppress(ValueError, OverflowError):
                times.extend(map(read, texts))
                self._parts.setdefault(read, []).append(np.array(times, np.int64)[codes])
            if len(times) < len(texts):
                self._parts.pop(read, None)
            furthest = max(furthest, len(times))
        self._first = cells[:1] if self._first is None else self._first
        if not self._parts:
            cause = "is not a time in the form of the others, or is not in the calendar"
            refuse_any(cells[codes == furthest], f"{cause}. Write numbers, or 2024-12-31 23:59")
        return self

    def readings(self) -> list[Times]:
        """The microseconds of all the dates, by each reading that gives other ones."""
        found = (np.concatenate(parts) for parts in self._parts.values() if parts)
        return list({each.tobytes(): each for each in found}.values())

    def only_reading(self, remedy: str) -> Times:
        if len(readings := self.readings()) > 1 and self._first is not None:
            refuse_any(self._first, f"{UNCLEAR_ORDER}. {remedy}")
        return readings[0] if readings else np.zeros(0, np.int64)
