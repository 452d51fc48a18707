"""How lines look and what they are called, the same in every kind of plot."""

import textwrap
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from spbench._analysis.configurations import Group, short_names
from spbench._analysis.metrics import is_own
from spbench._catalog.built_in import built_in
from spbench._model.columns import Column, Row

# A built-in PPI has its colour in the registry. Other PPIs get one of Paul Tol's muted set.
_OTHER_COLOURS = ("#882255", "#999933", "#44AA99", "#AA4499", "#117733")
_MARKERS = "os^DvPX<>ph*"
_DASHES = ("-", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))  # Plain dashes are kept for target rates.
# A title gives every other setting that the lines share.
_NOT_IN_TITLES = (
    *("item_limit", "duration_s", "warmup_s", "latency_monitor", "writes_output", "executor"),
    *("source", "sources", "user_args", "own_operators", "monitor_ms"),
)
MOST_LINES = len(_MARKERS)

Panels = Sequence[tuple[Axes, str]]  # Each panel has the name of what it shows.


def colour_of(ppi: str | None) -> str:
    own = (each.colour for each in built_in().adapters.values() if each.ppi == ppi)
    return next(own, "") or _OTHER_COLOURS[zlib.crc32(ascii(ppi).encode()) % len(_OTHER_COLOURS)]


@dataclass(frozen=True)
class Line:
    name: str
    rows: list[Row]
    style: dict[str, Any]


def lines_for(groups: Sequence[Group]) -> tuple[list[Line], str]:
    """The lines, and a title of what they share. Lines of one PPI differ in marker and dashes."""
    # Run ids sort by time, but the groups may be in any order.
    began = [min(row["run_id"] or "" for row in each.rows) for each in groups]
    newest = sorted(range(len(groups)), key=began.__getitem__)[-MOST_LINES:]
    drawn = [groups[index] for index in sorted(newest)]
    names, title = short_names(drawn, _NOT_IN_TITLES)
    if len(drawn) < len(groups):
        part = f"the latest {len(drawn)} of {len(groups)} configurations"
        title += f" ({part})"
        warnings.warn(f"Only {part} are drawn. Choose with -bench, -label or -where.", stacklevel=2)
    seen: Counter[str] = Counter()
    lines = []
    for name, each, marker in zip(names, drawn, _MARKERS, strict=False):
        ppi = each.settings["ppi"]
        style = {"color": colour_of(ppi), "marker": marker, "markersize": 4.5}
        style |= {"linestyle": _DASHES[seen[ppi] % len(_DASHES)], "linewidth": 1.4}
        seen[ppi] += 1
        lines.append(Line(name, each.rows, style))
    return lines, title


def wrap(text: str, width: int) -> str:
    """The text in at most three lines. Bytes of a path that are not UTF-8 are escaped."""
    printable = text.encode(errors="backslashreplace").decode()
    lines = textwrap.wrap(printable, width, break_on_hyphens=False)
    return "\n".join(lines if len(lines) <= 3 else [*lines[:2], f"…{lines[-1]}"])


def add_title_and_legend(
    panels: Panels, title: str, entries: Collection[tuple[str, Artist]], note: str = ""
) -> None:
    """The legend goes below the axes, where it covers nothing. No `$` is read as mathematics."""
    panels[0][0].set_title(wrap(title, 90), fontsize="small", parse_math=False)
    names = [wrap(name, 80) for name, _ in entries]
    legend = panels[-1][0].legend(
        [handle for _, handle in entries],
        names,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.2,  # The unit is the font size, so this clears the label at any height.
        ncols=min(max(100 // (max(map(len, names)) + 10), 1), 3),
        frameon=False,
        fontsize="small",
        handlelength=3,
        title=note or None,
        title_fontsize="small",
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def finish_axis(axis: Axis, label: str, values: Sequence[float], log: bool | None = None) -> None:
    """Starts the axis at 0, or makes it logarithmic if small values would otherwise be lost."""
    positive = [each for each in values if each > 0]
    name = "y" if axis is axis.axes.yaxis else "x"
    span = max(positive) / min(positive) if positive else 1
    axis.set_label_text(label)
    if positive and (span > 50 if log is None else log):
        axis.axes.set(**{f"{name}scale": "log"})
        if span < 3:
            axis.axes.set(**{f"{name}lim": (min(positive) / 2, max(positive) * 2)})
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 300 else (1,)))
        axis.set_minor_formatter(NullFormatter())
    else:
        highest = max(axis.get_data_interval()[1], *positive, 0)
        axis.axes.set(**{f"{name}lim": (0, 1.1 * highest or 1)})
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.grid(alpha=0.3)


def finish_metric_axis(
    axis: Axis, metric: Column, values: Sequence[float], log: bool | None = None
) -> None:
    """A user's own figure may be zero or negative, and no `$` in its name is mathematics."""
    if not is_own(metric):
        finish_axis(axis, metric.label, values, log)
        return
    finish_axis(axis, wrap(metric.name, 30), values, log if min(values) > 0 else False)
    axis.label.set_parse_math(False)
    if min(values) < 0:
        least, most = axis.get_data_interval()
        margin = 0.1 * (max(most, 0) - least)
        axis.axes.set(**{f"{axis.axis_name}lim": (least - margin, max(most, 0) + margin)})  # type: ignore[attr-defined]
