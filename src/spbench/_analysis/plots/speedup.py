"""What a speed-up is read against: the ideal line, and the machine's cores."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from spbench._analysis.baselines import baselines_in
from spbench._analysis.configurations import group_by
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.facets import Facet
from spbench._analysis.plots.points import MARKS
from spbench._analysis.plots.style import REFERENCE, Style
from spbench._model.columns import RELATIVE, Row
from spbench._results.run_files import read_details, read_each


def _core_counts(rows: Sequence[Row]) -> Iterator[tuple[float, str]]:
    """The cores that the runs could use, and their hardware threads if those are more."""
    for runs in group_by(rows, lambda row: row["machine_id"]).values():
        for _, details in read_each([row for row in runs if row["run_dir"]][-1:], read_details):
            machine = details.machine
            cpus = len(machine.get("allowed_cpus") or ()) or machine.get("logical_cpus")
            if not cpus:
                continue
            usable = min(cpus, machine.get("cpu_quota") or math.inf)
            # The first release did not store the cores, which SMT makes fewer than the CPUs.
            cores = machine.get("allowed_cores") or (None if machine.get("smt") else cpus)
            if cores := cores and min(cores, usable):
                yield cores, f"{cores:g} core{'s' * (cores != 1)}"
            if cores is None or cores < math.floor(usable):
                yield usable, f"{usable:g} hardware threads"


def _draw_ideal(axes: Axes, facet: Facet, name: str, xs: Sequence[float], cores: float) -> None:
    workers = {each.workers for each in baselines_in(facet.rows)}
    ends = np.array(axes.get_xlim())
    if name == "efficiency":
        ys, highest = np.ones(2), 1.0
    elif len(workers) == 1 and (first := workers.pop()):
        ys, highest = ends / first, min(xs[-1], cores) / first
    else:
        return
    axes.plot(ends, ys, label="ideal", scalex=False, scaley=False, zorder=1.8, **REFERENCE)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1.1 * highest))


def add_references(facet: Facet, canvas: Canvas, xs: Sequence[float]) -> None:
    """Adds them to the panels of a plot against threads that show a relative metric."""
    panels = [(axes, name) for axes, name in facet.panels if name in RELATIVE and axes.has_data()]
    if not (panels and xs):
        return
    counts = dict(_core_counts(facet.rows))
    for axes, name in panels:
        _draw_ideal(axes, facet, name, xs, max(counts, default=math.inf))
        for line in (each for each in axes.get_lines() if each.get_label() == "ideal"):
            canvas.add_entry("ideal", line, MARKS)
        least, most = axes.get_xlim()
        for count, words in counts.items():
            if least < count < most:
                look: Style = {"color": "#777777", "linewidth": 2.5 if "core" in words else 0.8}
                canvas.add_entry(words, axes.axvline(count, alpha=0.5, zorder=1, **look), MARKS)
            else:
                canvas.add_note(
                    f"{facet.title or 'The machine'}: {words}."
                    if len(_machines(canvas)) > 1
                    else f"The machine has {words}."
                )


def _machines(canvas: Canvas) -> set[object]:
    return {row["machine_id"] for facet in canvas.facets for row in facet.rows}
