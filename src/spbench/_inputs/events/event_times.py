"""The column of times in a table of events. What is ambiguous raises ValueError."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
import pandas as pd

from spbench._model.warnings import TIME_UNIT_SUSPECT, RunWarning
from spbench._util import table_cells
from spbench._util.table_cells import NUMBER, ZONE, Cells, Dates, Numbers, Times, refuse_any, where

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_WHOLE = re.compile(r"[+-]?\d+([.,]0*)?", re.ASCII).fullmatch
# A date needs a year of four digits, and 10.30 may be a time of day or a decimal hour.
_HAS_YEAR = re.compile(r"(?!.*[T ]\d\d?[.,]\d).*?(?<![\d+])(?<!:\d\d[.,-])(?<! -)\d{4}").match
_RECENT_S = 6 * 10**8, 42 * 10**8  # These are the Unix times of 1989 and of 2103.
_COMPACT_FORMATS = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


class EventTimes:
    def __init__(self, options: Mapping[str, str]) -> None:
        self._unit, self._format = options.get("time_unit"), options.get("time_format")
        self._parts, self._is_date = [np.zeros(0, np.int64)], [np.zeros(0, bool)]
        self._dates, self._numbers = Dates(), Numbers()

    def add(self, cells: Cells) -> None:
        is_date = ~where(cells, NUMBER.fullmatch) & (self._format is None)
        times, dates = np.zeros(len(cells), np.int64), cells[is_date]
        times[~is_date] = (self._in_format if self._format else self._of_numbers)(cells[~is_date])
        zoned = where(dates, lambda x: x[-1] > "9" and set(ZONE.findall(x)) - {"UTC", "GMT"})
        refuse_any(dates[zoned], "has a zone's name. Write its offset, as +02:00")
        cause = "is no number, and no plain date with its year. Give its form in -param time_format"
        refuse_any(dates[~where(dates, _HAS_YEAR)], cause)
        self._dates.add(dates)
        self._parts.append(times)
        self._is_date.append(is_date)

    def _in_format(self, cells: Cells) -> Times:
        try:
            dates = pd.to_datetime(cells, format=self._format, utc=True, errors="coerce")
        except (ValueError, re.error) as error:
            raise ValueError(f"-param time_format={self._format}: {error}") from None
        refuse_any(cells[dates.isna()], f"does not fit time_format={self._format}")
        return dates.dt.tz_localize(None).to_numpy().astype("datetime64[ms]").astype(np.int64)

    def _of_numbers(self, cells: Cells) -> Times:
        each_ns, texts = _NANOSECONDS[self._unit or "ms"], cells.to_numpy()
        if "".join(texts).isdigit():
            times = [int(text[:40]) * each_ns // 10**6 for text in texts]
        else:
            cause = "has an exponent, and so may have lost digits. Write them all"
            refuse_any(cells[where(cells, lambda text: "e" in text.lower())], cause)
            if not self._unit:
                remedy = "Give -param time_unit=s, or ms, us or ns, or remove thousands separators"
                refuse_any(cells[~where(cells, _WHOLE)], f"is not whole milliseconds. {remedy}")
            exact = (Fraction(text[:40]) for text in self._numbers.plain(cells))
            times = [math.floor(each * each_ns / 10**6) for each in exact]
        refuse_any(cells[np.array([abs(each) >= 2**62 for each in times], bool)], "is beyond 2^62")
        return np.array(times, np.int64)

    def milliseconds(self, thousands_mark: str) -> Times:
        self._numbers.check_not_thousands(thousands_mark if self._unit else ".,")
        dates = self._dates.only_reading("Give its form, as -param time_format=%d/%m/%Y")
        times = np.concatenate(self._parts)
        times[np.concatenate(self._is_date)] = dates // 1000
        return times

    def warnings(self) -> list[RunWarning]:
        """Numbers are milliseconds, but those that look like something else get a warning."""
        numbers = np.concatenate(self._parts)[~np.concatenate(self._is_date)]
        if self._unit or self._format or not len(numbers):
            return []
        least, most = int(numbers.min()), int(numbers.max())
        digits, sample = len(str(least)), map(str, (least, most, *numbers[:1000]))
        if digits == len(str(most)) and all(map(table_cells.COMPACT_DATE.fullmatch, sample)):
            remedy = f"time_format={_COMPACT_FORMATS[digits]}"
            return [TIME_UNIT_SUSPECT(time=least, like="dates", remedy=remedy)]
        for unit, name in (("s", "seconds"), ("us", "microseconds"), ("ns", "nanoseconds")):
            first_s, last_s = (each * _NANOSECONDS[unit] // 10**9 for each in (least, most))
            if _RECENT_S[0] <= first_s and last_s < _RECENT_S[1]:
                remedy = f"time_unit={unit}"
                return [TIME_UNIT_SUSPECT(time=least, like=f"Unix {name}", remedy=remedy)]
        return []
