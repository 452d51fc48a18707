"""The formats of `export`, and the metrics that each has unless told otherwise."""

import json
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from spbench._analysis.baselines import for_metrics, with_baselines
from spbench._analysis.configurations import counted
from spbench._analysis.export import gbench, trackers, typeset
from spbench._analysis.metrics import USUAL_METRICS, metrics_of
from spbench._analysis.renaming import Renaming
from spbench._model.columns import TIMES, Row
from spbench._model.notes import run_columns
from spbench._planning.plot_options import EXPORT_FORMATS, TABLE_FORMATS
from spbench._results.csv_files import to_csv
from spbench._util import values
from spbench._util.errors import UsageError, suggest

_METRIC_FORMATS = {
    "github-action": (trackers.github_action, ("throughput",)),
    "bencher-v0": (trackers.bencher_v0, USUAL_METRICS),
    **dict.fromkeys(("bencher-v1", "bencher"), (trackers.bencher_v1, USUAL_METRICS)),
    "gbench": (gbench.gbench, USUAL_METRICS),
}


def _strict_json(value: object) -> str:
    try:
        return json.dumps(value, indent=1, allow_nan=False) + "\n"
    except ValueError:
        raise UsageError("these runs have an infinite figure, which JSON cannot hold.") from None


def export(
    rows: Sequence[Row],
    source: Path | None,
    format: str = "csv",
    metric: Sequence[str] | None = None,
    baseline: Sequence[str] | None = None,
    title: str | None = None,
    names: Sequence[str] = (),
) -> str:
    """The runs were read from `source`. The other arguments are the parsed flags of `export`."""
    if format not in EXPORT_FORMATS:
        hint = suggest(format, EXPORT_FORMATS)
        raise UsageError(f"-format {format}: there is no such format. {hint}")
    if not rows:
        raise UsageError("there are no runs.")
    if format in TABLE_FORMATS.values():
        if metric is None:
            rows = with_baselines(rows, baseline, source, needed=baseline is not None)
            metrics = typeset.usual_metrics(counted(rows))
        else:
            metrics = metrics_of(metric, (), counted(rows))
            rows = for_metrics(rows, metrics, baseline, source)
        return typeset.typeset(rows, format, metrics, title, Renaming(names, rows))
    if title is not None or names:
        raise UsageError(f"-title and -names are for latex and markdown, and not for {format}.")
    relative = metric if metric and format in _METRIC_FORMATS else ()
    return _for_another_tool(for_metrics(rows, relative, baseline, source), format, metric)


def _for_another_tool(rows: Sequence[Row], name: str, metric: Sequence[str] | None) -> str:
    if name == "hlog":
        if not find_spec("hdrh"):
            raise UsageError(
                f"hlog needs a package that must be compiled here. Run `{sys.executable} -m pip "
                "install hdrhistogram`."
            )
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
