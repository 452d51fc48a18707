"""Tables of estimates for a paper or a page, in LaTeX with booktabs or in Markdown."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple

from spbench._analysis.baselines import baselines_in, describe_baselines, is_own_baseline
from spbench._analysis.configurations import (
    Group,
    by_settings,
    group_by,
    group_on,
    ok_rows,
    varying,
    without_app,
)
from spbench._analysis.estimate_table import EstimateTable, TableLine
from spbench._analysis.estimates import Estimate
from spbench._analysis.metrics import measured, metric_for
from spbench._analysis.rankings import ranked
from spbench._analysis.renaming import Renaming
from spbench._analysis.workloads import by_work, is_paced
from spbench._model.columns import Column, Row
from spbench._model.registry import UNREPLICATED
from spbench._planning.differences import as_text
from spbench._util import latex, markdown
from spbench._util.errors import UsageError
from spbench._util.numbers import figure

_MOST_LATEX_LINES = 40  # A float cannot run over to the next page.
_LONGEST_UNWRAPPED = 22
_MOST_BESIDE_INTERVALS = 2  # With more metrics than this, each interval goes below its figure.
# With graphicx, a table that is too wide shrinks to the line. Without it, the table still compiles.
_SHRINK = (
    "\\providecommand{\\resizebox}[3]{#3}\n"
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
)
_MARKS = {
    "†": "the machine disturbed some of the runs",
    "‡": "the rate was not sustained",
    ">": "a lower bound",
    "*": "too few items for the percentile",
}


class _Cell(NamedTuple):
    figure: str
    interval: str = ""
    is_best: bool = False


class _Line(NamedTuple):
    texts: list[str]
    cells: list[_Cell]
    starts_block: bool  # The lines of a block did the same work, and one of them is the best.


@dataclass(frozen=True)
class _Table:
    caption: str
    label: str
    headings: list[str]
    metrics: list[Column]
    lines: list[_Line]


def usual_metrics(rows: Sequence[Row]) -> list[str]:
    """Throughput, the speed-up where runs have a baseline, and the p99 of each kind of run."""
    unpaced = [row for row in rows if row["response_p99_ms"] is None]
    times = [*measured(unpaced, "latency_p99_ms"), *measured(rows, "response_p99_ms")]
    relative = ["speedup"] * any(row.get("speedup") not in (None, 1) for row in rows)
    return ["throughput", *relative * bool(baselines_in(rows)), *times]


def _cell(estimate: Estimate | None, is_best: bool) -> _Cell:
    if estimate is None:
        return _Cell(figure(None))
    ends = estimate.interval
    interval = f"[{figure(ends[0])}, {figure(ends[1])}]" if ends else ""
    return _Cell(estimate.text, interval, is_best)


def _best(block: Sequence[TableLine], metric: Column) -> list[TableLine]:
    """The lines that show the best figure. Alone, or all alike, no line is the best."""
    if block[0].configuration.settings["relative_rate"]:
        return []  # Each was offered a share of its own unpaced rate, so their loads differ.
    if metric.name == "efficiency":
        block = [each for each in block if not is_own_baseline(each.configuration.rows)]
    order = ranked(block, metric)
    held = [each for each in order if not each.runs_not_sustained]
    shown = [_cell(each.estimates[metric], False).figure for each in held]
    best = [each for each, text in zip(held, shown, strict=True) if text == shown[0]]
    return best if len(best) < len(order) else []


def _setting(line: TableLine, column: str) -> str:
    settings = line.configuration.settings
    if column == "nthreads" and settings["pattern"] in UNREPLICATED:
        return "-"
    return as_text(settings[column]) or "-"


def _lines(table: EstimateTable, columns: Sequence[str], renaming: Renaming) -> Iterator[_Line]:
    by_id = {id(line.configuration): line for line in table.lines}
    for groups in by_work(line.configuration for line in table.lines):
        block = [by_id[id(each)] for each in groups]
        best = {metric: _best(block, metric) for metric in table.metrics}
        for line in block:
            settings = line.configuration.settings
            name = renaming.of_benchmark(without_app(settings), settings)
            name += "†" * bool(line.disturbed_runs) + "‡" * bool(line.runs_not_sustained)
            texts = [name, *(renaming.of(_setting(line, x)) for x in columns), str(line.runs)]
            cells = [_cell(line.estimates[x], line in best[x]) for x in table.metrics]
            yield _Line(texts, cells, line is block[0])


def _caption(title: str, rows: Sequence[Row], lines: Sequence[_Line]) -> str:
    cells = [cell for line in lines for cell in line.cells]
    marked = "".join(line.texts[0][-2:] for line in lines) + "".join(x.figure for x in cells)
    several = sum(line.starts_block for line in lines) > 1
    sentences = [title.rstrip(".")] * bool(title)
    sentences += ["In brackets: 95% confidence intervals"] * any(each.interval for each in cells)
    sentences += [f"The best{' for the same work and rate' * several} is in bold"] * any(
        x.is_best for x in cells
    )
    sentences += filter(None, [describe_baselines(rows, lambda x: x["benchmark"]).rstrip(".")])
    sentences += [f"{mark}: {meaning}" for mark, meaning in _MARKS.items() if mark in marked]
    return " ".join(f"{each}." for each in sentences)


def _label(name: str, taken: Sequence[str]) -> str:
    """A key for \\ref, of the name's ASCII letters and digits. One that is taken gets a number."""
    first = "tab:" + ("-".join(re.findall("[a-z0-9]+", name.lower())) or "runs")
    numbered = (f"{first}-{number}" for number in count(2))
    return next(each for each in chain([first], numbered) if each not in taken)


def _tables(
    rows: Sequence[Row], names: Sequence[str], title: str | None, renaming: Renaming
) -> list[_Table]:
    """A table for each application, input and machine, with paced runs in one of their own."""
    parts = [
        Group(each.settings, alike)
        for each in group_on(by_settings(ok_rows(rows)), ("app", "input", "machine_id"))
        for alike in group_by(each.rows, is_paced).values()
    ]
    several_machines = len({each.settings["machine_id"] for each in parts}) > 1
    tables: list[_Table] = []
    for part in parts:
        estimates = EstimateTable(part.rows, names)
        if not estimates.metrics:
            continue
        columns = varying([line.configuration for line in estimates.lines])
        lines = list(_lines(estimates, columns, renaming))
        words = [part.settings["app"] or "", *estimates.shared_settings.split(", ")]
        words += [f"machine_id={part.settings['machine_id']}"] * several_machines
        about = renaming.joined(list(filter(None, words)))
        if title is not None:
            about = f"{title.rstrip('.')} ({about})" if title and len(parts) > 1 else title
        headings = [renaming.of(each) for each in ("Benchmark", *columns, "Runs")]
        label = _label(title or part.settings["app"] or "", [each.label for each in tables])
        caption = _caption(about, part.rows, lines)
        tables.append(_Table(caption, label, headings, estimates.metrics, lines))
    if not tables:
        listed = ",".join(metric_for(name, rows).name for name in names)
        raise UsageError(f"-metric {listed}: these runs did not measure that.")
    renaming.warn_of_unused()
    return tables


def _markdown(table: _Table) -> str:
    def shown(cell: _Cell) -> str:
        text = markdown.escape(cell.figure)
        return f"{f'**{text}**' if cell.is_best else text} {markdown.escape(cell.interval)}".strip()

    headings = [*table.headings, *(each.label for each in table.metrics)]
    lines = ([*map(markdown.escape, x.texts), *map(shown, x.cells)] for x in table.lines)
    grid = markdown.table(list(map(markdown.escape, headings)), lines, len(table.headings) - 1)
    # A caption is in italics, so that a "1." at its start begins no list.
    return f"{grid}\n\n*{markdown.escape(table.caption)}*\n" if table.caption else f"{grid}\n"


def _stacked(lines: Sequence[str], align: str) -> str:
    rows = r"\\".join(filter(None, lines))
    return (
        f"\\begin{{tabular}}[{align}]{{@{{}}r@{{}}}}{rows}\\end{{tabular}}" if all(lines) else rows
    )


def _latex_cells(cell: _Cell, is_stacked: bool) -> list[str]:
    text = "--" if cell.figure == "-" else latex.escape(cell.figure).replace("-", "$-$")
    text = f"\\textbf{{{text}}}" if cell.is_best else text
    interval = cell.interval and f"{{\\scriptsize {cell.interval.replace('-', '$-$')}}}"
    return [_stacked([text, interval], "t")] if is_stacked else [text, interval]


def _latex_text(text: str, wraps: bool) -> str:
    """In a column that wraps, a long word such as a path may break anywhere."""
    if not wraps:
        return latex.escape(text)
    words = (r"\allowbreak{}".join(map(latex.escape, textwrap.wrap(x, 6))) for x in text.split())
    return r"\raggedright " + " ".join(words)


def _latex(table: _Table) -> str:
    is_stacked = len(table.metrics) > _MOST_BESIDE_INTERVALS
    columns = zip(*(line.texts for line in table.lines), strict=True)
    longest = [max(map(len, each)) for each in columns]
    wraps = [each > _LONGEST_UNWRAPPED for each in longest]
    texts = "".join(
        f"p{{{0.3 / sum(wraps):.2f}\\linewidth}}" if each else "l" for each in wraps[:-1]
    )
    shape = f"{texts}r" + ("r" if is_stacked else r"r@{\,}l") * len(table.metrics)
    headings = list(map(latex.escape, table.headings))
    for each in table.metrics:
        heading = _stacked(
            [latex.escape(x) for x in (each.title, each.unit and f"({each.unit})")], "b"
        )
        headings.append(heading if is_stacked else f"\\multicolumn{{2}}{{c}}{{{heading}}}")
    has_blocks = not all(line.starts_block for line in table.lines)
    row_height = max(1 + is_stacked, 1 + max(longest) * sum(wraps) // _LONGEST_UNWRAPPED)
    most = max(_MOST_LATEX_LINES // row_height, 1)
    floats = []
    for start in range(0, len(table.lines), most):
        body = []
        for place, line in enumerate(table.lines[start : start + most]):
            body += [r"\midrule"] * (not place or (line.starts_block and has_blocks))
            cells = [x for cell in line.cells for x in _latex_cells(cell, is_stacked)]
            body.append(" & ".join([*map(_latex_text, line.texts, wraps), *cells]) + r" \\")
        caption = latex.escape(table.caption + " (Continued.)" * bool(start))
        floats += [
            *(
                r"\begin{table}[htbp]",
                r"\centering\small\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
            ),
            *[f"\\caption{{{caption}}}"] * bool(caption),
            *[f"\\label{{{table.label}}}"] * bool(caption and not start),
            _SHRINK,
            *(
                f"\\begin{{tabular}}{{@{{}}{shape}@{{}}}}",
                r"\toprule",
                " & ".join(headings) + r" \\",
            ),
            *(*body, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""),
        ]
    return "\n".join(floats)


_WRITERS: dict[str, tuple[str, Callable[[_Table], str]]] = {
    "latex": (
        "% The preamble needs \\usepackage{booktabs}, and graphicx to shrink a wide table.\n",
        _latex,
    ),
    "markdown": ("", _markdown),
}


def typeset(
    rows: Sequence[Row], name: str, metrics: Sequence[str], title: str | None, renaming: Renaming
) -> str:
    start, write = _WRITERS[name]
    return start + "\n".join(map(write, _tables(rows, metrics, title, renaming)))
