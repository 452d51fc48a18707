"""The metrics that -metric names.

A built-in metric is a column that is declared with a title, or is relative to a baseline. A user's
own metric is a note, or a numeric column that was added to a frame. `NAME:higher` or `NAME:lower`
says which is better.
"""

import math
from collections.abc import Iterable, Sequence
from numbers import Real

from spbench._model import notes
from spbench._model.columns import METRICS, NUMBER, RELATIVE, RUN_COLUMNS, Column, Row
from spbench._util import values
from spbench._util.errors import UsageError, suggest

PERCENTILES = {"p50": 50.0, "p90": 90.0, "p99": 99.0, "p999": 99.9}
P99 = "p99"  # This stands for the response time's p99 if runs have one, or else the latency's.
USUAL_METRICS = (
    *("throughput", "latency_mean_ms", "latency_p50_ms", "latency_p99_ms"),
    *("response_mean_ms", "response_p99_ms", "cpu_percent", "peak_rss_mb"),
)
BASELINE = "_baseline"  # A row that has the relative metrics has its Baseline under this key.
_COLUMNS = METRICS | RELATIVE
_BUILT_IN = (*_COLUMNS, P99)
_DIRECTIONS = ("higher", "lower")


def split_direction(name: str) -> tuple[str, str | None]:
    """The metric's column, and the direction that is better if the name gives one."""
    column, colon, direction = name.rpartition(":")
    return (column, direction) if colon and direction in _DIRECTIONS else (name, None)


def parse_metrics(given: object, default: Sequence[str], *, any_column: bool = False) -> list[str]:
    """The names, as far as they can be checked without the runs. `check_own` checks the rest.

    A name must be a built-in metric or a note, unless the runs may have `any_column`.
    """
    names = list(default) if given is None else [str(each) for each in values.parts(given)]
    chosen: dict[str, str] = {}
    for name in names or [""]:
        column, direction = split_direction(name)
        if column in _BUILT_IN:
            fixed = "higher" if metric_for(column, []).more_is_better else "lower"
            if direction not in (None, fixed):
                raise UsageError(f"-metric {name}: {fixed} is always better for {column}.")
        elif column in RUN_COLUMNS or not (any_column or notes.is_note_column(column)):
            raise _no_such_metric(column, [])
        plain = column if column in _BUILT_IN else name
        if chosen.setdefault(column, plain) != plain:
            raise UsageError(f"-metric {name}: {chosen[column]} is given too. Give one of them.")
    return list(chosen.values())


def refuse_relative(names: Iterable[str], command: str) -> None:
    """A test of speed-ups would take their baselines as exact, and so find too many changes."""
    for name in RELATIVE.keys() & set(names):
        raise UsageError(f"-metric {name}: {command} gives ratios itself. Use -metric throughput.")


def _no_such_metric(column: str, own: Iterable[str]) -> UsageError:
    known = [*_BUILT_IN, *own]
    before, colon, _ = column.rpartition(":")
    if colon and (before in known or notes.is_note_column(before)):
        return UsageError(f"-metric {column}: the direction must be :higher or :lower.")
    is_note = column.startswith(notes.PREFIX)
    cause = "none of these runs has that note" if is_note else "there is no such metric"
    if is_note and not any(each.startswith(notes.PREFIX) for each in known):
        return UsageError(f"-metric {column}: {cause}, or any other. Only ok runs have notes.")
    if (noted := notes.note_column(column)) in known:
        return UsageError(f"-metric {column}: {cause}. Did you mean {noted}?")
    return UsageError(f"-metric {column}: {cause}. {suggest(column, known)}")


def is_figure(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _own_columns(rows: Sequence[Row]) -> list[str]:
    """The columns that are not built in, and that hold a number for any of these runs."""
    added = sorted(set().union(*rows) - RUN_COLUMNS.keys())
    return [name for name in added if any(is_figure(row.get(name)) for row in rows)]


def check_own(names: Iterable[str], rows: Sequence[Row]) -> None:
    """Raises UsageError if no run has one of the user's own metrics, or if it is not numeric."""
    for column in (split_direction(name)[0] for name in names if name not in _BUILT_IN):
        having = [row for row in rows if row.get(column) is not None]
        if not having and any(column in row for row in rows):
            raise UsageError(f"-metric {column}: that column is empty in every run that counts.")
        if not having:
            raise _no_such_metric(column, _own_columns(rows))
        for row in having:
            if not is_figure(row[column]):
                raise UsageError(
                    f"-metric {column}: the run {row['run_id']} has {row[column]!r}, which is not "
                    "a finite number. Convert the column to numbers, or leave that run out."
                )


def metrics_of(given: object, default: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """The names, checked against the runs that count."""
    names = parse_metrics(given, default, any_column=True)
    if rows:
        check_own(names, rows)
    return names


def measured(rows: Sequence[Row], *names: str) -> list[str]:
    """The named columns in which any of the runs has a value."""
    return [name for name in names if any(row.get(name) is not None for row in rows)]


def metric_for(name: str, rows: Sequence[Row]) -> Column:
    if name in _COLUMNS:
        return _COLUMNS[name]
    if name != P99:
        column, direction = split_direction(name)
        return Column(column, NUMBER, title=column, more_is_better=direction == "higher")
    paced = all(row["response_p99_ms"] is not None for row in rows)
    return METRICS["response_p99_ms" if rows and paced else "latency_p99_ms"]


def is_own(metric: Column) -> bool:
    """Whether the metric is the user's, so that its unit, sign and noise are unknown."""
    return metric.name not in _COLUMNS


def rises_when_slow(metric: Column) -> bool:
    """Whether the figure may be higher in a run that the machine slowed."""
    return not metric.more_is_better or is_own(metric)


def falls_when_slow(metric: Column) -> bool:
    """Whether the figure may be lower in a slowed run. The CPU share may be lower or higher."""
    return metric.more_is_better or metric.name == "cpu_percent" or is_own(metric)
