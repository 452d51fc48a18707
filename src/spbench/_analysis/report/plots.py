"""The plots that suit a section of the report."""

import base64
import warnings
from collections.abc import Iterator

from spbench._analysis.configurations import group, latest
from spbench._analysis.explain.stored import with_stages
from spbench._analysis.histogram import has_histograms
from spbench._analysis.metrics import measured
from spbench._analysis.plots import figure, timeline
from spbench._analysis.plots.choices import Choices
from spbench._analysis.plots.kinds import sweep_lengths
from spbench._analysis.plots.style import MOST_LINES
from spbench._analysis.plots.sweeps import SWEEPS
from spbench._model.columns import Row
from spbench._results.read import leave_out
from spbench._util.errors import UsageError

_LEAST_TRACE_S = 0.9  # At the usual interval, a shorter trace is a few dots.
_CAPTIONS = {
    "scaling": "Scaling by threads",
    "batches": "By batch size",
    "rate": "By offered rate",
    "tradeoff": "Response time against throughput",
    "operators": "Time per operator",
    "breakdown": "Where the time of an item goes",
    "timeline": "Batches by thread",
    "spectrum": "The spectrum of times",
    "trace": "The latest run of each configuration, over time",
}


def _latest(rows: list[Row], configurations: int) -> list[Row]:
    newest = sorted(group(rows), key=lambda each: latest(each.rows)["run_id"])[-configurations:]
    return [row for each in newest for row in each.rows]


def _kinds(rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    """The plots that have something to show, each with its runs."""
    swept = [kind for kind, points in sweep_lengths(rows).items() if points > 1]
    for kind in swept:
        sweep = SWEEPS[kind]
        lines = [each for each in sweep.groups(rows) if len(sweep.points(each.rows)) > 1]
        # In a plot of scaling, a configuration with one point is kept as a baseline.
        chosen = rows if kind == "scaling" else [row for each in lines for row in each.rows]
        yield "tradeoff" if kind == "rate" and measured(chosen, "response_p99_ms") else kind, chosen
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


def plots_of(rows: list[Row]) -> Iterator[tuple[str, str]]:
    """The caption of each plot, and its SVG in base 64."""
    for kind, chosen in _kinds(rows):
        try:
            with warnings.catch_warnings():
                # The plot's own title says so, and the section's table has every configuration.
                warnings.filterwarnings("ignore", "Only the latest")
                picture = figure.picture(chosen, Choices(kind), "svg")
        except UsageError as error:  # The runs of a CSV file may have lost their folders.
            leave_out(f"{_CAPTIONS[kind]}: {error}", "That plot")
        else:
            yield _CAPTIONS[kind], base64.b64encode(picture).decode()
