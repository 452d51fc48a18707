"""What `campaign` prints at its end."""

from collections.abc import Sequence

from spbench._analysis.configurations import by_settings, counted, group, group_on, redone_note
from spbench._analysis.estimates import Estimate, EstimateTable, TableLine
from spbench._model.columns import Row
from spbench._ui.tables import print_table
from spbench._util.numbers import figure

_MOST_LINES = 200
_HEADINGS = {
    "throughput": "items/s",
    "latency_mean_ms": "latency ms",
    "response_mean_ms": "response ms",
}


def _cell(estimate: Estimate | None) -> str:
    if estimate is None or estimate.high is None:
        return figure(estimate.value if estimate else None)
    return f"{figure(estimate.value)} ({figure(estimate.low)} to {figure(estimate.high)})"


def _runs(line: TableLine) -> str:
    return (
        f"{line.runs} ({line.disturbed_runs} disturbed)" if line.disturbed_runs else str(line.runs)
    )


def print_summary(rows: Sequence[Row]) -> None:
    """Prints each configuration's means, with their 95% intervals."""
    good = by_settings(counted(rows))
    if len(group(good)) > _MOST_LINES:
        return
    for section in group_on(good, ("label", "app", "input")):
        table = EstimateTable(section.rows, _HEADINGS)
        print(f"\n{section.settings['label']}: {section.settings['app']}, {table.shared_settings}")
        lines = ([x.name, _runs(x), *map(_cell, x.estimates)] for x in table.lines)
        print_table(["configuration", "runs", *(_HEADINGS[x.name] for x in table.metrics)], lines)
    if note := redone_note(rows):
        print(f"\n{note}")
    print(flush=True)
