"""Stored runs, as DataFrames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from spbench._api import Runs, StrPath

if TYPE_CHECKING:
    import pandas as pd


def load(results: StrPath | None = None, **filters: object) -> pd.DataFrame:
    """The runs in a results folder, in one run's folder or in a CSV file, oldest first.

    That file may be SPBench's general_log.csv.

    The default is `exec`'s: SPBENCH_RESULTS, or `results`. Runs of every status are there, and only
    `ok` ones have figures. A damaged run is left out, with a warning.

    A filter is a column with a value, a list of values, or a function of the value:

        spbench.load(label="wave", nthreads=[1, 2], benchmark="bzip2_*", items=lambda n: n > 99)
    """
    from spbench._results.filters import filter_rows
    from spbench._results.frames import to_frame
    from spbench._results.loading import rows_of

    return to_frame(filter_rows(rows_of(results), filters))


def trace(run: object) -> pd.DataFrame:
    """A run's trace, a row for each interval.

    `run` is a row of what `run` or `load` returned, a frame with just that row, its `run_dir`, or
    a trace.csv.
    """
    from spbench._model.columns import TRACE_COLUMNS
    from spbench._results.frames import folder_in, to_frame
    from spbench._results.run_files import read_trace

    return to_frame(read_trace(folder_in(run)), TRACE_COLUMNS)


def traces(runs: Runs = None) -> pd.DataFrame:
    """The traces of several runs in one frame, with `run_id` and `configuration` on every row."""
    from spbench._analysis.summary import run_file_table
    from spbench._model.columns import TRACE_COLUMNS
    from spbench._results.loading import rows_of
    from spbench._results.run_files import read_trace

    return run_file_table(rows_of(runs), read_trace, TRACE_COLUMNS)


def operators(runs: Runs = None) -> pd.DataFrame:
    """A row for each operator of each `ok` run under `latency_monitor` that was not redone."""
    from spbench._analysis.configurations import counted, warn_of_redone
    from spbench._analysis.summary import run_file_table
    from spbench._model.columns import OPERATOR_COLUMNS
    from spbench._results.loading import rows_of
    from spbench._results.run_files import read_operators

    timed = [row for row in rows_of(runs) if row["latency_monitor"]]
    warn_of_redone(timed)
    return run_file_table(counted(timed), read_operators, OPERATOR_COLUMNS)


def switches(runs: Runs = None) -> pd.DataFrame:
    """A row for each time that `wait="auto"` switched a queue between spinning and blocking."""
    from spbench._analysis.summary import run_file_table
    from spbench._model.columns import SWITCH_COLUMNS
    from spbench._results.loading import rows_of
    from spbench._results.run_files import read_switches

    return run_file_table(
        [row for row in rows_of(runs) if row["switches"]], read_switches, SWITCH_COLUMNS
    )


def sources(runs: Runs = None) -> pd.DataFrame:
    """A row for each source of each run that has several, with its name under `source`.

    They have a run's columns and files, so `trace`, `summarize` and `plot` take them too.
    """
    from spbench._results.frames import to_frame
    from spbench._results.loading import rows_of
    from spbench._results.run_files import read_each, read_sources

    several = [row for row in rows_of(runs) if row["sources"]]
    return to_frame([each for _, rows in read_each(several, read_sources) for each in rows])


def summarize(
    runs: Runs = None,
    metric: str | Sequence[str] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """A row for each configuration and metric: its `value` over the runs, from `low` to `high`.

    Only `ok` runs that were not redone count, and `disturbed_runs` says how many of those were
    disturbed. A percentile is that of the runs' merged histograms. With too few runs or items,
    `low` and `high` are empty. Runs that differ in a setting, a label, a machine or their input's
    contents stay apart, unless `by` names the only columns to keep apart.

    A `metric` may also be a `note_<name>` column, or a numeric column that was added to the frame.
    """
    from spbench._analysis.configurations import counted
    from spbench._analysis.metrics import USUAL_METRICS, metrics_of
    from spbench._analysis.summary import summary_table
    from spbench._results.loading import rows_of

    rows = rows_of(runs)
    return summary_table(rows, metrics_of(metric, USUAL_METRICS, counted(rows)), by, confidence)


def percentiles(
    runs: Runs = None,
    percentiles: float | Sequence[float] = (50, 90, 99, 99.9, 99.99),
    *,
    by: str | Sequence[str] | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """As `summarize`, for any percentiles of `latency_ms` and `response_ms`."""
    from spbench._analysis.summary import percentile_table
    from spbench._results.loading import rows_of

    return percentile_table(rows_of(runs), percentiles, by, confidence)
