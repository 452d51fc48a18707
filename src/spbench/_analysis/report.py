"""One HTML file with the tables, plots, machines and warnings of some runs. It loads nothing."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from spbench._analysis.configurations import (
    Group,
    by_settings,
    ended_well,
    group,
    name_of,
    short_names,
)
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.histogram import has_histograms
from spbench._analysis.metrics import USUAL_METRICS
from spbench._analysis.plots import figure, sweeps
from spbench._analysis.plots.style import MOST_LINES
from spbench._model.columns import METRICS, Column, Row
from spbench._results.read import leave_out
from spbench._results.run_files import read_details, with_parts
from spbench._util.errors import UsageError
from spbench._util.numbers import figure as number
from spbench._version import __version__

_MOST_SECTIONS_WITH_PLOTS = 12
_MOST_OF_A_CAMPAIGN = 48
_MOST_RUNS_LISTED = 1000
_LEAST_TRACE_S = 0.9  # at the usual interval, a shorter trace is a few dots
_MACHINE = {
    **{
        "host": "Host",
        "cpu": "CPU",
        "logical_cpus": "Logical CPUs",
        "allowed_cpus": "Allowed CPUs",
    },
    **{"cpu_quota": "CPU quota", "governor": "Governor", "turbo": "Turbo", "smt": "SMT"},
    **{"memory_gib": "Memory (GiB)", "kernel": "Kernel", "compiler": "Compiler", "flags": "Flags"},
    **{"libraries": "Libraries", "spbench": "spbench", "git_commit": "Commit"},
}
_CAPTIONS = {
    "scaling": "Scaling by threads",
    "batches": "By batch size",
    "rate": "By offered rate",
    "operators": "Time per operator",
    "spectrum": "The spectrum of times",
    "trace": "The latest run of each configuration, over time",
}


@dataclass(frozen=True)
class _Section:
    title: str
    shared: str  # settings
    metrics: list[Column]
    lines: list[tuple[str, int, list[Estimate | None]]]  # name, runs and figures
    plots: list[tuple[str, str]]  # caption, and the SVG in base 64


def _kinds(rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    """The plots that have something to show, each with its runs."""
    swept = [kind for kind, points in figure.sweep_lengths(rows).items() if points > 1]
    for kind in swept:
        sweep = sweeps.SWEEPS[kind]
        lines = [each for each in sweep.groups(rows) if len(sweep.points(each.rows)) > 1]
        # By threads, a lone point is a baseline.
        yield kind, rows if kind == "scaling" else [row for each in lines for row in each.rows]
    rows = [row for row in rows if row["run_dir"]]  # SPBench's logs have no folders
    timed = [row for row in rows if row["latency_monitor"]]
    long = [row for row in rows if (row["elapsed_s"] or 0) >= _LEAST_TRACE_S]
    spread = list(filter(has_histograms, rows))
    for kind, chosen in (("operators", timed), ("spectrum", spread), ("trace", long)):
        if chosen and not (swept and len(group(chosen)) > MOST_LINES):
            yield kind, chosen


def _plots(rows: list[Row]) -> Iterator[tuple[str, str]]:
    for kind, chosen in _kinds(rows):
        try:
            axes = figure.draw(kind, chosen, None, None, shown=False)
        except UsageError as error:  # such as for a CSV file whose runs' folders are gone
            leave_out(f"{_CAPTIONS[kind]}: {error}", "That plot")
        else:
            yield _CAPTIONS[kind], base64.b64encode(figure.render(axes[0], "svg")).decode()


def _section(part: Group, with_plots: bool) -> _Section:
    metrics = [
        METRICS[name] for name in USUAL_METRICS if any(row[name] is not None for row in part.rows)
    ]
    groups = group(part.rows)
    (names, shared), lines = short_names(groups), []
    for name, each in zip(names, groups, strict=True):
        repetitions = Repetitions(each.rows)
        lines.append((name, len(each.rows), [repetitions.estimate(metric) for metric in metrics]))
    title = "{app}, input {input}".format(**part.settings)
    title += f", label {label}" if (label := part.settings["label"]) else ""
    return _Section(title, shared, metrics, lines, list(_plots(part.rows)) if with_plots else [])


def _shown(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name} {version or ''}".strip() for name, version in value.items()]
    if isinstance(value, list):
        return [" ".join(map(str, value))]
    return (
        []
        if value is None
        else [("on" if value else "off") if isinstance(value, bool) else str(value)]
    )


def _provenance(
    rows: Sequence[Row],
) -> tuple[dict[str, dict[str, dict[str, None]]], dict[str, Row]]:
    """For each machine, every value that each fact had. For each warning, whom it concerns."""
    machines: dict[str, dict[str, dict[str, None]]] = {}
    warned: dict[str, Row] = {}
    for row, details in with_parts((x for x in rows if x["run_dir"]), read_details):
        facts = machines.setdefault(row["machine_id"], {title: {} for title in _MACHINE.values()})
        for key, title in _MACHINE.items():
            facts[title] |= dict.fromkeys(_shown(details.machine.get(key)))
        for each in details.warnings:
            entry = warned.setdefault(each.code, {"message": each.message, "runs": Counter()})
            entry["runs"][name_of(row)] += 1
    return machines, warned


def render(rows: Sequence[Row], title: str, *, of_campaign: bool = False) -> bytes:
    if not rows:
        raise UsageError("there are no runs.")
    good = by_settings(ended_well(rows)) if of_campaign else ended_well(rows)
    parts = group(good, ("app", "input", "label"))
    plotted = parts[:_MOST_OF_A_CAMPAIGN] if of_campaign else parts[-_MOST_SECTIONS_WITH_PLOTS:]
    machines, warned = _provenance(rows)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"number": number, "name": name_of}
    times = sorted(row["started_at"][:16].replace("T", " ") for row in rows if row["started_at"])
    text = environment.get_template("report.html").render(
        title=title,
        version=__version__,
        count=len(rows),
        times=times,
        sections=[_section(part, any(part is each for each in plotted)) for part in parts],
        failed=[row for row in rows if row["status"] != "ok"],
        warned=warned,
        machines=machines,
        listed=rows[-_MOST_RUNS_LISTED:],
    )
    return text.encode(errors="backslashreplace")
