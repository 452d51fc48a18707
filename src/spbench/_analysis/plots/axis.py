"""The scale, the limits and the ticks of an axis."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, Formatter, Locator, LogLocator, NullFormatter

from spbench._analysis.metrics import is_own
from spbench._model.columns import Column

_PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
_LEAST_ABBREVIATED = 10_000
_DIGIT_WIDTH = 0.65  # This is in units of the font's size.


class Numbers(Formatter):
    """Writes 2,500, or 2.5k on an axis that reaches tens of thousands."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        assert self.axis
        if max(map(abs, self.axis.get_view_interval())) >= _LEAST_ABBREVIATED:
            for factor, prefix in _PREFIXES:
                if abs(x) >= factor:
                    return f"{x / factor:.10g}{prefix}"
        return f"{x:,.10g}"


class _Thinned(Locator):
    """Every nth tick of another locator, with the least n at which the labels do not touch."""

    def __init__(self, every: Locator) -> None:
        self._every = every

    def set_axis(self, axis: Any) -> None:  # noqa: ANN401
        super().set_axis(axis)
        self._every.set_axis(axis)

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self._every.nonsingular(v0, v1)

    def __call__(self) -> Sequence[float]:
        axis = self.axis
        assert isinstance(axis, Axis)
        least, most = sorted(axis.get_view_interval())
        ticks = [each for each in self._every() if least <= each <= most]
        is_x, em_px = axis is axis.axes.xaxis, _tick_size_pt(axis) * axis.figure.dpi / 72
        scaled = axis.get_transform().transform(np.array([least, most, *ticks], float))
        length_px = axis.axes.bbox.width if is_x else axis.axes.bbox.height
        places_px = (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0]) * length_px
        formatter = axis.get_major_formatter()
        lengths = [_DIGIT_WIDTH * len(formatter(x)) + 0.5 if is_x else 1.2 for x in ticks]
        labels = list(zip(places_px, lengths, strict=True))
        for step in range(1, len(ticks)):
            if all(b - a >= (m + n) / 2 * em_px for (a, m), (b, n) in pairwise(labels[::step])):
                return ticks[::step]
        return ticks[:1]


def _tick_size_pt(axis: Axis) -> float:
    return float(axis.majorTicks[0].label1.get_fontsize())


def set_ticks(axis: Axis, locator: Locator, formatter: Formatter | None = None) -> None:
    axis.set_major_formatter(formatter or Numbers())
    axis.set_major_locator(_Thinned(locator))
    axis.set_minor_formatter(NullFormatter())
    axis.grid(True, alpha=0.3)


def _set(axis: Axis, what: str, value: object) -> None:
    axis.axes.set(**{("y" if axis is axis.axes.yaxis else "x") + what: value})


def finish_axis(axis: Axis, label: str, values: Sequence[float], log: bool | None = None) -> None:
    """Starts the axis at 0, or makes it logarithmic if small values would otherwise be lost."""
    positive = [each for each in values if each > 0]
    span = max(positive) / min(positive) if positive else 1
    axis.set_label_text(label)
    if positive and (span > 50 if log is None else log):
        _set(axis, "scale", "log")
        if span < 3:
            _set(axis, "lim", (min(positive) / 2, max(positive) * 2))
        set_ticks(axis, LogLocator(subs=(1, 2, 5) if span < 300 else (1,), numticks=20))
    else:
        highest = max(axis.get_data_interval()[1], *positive, 0)
        _set(axis, "lim", (0, 1.1 * highest or 1))
        set_ticks(axis, AutoLocator())


def finish_metric_axis(
    axis: Axis, metric: Column, values: Sequence[float], log: bool | None = None
) -> None:
    """A user's own figure may be zero or negative."""
    finish_axis(axis, metric.label, values, False if is_own(metric) and min(values) <= 0 else log)
    if min(values) < 0:
        least, most = axis.get_data_interval()
        margin = 0.1 * (max(most, 0) - least)
        _set(axis, "lim", (least - margin, max(most, 0) + margin))


def cut_long_bars(axis: Axis, values: Sequence[float]) -> None:
    """Lets a very long error bar run off the axes, where it would otherwise flatten the lines."""
    bottom, top = axis.get_view_interval()
    if axis.get_scale() == "log":
        least = min(each for each in values if each > 0)
        _set(axis, "lim", (max(bottom, least / 10), min(top, max(values) * 10)))
    elif min(values) < 0:
        size = max(map(abs, values))
        _set(axis, "lim", (max(bottom, -3 * size), min(top, 3 * size)))
    elif max(values):
        _set(axis, "lim", (bottom, min(top, max(values) * 3)))
