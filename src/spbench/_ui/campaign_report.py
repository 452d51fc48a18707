"""What `campaign` prints at its end."""

from collections.abc import Sequence

from spbench._analysis.configurations import by_settings, counted, group, group_on, redone_note
from spbench._analysis.estimate_table import EstimateTable, TableLine
from spbench._analysis.estimates import Estimate
from spbench._analysis.metrics import measured
from spbench._model.columns import Row
from spbench._ui.run_report import FEW_ITEMS_NOTE, NOT_SUSTAINED
from spbench._ui.run_warnings import RunWarnings
from spbench._ui.tables import print_table
from spbench._util.numbers import figure

_MOST_LINES = 200


def _cell(estimate: Estimate | None) -> str:
    if estimate is None:
        return figure(None)
    interval = f" ({figure(estimate.low)} to {figure(estimate.high)})" if estimate.interval else ""
    return estimate.text + interval


def _runs(line: TableLine) -> str:
    return (
        f"{line.runs} ({line.disturbed_runs} disturbed)" if line.disturbed_runs else str(line.runs)
    )


def _rate(line: TableLine) -> str:
    count = line.runs_not_sustained
    return NOT_SUSTAINED * bool(count) + f" in {count}" * (0 < count < line.runs)


def _print_section(rows: Sequence[Row], heading: str, warned: RunWarnings) -> bool:
    """Returns whether a percentile was marked as having too few items."""
    paced = [row for row in rows if row["response_p99_ms"] is not None]
    kinds = ["latency"] * (len(paced) < len(rows)) + ["response"] * bool(paced)
    times = [f"{kind}_{statistic}_ms" for kind in kinds for statistic in ("mean", "p99")]
    table = EstimateTable(rows, measured(rows, "throughput", *times))
    columns = {
        "configuration": [x.name for x in table.lines],
        "runs": list(map(_runs, table.lines)),
    }
    columns |= {
        x.heading: [_cell(line.estimates[x]) for line in table.lines] for x in table.metrics
    }
    marks = {
        "rate": list(map(_rate, table.lines)),
        "warnings": [warned.numbers(line.configuration.rows) for line in table.lines],
    }
    columns |= {name: cells for name, cells in marks.items() if any(cells)}
    print(f"\n{heading}, {table.shared_settings}")
    print_table(list(columns), zip(*columns.values(), strict=True))
    return table.has_few_items


def print_summary(rows: Sequence[Row], warned: RunWarnings) -> bool:
    """Prints each configuration's figures with their 95% intervals, unless there are too many.

    Returns whether it did.
    """
    good = by_settings(counted(rows))
    if len(group(good)) > _MOST_LINES:
        return False
    sections = group_on(good, ("label", "app", "input"))
    marked = [
        _print_section(x.rows, "{label}: {app}".format(**x.settings), warned) for x in sections
    ]
    for note in filter(None, (FEW_ITEMS_NOTE * any(marked), redone_note(rows))):
        print(f"\n{note}")
    print(flush=True)
    return True
