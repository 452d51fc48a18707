"""The formats of `export`, and the metrics that each has unless told otherwise."""

import json
from collections.abc import Sequence

from spbench._analysis.configurations import counted
from spbench._analysis.export import gbench, trackers
from spbench._analysis.metrics import USUAL_METRICS, metrics_of
from spbench._model.columns import TIMES, Row
from spbench._model.notes import run_columns
from spbench._results.csv_files import to_csv
from spbench._util import values
from spbench._util.errors import UsageError, suggest

_METRIC_FORMATS = {
    "github-action": (trackers.github_action, ("throughput",)),
    "bencher": (trackers.bencher, USUAL_METRICS),
    "bencher-v0": (trackers.bencher_v0, USUAL_METRICS),
    "gbench": (gbench.gbench, USUAL_METRICS),
}
FORMATS = ("csv", "json", *_METRIC_FORMATS, "hlog", "classic")


def _strict_json(value: object) -> str:
    try:
        return json.dumps(value, indent=1, allow_nan=False) + "\n"
    except ValueError:
        raise UsageError("these runs have an infinite figure, which JSON cannot hold.") from None


def export(rows: Sequence[Row], name: str, metric: object) -> str:
    if name not in FORMATS:
        raise UsageError(f"-format {name}: there is no such format. {suggest(name, FORMATS)}")
    if not rows:
        raise UsageError("there are no runs.")
    if name == "hlog":
        from spbench._analysis.export.hlog import hlog

        return hlog(rows, [str(each) for each in values.parts(metric or list(TIMES))])
    if name in _METRIC_FORMATS:
        write, usual = _METRIC_FORMATS[name]
        metrics = metrics_of(metric, usual, counted(rows))
        if not (exported := write(rows, metrics)):
            raise UsageError(
                f"-metric {','.join(metrics)}: these runs did not measure that, or it is a "
                "percentile and their folders are gone."
            )
        return _strict_json(exported)
    if metric is not None:
        raise UsageError(f"-metric: {name} has every column.")
    if name == "classic":
        from spbench._analysis.export.classic import general_log

        return general_log(rows)
    columns = run_columns(rows)
    if name == "csv":
        return to_csv(columns, rows).decode()
    return _strict_json([{column: row.get(column) for column in columns} for row in rows])
