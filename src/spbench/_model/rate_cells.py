"""Columns of numbers and of times, as people save them. What is ambiguous raises ValueError."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from typing import NamedTuple

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING = re.compile(r"#?n/?a|nan|null|none|[-+]?inf\w*|-+|#[\w/]+[!?]", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_IN_WORDS = re.compile(
    rf"(\w+day,? |[a-z]{{3}},? )?(\d+\w*[ .-]+{_MONTH}|{_MONTH})[ ,-]+\d", re.IGNORECASE
)
_DATE = re.compile(r"(\d{1,4})[./-](\d{1,2})[./-](\d{1,4})(?:[T, ]+(.*))?")
_COMPACT_DATE = re.compile(r"(19[7-9]\d|20\d\d)(0[1-9]|1[0-2])(\d\d(\d{4}|\d{6})?)?")
_COMPACT_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d)?")
_ZONE = re.compile(r"\b(?![AP]M\b)[A-Z]{3,5}$")
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")


class Cell(NamedTuple):
    line: int
    text: str


def is_data(text: str) -> bool:
    """Whether a cell is a number or a time, or an attempt at one, and not a name or a title."""
    if _MISSING.fullmatch(text) or _IN_WORDS.match(text):
        return True
    return bool(re.match(r"[-+.,$€£]?\d", text)) and not re.search(r"[^\W\d]{4}", text)


def read_numbers(cells: Sequence[Cell], points_are_decimal: bool) -> list[float]:
    for line, text in cells:
        if not _NUMBER.fullmatch(text) or abs(float(text.replace(",", "."))) >= 1e300:
            raise ValueError(
                f"line {line}: '{text}' is not a plain number. Remove units, thousands separators, "
                "totals and rows without a value"
            )
    points, commas = ([cell for cell in cells if mark in cell.text] for mark in ".,")
    if points and commas:
        raise ValueError(
            f"it has both {points[0].text} (line {points[0].line}) and {commas[0].text} (line "
            f"{commas[0].line}). Use one decimal mark, and no thousands separators"
        )
    # If every value has such a mark, either reading gives the same shape.
    marked = commas or ([] if points_are_decimal else points)
    if 0 < len(marked) < len(cells) and all(_GROUPED.fullmatch(cell.text) for cell in marked):
        raise ValueError(
            f"line {marked[0].line}: in '{marked[0].text}' the mark may separate thousands or "
            "decimals. Remove thousands separators, or give every value its decimals"
        )
    return [float(cell.text.replace(",", ".")) for cell in cells]


def _seconds(text: str) -> float:
    """The Unix time of a date. A date with no zone is read in UTC, which has no summer time."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser

        zones = dict.fromkeys(_ZONE.findall(text), 0)
        moment = parser.parse(
            text, default=datetime(2000, 1, 1), yearfirst=text[:4].isdigit(), tzinfos=zones
        )
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _in_digits(order: str, text: str) -> float:
    if not (match := _DATE.fullmatch(text)):
        raise ValueError
    year, month, day = (match[order.index(part) + 1] for part in "ymd")
    # Nobody writes a date with a two-digit year first and dots or slashes.
    short_year_leads = order == "ymd" and len(year) == 2 and text[2] != "-"
    if len(day) > 2 or len(year) not in (2, 4) or short_year_leads:
        raise ValueError
    date = datetime(int(year) + 2000 * (len(year) == 2), int(month), int(day))
    return _seconds(f"{date:%Y-%m-%d} {match[4] or '00:00'}")


def _on_a_clock(text: str) -> float:
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError
    return 3600 * int(match[1]) + 60 * int(match[2]) + float((match[3] or "0").replace(",", "."))


def _in_any_form(text: str) -> float:
    if _DATE.fullmatch(text) or _NUMBER.fullmatch(text) or not re.search(r"\d", text):
        raise ValueError
    return _seconds(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text)


_READINGS: tuple[Callable[[str], float], ...] = (
    *(partial(_in_digits, order) for order in ("ymd", "dmy", "mdy")),
    _on_a_clock,
)


def _out_of_order(times: Sequence[float]) -> int | None:
    """The place of the first time that is out of order. The times may rise or fall."""
    rises = sum(later > earlier for earlier, later in pairwise(times))
    sign = 1 if 2 * rises >= len(times) - 1 else -1
    gaps = (sign * (later - earlier) for earlier, later in pairwise(times))
    return next((place for place, gap in enumerate(gaps, 1) if gap <= 0), None)


def _shares(times: Sequence[float]) -> tuple[float, ...]:
    return tuple(round((each - times[0]) / (times[-1] - times[0]), 9) for each in times)


def _readings(cells: Sequence[Cell]) -> list[list[float]]:
    """Each way in which the whole column can be read."""
    found: list[list[float]] = []
    furthest = 0
    for read in (*_READINGS, _in_any_form):
        if read is _in_any_form and found:
            break
        times: list[float] = []
        with suppress(ValueError, OverflowError):
            times.extend(read(cell.text) for cell in cells)
        furthest = max(furthest, len(times))
        found += [times] if len(times) == len(cells) else []
    if not found:
        line, text = cells[furthest]
        raise ValueError(
            f"line {line}: '{text}' is not a time in the form of the others. Use numbers, or dates "
            "such as 2024-12-31 23:59"
        )
    return found


def _of_numbers(cells: Sequence[Cell], points_are_decimal: bool) -> list[float]:
    """Times from numeric cells, which may be dates or clock times without separators."""
    numbers, texts = read_numbers(cells, points_are_decimal), [cell.text for cell in cells]
    if len(set(map(len, texts))) > 1:
        return numbers
    if all(map(_COMPACT_DATE.fullmatch, texts)):
        with suppress(ValueError):
            return [_seconds(f"{each[:6]}{each[6:8] or '01'}T{each[8:] or '00'}") for each in texts]
    if all(map(_COMPACT_CLOCK.fullmatch, texts)):
        clock = [_on_a_clock(":".join(re.findall("..", each))) for each in texts]
        likely = min(texts)[0] == "0" or len({b - a for a, b in pairwise(clock)}) == 1
        if likely and clock[0] != clock[-1] and _shares(clock) != _shares(numbers):
            raise ValueError(
                f"line {cells[0].line}: {texts[0]} may be a number or a clock time, and the gaps "
                "would differ. Write clock times as 08:45, and numbers as 845.0"
            )
    return numbers


def read_times(cells: Sequence[Cell], points_are_decimal: bool) -> list[float]:
    """The times of a column, which must rise throughout or fall throughout."""
    numeric = _NUMBER.fullmatch(cells[0].text)
    if len(zones := {each for cell in cells for each in _ZONE.findall(cell.text)}) > 1:
        raise ValueError(
            f"its times are in {' and '.join(sorted(zones))}. Write offsets, as +02:00"
        )
    readings = [_of_numbers(cells, points_are_decimal)] if numeric else _readings(cells)
    ordered = [times for times in readings if _out_of_order(times) is None]
    if not ordered:
        line, text = cells[max(_out_of_order(times) or 0 for times in readings)]
        raise ValueError(
            f"line {line}: the time {text} is repeated, or out of order. If a new day or year "
            "starts there, write whole dates such as 2024-12-31 23:59. Otherwise sort by time"
        )
    if len({(times[0] < times[-1], _shares(times)) for times in ordered}) > 1:
        raise ValueError(
            f"line {cells[0].line}: dates such as {cells[0].text} can be read with the day, the "
            "month or the year first, and the gaps would differ. Write them as 2024-12-31"
        )
    return ordered[0]
