"""Stored runs, as DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from spbench._api import Runs, StrPath

if TYPE_CHECKING:
    import pandas as pd


class _Every:
    def __repr__(self) -> str:
        return "..."


# This default lets every run pass, since None chooses the runs in which the column is empty.
_EVERY: Any = _Every()
Filter: TypeAlias = str | float | Iterable[str | float | None] | Callable[[Any], object] | None


def load(
    results: StrPath | None = None,
    *,
    benchmark: Filter = _EVERY,
    app: Filter = _EVERY,
    ppi: Filter = _EVERY,
    pattern: Filter = _EVERY,
    input: Filter = _EVERY,
    nthreads: Filter = _EVERY,
    batch_items: Filter = _EVERY,
    frequency: Filter = _EVERY,
    label: Filter = _EVERY,
    campaign: Filter = _EVERY,
    status: Filter = _EVERY,
    warnings: Filter = _EVERY,
    **filters: Filter,
) -> pd.DataFrame:
    """The runs in a results folder, in one run's folder or in a CSV file, oldest first.

    That file may be SPBench's general_log.csv.

    The default is `exec`'s: SPBENCH_RESULTS, or `results`. Runs of every status are there, and only
    `ok` ones have figures. A damaged run is left out, with a warning.

    A filter is any column with a value, a list of values, or a function of the value:

        spbench.load(label="wave", nthreads=[1, 2], benchmark="bzip2_*", items=lambda n: n > 99)

    `batch_size` may be "auto", so sort and compare by `batch_items`, which is always a number.
    """
    from spbench._results.filters import filter_rows
    from spbench._results.frames import to_frame
    from spbench._results.loading import rows_of

    named = {
        **{"benchmark": benchmark, "app": app, "ppi": ppi, "pattern": pattern, "input": input},
        **{"nthreads": nthreads, "batch_items": batch_items, "frequency": frequency},
        **{"label": label, "campaign": campaign, "status": status, "warnings": warnings},
    }
    chosen = {name: wanted for name, wanted in named.items() if wanted is not _EVERY}
    return to_frame(filter_rows(rows_of(results), chosen | filters))


def trace(run: Runs) -> pd.DataFrame:
    """A run's trace, a row for each interval.

        spbench.trace(runs.iloc[0]).plot(x="time_s", y="throughput")

    `run` is a row of what `run` or `load` returned, a frame with just that row, its `run_dir`, or
    a trace.csv.
    """
    from spbench._model.columns import TRACE_COLUMNS
    from spbench._results.frames import folder_in, to_frame
    from spbench._results.run_files import read_trace

    return to_frame(read_trace(folder_in(run)), TRACE_COLUMNS)


def traces(runs: Runs = None) -> pd.DataFrame:
    """The traces of several runs in one frame, with `run_id` and `configuration` on every row.

        spbench.traces(runs).groupby("configuration").backlog.max()

    The other columns are those of `trace`, and the run's main settings.
    """
    from spbench._analysis.summary import run_file_table
    from spbench._model.columns import TRACE_COLUMNS
    from spbench._results.loading import rows_of
    from spbench._results.run_files import read_trace

    return run_file_table(rows_of(runs), read_trace, TRACE_COLUMNS)


def operators(runs: Runs = None) -> pd.DataFrame:
    """A row for each operator of each `ok` run under `latency_monitor` that was not redone.

        spbench.operators(spbench.run("lane_sequential", latency_monitor=True))

    `item_mean_ms` is the operator's own time for an item, without any waiting.
    """
    from spbench._analysis.configurations import counted, warn_of_redone
    from spbench._analysis.summary import run_file_table
    from spbench._model.columns import OPERATOR_COLUMNS
    from spbench._results.loading import rows_of
    from spbench._results.run_files import read_operators

    timed = [row for row in rows_of(runs) if row["latency_monitor"]]
    warn_of_redone(timed)
    return run_file_table(counted(timed), read_operators, OPERATOR_COLUMNS)


def switches(runs: Runs = None) -> pd.DataFrame:
    """A row for each time that `wait="auto"` switched a queue between spinning and blocking.

        spbench.switches(spbench.load(wait="auto")).groupby("run_id").size()

    `wait` is the policy that the queue switched to, and `reason` says why.
    """
    from spbench._analysis.summary import run_file_table
    from spbench._model.columns import SWITCH_COLUMNS
    from spbench._results.loading import rows_of
    from spbench._results.run_files import read_switches

    return run_file_table(
        [row for row in rows_of(runs) if row["switches"]], read_switches, SWITCH_COLUMNS
    )


def sources(runs: Runs = None) -> pd.DataFrame:
    """A row for each source of each run that has several, with its name under `source`.

        spbench.sources(runs)[["source", "throughput"]]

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
    baseline: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """A row for each configuration and metric: its `value` over the runs, from `low` to `high`.

        spbench.summarize(spbench.load(label="scaling"), ["throughput", "speedup"])

    Only `ok` runs that were not redone count, and `disturbed_runs` says how many of those were
    disturbed. A percentile is that of the runs' merged histograms. With too few runs or items,
    `low` and `high` are empty. Runs that differ in a setting, a label, a machine or their input's
    contents stay apart, unless `by` names the only columns to keep apart.

    A `metric` may also be a `note_<name>` column, or a numeric column that was added to the frame.
    `speedup` and `efficiency` are relative to the sequential run of the same work, unless
    `baseline` names a benchmark, a PPI, a label or conditions such as "nthreads=1".
    """
    from spbench._analysis.baselines import for_metrics
    from spbench._analysis.configurations import counted
    from spbench._analysis.metrics import USUAL_METRICS, metrics_of
    from spbench._analysis.summary import summary_table
    from spbench._results.loading import rows_of, source_of

    rows = rows_of(runs)
    usual = (*USUAL_METRICS, *["speedup"] * (baseline is not None))
    metrics = metrics_of(metric, usual, counted(rows))
    return summary_table(
        for_metrics(rows, metrics, baseline, source_of(runs)), metrics, by, confidence
    )


def percentiles(
    runs: Runs = None,
    percentiles: float | Sequence[float] = (50, 90, 99, 99.9, 99.99),
    *,
    by: str | Sequence[str] | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """As `summarize`, for any percentiles of `latency_ms` and `response_ms`.

        spbench.percentiles(runs, [50, 99.99])

    `items` is the number of times that each percentile is taken from.
    """
    from spbench._analysis.summary import percentile_table
    from spbench._results.loading import rows_of

    return percentile_table(rows_of(runs), percentiles, by, confidence)
