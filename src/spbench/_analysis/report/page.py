"""One HTML file with the answers, tables, plots, machines and warnings of some runs."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from spbench._analysis.baselines import describe_baselines, is_sequential, with_baselines
from spbench._analysis.configurations import (
    Group,
    by_settings,
    counted,
    group,
    group_on,
    name_of,
    redone_note,
)
from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.estimate_table import EstimateTable
from spbench._analysis.estimates import remembering
from spbench._analysis.explain.differences import configurations_of
from spbench._analysis.explain.explanation import explain
from spbench._analysis.explain.stored import with_stages
from spbench._analysis.metrics import BASELINE, USUAL_METRICS, is_figure, measured
from spbench._analysis.report.answers import answers
from spbench._analysis.report.plots import plots_of
from spbench._model.columns import Row
from spbench._model.notes import note_columns
from spbench._model.warnings import TOO_FEW_ITEMS
from spbench._results.run_files import read_details, read_each, read_stages
from spbench._util.errors import UsageError
from spbench._util.numbers import figure as number
from spbench._util.parallel import results_of
from spbench._version import __version__

# Only this many sections have plots. The others have just their tables.
_MOST_SECTIONS = 12
_MOST_CAMPAIGN_SECTIONS = 48
_MOST_RUNS_LISTED = 1000
_LEAST_RUNS_FOR_PROCESSES = 2000
_MACHINE_TITLES = {
    **{"host": "Host", "cpu": "CPU"},
    **{"logical_cpus": "Logical CPUs", "allowed_cpus": "Allowed CPUs", "cpu_quota": "CPU quota"},
    **{"governor": "Governor", "turbo": "Turbo", "smt": "SMT"},
    **{"memory_gib": "Memory (GiB)", "kernel": "Kernel", "compiler": "Compiler", "flags": "Flags"},
    **{"libraries": "Libraries", "spbench": "spbench", "git_commit": "Commit"},
}


class _Section(NamedTuple):
    heading: str
    table: EstimateTable
    bottlenecks: list[tuple[str, Group, str]]
    plots: list[tuple[str, str]]
    baselines: str


def _bottlenecks(rows: list[Row]) -> list[tuple[str, Group, str]]:
    """Each configuration whose stages were timed, with the sentence on its median run."""
    timed = with_stages(row for row in rows if row["latency_monitor"])
    found, _ = configurations_of([explain(*each) for each in read_each(timed, read_stages)])
    return [(x.name, group([x.typical.row])[0], x.typical.summary) for x in found]


def _whole_notes(rows: list[Row]) -> list[str]:
    """The notes that each configuration has in all of its runs, or in none."""
    groups = group(rows)
    return [
        name
        for name in note_columns(rows)
        if all(
            all(is_figure(row.get(name)) for row in each.rows) or not measured(each.rows, name)
            for each in groups
        )
    ]


@remembering()
def _section(runs: Group, with_plots: bool) -> _Section:
    title = "{app}, input {input}".format(**runs.settings)
    title += f", label {label}" if (label := runs.settings["label"]) else ""
    relative = ["speedup"] * any(BASELINE in x and not is_sequential(x) for x in runs.rows)
    metrics = [USUAL_METRICS[0], *relative, *USUAL_METRICS[1:], *_whole_notes(runs.rows)]
    table = EstimateTable(runs.rows, metrics)
    plots = list(plots_of(runs.rows)) if with_plots else []
    baselines = describe_baselines(runs.rows, lambda row: row["benchmark"]) if relative else ""
    return _Section(title, table, _bottlenecks(runs.rows), plots, baselines)


def _shown(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name} {version or ''}".strip() for name, version in value.items()]
    if isinstance(value, list):
        return [" ".join(map(str, value))]
    if isinstance(value, bool):
        return ["on" if value else "off"]
    return [] if value is None else [str(value)]


def _machines(rows: Sequence[Row]) -> dict[str, Row]:
    """Every value of each machine's facts."""
    machines: dict[str, Row] = {}
    known: list[tuple[object, ...]] = []
    for row, details in read_each((x for x in rows if x["run_dir"]), read_details):
        values = (row["machine_id"], *map(details.machine.get, _MACHINE_TITLES))
        if values not in known:
            known = [values, *known[:100]]
            facts = machines.setdefault(row["machine_id"], defaultdict(dict))
            for title, value in zip(_MACHINE_TITLES.values(), values[1:], strict=True):
                facts[title] |= dict.fromkeys(_shown(value))
    return machines


def _codes(rows: Sequence[Row]) -> Counter[str]:
    return Counter(code for row in rows for code in (row["warnings"] or "").split())


def _warnings(rows: Sequence[Row]) -> dict[str, tuple[int, str]]:
    """For each code, the number of runs that have it, and the message of the first."""
    found = {}
    for code, count in _codes(rows).items():
        having = (x for x in rows if x["run_dir"] and code in (x["warnings"] or "").split())
        messages = (
            each.message
            for _, details in read_each(islice(having, 1), read_details)
            for each in details.warnings
            if each.code == code
        )
        found[code] = count, next(messages, "")
    return found


def _row_warnings(rows: Sequence[Row]) -> dict[str, int]:
    """The warnings to show beside a row. Too few items are marked on the figure that they touch."""
    return {code: count for code, count in _codes(rows).items() if code != TOO_FEW_ITEMS.code}


def render(rows: Sequence[Row], title: str, *, of_campaign: bool = False) -> bytes:
    if not rows:
        raise UsageError("there are no runs.")
    good = by_settings(counted(rows)) if of_campaign else counted(rows)
    good = with_baselines(good, needed=False)
    groups = group_on(good, ("app", "input", "label"))
    plotted = groups[:_MOST_CAMPAIGN_SECTIONS] if of_campaign else groups[-_MOST_SECTIONS:]
    tasks: list[Callable[[], Any]] = [
        partial(_section, runs, any(runs is each for each in plotted)) for runs in groups
    ]
    tasks.append(partial(_machines, rows))
    is_long = len(rows) >= _LEAST_RUNS_FOR_PROCESSES or len(plotted) > 2
    *sections, machines = results_of(tasks) if is_long else [task() for task in tasks]
    lines = [line for each in sections for line in each.table.lines]
    bottlenecks = [found[1:] for each in sections for found in each.bottlenecks]
    script = Path(__file__).with_name("tables.js").read_bytes()
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"number": number, "name": name_of, "warnings": _row_warnings}
    times = sorted(row["started_at"][:16].replace("T", " ") for row in rows if row["started_at"])
    text = environment.get_template("page.html").render(
        title=title,
        version=__version__,
        count=len(rows),
        times=times,
        answers=list(answers(lines, bottlenecks)),
        sections=sections,
        script=script.decode(),
        script_hash=base64.b64encode(hashlib.sha256(script).digest()).decode(),
        failed=[row for row in rows if row["status"] != "ok"],
        disturbed_runs=count_disturbed(good),
        redone_note=redone_note(rows),
        warned=_warnings(rows),
        machines=machines,
        listed=rows[-_MOST_RUNS_LISTED:],
    )
    return text.encode(errors="backslashreplace")
