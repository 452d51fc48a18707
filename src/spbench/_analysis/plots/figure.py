"""Choosing the kind of plot, laying out its panels, and saving it."""

import io
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spbench._analysis.configurations import counted, group, latest, ok_rows
from spbench._analysis.metrics import measured, metrics_of, split_direction
from spbench._analysis.plots import bars, breakdown, operators, spectrum, sweeps, timeline, trace
from spbench._analysis.plots.style import MOST_LINES
from spbench._model.columns import RUN_COLUMNS, TIMES, Row
from spbench._model.notes import PREFIX
from spbench._util import values
from spbench._util.errors import UsageError, suggest

_OF_STAGES = {"operators": operators, "breakdown": breakdown, "timeline": timeline}
KINDS = ("trace", *sweeps.SWEEPS, "spectrum", *_OF_STAGES, "bars")
FORMATS = ("png", "svg", "pdf")
_WIDTH_IN = 6.6


def sweep_lengths(rows: Sequence[Row]) -> dict[str, int]:
    """For each kind of sweep, the most points that one line would have."""
    return {
        kind: max((len(sweep.points(each.rows)) for each in sweep.groups(rows)), default=0)
        for kind, sweep in sweeps.SWEEPS.items()
    }


def _own_among(metric: object, rows: Sequence[Row]) -> list[str]:
    """The names that stand for a note or an added column. A run has only one value of each."""
    names = [] if metric is None else [split_direction(str(x))[0] for x in values.parts(metric)]
    added = set().union(*rows) - RUN_COLUMNS.keys() if names else set()
    return [name for name in names if name.startswith(PREFIX) or name in added]


def choose_kind(rows: Sequence[Row], metric: object = None) -> str:
    done, own = counted(rows), _own_among(metric, rows)
    if rows and not own and any(latest(rows)[each] for each in ("freq_pattern", "batch_pattern")):
        return "trace"
    lengths = sweep_lengths(done)
    if lengths[longest := max(lengths, key=lambda kind: lengths[kind])] > 1:
        return longest
    if own:
        return "bars"
    if any(row["latency_monitor"] for row in done):
        return "operators"
    timed = measured(done, "latency_mean_ms")  # A query that closes no window has no latency.
    return "spectrum" if timed and len(group(done)) > 1 else "trace"


def _panel_names(kind: str, rows: Sequence[Row], metric: object) -> list[str]:
    given = None if metric is None else [str(each) for each in values.parts(metric)]
    if kind in sweeps.SWEEPS or kind == "bars":
        usual = measured(rows, *sweeps.SWEEPS.get(kind, sweeps.SWEEPS["scaling"]).metrics)
        return metrics_of(metric, usual or ["throughput"], rows)
    for name in _own_among(metric, rows):
        if name not in (*trace.PANELS, *TIMES):
            raise UsageError(
                f"-metric {name}: a run has one value of it, which -kind {kind} cannot show. "
                "Choose bars, scaling, batches or rate."
            )
    if kind in _OF_STAGES:
        if given:
            what = "only their mean times" if kind == "operators" else "only the stages' times"
            raise UsageError(f"-metric: a plot of {kind} shows {what}.")
        return timeline.choose_panels(rows) if kind == "timeline" else [""]
    return (trace.choose_panels if kind == "trace" else spectrum.choose_panels)(rows, given)


def _new_axes(kind: str, rows: Sequence[Row], count: int, shown: bool) -> list[Axes]:
    groups = sweeps.SWEEPS[kind].groups(rows) if kind in sweeps.SWEEPS else group(rows)
    lines = min(len(groups), MOST_LINES)
    heights_in = {"trace": 1.35, "operators": 2.4 + 0.6 * lines, "breakdown": 2.2 + 0.3 * lines}
    heights_in["bars"] = 1 + 0.3 * lines
    panel_height_in = heights_in.get(kind, 2.4)
    size = (_WIDTH_IN, max(count * panel_height_in, 3.2) + 0.9 + 0.17 * lines)
    if shown:
        from matplotlib import pyplot as plt

        figure = plt.figure(figsize=size, layout="constrained")
    else:
        figure = Figure(figsize=size, layout="constrained")
    panels = list(
        figure.subplots(count, sharex=kind not in ("timeline", "bars"), squeeze=False)[:, 0]
    )
    figure.align_ylabels(panels)
    return panels


def draw(kind: str, rows: Sequence[Row], ax: object, metric: object, shown: bool) -> list[Axes]:
    """Draws on `ax`, or on a new figure, which pyplot knows of only if it is to be `shown`."""
    if kind not in KINDS:
        raise UsageError(f"-kind {kind}: there is no such plot. {suggest(kind, KINDS)}")
    # A run that was cut short has a trace, and no other figures.
    if kind != "trace" or counted(rows) or not rows:
        rows = ok_rows(rows)
    names = _panel_names(kind, rows, metric)
    axes = _new_axes(kind, rows, len(names), shown) if ax is None else list(np.ravel(ax))  # type: ignore[call-overload]
    if len(axes) > len(names) or not axes or (metric is not None and len(axes) < len(names)):
        raise UsageError(f"there are {len(axes)} axes for {len(names)} panels: {', '.join(names)}.")
    panels = list(zip(axes, names, strict=False))
    if kind in sweeps.SWEEPS:
        sweeps.draw(kind, rows, panels)
    else:
        modules = {"trace": trace, "spectrum": spectrum, "bars": bars, **_OF_STAGES}
        modules[kind].draw(rows, panels)
    return axes


def format_of(path: Path) -> str:
    if (name := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise UsageError(f"-output {path}: the name must end in .png, .svg or .pdf.")
    return name


def render(axes: Axes, file_format: str) -> bytes:
    file = io.BytesIO()
    figure = axes.get_figure(root=True)
    assert figure
    with mpl.rc_context({"pdf.fonttype": 42}):  # Publishers refuse Type 3 fonts.
        figure.savefig(file, format=file_format, dpi=150)
    return file.getvalue()
