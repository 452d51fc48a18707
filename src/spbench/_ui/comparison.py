"""What `compare` prints: for a terminal, and for a pull request."""

from collections import Counter
from collections.abc import Sequence

from spbench._analysis.verdicts import CONFIDENCE, FAILING
from spbench._model.columns import Row
from spbench._ui.tables import name_or_count, print_table
from spbench._util import markdown
from spbench._util.numbers import figure

_HEADERS = ("configuration", "metric", "verdict", "base", "candidate", "ratio", "interval", "runs")
_TEXT_COLUMNS = 3
_LONGEST_NAME = 60  # A longer name that all rows share is printed above the table.
_HEADLINES = {"regression": "Regression", "inconclusive": "Inconclusive", "pass": "No regression"}


def overall(lines: Sequence[Row]) -> str:
    verdicts = {line["verdict"] for line in lines}
    if verdicts & set(FAILING):
        return "regression"
    return "inconclusive" if "inconclusive" in verdicts else "pass"


def _runs(line: Row) -> str:
    cells = []
    for side in ("base", "candidate"):
        disturbed = line[f"{side}_disturbed_runs"]
        cells.append(f"{line[f'{side}_runs']}{f' ({disturbed} disturbed)' if disturbed else ''}")
    return ", ".join(cells)


def _cells(line: Row) -> list[str]:
    return [
        line["configuration"],
        line["metric"] or "-",
        line["verdict"],
        figure(line["base"]),
        figure(line["candidate"]),
        "-" if line["ratio"] is None else f"{line['ratio']:.3f}",
        "-" if line["low"] is None else f"{line['low']:.3f} to {line['high']:.3f}",
        _runs(line),
    ]


def _remarks(lines: Sequence[Row]) -> list[str]:
    concerned: dict[str, dict[str, None]] = {}
    for line in lines:
        if line["note"]:
            concerned.setdefault(line["note"].rstrip("."), {})[line["configuration"]] = None
    remarks = [
        f"{name_or_count(names)}: {note}{'' if note.endswith('?') else '.'}"
        for note, names in concerned.items()
    ]
    for line in lines:
        if more := line["more_runs"]:
            who, runs = f"{line['configuration']}, {line['metric']}", f"run{'s' * (more > 1)}"
            remarks.append(f"{who}: about {more:,} more {runs} on each side would settle it.")
    return remarks


def _summary(lines: Sequence[Row]) -> str:
    counts = Counter(line["verdict"] for line in lines)
    counted = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    return f"{_HEADLINES[overall(lines)]}: {counted}"


def _method(base: str, candidate: str, threshold: float) -> str:
    return (
        f"Medians of the runs. The ratio is {candidate} over {base}, and the threshold is "
        f"{threshold:g}%. The intervals are at {CONFIDENCE:.0%}."
    )


def print_plain(lines: Sequence[Row], base: str, candidate: str, threshold: float) -> None:
    names = {line["configuration"] for line in lines}
    first_column = 0
    if len(names) == 1 and len(name := names.pop()) > _LONGEST_NAME:
        print(name.replace(" against ", "\nagainst "), end="\n\n")
        first_column = 1
    rows = (_cells(line)[first_column:] for line in lines)
    print_table(_HEADERS[first_column:], rows, text=range(_TEXT_COLUMNS - first_column))
    method = _method(base, candidate, threshold)
    print("", method, *_remarks(lines), f"{_summary(lines)}.", sep="\n")


def _markdown_cells(line: Row) -> list[str]:
    name, metric, verdict, *figures = map(markdown.escape, _cells(line))
    return [name, metric, f"**{verdict}**" if verdict in FAILING else verdict, *figures]


def print_markdown(lines: Sequence[Row], base: str, candidate: str, threshold: float) -> None:
    worst_first = sorted(lines, key=lambda x: (x["verdict"] not in FAILING, x["verdict"] == "same"))
    headers = [each.capitalize() for each in _HEADERS]
    blocks = [
        f"### {_summary(lines)}",
        markdown.table(headers, map(_markdown_cells, worst_first), _TEXT_COLUMNS),
        "\n".join(f"- {markdown.escape(each)}" for each in _remarks(lines)),
        markdown.escape(_method(base, candidate, threshold)),
    ]
    print("\n\n".join(filter(None, blocks)))
