"""A figure's grid of panels, with its titles and its one legend."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Rectangle

from spbench._analysis.configurations import group_by
from spbench._analysis.disturbance import with_mark
from spbench._analysis.plots.facets import Facet, Line
from spbench._analysis.plots.lettering import PLAIN, Lettering, small_pt, width_in
from spbench._analysis.renaming import Renaming
from spbench._planning.plot_options import Size

USUAL_SIZE = Size(6.6)
_LEAST_FACET_WIDTH_IN = 2.1
_MOST_LEGEND_COLUMNS = 4
_BOLD_WIDTH = 1.13  # Bold text is this many times as wide.
# These lengths are in units of the font's size.
_HANDLE, _HANDLE_PAD, _COLUMN_PAD = 3.8, 0.5, 1.2
_Y_AXIS_WIDTH, _X_AXIS_HEIGHT, _LINE_HEIGHT = 6.0, 3.6, 1.25


class Canvas:
    """The kinds of plot draw on its axes, and tell it what the legend is to have."""

    def __init__(self, facets: Sequence[Facet], renaming: Renaming) -> None:
        self.facets, self.renaming, self.lettering = facets, renaming, Lettering()
        self.em_in = float(rcParams["font.size"]) / 72
        self.width_in = self.facet_width_in = USUAL_SIZE.width_in
        self.label_width_in = _Y_AXIS_WIDTH * self.em_in  # This much lies left of a facet's axes.
        self.empty: list[str] = []  # A name is here once for each of its panels that has no data.
        self._entries: dict[tuple[int, str], Artist] = {}
        self._notes: dict[str, None] = {}
        self._figure: Figure | None = None
        self._columns = 1
        self._height_in: float | None = None

    def use_axes(self, axes: Sequence[Axes], names: Sequence[str]) -> None:
        """Draws on the caller's axes, which are given facet by facet."""
        for place, facet in enumerate(self.facets):
            facet.panels = list(zip(axes[place * len(names) :], names, strict=False))
        self.width_in = self.facet_width_in = axes[0].bbox.width / axes[0].figure.dpi * 1.25

    def add_axes(
        self, figure: Figure, size: Size, names: Sequence[str], *, wide: bool, shares_x: bool
    ) -> None:
        """A facet's panels stand one above the other. `wide` facets do too."""
        count = len(self.facets)
        most = 1 if wide else max(int(size.width_in / _LEAST_FACET_WIDTH_IN), 1)
        rows = math.ceil(count / most)
        self._figure, self._columns = figure, math.ceil(count / rows)
        self.width_in, self._height_in = size
        self.facet_width_in = size.width_in / self._columns
        figure.set_size_inches(size.width_in, size.height_in or 2 * rows * len(names))
        figure.set_layout_engine("constrained")
        grid = figure.add_gridspec(rows * len(names), self._columns)
        for place, facet in enumerate(self.facets):
            row, column = divmod(place, self._columns)
            column_of_axes: list[Axes] = []
            for level in range(len(names)):
                above = column_of_axes[0] if shares_x and level else None
                cell = grid[row * len(names) + level, column]
                column_of_axes.append(axes := figure.add_subplot(cell, sharex=above))
                if shares_x and level < len(names) - 1:
                    axes.tick_params(labelbottom=False)
            facet.panels = list(zip(column_of_axes, names, strict=True))

    def add_entry(self, name: str, handle: Artist, rank: int = 0) -> None:
        """Adds to the legend, which lists entries of a lower rank first."""
        self._entries.setdefault((rank, name), handle)

    def add_line(self, facet: Facet, line: Line, handle: Artist) -> None:
        """Adds the line's entry, and says if its runs were disturbed."""
        marked = with_mark(line.name, line.rows)
        if len(self.facets) > 1 and marked != line.name:  # The entry is that of all facets.
            self.add_note(f"In {facet.title}: {marked}.")
        self.add_entry(line.name if len(self.facets) > 1 else marked, handle)

    def add_note(self, sentence: str) -> None:
        self._notes[sentence] = None

    def remove_notes(self) -> str:
        """Takes the notes off the figure, and returns them."""
        text = " ".join(self._notes)
        self._notes.clear()
        return text

    def leave_empty(self, axes: Axes, name: str) -> None:
        self.empty.append(name)
        axes.text(0.5, 0.5, "not measured", ha="center", va="center", transform=axes.transAxes)
        axes.set_yticks([])

    def label(self, text: str, most_in: float, lines: int = 3) -> str:
        return self.lettering.fit(text, most_in, small_pt(), lines)

    def share_y_limits(self) -> None:
        """Panels that show one metric of one application and input are there to be compared."""
        panels = [
            (x.rows[0], axes, name)
            for x in self.facets
            for axes, name in x.panels
            if axes.has_data()
        ]
        alike = group_by(panels, lambda x: (x[0]["app"], x[0]["input"], x[1].get_yscale(), x[2]))
        for each in alike.values():
            limits = [limit for _, axes, _ in each for limit in axes.get_ylim()]
            for _, axes, _ in each:
                axes.set_ylim(min(limits), max(limits))

    def finish(self, title: str, panel_height_in: float, *, same_y_labels: bool) -> None:
        """Adds the titles and the legend, and makes a figure of our own tall enough for them."""
        if (figure := self._figure) is None:
            for facet in self.facets:
                self._set_title(facet, ", ".join(filter(None, (facet.title, title))))
            self._fit_labels(math.inf)
            # The unit is the font's size, so this clears the x label at any height.
            self._add_legend(self.facets[-1], {"loc": "upper center", "borderaxespad": 4.2})
            return
        title_lines = max(self._set_title(facet, facet.title) for facet in self.facets)
        rows = math.ceil(len(self.facets) / self._columns)
        other_in = rows * (title_lines * _LINE_HEIGHT + _X_AXIS_HEIGHT) * self.em_in + 0.1
        if title:
            fitted = self.lettering.fit(title, self.width_in - 0.1, 72 * self.em_in)
            figure.suptitle(fitted, fontsize="medium", **PLAIN)
            other_in += (fitted.count("\n") + 1.5) * _LINE_HEIGHT * self.em_in
        place = {"loc": "lower center", "bbox_transform": figure.transFigure, "borderaxespad": 0.3}
        legend_in = 0.0
        if legend := self._add_legend(self.facets[0], place):
            legend.set_in_layout(False)
            legend_in = legend.get_window_extent().height / figure.dpi + 0.6 * self.em_in
        panels = rows * len(self.facets[0].panels)
        height_in = self._height_in or panels * (panel_height_in + 0.1) + other_in + legend_in
        figure.set_figheight(height_in)
        bottom = min(legend_in / height_in, 0.9)
        figure.set_layout_engine("constrained", rect=(0, bottom, 1, 1 - bottom))
        # A notebook crops a figure to the parts that its layout knows, and so to this one.
        figure.add_artist(Rectangle((0, 0), 1, 1, fill=False, linewidth=0, gid="page"))
        for number, facet in enumerate(self.facets):
            for axes, _ in facet.panels if same_y_labels and number % self._columns else ():
                axes.set_ylabel("")
        self._fit_labels(max((height_in - other_in - legend_in) / panels, 0.6))
        figure.align_ylabels()

    @property
    def axes_width_in(self) -> float:
        return max(self.facet_width_in - self.label_width_in, 0.6)

    def _set_title(self, facet: Facet, title: str) -> int:
        """Returns the number of the title's lines."""
        weight = "bold" if len(self.facets) > 1 else "normal"
        fitted = self.label(title, self.axes_width_in / _BOLD_WIDTH)
        facet.panels[0][0].set_title(fitted, fontsize=small_pt(), weight=weight, pad=3, **PLAIN)
        return len(fitted.splitlines())

    def _fit_labels(self, panel_height_in: float) -> None:
        for axes in (axes for facet in self.facets for axes, _ in facet.panels):
            for axis, most_in in ((axes.xaxis, self.axes_width_in), (axes.yaxis, panel_height_in)):
                size_pt, parts = float(axis.label.get_fontsize()), axis.get_label_text().split("\n")
                fitted = (self.lettering.fit(each, most_in, size_pt) for each in parts)
                axis.set_label_text("\n".join(fitted), **PLAIN)

    def _add_legend(self, facet: Facet, place: dict[str, Any]) -> Legend | None:
        """The legend goes below the axes, where it covers nothing."""
        if not (self._entries or self._notes):
            return None
        size_pt, room_in = small_pt(), self.width_in - 0.15
        handle_in, pad_in = (size_pt / 72 * each for each in (_HANDLE + _HANDLE_PAD, _COLUMN_PAD))
        keys = sorted(self._entries, key=lambda key: key[0])
        names = [self.label(name, room_in - handle_in) for _, name in keys]
        widths = [width_in(name, size_pt) + handle_in + pad_in for name in names]
        legend = facet.panels[-1][0].legend(
            [self._entries[key] for key in keys],
            names,
            bbox_to_anchor=(0.5, 0),
            ncols=_legend_columns(widths, room_in + pad_in),
            frameon=False,
            fontsize=size_pt,
            handlelength=_HANDLE,
            handletextpad=_HANDLE_PAD,
            columnspacing=_COLUMN_PAD,
            labelspacing=0.3,
            borderpad=0.2,
            title=self.label(" ".join(self._notes), room_in, lines=8) or None,
            title_fontsize=size_pt,
            **place,
        )
        for text in (*legend.get_texts(), legend.get_title()):
            text.set(**PLAIN)
        legend.get_title().set_multialignment("center")
        return legend


def _legend_columns(widths_in: Sequence[float], room_in: float) -> int:
    """The most columns that fit. Matplotlib fills them in turn, and the first are the longer."""
    for count in range(min(len(widths_in), _MOST_LEGEND_COLUMNS), 1, -1):
        rows, longer = divmod(len(widths_in), count)
        if math.ceil(len(widths_in) / (count - 1)) == rows + bool(longer):
            continue  # One column fewer needs no more rows.
        starts = [place * rows + min(place, longer) for place in range(count + 1)]
        if sum(max(widths_in[a:b]) for a, b in pairwise(starts)) <= room_in:
            return count
    return 1
