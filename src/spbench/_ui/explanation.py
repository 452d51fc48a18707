"""What `explain` prints."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from spbench._analysis.explain.differences import Configuration, configurations_of, find_differences
from spbench._analysis.explain.explanation import Explanation
from spbench._model.columns import EVENTS, TIMES, Row
from spbench._model.record import Record
from spbench._ui.python_report import PythonReport
from spbench._ui.run_report import RunReport
from spbench._ui.tables import print_table
from spbench._util.numbers import figure

JSON_KEYS = [
    *("run_id", "benchmark", "bottleneck", "summary", "serial_share", "serial_part", "stages"),
    *("split_of", "parts", "bounds", "difference", "throughput", "warnings", "run_dir"),
    *(f"{name}_per_item" for name in EVENTS),
]
_WIDTH = 100
_BAR_WIDTH = 40
_LEAST_SHARE = 0.005  # Smaller parts are added up into one line.


class ExplainReport(PythonReport):
    """Keeps each run's record. A quiet call from Python `collects_notices`, to warn of them."""

    def __init__(self, quiet: bool, collects_notices: bool = False) -> None:
        super().__init__(quiet, as_json=False)
        self.records: list[Record] = []
        self._collects_notices = collects_notices

    def notice(self, message: str) -> None:
        (PythonReport if self._collects_notices else RunReport).notice(self, message)

    def recorded(self, record: Record) -> None:
        super().recorded(record)
        self.records.append(replace(record, trace=[], batches=[], timeline=[], files={}))

    def conclude(self, with_tables: bool = False) -> None:
        super().conclude(with_tables)


def json_rows(explained: Sequence[Explanation], cores: Sequence[int]) -> list[Row]:
    differences = find_differences(configurations_of(explained)[0])
    rows = []
    for each in explained:
        difference = differences.get(each.row["run_id"])
        row = each.row | each.to_json(cores) | {"difference": difference and difference._asdict()}
        rows.append({key: row[key] for key in JSON_KEYS})
    return rows


def print_explanations(explained: Sequence[Explanation], cores: Sequence[int]) -> None:
    """Prints the median run of each configuration, and then how the configurations differ."""
    configurations, shared = configurations_of(explained)
    if shared:
        _print_text(f"Settings: {shared}")
    for each in configurations:
        _print_configuration(each, cores)
    differences = find_differences(configurations)
    for each in configurations:
        if difference := differences.get(each.typical.row["run_id"]):
            _print_text(difference.summary)
    print(flush=True)


def _print_text(text: str) -> None:
    print("\n" + textwrap.fill(text, _WIDTH, break_on_hyphens=False, break_long_words=False))


def _print_configuration(configuration: Configuration, cores: Sequence[int]) -> None:
    run, runs = configuration.typical, configuration.runs
    median = f", the median of {len(runs):,} runs" * (len(runs) > 1)
    marks = "".join(f" [{code}]" for code in (run.row["warnings"] or "").split())
    _print_text(f"{configuration.name}: {figure(run.row['throughput'])} items/s{median}{marks}")
    if run.stages:
        print()
        _print_stages(run)
    if run.parts:
        print()
        _print_parts(run)
    events = ((name, run.row[f"{name}_per_item"]) for name in EVENTS)
    if counted := [f"{figure(x)} {name.replace('_', ' ')}" for name, x in events if x is not None]:
        _print_text(f"For each item: {', '.join(counted)}.")
    if run.item_work_s:
        noun = "workers" if run.sleeps else "cores"
        bounds = [f"{figure(run.bound(cores[0]))} items/s on {cores[0]:,} {noun}"]
        bounds += [f"{figure(run.bound(each))} on {each:,}" for each in cores[1:]]
        _print_text(
            f"The serial share is {run.serial_share:.1%} ({run.serial_part}). Upper bound, not "
            f"measured: {', '.join(bounds)}."
        )
    print(f"\n{run.summary}")  # The sentence stays on one line, so that its flag can be copied.
    if len(verdicts := Counter(each.bottleneck or "too short" for each in runs)) > 1:
        counts = ", ".join(f"{name} in {count}" for name, count in verdicts.most_common())
        _print_text(f"The runs do not agree on the bottleneck: {counts}.")


def _print_stages(run: Explanation) -> None:
    headers = ["stage", "workers", "busy", "service ms", "no core ms", "wait ms", "waiting"]
    lines = [
        [
            each.stage,
            f"{each.workers}{' (serial)' * each.serial}",
            f"{each.busy:.0%}",
            *map(_brief, (each.service_ms, each.no_core_ms, each.wait_ms)),
            f"{each.waiting:,.2f}",
        ]
        for each in run.stages
    ]
    print_table(headers, lines, (0, 1))


def _brief(time_ms: float | None) -> str:
    """A time is shown to a nanosecond at best."""
    return f"{time_ms:.6f}" if time_ms and time_ms < 0.001 else figure(time_ms)


def _print_parts(run: Explanation) -> None:
    total_ms = sum(each.ms for each in run.parts)
    shown = [(each.name, each.ms) for each in run.parts if each.ms >= _LEAST_SHARE * total_ms]
    if (rest_ms := total_ms - sum(ms for _, ms in shown)) > _LEAST_SHARE * total_ms / 10:
        shown.append(("the rest", rest_ms))
    lines = [
        [name, _brief(ms), f"{ms / total_ms:.0%}", "#" * round(_BAR_WIDTH * ms / total_ms)]
        for name, ms in shown
    ]
    lines.append(["all", _brief(total_ms), "", ""])
    print_table([f"mean {TIMES[run.split_of or ''].lower()}", "ms", "share", ""], lines, (0, 3))
