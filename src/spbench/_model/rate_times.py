"""The column of times in a file of rates. What is ambiguous raises ValueError."""

import re
from contextlib import suppress

import numpy as np
import numpy.typing as npt
import pandas as pd

from spbench._util import table_cells
from spbench._util.table_cells import NUMBER, UNCLEAR_ORDER, ZONE, Cells, Dates, Numbers, refuse_any

Seconds = npt.NDArray[np.float64]
_COMPACT_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d)?")
_HOUR_S = 3600


def read_numbers(cells: Cells, points_are_decimal: bool) -> Seconds:
    numbers = Numbers()
    found = numbers.plain(cells).to_numpy().astype(float)
    refuse_any(cells[abs(found) >= 1e300], "is too large")
    if not cells.str.contains("[.,]").all():  # If every value has a mark, the shape is the same.
        numbers.check_not_thousands("," if points_are_decimal else ".,")
    return found


def _shares(times: Seconds) -> bytes:
    return bytes(np.round((times - times.min()) / (np.ptp(times) or 1), 9) + 0.0)


def _of_numbers(cells: Cells, points_are_decimal: bool) -> Seconds:
    """Times from numeric cells, which may be dates or clock times without separators."""
    numbers, texts = read_numbers(cells, points_are_decimal), list(cells)
    if len(set(map(len, texts))) > 1:
        return numbers
    if all(map(table_cells.COMPACT_DATE.fullmatch, texts)):
        with suppress(ValueError):
            dates = (f"{each[:6]}{each[6:8] or '01'}T{each[8:] or '00'}" for each in texts)
            return np.array([table_cells.microseconds(each) / 1e6 for each in dates])
    if all(map(_COMPACT_CLOCK.fullmatch, texts)):
        with_colons = (":".join(re.findall("..", each)) for each in texts)
        clock = np.array([table_cells.on_a_clock(each) / 1e6 for each in with_colons])
        likely = min(texts)[0] == "0" or len(set(np.diff(clock))) == 1
        if likely and clock[0] != clock[-1] and _shares(clock) != _shares(numbers):
            cause = "may be a number or a clock time, and the gaps would differ"
            refuse_any(cells, f"{cause}. Write clock times as 08:45, and numbers as 845.0")
    return numbers


def _check_can_be_sorted(cells: Cells, times: Seconds, is_absolute: bool) -> None:
    steps = np.diff(times, prepend=-np.inf)
    if 2 * (steps > 0).sum() <= len(steps):
        steps = -np.diff(times, prepend=np.inf)
    back = steps <= 0
    at_night = (steps[back] >= -_HOUR_S) & ((times[back] + _HOUR_S) % (24 * _HOUR_S) < 5 * _HOUR_S)
    is_date = not NUMBER.fullmatch(cells.iloc[0])
    if is_absolute and is_date and at_night.all() and ":" in cells.iloc[0]:
        cause = "repeats or goes back at night, as at the clock change that ends summer time"
        remedy = "Write offsets, as +02:00, or export in UTC. With evenly spaced rows, you can also"
        refuse_any(cells[back], f"{cause}. {remedy} remove the column of times")
    if not is_absolute:
        remedy = "If a new day or year starts there, write whole dates such as 2024-12-31 23:59"
        refuse_any(cells[back], f"is repeated, or out of order. {remedy}. Otherwise sort by time")
    refuse_any(cells[pd.Index(times).duplicated()], "is repeated. Keep one row for each time")


def read_times(cells: Cells, points_are_decimal: bool) -> Seconds:
    """The times of the column, which all differ."""
    if len(zones := {each for text in cells for each in ZONE.findall(text)}) > 1:
        raise ValueError(f"its times are in {' and '.join(sorted(zones))}. Write offsets: +02:00")
    if NUMBER.fullmatch(cells.iloc[0]):
        readings = [_of_numbers(cells, points_are_decimal)]
        is_absolute = bool(readings[0].min() >= 10**8)  # Smaller numbers may be hours of a day.
    else:
        readings = [each / 1e6 for each in Dates().add(cells).readings()]
        is_absolute = bool(re.search(r"\d{4}|\d[./-]\d+[./-]\d", cells.iloc[0]))
    ordered = [x for x in readings if (np.diff(x) > 0).all() or (np.diff(x) < 0).all()]
    if len(set(map(_shares, ordered or readings))) > 1:
        refuse_any(cells, f"{UNCLEAR_ORDER}, and the gaps would differ. Write dates as 2024-12-31")
    if not ordered:
        _check_can_be_sorted(cells, readings[0], is_absolute)
    return (ordered or readings)[0]
