"""What `exec` prints about its runs."""

from pathlib import Path
from typing import TextIO

from spbench._model.columns import COLUMNS, Row
from spbench._model.record import Record
from spbench._model.registry import UNREPLICATED
from spbench._model.warnings import DISTURBED, RunWarning
from spbench._planning import differences
from spbench._results.layout import FLAME_GRAPH_FILE
from spbench._ui.progress import ProgressDisplay, say
from spbench._ui.tables import name_or_count, print_json, print_table
from spbench._util.numbers import figure

_HEADINGS = {column.name: column.heading for column in COLUMNS if column.heading}


def _cell(row: Row, column: str) -> str:
    is_lower_bound = column.startswith("response") and row["backlog_end"]
    mark = ">" if is_lower_bound and row[column] is not None else ""
    return mark + figure(row[column] if row["status"] == "ok" else None)


def _mark(row: Row) -> str:
    """The most of its speed that a disturbed run may have lost, and whether it was made again."""
    percent = row.get("disturbance_percent")
    lost = "yes" if percent is None else f"{percent:.0f}%"
    return ", ".join([lost] * DISTURBED.is_in(row) + ["redone"] * bool(row.get("redone")))


class RunReport(ProgressDisplay):
    def __init__(self, quiet: bool, as_json: bool) -> None:
        super().__init__(quiet)
        self.rows: list[Row] = []
        self._as_json = as_json
        self._sources: dict[str, list[Row]] = {}  # The key is the run's id.
        self._operators: list[tuple[Row, list[Row]]] = []
        self._warnings: list[tuple[Row, RunWarning]] = []
        self._settings: dict[int, Row] = {}  # The key is the identity of the run's row.
        self._differing: list[str] | None = None
        self._flame_graphs: list[tuple[Row, Path]] = []
        self._disturbed: list[tuple[Row, str]] = []  # Each disturbed run has its own message.

    def recorded(self, record: Record) -> None:
        row = record.row
        self.rows.append(row)
        self._settings[id(row)] = differences.settings_of(row, record.spec)
        self._differing = None
        self._sources[row["run_id"]] = [each.row for each in record.sources]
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
        apart = differences.describe(self._settings[id(row)], self._swept())
        return f"{row['benchmark']}{threads}{f' ({apart})' if apart else ''}"

    def problems(self) -> list[str]:
        """One line for each distinct way in which a configuration failed."""
        failed = (row for row in self.rows if row["status"] not in ("ok", "interrupted"))
        return list(dict.fromkeys(f"{self.name_of(row)}: {row['error']}" for row in failed))

    def conclude(self, with_tables: bool = True) -> None:
        """Prints the tables first, so that the warnings and errors stay on the screen."""
        self._remove_bar()
        if with_tables and self.rows and not self.quiet and not self._as_json:
            print()
            self.print_runs()
            for row, operators in self._operators:
                mark = f" (disturbed: {_mark(row)})" if DISTURBED.is_in(row) else ""
                print(f"\nTime per operator, {self.name_of(row)}{mark}:")
                _print_operators(operators)
            print(flush=True)
        first: dict[tuple[str, str], str] = {}  # A configuration has one message for each code.
        for row, warning in self._warnings:
            first.setdefault((warning.code, self.name_of(row)), warning.message)
        by_message: dict[tuple[str, str], list[str]] = {}
        for (code, name), message in first.items():
            by_message.setdefault((code, message), []).append(name)
        for (code, message), names in sorted(by_message.items(), key=lambda each: each[0][0]):
            say(f"Warning: {name_or_count(names)}: {message} [{code}]")
        self._say_disturbed()
        for row, file in [] if self.quiet else self._flame_graphs:
            say(f"Flame graph of {self.name_of(row)}: {file}")
        for problem in self.problems():
            say(f"Error: {problem}")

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
        if one_each and "results" in figures:
            figures.remove("results")
        marked = any(map(_mark, rows))
        lines, swept = [], self._swept()
        for row in rows:
            settings = self._settings.get(id(row)) or differences.settings_of(row)
            name = f"  {row['source']}" if row["source"] else row["benchmark"]
            seen = f" ({row['threads_seen']})" if row["threads_seen"] else ""
            line = [name, *(row[key] for key in inputs), f"{row['nthreads']}{seen}"]
            line += [differences.as_text(settings.get(key)) for key in swept]
            line += [row[key] for key in status] + [_cell(row, key) for key in figures]
            lines.append(line + [_mark(row)] * marked)
        headers = ["benchmark", *inputs, "nthreads\n(seen)"]
        headers += [*map(differences.heading, swept), *status]
        headers += [_HEADINGS[key] for key in figures] + ["disturbed"] * marked
        print_table(headers, lines, range(1 + len(inputs)), file=file)


def _print_operators(operators: list[Row]) -> None:
    total_s = sum(each.get("total_s", 0) for each in operators) or 1
    lines = []
    for each in operators:
        share = f"{each.get('total_s', 0) / total_s:.1%}"
        total, *times = (figure(each.get(x)) for x in ("total_s", "item_mean_ms", "batch_p99_ms"))
        lines.append([each["operator"], str(each["replicas"]), total, share, *times])
    print_table(["operator", "replicas", "total s", "share", "ms/item", "p99 ms/batch"], lines)
