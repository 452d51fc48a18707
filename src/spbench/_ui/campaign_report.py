"""What `campaign` prints at its end."""

from collections.abc import Sequence

from spbench._analysis.configurations import by_settings, ended_well, group, short_names
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._model.columns import METRICS, Row
from spbench._ui.tables import print_table
from spbench._util.numbers import figure

_MOST_LINES = 200
_FIGURES = {
    "throughput": "items/s",
    "latency_mean_ms": "latency ms",
    "response_mean_ms": "response ms",
}


def _cell(estimate: Estimate | None) -> str:
    if estimate is None or estimate.high is None:
        return figure(estimate.value if estimate else None)
    return f"{figure(estimate.value)} ± {figure(estimate.high - estimate.value)}"


def print_summary(rows: Sequence[Row]) -> None:
    """Each configuration's means, with their 95% intervals."""
    parts = group(good := by_settings(ended_well(rows)), ("label", "app", "input"))
    if len(group(good)) > _MOST_LINES:
        return
    for part in parts:
        groups = group(part.rows)
        names, shared = short_names(groups)
        figures = [key for key in _FIGURES if any(row[key] is not None for row in part.rows)]
        print(f"\n{part.settings['label']}: {part.settings['app']}, {shared}")
        lines = []
        for name, each in zip(names, groups, strict=True):
            estimates = (Repetitions(each.rows).estimate(METRICS[key]) for key in figures)
            lines.append([name, str(len(each.rows)), *map(_cell, estimates)])
        print_table(["configuration", "runs", *(_FIGURES[key] for key in figures)], lines)
    print(flush=True)
