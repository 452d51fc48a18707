"""The flags of `plot` and `export`, which a campaign's figures take too."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from spbench._model.flags import Flag, names_flag
from spbench._util import values

KINDS = (
    *("trace", "scaling", "speedup", "batches", "rate", "tradeoff", "heatmap", "spectrum"),
    *("operators", "breakdown", "timeline", "bars"),
)
PICTURE_FORMATS = ("png", "svg", "pdf")
TABLE_FORMATS = {"tex": "latex", "md": "markdown"}  # The keys are the endings of their files.
EXPORT_FORMATS = (
    *("csv", "json", *TABLE_FORMATS.values(), "github-action"),
    *("bencher-v0", "bencher-v1", "bencher", "gbench", "hlog", "classic"),
)
# A column of an IEEE or ACM paper is 3.3 to 3.5 inches wide, and its page about 7.
_COLUMN_WIDTHS_IN = {"1": 3.33, "2": 7.0}


class Size(NamedTuple):
    width_in: float
    height_in: float | None = None  # Without a height, the figure is as tall as its panels need.


def _size(value: object) -> Size:
    if isinstance(value, Size):
        return value
    text = str(value).strip().lower()
    if text in _COLUMN_WIDTHS_IN:
        return Size(_COLUMN_WIDTHS_IN[text])
    sides = list(value) if isinstance(value, list | tuple) else text.split("x")
    if len(sides) != 2:
        raise ValueError("give 1 or 2 columns of a paper, or WIDTHxHEIGHT in inches, as in 5x3.")
    return Size(*(values.number(each, 1.5, 40) for each in sides))


def _renamings(value: object) -> tuple[str, ...]:
    """OLD=NEW texts. They stay whole, since either side may itself have an equals sign."""
    if isinstance(value, Mapping):
        return tuple(f"{old}={new}" for old, new in value.items())
    if not all("=" in each.strip("=") for each in values.texts(value)):
        raise ValueError("the form is OLD=NEW, as in tbb=oneTBB.")
    return values.texts(value)


def _styles(value: object) -> tuple[str | Mapping[str, object], ...]:
    members = value if isinstance(value, list | tuple) else [value]
    return tuple(x if isinstance(x, Mapping) else os.fspath(values.path(x)) for x in members)


BASELINE = Flag(
    "baseline",
    "NAME",
    "What speedup and efficiency are relative to: a benchmark, a PPI, a label, or COLUMN=VALUE "
    "(repeatable) [the sequential run].",
    values.texts,
    repeatable=True,
)
NAMES = Flag(
    "names",
    "OLD=NEW",
    "Show a PPI, a benchmark or a part of a name under another name, as in tbb=oneTBB. Repeatable.",
    _renamings,
    True,
)
PLOT = (
    Flag(
        "kind",
        "KIND",
        f"The kind of plot: {', '.join(KINDS)} [it follows from what the runs vary].",
        str,
    ),
    names_flag(
        "metric",
        "The figures to draw, such as throughput,p99. Each gets a panel [it depends on the kind].",
    ),
    BASELINE,
    Flag(
        "x",
        "SETTING",
        "The setting or parameter along a heat map's x axis [the first that varies].",
        str,
    ),
    Flag(
        "y",
        "SETTING",
        "The setting or parameter along a heat map's y axis [the second that varies].",
        str,
    ),
    names_flag(
        "panels",
        "Draw a separate panel for each value of these settings, or a single panel if the value "
        "is none [app,input,machine_id].",
        "SETTING",
    ),
    Flag(
        "size",
        "1|2|WxH",
        "The figure's size: 1 or 2 columns of a paper, or a width and a height in inches.",
        _size,
    ),
    Flag("title", "TEXT", "The title, or '' for none [the shared settings].", str),
    Flag("no-notes", None, "Leave out the notes above the legend, and print them for a caption."),
    NAMES,
    Flag("style", "NAME|FILE", "A Matplotlib style. Repeatable.", _styles, repeatable=True),
)
EXPORT = (
    Flag("format", "NAME", f"{', '.join(EXPORT_FORMATS[:-1])} or {EXPORT_FORMATS[-1]} [csv].", str),
    names_flag(
        "metric", "The figures to write, such as throughput,p99 [it depends on the format]."
    ),
    BASELINE,
    Flag("title", "TEXT", "The caption of a latex or markdown table.", str),
    NAMES,
)
