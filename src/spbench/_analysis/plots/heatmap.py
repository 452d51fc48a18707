"""A metric over two settings, with a map for each configuration of the other settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator

from spbench._analysis.baselines import is_sequential
from spbench._analysis.configurations import Group, group, group_by, name_of, varying
from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.estimate_table import count_not_sustained
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.matching import matched_columns
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.axis import set_ticks
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.choices import Choices
from spbench._analysis.plots.dimensions import Dimension, as_text, dimension, param_names, sort_key
from spbench._analysis.plots.facets import Facet
from spbench._analysis.plots.lettering import PLAIN, small_pt, width_in
from spbench._analysis.plots.points import FEW_ITEMS_NOTE
from spbench._analysis.plots.style import Style
from spbench._analysis.renaming import Renaming
from spbench._model.columns import CONFIGURATION, IDENTITY, Row
from spbench._util.errors import UsageError
from spbench._util.numbers import figure

_USUAL_SIDES = ("nthreads", "batch_size", "queue", "frequency", "batch_interval_s", "wait")
_HOLE: Style = {"facecolor": "white", "edgecolor": "#999999", "hatch": "xxx", "linewidth": 0}
_MOST_VALUES = 64
_COLOUR_BAR_EM = 6.5
_LEAST_PT = 5  # A number that would have to be smaller than this is left out of its cell.
_DOUBTS = (
    (count_not_sustained, "‡", "‡: the rate was not sustained."),
    (count_disturbed, "†", "†: has disturbed runs."),
)

_Cells = dict[tuple[object, object], tuple[Estimate, list[Row]]]


def _choose_sides(rows: Sequence[Row], choices: Choices) -> list[Dimension]:
    """The sides that were not given are the first settings that vary within one benchmark."""
    given = [
        name and dimension(name, flag, rows)
        for name, flag in ((choices.x, "-x"), (choices.y, "-y"))
    ]
    benchmarks = group_by(rows, lambda row: (row["benchmark"], row["input"])).values()
    usual = [*map(Dimension, _USUAL_SIDES), *(Dimension(x, True) for x in param_names(rows))]
    swept = [x for x in usual if any(len(set(map(x.value, each))) > 1 for each in benchmarks)]
    spare = iter(each for each in swept if each not in given)
    sides = [each or next(spare, None) for each in given]
    if sides[0] and sides[0] == sides[1]:
        raise UsageError(f"-x and -y are both {sides[0].name}. Give two settings.")
    if not all(sides):
        which = f"only {swept[0].name}" if swept else "none"
        raise UsageError(
            f"-kind heatmap needs runs that vary two settings, and these vary {which}. Name the "
            "two with -x and -y, or make such runs, as with `spbench exec -bench "
            f"{rows[-1]['benchmark']} -nthreads 1:4 -batch-size 1,8,64`."
        )
    return list(filter(None, sides))


@dataclass(frozen=True)
class Heatmap:
    x: Dimension
    y: Dimension

    @classmethod
    def of(cls, rows: Sequence[Row], choices: Choices) -> "Heatmap":
        return cls(*_choose_sides(rows, choices))

    def groups(self, rows: Sequence[Row], with_sequential: bool) -> list[Group]:
        """A group of runs for each map. A lone sequential run is a baseline, and gets no map."""
        columns = [each.name for each in (self.x, self.y) if not each.is_param]
        kept = matched_columns([x for x in columns if x in CONFIGURATION], [list(rows)])
        kept += [x for x in ("label", "machine_id", "revision") if x not in columns]
        originals = {id(copy := self.x.without(self.y.without(row))): (row, copy) for row in rows}
        found = [
            Group(dict.fromkeys(IDENTITY) | each.settings, [originals[id(x)][0] for x in each.rows])
            for each in group((copy for _, copy in originals.values()), kept)
        ]
        maps = [
            x
            for x in found
            if (with_sequential and len(self._cells(x.rows)) > 1) or not is_sequential(x.rows[0])
        ]
        return maps or found

    def _cells(self, rows: Sequence[Row]) -> dict[tuple[object, object], list[Row]]:
        return group_by(rows, lambda row: (self.x.value(row), self.y.value(row)))

    def _estimates(self, rows: list[Row], name: str) -> _Cells:
        found: _Cells = {}
        for cell, runs in self._cells(rows).items():
            if len(parts := group(runs)) > 1:
                raise UsageError(
                    f"one cell would pool runs of {name_of(runs[0])} that differ in "
                    f"{', '.join(varying(parts) or ['benchmark'])}. Choose with -bench or -where."
                )
            if estimate := Repetitions(runs).estimate(metric_for(name, rows)):
                found[cell] = estimate, runs
        return found

    def draw_all(self, canvas: Canvas) -> float:
        """The maps of one application and input share their cells and their colours.

        Returns the height that a panel needs.
        """
        tallest = 1
        workloads = group_by(canvas.facets, lambda x: (x.rows[0]["app"], x.rows[0]["input"]))
        for facets in workloads.values():
            cells = self._cells([row for each in facets for row in each.rows])
            xs, ys = (sorted(set(side), key=sort_key) for side in zip(*cells, strict=True))
            for side, values in ((self.x, xs), (self.y, ys)):
                if len(values) > _MOST_VALUES:
                    raise UsageError(
                        f"{side.name} has {len(values):,} values here, and a heat map takes up to "
                        f"{_MOST_VALUES}. Choose with -where."
                    )
            tallest = max(tallest, len(ys))
            for level in range(len(facets[0].panels)):
                self._draw_level(facets, level, (xs, ys), canvas)
        return min(max(0.22 * tallest, 1.2), 4)

    def _draw_level(
        self, facets: Sequence[Facet], level: int, sides: tuple[list[object], ...], canvas: Canvas
    ) -> None:
        name = facets[0].panels[level][1]
        maps = [self._estimates(each.rows, name) for each in facets]
        values = [each.value for cells in maps for each, _ in cells.values()]
        for facet, cells in zip(facets, maps, strict=True):
            axes = facet.panels[level][0]
            if not cells:
                canvas.leave_empty(axes, name)
                continue
            self._label_sides(axes, sides, canvas)
            norm = _norm_of(values)
            _draw_cells(axes, cells, sides, norm, canvas)
            bar = axes.figure.colorbar(axes.collections[0], ax=axes, aspect=14, pad=0.03)
            label = canvas.label(metric_for(name, facet.rows).label, 1.2)
            bar.set_label(label, fontsize=small_pt(), **PLAIN)
            is_log = isinstance(norm, LogNorm)
            set_ticks(bar.ax.yaxis, LogLocator() if is_log else MaxNLocator(4))
            bar.ax.grid(False)

    def _label_sides(self, axes: Axes, sides: tuple[list[object], ...], canvas: Canvas) -> None:
        xs, ys = (
            [_value_name(side, each, canvas.renaming) for each in values]
            for side, values in zip((self.x, self.y), sides, strict=True)
        )
        ys = [canvas.label(each, 0.25 * canvas.facet_width_in, lines=2) for each in ys]
        labels_in = max(width_in(each, small_pt()) for each in ys)
        canvas.label_width_in = max(
            canvas.label_width_in, labels_in + (_COLOUR_BAR_EM + 2.5) * canvas.em_in
        )
        for axis, side, texts in ((axes.xaxis, self.x, xs), (axes.yaxis, self.y, ys)):
            axis.set_tick_params(labelsize=small_pt(), length=0)
            if all(sort_key(each)[0] == 0 or len(each) < 5 for each in texts) and "$" not in str(
                texts
            ):
                # A reader can infer a number whose label had to be left out.
                formatter = FuncFormatter(lambda place, _, texts=texts: texts[int(place)])
                set_ticks(axis, FixedLocator([x + 0.5 for x in range(len(texts))]), formatter)
            else:
                fitted = [canvas.label(each, 0.9, lines=2) for each in texts]
                turn: Style = {"rotation": 90} if axis is axes.xaxis else {}
                axis.set_ticks(
                    np.arange(len(texts)) + 0.5, fitted if turn else texts, **turn, **PLAIN
                )
            axis.grid(False)
            axis.set_label_text(canvas.renaming.of(side.name))


def _value_name(side: Dimension, value: object, renaming: Renaming) -> str:
    """A value is renamed by itself, or with its setting, as in `wait=spin`."""
    text = as_text(value)
    return renaming.of(text, f"{side.name}={text}")


def _norm_of(values: Sequence[float]) -> Normalize:
    least, most = min(values), max(values)
    if least > 0 and most > 50 * least:
        return LogNorm(least, most)
    return Normalize(min(least, 0), max(most, 0) or 1)


def _brief(value: float) -> str:
    for factor, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= 0.9995 * factor:
            return f"{value / factor:.3g}{prefix}"
    return figure(float(value))


def _draw_cells(
    axes: Axes, cells: _Cells, sides: tuple[list[object], ...], norm: Normalize, canvas: Canvas
) -> None:
    xs, ys = sides
    grid = np.full((len(ys), len(xs)), np.nan)
    texts: dict[tuple[int, int], tuple[str, str]] = {}
    for (x, y), (estimate, rows) in cells.items():
        grid[place := (ys.index(y), xs.index(x))] = estimate.value
        doubts = [(mark, note) for count, mark, note in _DOUBTS if count(rows)]
        doubts += [("*", FEW_ITEMS_NOTE)] * estimate.has_few_items
        for _, note in doubts:
            canvas.add_note(note)
        texts[place] = _brief(estimate.value), "".join(mark for mark, _ in doubts)
    # Viridis gets lighter at an even pace, so it can be read in greyscale too.
    axes.pcolormesh(np.ma.masked_invalid(grid), cmap=colormaps["viridis"], norm=norm)
    for row, column in np.argwhere(np.isnan(grid)).tolist():
        canvas.add_entry("no figure", axes.add_patch(Rectangle((column, row), 1, 1, **_HOLE)))
    widest_in = max(width_in("".join(each), small_pt()) for each in texts.values())
    size_pt = small_pt() * min(0.9 * canvas.axes_width_in / len(xs) / widest_in, 1)
    has_room = size_pt >= _LEAST_PT and len(ys) <= 24
    for (row, column), (number, marks) in texts.items():
        if text := number * has_room + marks:
            colour = "white" if norm(grid[row, column]) < 0.55 else "black"
            look: Style = {"ha": "center", "va": "center", "size": max(size_pt, _LEAST_PT)}
            axes.text(column + 0.5, row + 0.5, text, color=colour, in_layout=False, **look)
