"""What `exec -print` shows."""

from spbench._catalog.registry import benchmark_of
from spbench._execution.native_module import native_module
from spbench._model.run_spec import RunSpec
from spbench._planning.differences import differing, planned_settings
from spbench._planning.planner import Plan
from spbench._planning.rows import setting_columns
from spbench._ui.progress import ProgressDisplay, say
from spbench._ui.tables import print_json
from spbench._util.errors import UsageError

_IN_THE_NAME = ("benchmark", "app", "ppi", "pattern")


def _graph_of(spec: RunSpec) -> list[tuple[str, int]]:
    """The layers of a window pattern, from the native code that builds them."""
    if not (kind := benchmark_of(spec).adapter.graph):
        return []
    module = native_module(ProgressDisplay())
    try:
        return list(module.window_graph(spec.pattern, spec.nthreads, spec.params, kind == "pool"))
    except RuntimeError as error:
        raise UsageError(str(error)) from None


def _swept_defaults(spec: RunSpec, swept: list[str]) -> dict[str, object]:
    """A setting that other runs have another value of is shown even at its default."""
    usual = (key for key in swept if key in spec._fields and key not in spec.chosen())
    return {key: x for key in usual if (x := getattr(spec, key)) not in (None, ())}


def print_plan(plan: Plan, as_json: bool) -> None:
    for notice in plan.notices:
        say(notice)
    swept = [] if as_json else differing(list(map(planned_settings, plan.configurations)))
    for spec in plan:
        row, graph = setting_columns(spec), _graph_of(spec)
        if as_json:
            layers = [{"name": name, "count": count} for name, count in graph]
            print_json([row | {"spec": spec.to_json()} | ({"graph": layers} if graph else {})])
            continue
        chosen = {"nthreads": spec.nthreads} | spec.chosen()
        cells = ((key, row.get(key, x)) for key, x in chosen.items() if key not in _IN_THE_NAME)
        shown = {key: value for key, value in cells if value}
        shown |= {key: x for key, x in _swept_defaults(spec, swept).items() if key not in shown}
        print(spec.benchmark, *(f"{key}: {value}" for key, value in shown.items()), sep="  ")
        if graph:
            names = (f"{count} x {name}" if count > 1 else name for name, count in graph)
            on_pool = benchmark_of(spec).adapter.graph == "pool"
            what = f"nodes, on a pool of {spec.nthreads}" if on_pool else "threads"
            print(f"  {' > '.join(names)}  ({sum(count for _, count in graph)} {what})")
