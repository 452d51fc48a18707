"""One HTML file with the tables, plots, machines and warnings of some runs. It loads nothing."""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from spbench._analysis.configurations import (
    Group,
    by_settings,
    counted,
    group,
    group_on,
    latest,
    name_of,
    redone_note,
)
from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.estimates import EstimateTable
from spbench._analysis.explain.differences import configurations_of
from spbench._analysis.explain.explanation import explain
from spbench._analysis.explain.stored import with_stages
from spbench._analysis.histogram import has_histograms
from spbench._analysis.metrics import USUAL_METRICS, is_figure, measured
from spbench._analysis.plots import figure, sweeps, timeline
from spbench._analysis.plots.style import MOST_LINES
from spbench._model.columns import Row
from spbench._model.notes import note_columns
from spbench._model.warnings import DISTURBED
from spbench._results.read import leave_out
from spbench._results.run_files import read_details, read_each, read_stages
from spbench._util.errors import UsageError
from spbench._util.numbers import figure as number
from spbench._version import __version__

# Only this many sections have plots. The others have just their tables.
_MOST_SECTIONS = 12
_MOST_CAMPAIGN_SECTIONS = 48
_MOST_RUNS_LISTED = 1000
_LEAST_TRACE_S = 0.9  # At the usual interval, a shorter trace is a few dots.
_MACHINE_TITLES = {
    **{"host": "Host", "cpu": "CPU"},
    **{"logical_cpus": "Logical CPUs", "allowed_cpus": "Allowed CPUs", "cpu_quota": "CPU quota"},
    **{"governor": "Governor", "turbo": "Turbo", "smt": "SMT"},
    **{"memory_gib": "Memory (GiB)", "kernel": "Kernel", "compiler": "Compiler", "flags": "Flags"},
    **{"libraries": "Libraries", "spbench": "spbench", "git_commit": "Commit"},
}
_CAPTIONS = {
    "scaling": "Scaling by threads",
    "batches": "By batch size",
    "rate": "By offered rate",
    "operators": "Time per operator",
    "breakdown": "Where the time of an item goes",
    "timeline": "Batches by thread",
    "spectrum": "The spectrum of times",
    "trace": "The latest run of each configuration, over time",
}


def _kinds(rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    """The plots that have something to show, each with its runs."""
    swept = [kind for kind, points in figure.sweep_lengths(rows).items() if points > 1]
    for kind in swept:
        sweep = sweeps.SWEEPS[kind]
        lines = [each for each in sweep.groups(rows) if len(sweep.points(each.rows)) > 1]
        # In a plot of scaling, a configuration with one point is kept as a baseline.
        yield kind, rows if kind == "scaling" else [row for each in lines for row in each.rows]
    rows = [row for row in rows if row["run_dir"]]  # Runs from SPBench's logs have no folders.
    timed = [row for row in rows if row["latency_monitor"]]
    long = [row for row in rows if (row["elapsed_s"] or 0) >= _LEAST_TRACE_S]
    binned = list(filter(has_histograms, rows))
    for kind, chosen in (("operators", timed), ("spectrum", binned), ("trace", long)):
        if chosen and not (swept and len(group(chosen)) > MOST_LINES):
            yield kind, chosen
    stamped = with_stages(timed)
    if with_latency := [row for row in stamped if row["latency_mean_ms"] is not None]:
        yield "breakdown", _latest(with_latency, MOST_LINES)
    if stamped:
        yield "timeline", _latest(stamped, timeline.MOST_PANELS)


def _latest(rows: list[Row], configurations: int) -> list[Row]:
    newest = sorted(group(rows), key=lambda each: latest(each.rows)["run_id"])[-configurations:]
    return [row for each in newest for row in each.rows]


def _bottlenecks(rows: list[Row]) -> list[tuple[str, str]]:
    """Each configuration whose stages were timed, with the sentence on its median run."""
    found = [explain(*each) for each in read_each(with_stages(rows), read_stages)]
    return [(each.name, each.typical.summary) for each in configurations_of(found)[0]]


def _plots(rows: list[Row]) -> Iterator[tuple[str, str]]:
    """The caption of each plot, and its SVG in base 64."""
    for kind, chosen in _kinds(rows):
        try:
            axes = figure.draw(kind, chosen, None, None, shown=False)
        except UsageError as error:  # The runs of a CSV file may have lost their folders.
            leave_out(f"{_CAPTIONS[kind]}: {error}", "That plot")
        else:
            yield _CAPTIONS[kind], base64.b64encode(figure.render(axes[0], "svg")).decode()


class _Section(NamedTuple):
    heading: str
    table: EstimateTable
    bottlenecks: list[tuple[str, str]]
    plots: list[tuple[str, str]]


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


def _section(runs: Group, with_plots: bool) -> _Section:
    title = "{app}, input {input}".format(**runs.settings)
    title += f", label {label}" if (label := runs.settings["label"]) else ""
    table = EstimateTable(runs.rows, [*USUAL_METRICS, *_whole_notes(runs.rows)])
    plots = list(_plots(runs.rows)) if with_plots else []
    return _Section(title, table, _bottlenecks(runs.rows), plots)


def _shown(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name} {version or ''}".strip() for name, version in value.items()]
    if isinstance(value, list):
        return [" ".join(map(str, value))]
    if isinstance(value, bool):
        return ["on" if value else "off"]
    return [] if value is None else [str(value)]


def _machines_and_warnings(rows: Sequence[Row]) -> tuple[dict[str, Row], dict[str, Row]]:
    """Every value of each machine's facts, and each warning's first message and count of runs."""
    machines: dict[str, Row] = {}
    warned: dict[str, Row] = {}
    for row, details in read_each((x for x in rows if x["run_dir"]), read_details):
        facts = machines.setdefault(row["machine_id"], defaultdict(dict))
        for key, title in _MACHINE_TITLES.items():
            facts[title] |= dict.fromkeys(_shown(details.machine.get(key)))
        for each in details.warnings:
            entry = warned.setdefault(each.code, {"message": each.message, "runs": Counter()})
            entry["runs"][name_of(row)] += 1
    return machines, warned


def render(rows: Sequence[Row], title: str, *, of_campaign: bool = False) -> bytes:
    if not rows:
        raise UsageError("there are no runs.")
    good = by_settings(counted(rows)) if of_campaign else counted(rows)
    groups = group_on(good, ("app", "input", "label"))
    plotted = groups[:_MOST_CAMPAIGN_SECTIONS] if of_campaign else groups[-_MOST_SECTIONS:]
    machines, warned = _machines_and_warnings(rows)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"number": number, "name": name_of}
    environment.tests["disturbed"] = DISTURBED.is_in
    times = sorted(row["started_at"][:16].replace("T", " ") for row in rows if row["started_at"])
    text = environment.get_template("report.html").render(
        title=title,
        version=__version__,
        count=len(rows),
        times=times,
        sections=[_section(runs, any(runs is each for each in plotted)) for runs in groups],
        failed=[row for row in rows if row["status"] != "ok"],
        disturbed_runs=count_disturbed(good),
        redone_note=redone_note(rows),
        warned=warned,
        machines=machines,
        listed=rows[-_MOST_RUNS_LISTED:],
    )
    return text.encode(errors="backslashreplace")
