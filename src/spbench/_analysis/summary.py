"""Tidy tables of what runs measured."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import pandas as pd

from spbench._analysis.baselines import baselines_in
from spbench._analysis.configurations import (
    Group,
    group,
    group_on,
    input_hashes,
    latest,
    named,
    ok_rows,
)
from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.metrics import metric_for
from spbench._analysis.workloads import WORK
from spbench._model.columns import (
    BATCH_ITEMS,
    IDENTITY,
    INTEGER,
    NUMBER,
    RELATIVE,
    RUN_COLUMNS,
    TEXT,
    TIMES,
    Row,
    batch_items,
)
from spbench._results.filters import check_column
from spbench._results.frames import to_frame
from spbench._results.run_files import read_each
from spbench._util import values
from spbench._util.errors import UsageError

_INTERVAL = {"value": NUMBER, "low": NUMBER, "high": NUMBER, "runs": INTEGER}
_RUN_KEYS = (
    *("run_id", "benchmark", "app", "ppi", "pattern", "nthreads", "label", "repetition"),
    *("disturbance_percent", "redone"),
)


def _cells(estimate: Estimate) -> Row:
    return {name: getattr(estimate, name) for name in _INTERVAL}


def _pooled_by(rows: Sequence[Row], keys: Sequence[str]) -> list[Group]:
    """The groups that `by` asks for, with a warning if one pools a file's different contents."""
    groups = group_on(rows, keys)
    for each in groups:
        if changed := input_hashes(part.settings for part in group(each.rows)):
            warnings.warn(
                f"by= pools runs whose input had different contents: {', '.join(changed)}. "
                "Add input_hash to keep them apart.",
                stacklevel=1,
            )
    return groups


def _table(
    rows: Sequence[Row],
    by: object,
    confidence: float,
    columns: Mapping[str, str],
    lines: Callable[[Repetitions, list[Row]], Iterator[Row]],
) -> pd.DataFrame:
    if not 0 < confidence < 1:
        raise UsageError(f"confidence={confidence}: it must lie between 0 and 1, as 0.95 does.")
    keys = IDENTITY if by is None else [check_column(str(each), "by=") for each in values.parts(by)]
    groups = group(ok_rows(rows)) if by is None else _pooled_by(ok_rows(rows), keys)
    found = []
    for name, each in named(groups):
        common = {
            "configuration": name,
            "disturbed_runs": count_disturbed(each.rows),
        } | each.settings
        sizes = [size for row in each.rows if (size := batch_items(row)) is not None]
        common[BATCH_ITEMS] = fmean(sizes) if sizes else None
        if by is None:
            common["input_hash"] = next(iter(input_hashes(each.rows)), None)
            common["source_commit"] = common["source_commit"] or latest(each.rows).get(
                "source_commit"
            )
        found += [line | common for line in lines(Repetitions(each.rows, confidence), each.rows)]
    settings = {
        key: RUN_COLUMNS[key] for key in (*keys, *["input_hash", "source_commit"] * (by is None))
    }
    figures = {**columns, **_INTERVAL, "disturbed_runs": INTEGER}
    return to_frame(found, {"configuration": TEXT, **figures, **settings})


def summary_table(
    rows: Sequence[Row], metrics: Sequence[str], by: object, confidence: float
) -> pd.DataFrame:
    def lines(repetitions: Repetitions, members: list[Row]) -> Iterator[Row]:
        for metric in dict.fromkeys(metric_for(name, members) for name in metrics):
            if estimate := repetitions.estimate(metric):
                baseline = _one_baseline(members) if metric.name in RELATIVE else None
                yield {"metric": metric.name, "baseline": baseline} | _cells(estimate)

    table = _table(rows, by, confidence, {"metric": TEXT, "baseline": TEXT}, lines)
    baselines = table.pop("baseline")
    return table.assign(baseline=baselines) if RELATIVE.keys() & metrics else table


def _one_baseline(rows: Sequence[Row]) -> str:
    """The name of the runs' baseline. Raises UsageError if `by` pools runs with several."""
    if len(group_on(rows, ("nthreads", "workers", *WORK))) > 1 or len(baselines_in(rows)) > 1:
        raise UsageError(
            "by= pools runs with different work, threads or baselines, which have no one speed-up. "
            "Add the columns in which they differ."
        )
    return baselines_in(rows)[0].name


def percentile_table(
    rows: Sequence[Row], percentiles: object, by: object, confidence: float
) -> pd.DataFrame:
    try:
        percents = [values.number(each, 0, 100) for each in values.parts(percentiles)]
    except ValueError as error:
        raise UsageError(f"percentiles={percentiles}: {error}") from None

    def lines(repetitions: Repetitions, _: list[Row]) -> Iterator[Row]:
        for kind in TIMES:
            items = sum(each.count for each in repetitions.histograms(kind))
            for percent in percents:
                if estimate := repetitions.percentile(kind, percent):
                    line = {"metric": f"{kind}_ms", "percentile": percent, "items": items}
                    yield line | _cells(estimate)

    columns = {"metric": TEXT, "percentile": NUMBER, "items": INTEGER}
    return _table(rows, by, confidence, columns, lines)


def run_file_table(
    rows: Sequence[Row], read: Callable[[Path], list[Row]], columns: Mapping[str, str]
) -> pd.DataFrame:
    """The lines that `read` finds in each run's folder, with columns that identify the run."""
    lines = [
        {"configuration": name} | {key: row[key] for key in _RUN_KEYS} | line
        for name, each in named(group(rows))
        for row, file_lines in read_each(each.rows, read)
        for line in file_lines
    ]
    of_the_run = {key: RUN_COLUMNS[key] for key in _RUN_KEYS}
    return to_frame(lines, {"configuration": TEXT, **of_the_run, **columns})
