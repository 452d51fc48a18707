"""What `exec` prints about its runs."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from spbench._model.columns import COLUMNS, ITEMS_FOR_PERCENTILE, TIMES, Row
from spbench._model.record import Record
from spbench._model.registry import UNREPLICATED
from spbench._model.warnings import DISTURBED, RATE_NOT_SUSTAINED, TOO_FEW_ITEMS, RunWarning
from spbench._planning import differences
from spbench._results.layout import FLAME_GRAPH_FILE
from spbench._ui.progress import ProgressDisplay, say
from spbench._ui.run_warnings import RunWarnings
from spbench._ui.tables import print_json, print_table
from spbench._util.numbers import figure

_HEADINGS = {column.name: column.heading for column in COLUMNS if column.heading}


NOT_SUSTAINED = "not sustained"
FEW_ITEMS_NOTE = (
    "* There were fewer than 100 items, so this p99 is just their maximum. Raise -items."
)
_ITEMS_FOR_P99 = ITEMS_FOR_PERCENTILE["p99"]


def _mark(row: Row) -> str:
    """The most of its speed that a disturbed run may have lost, and whether it was made again."""
    percent = row.get("disturbance_percent")
    lost = "yes" if percent is None else f"{math.ceil(percent)}%"
    return ", ".join([lost] * DISTURBED.is_in(row) + ["redone"] * bool(row.get("redone")))


class RunReport(ProgressDisplay):
    def __init__(self, quiet: bool, as_json: bool) -> None:
        super().__init__(quiet)
        self.rows: list[Row] = []
        self._items_needed = _ITEMS_FOR_P99  # The farthest percentile shown needs this many.
        self._as_json = as_json
        self._timed_items: dict[str, int] = {}  # The key is the id of a run or of a source.
        self._sources: dict[str, list[Row]] = {}  # The key is the run's id.
        self._operators: list[tuple[Row, list[Row]]] = []
        self._warnings: list[tuple[Row, RunWarning]] = []
        self._settings: dict[int, Row] = {}  # The key is the identity of the run's row.
        self._inputs: set[tuple[str, str]] = (
            set()
        )  # Each benchmark is here with each of its inputs.
        self._differing: list[str] | None = None
        self._flame_graphs: list[tuple[Row, Path]] = []
        self._disturbed: list[tuple[Row, str]] = []  # Each disturbed run has its own message.

    def shows(self, metrics: object) -> None:
        """Tells of the value of -metric, whose percentiles may need more items than p99 does."""
        if "p999" in str(metrics):
            self._items_needed = ITEMS_FOR_PERCENTILE["p999"]

    def recorded(self, record: Record) -> None:
        row = record.row
        self.rows.append(row)
        self._settings[id(row)] = differences.settings_of(row, record.spec)
        self._differing = None
        self._sources[row["run_id"]] = [each.row for each in record.sources]
        for each in (record, *record.sources):
            latency: Any = (each.histograms or {}).get("latency")
            self._timed_items[each.row["run_id"]] = latency["count"] if latency else 0
        self._inputs.add((row["benchmark"], row["input"]))
        if record.operators:
            self._operators.append((row, record.operators))
        if FLAME_GRAPH_FILE in record.files and row["run_dir"]:
            self._flame_graphs.append((row, Path(row["run_dir"], FLAME_GRAPH_FILE)))
        for warning in record.warnings:
            if warning.code == DISTURBED.code:
                self._disturbed.append((row, warning.message))
            else:
                self._warnings.append((row, warning))
        if row["status"] == "ok":
            checked = self._more_figures(row) + ", output checked" * bool(row["verified"])
            checked += " against SQL" * (row["check"] == "sql")
            marks = ", disturbed" * DISTURBED.is_in(row) + ", redone" * bool(row.get("redone"))
            rate, elapsed_s = figure(row["throughput"]), figure(row["elapsed_s"])
            self.end(f"{rate} items/s in {elapsed_s} s{checked}{marks}")
        else:
            self.end(row["status"])
        if self._as_json:
            print_json([row])

    def _more_figures(self, row: Row) -> str:
        """What a command adds to the progress line of a run that ended well."""
        return ""

    def _swept(self) -> list[str]:
        """The settings in which the runs so far differ."""
        if self._differing is None:
            self._differing = differences.differing(list(self._settings.values()))
        return self._differing

    def name_of(self, row: Row) -> str:
        """What messages call the configuration of one of `rows`."""
        threads = f" with nthreads {row['nthreads']}" if row["pattern"] not in UNREPLICATED else ""
        several_inputs = sum(name == row["benchmark"] for name, _ in self._inputs) > 1
        apart = differences.describe(
            self._settings[id(row)], ["input"] * several_inputs + self._swept()
        )
        return f"{row['benchmark']}{threads}{f' ({apart})' if apart else ''}"

    def problems(self) -> list[str]:
        """One line for each distinct way in which a configuration failed."""
        failed = (row for row in self.rows if row["status"] not in ("ok", "interrupted"))
        return list(dict.fromkeys(f"{self.name_of(row)}: {row['error']}" for row in failed))

    def warnings(self, marks_few_items: bool) -> RunWarnings:
        """A command shows no percentile beyond p99, unless it prints every column as JSON."""

        def matters(row: Row, warning: RunWarning) -> bool:
            if warning.code != TOO_FEW_ITEMS.code or self._as_json:
                return True
            return not marks_few_items and self._timed_items[row["run_id"]] < self._items_needed

        return RunWarnings(each for each in self._warnings if matters(*each))

    def conclude(self, with_tables: bool = True) -> None:
        """Prints the tables first, so that the warnings and errors stay on the screen."""
        self.close()
        if has_table := with_tables and bool(self.rows) and not self.quiet and not self._as_json:
            print()
            self.print_runs()
            for row, operators in self._operators:
                mark = f" (disturbed: {_mark(row)})" if DISTURBED.is_in(row) else ""
                print(f"\nTime per operator, {self.name_of(row)}{mark}:")
                _print_operators(operators)
            print(flush=True)
        self.say_problems(has_table)

    def say_problems(self, has_table: bool) -> None:
        """A table that was printed has the numbers of the warnings, and marks too few items."""
        self.close()
        for line in self.warnings(has_table).lines(self.name_of, numbered=has_table):
            say(line)
        self._say_disturbed()
        for row, file in [] if self.quiet else self._flame_graphs:
            say(f"Flame graph of {self.name_of(row)}: {file}")
        for problem in self.problems():
            say(f"Error: {problem}")

    def _cell(self, row: Row, column: str) -> str:
        if row["status"] != "ok" or row[column] is None:
            return figure(None)
        is_lower_bound = column.startswith("response") and row["backlog_end"]
        is_p99 = column in (f"{kind}_p99_ms" for kind in TIMES)
        has_few_items = is_p99 and self._timed_items[row["run_id"]] < _ITEMS_FOR_P99
        return ">" * bool(is_lower_bound) + figure(row[column]) + "*" * has_few_items

    def _say_disturbed(self) -> None:
        """Gives one warning for all runs, since a busy machine disturbs each by its own amount."""
        if kept := [(row, text) for row, text in self._disturbed if not row.get("redone")]:
            row, message = max(kept, key=lambda each: each[0].get("disturbance_percent") or 0)
            count = f"{len(kept):,} runs were disturbed. The worst was of " * (len(kept) > 1)
            say(f"Warning: {count}{self.name_of(row)}: {message} [{DISTURBED.code}]")
        if redone := sum(bool(row.get("redone")) for row in self.rows):
            which = f"{redone:,} runs were" if redone > 1 else "1 run was"
            say(f"{which} redone. Statistics leave out a stored run with redone=true.")

    def print_runs(self, file: TextIO | None = None) -> None:
        """Prints a line for each run, with the repetitions of a configuration together."""
        together: dict[tuple[str, str], list[Row]] = {}
        for row in self.rows:
            lines_of_run = [row, *self._sources[row["run_id"]]]
            together.setdefault((self.name_of(row), row["input"]), []).extend(lines_of_run)
        rows = [row for each in together.values() for row in each]
        inputs = ["input"] if len({row["input"] for row in rows}) > 1 else []
        status = ["status"] if any(row["status"] != "ok" for row in rows) else []
        figures = [key for key in _HEADINGS if any(row[key] is not None for row in rows)]
        one_each = all(x["late_records"] is None and x["results"] == x["items"] for x in rows)
        if "unanswered" in figures and not any(row["unanswered"] for row in rows):
            figures.remove("unanswered")
        if one_each and "results" in figures:
            figures.remove("results")
        warned = self.warnings(marks_few_items=True)
        marks: dict[str, Callable[[Row], str]] = {
            "rate": lambda row: NOT_SUSTAINED * RATE_NOT_SUSTAINED.is_in(row),
            "disturbed": _mark,
            "warnings": lambda row: warned.numbers([row]),
        }
        marks = {heading: mark for heading, mark in marks.items() if any(map(mark, rows))}
        lines, swept = [], self._swept()
        for row in rows:
            settings = self._settings.get(id(row)) or differences.settings_of(row)
            name = f"  {row['source']}" if row["source"] else row["benchmark"]
            seen = f" ({row['threads_seen']})" if row["threads_seen"] else ""
            line = [name, *(row[key] for key in inputs), f"{row['nthreads']}{seen}"]
            line += [differences.as_text(settings.get(key)) for key in swept]
            line += [row[key] for key in status] + [self._cell(row, key) for key in figures]
            lines.append(line + [mark(row) for mark in marks.values()])
        headers = ["benchmark", *inputs, "nthreads\n(seen)"]
        headers += [*map(differences.heading, swept), *status]
        headers += [_HEADINGS[key] for key in figures] + list(marks)
        print_table(headers, lines, range(1 + len(inputs)), file=file)
        if any(
            cell.endswith("*")
            for line in lines
            for cell in line[len(headers) - len(marks) - len(figures) :]
        ):
            print(FEW_ITEMS_NOTE, file=file)


def _print_operators(operators: list[Row]) -> None:
    total_s = sum(each.get("total_s", 0) for each in operators) or 1
    lines = []
    for each in operators:
        share = f"{each.get('total_s', 0) / total_s:.1%}"
        total, *times = (figure(each.get(x)) for x in ("total_s", "item_mean_ms", "batch_p99_ms"))
        lines.append([each["operator"], str(each["replicas"]), total, share, *times])
    print_table(["operator", "replicas", "total s", "share", "ms/item", "p99 ms/batch"], lines)
