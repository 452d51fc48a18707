"""What `history` prints: for a terminal, and as Markdown."""

from collections.abc import Sequence

from spbench._analysis.configurations import group_by
from spbench._model.columns import Row
from spbench._ui.tables import print_table
from spbench._util import markdown
from spbench._util.git import abbreviated
from spbench._util.numbers import figure

_HEADERS = ("commit", "subject", "step", "value", "change", "interval", "runs")
_TEXT_COLUMNS = 3


def _cells(row: Row) -> list[str]:
    return [
        abbreviated(row["commit"]),
        row["subject"][:50],
        row["verdict"] or ("" if row["status"] == "ok" else row["status"]),
        figure(row["value"]),
        "" if row["change"] is None else f"{row['change']:.3f}",
        "" if row["low"] is None else f"{row['low']:.3f} to {row['high']:.3f}",
        str(row["runs"]) + f" ({row['disturbed_runs']} disturbed)" * bool(row["disturbed_runs"]),
    ]


def _remarks(rows: Sequence[Row]) -> list[str]:
    remarks = [f"{abbreviated(x['commit'])}: {x['note'].rstrip('.')}." for x in rows if x["note"]]
    if skipped := sum(row["status"] == "skipped" for row in rows):
        remarks.append(f"{skipped:,} of the {len(rows):,} commits were not measured.")
    steps = [
        f"{row['verdict'].capitalize()} at {abbreviated(row['commit'])} ({row['subject']}): "
        f"{row['metric']} changed"
        + ("." if row["change"] is None else f" by {row['change'] - 1:+.1%}.")
        for row in rows
        if row["verdict"] in ("better", "worse")
    ]
    return [*remarks, *(steps or ["No step was confirmed."])]


def print_history(rows: Sequence[Row], as_markdown: bool) -> None:
    series = group_by(rows, lambda row: f"{row['configuration']}, {row['metric']}")
    for number, (title, members) in enumerate(series.items()):
        cells = [_cells(row) for row in members if row["status"] != "skipped"]
        if number:
            print()
        if as_markdown:
            headers = [each.capitalize() for each in _HEADERS]
            escaped = ([markdown.escape(x) for x in each] for each in cells)
            remarks = "\n".join(f"- {markdown.escape(each)}" for each in _remarks(members))
            table = markdown.table(headers, escaped, _TEXT_COLUMNS)
            print(f"### {markdown.escape(title)}", table, remarks, sep="\n\n")
        else:
            print(title, flush=True)
            print_table(_HEADERS, cells, text=range(_TEXT_COLUMNS))
            print("", *_remarks(members), sep="\n")
