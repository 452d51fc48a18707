"""The time that each operator takes for an item."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from spbench._analysis.configurations import group
from spbench._analysis.estimates import mean_of
from spbench._analysis.plots.style import add_legend, add_title, finish_axis, fit, lines_for
from spbench._model.columns import Row
from spbench._results.run_files import read_operators, with_parts
from spbench._util.errors import UsageError

_HATCHES = ("", "////", "....", "xxxx")


def draw(rows: Sequence[Row], panels: Sequence[tuple[Axes, str]]) -> None:
    ((axes, _),) = panels
    lines, title = lines_for(group(row for row in rows if row["latency_monitor"]))
    times: list[dict[str, list[float]]] = [{} for _ in lines]
    for line, found in zip(lines, times, strict=True):
        for _, operators in with_parts(line.rows, read_operators):
            for each in operators:
                if each["item_mean_ms"] is not None:
                    found.setdefault(each["operator"], []).append(each["item_mean_ms"])
    names = sorted(
        dict.fromkeys(name for found in times for name in found), key=lambda name: name == "Sink"
    )
    if not names:
        raise UsageError("-kind operators needs runs with -latency-monitor, and these have none.")

    entries: list[tuple[Artist, str]] = []
    thickness, ends, colours = 0.8 / len(lines), [], [line.style["color"] for line in lines]
    for place, (line, found) in enumerate(zip(lines, times, strict=True)):
        estimates = [mean_of(values) for values in found.values()]
        highs = [each.high or each.value for each in estimates]
        bars = axes.barh(
            [names.index(name) - 0.4 + (place + 0.5) * thickness for name in found],
            [each.value for each in estimates],
            thickness,
            xerr=[
                [each.value - (each.value if each.low is None else each.low) for each in estimates],
                [high - each.value for each, high in zip(estimates, highs, strict=True)],
            ],
            color=colours[place],
            edgecolor="white",
            hatch=_HATCHES[colours[:place].count(colours[place]) % len(_HATCHES)],
            error_kw={"elinewidth": 1},
            label=line.name,
        )
        axes.bar_label(
            bars, [f"{each.value:.3g}" for each in estimates], padding=3, fontsize="x-small"
        )
        entries += [(bar, line.name) for bar in bars[:1]]
        ends += highs
    axes.set_yticks(range(len(names)), [fit(name, 24) for name in names], parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    finish_axis(axes.xaxis, "Mean time per item (ms)", ends, log=False)
    axes.set_axisbelow(True)
    add_title(axes, title)
    repeated = any(len(line.rows) > 1 for line in lines)
    add_legend(axes, entries, "Whiskers: 95% confidence." if repeated else None)
