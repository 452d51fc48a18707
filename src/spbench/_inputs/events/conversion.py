"""Reads times, keys and values, and writes them as `time,key,value` in milliseconds."""

import mmap
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from spbench._inputs.events.event_times import EventTimes
from spbench._model.observer import Observer
from spbench._model.warnings import ROWS_SKIPPED, VALUES_ROUNDED, RunWarning
from spbench._util.spreadsheets import column_key
from spbench._util.table_cells import Numbers, gaps, refuse_any, where
from spbench._util.table_reader import Table

_NEEDS_QUOTES = re.compile(r'[,"\r\n]|^\s|\s$').search
_NOT_UTF_8 = re.compile("[\udc80-\udcff]").search
_ROWS_AT_ONCE = 100_000


def _open(file: Path, options: Mapping[str, str]) -> tuple[Table, list[int]]:
    """The table, and the places of its times, keys and values."""
    names = {role: options.get(f"{role}_column", role) for role in ("time", "key", "value")}
    flags = {name: f"-param {role}_column=NAME" for role, name in names.items()}
    table = Table.open(file, flags, "surrogateescape")
    while not table.header[-1]:  # A value under no name is most likely the rest of a decimal.
        table.header.pop()
    keys = list(map(column_key, table.header))
    for name in (name for name in names.values() if keys.count(column_key(name)) > 1):
        raise ValueError(f"line {table.header_line}: two columns have the name {name}")
    return table, [keys.index(column_key(name)) for name in names.values()]


def _quoted(key: str) -> str:
    plain = re.sub("\r\n?", "\n", key).replace('"', '""')
    return f'"{plain}"'


def _is_too_large(text: str) -> bool:
    return abs(float(text)) >= 1e20 and Decimal(text).copy_abs() >= 10**20


def _is_rounded(text: str) -> bool:
    if len(text) <= 16 and "e" not in text.lower():
        return False
    _, digits, exponent = Decimal(text).as_tuple()
    return int(exponent) < -15 and any(digits[int(exponent) + 15 :])


def convert(
    file: Path, options: Mapping[str, str], target: Path, observer: Observer
) -> tuple[int, int, list[RunWarning]]:
    """Returns the rows that were skipped, the lateness that would drop no record, and warnings."""
    table, places = _open(file, options)
    times, numbers, lengths = EventTimes(options), Numbers(), [np.zeros(1, np.int64)]
    skipped, first_skipped, first_rounded = 0, 0, 0
    # A later row may change what the times mean, so only the rest of each row is written at first.
    with TemporaryFile(dir=target.parent) as rests, target.open("wb") as out:
        for frame in table.frames():
            time, key, value = (frame[place] for place in places)
            kept = ~(gaps(time) | gaps(value)) & where(key, bool)
            skipped += int((~kept).sum())
            first_skipped = first_skipped or next(iter(frame.index[~kept]), 0)
            times.add(time[kept].rename("the time"))
            key, value = key[kept], numbers.plain(value[kept].rename("the value"))
            for line in key.index[where(key, _NOT_UTF_8)]:
                raise ValueError(f"line {line}: the key is not in UTF-8. Save it as CSV in UTF-8")
            refuse_any(value[where(value, _is_too_large)], "is 10^20 or more")
            first_rounded = first_rounded or next(iter(value.index[where(value, _is_rounded)]), 0)
            rows = zip(key.to_numpy(), value.to_numpy(), strict=True)
            lines = [f",{_quoted(x) if _NEEDS_QUOTES(x) else x},{y}\n".encode() for x, y in rows]
            rests.write(b"".join(lines))
            lengths.append(np.fromiter(map(len, lines), np.int64, len(lines)))
            observer.advance(None, f"{frame.index[-1]:,} lines")
        # Semicolons come with decimal commas, and the other delimiters with points.
        numbers.check_not_thousands(mark := "." if table.delimiter == ";" else ",")
        all_times, starts = times.milliseconds(mark), np.concatenate(lengths).cumsum()
        sorts = options.get("sort") == "true"
        order = all_times.argsort(kind="stable") if sorts else np.arange(len(all_times))
        rests.write(b"\n")  # An empty file cannot be mapped.
        rests.flush()
        out.write(b"time,key,value\n")
        with mmap.mmap(rests.fileno(), 0) as text:
            for some in np.array_split(order, 1 + len(order) // _ROWS_AT_ONCE):
                parts = np.stack([all_times[some], starts[some], starts[some + 1]], 1).tolist()
                out.writelines(b"%d%b" % (time, text[start:end]) for time, start, end in parts)

    warnings = times.warnings()
    if skipped:
        warnings.append(ROWS_SKIPPED(count=skipped, line=first_skipped, file=file))
    if first_rounded:
        warnings.append(VALUES_ROUNDED(line=first_rounded, file=file))
    behind = np.maximum.accumulate(all_times[order]) - all_times[order]
    return skipped, int(behind.max(initial=0)), warnings
