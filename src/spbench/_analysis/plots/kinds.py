"""The kinds of plot, and which of them suits some runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from spbench._analysis.baselines import is_own_baseline
from spbench._analysis.configurations import Group, counted, group, latest
from spbench._analysis.metrics import BASELINE, measured, metrics_of, split_direction
from spbench._analysis.plots import (
    bars,
    breakdown,
    operators,
    spectrum,
    speedup,
    sweeps,
    timeline,
    trace,
    tradeoff,
)
from spbench._analysis.plots.canvas import Canvas
from spbench._analysis.plots.choices import Choices
from spbench._analysis.plots.facets import MOST_FACETS, Facet
from spbench._analysis.plots.heatmap import Heatmap
from spbench._analysis.plots.sweeps import SWEEPS
from spbench._model.columns import RELATIVE, RUN_COLUMNS, TIMES, Row
from spbench._model.notes import PREFIX
from spbench._planning.plot_options import KINDS
from spbench._util.errors import UsageError, suggest

_SPEED = ("throughput", "latency_mean_ms")
_USUAL_METRICS = {
    **dict.fromkeys(("scaling", "batches", "bars"), _SPEED),
    **dict.fromkeys(("rate", "tradeoff"), ("response_p99_ms",)),
    "heatmap": ("throughput",),
}
_OF_STAGES = ("operators", "breakdown", "timeline")


@dataclass(frozen=True)
class Kind:
    groups: Callable[[Sequence[Row]], list[Group]]  # It gives a group of runs for each line.
    draw: Callable[[Canvas], float | None]  # It may return the height that a panel needs.
    wide: bool = False  # The facets stand one above the other, and each panel has its own x axis.
    most_alone: int = 0  # If this is set, each group has a facet to itself, up to so many.
    shares_x: bool = True


def _by_facet(draw: Callable[[Facet, Canvas], float | None]) -> Callable[[Canvas], float | None]:
    return lambda canvas: max([draw(each, canvas) or 0 for each in canvas.facets]) or None


def _draw_sweep(sweep: sweeps.Sweep, facet: Facet, canvas: Canvas) -> None:
    xs = sweeps.draw(sweep, facet, canvas)
    if sweep.column == "nthreads":
        speedup.add_references(facet, canvas, xs)


def _sweep_groups(name: str, metrics: Sequence[str], rows: Sequence[Row]) -> list[Group]:
    sweep = SWEEPS[name]
    if not (found := sweep.groups(rows)):
        raise UsageError(f"-kind {name} needs runs with {sweep.needs}, and these have none.")
    if not RELATIVE.keys() >= set(metrics):
        return found
    # A baseline's own speed-up is 1, which the axis shows.
    found = [each for each in found if any(BASELINE in row for row in each.rows)]
    if others := [each for each in found if not is_own_baseline(each.rows)]:
        return others
    raise UsageError(
        "these runs are only the baseline of a speed-up. Add parallel runs of the same work, as "
        f"with `spbench exec -bench '{rows[-1]['app']}_*_farm' -nthreads 1:4`."
    )


def kind_named(name: str, rows: Sequence[Row], metrics: Sequence[str], choices: Choices) -> Kind:
    if name == "heatmap":
        maps = Heatmap.of(rows, choices)
        relative = RELATIVE.keys() >= set(metrics)
        return Kind(
            partial(maps.groups, with_sequential=not relative),
            maps.draw_all,
            most_alone=MOST_FACETS,
            shares_x=False,
        )
    if (swept := "scaling" if name == "speedup" else name) in SWEEPS:
        draw = _by_facet(partial(_draw_sweep, SWEEPS[swept]))
        return Kind(partial(_sweep_groups, swept, metrics), draw)
    stacked = partial(Kind, wide=True, shares_x=False)
    return {
        "trace": Kind(trace.groups, _by_facet(trace.draw)),
        "tradeoff": Kind(tradeoff.groups, _by_facet(tradeoff.draw)),
        "spectrum": Kind(group, _by_facet(spectrum.draw)),
        "bars": stacked(group, _by_facet(bars.draw)),
        "operators": stacked(operators.groups, _by_facet(operators.draw)),
        "breakdown": stacked(breakdown.groups, breakdown.draw),
        "timeline": stacked(timeline.groups, timeline.draw, most_alone=timeline.MOST_PANELS),
    }[name]


def check_choices(name: str, choices: Choices) -> None:
    if name not in KINDS:
        raise UsageError(f"-kind {name}: there is no such plot. {suggest(name, KINDS)}")
    if name != "heatmap" and (choices.x or choices.y):
        raise UsageError(f"-x and -y are the sides of a heat map, and this is -kind {name}.")
    swept = SWEEPS.get({"speedup": "scaling", "tradeoff": "rate"}.get(name, name))
    if swept and swept.column in (each.replace("-", "_") for each in choices.panels or ()):
        raise UsageError(f"-panels {swept.column}: that is what varies along the lines of {name}.")
    if name in ("heatmap", "timeline") and choices.panels:
        raise UsageError(f"-panels: -kind {name} has a panel for each configuration.")


def sweep_lengths(rows: Sequence[Row]) -> dict[str, int]:
    """For each kind of sweep, the most points that one line would have."""
    distinct = [each.rows[0] for each in group(rows)]  # Repetitions add no points.
    return {
        kind: max((len(sweep.points(each.rows)) for each in sweep.groups(distinct)), default=0)
        for kind, sweep in SWEEPS.items()
    }


def _one_for_each_run(metrics: Sequence[str] | None, rows: Sequence[Row]) -> list[str]:
    """The names that stand for a speed-up, a note or an added column, of which no trace exists."""
    names = [split_direction(each)[0] for each in metrics or ()]
    added = set().union(*rows) - RUN_COLUMNS.keys() if names else set()
    return [x for x in names if x.startswith(PREFIX) or x in added or x in RELATIVE]


def choose_kind(rows: Sequence[Row], choices: Choices) -> str:
    if choices.kind:
        return choices.kind
    if choices.x or choices.y:
        return "heatmap"
    if choices.baseline and not choices.metric:
        return "speedup"
    done, own = counted(rows), _one_for_each_run(choices.metric, rows)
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


def panel_names(kind: str, rows: Sequence[Row], given: Sequence[str] | None) -> list[str]:
    """What each panel of a facet shows."""
    if kind == "speedup":
        if others := set(given or ()) - RELATIVE.keys():
            raise UsageError(
                f"-metric {min(others)}: -kind speedup shows speedup and efficiency. Use -kind "
                "scaling for other figures."
            )
        return list(dict.fromkeys(given or ["speedup"]))
    if kind in _USUAL_METRICS:
        usual = measured(rows, *_USUAL_METRICS[kind])
        return metrics_of(
            given, usual or ["latency_p99_ms" if kind == "tradeoff" else "throughput"], rows
        )
    for name in _one_for_each_run(given, rows):
        if name not in (*trace.PANELS, *TIMES):
            raise UsageError(
                f"-metric {name}: a run has one value of it, which -kind {kind} cannot show. "
                "Choose bars, scaling, batches or rate."
            )
    if kind in _OF_STAGES:
        if given:
            what = "only their mean times" if kind == "operators" else "only the stages' times"
            raise UsageError(f"-metric: a plot of {kind} shows {what}.")
        return [""]
    return (trace.choose_panels if kind == "trace" else spectrum.choose_panels)(rows, given)
