from __future__ import annotations

from typing import TYPE_CHECKING

from spbench._cli.command import Given, command
from spbench._spec import flags

if TYPE_CHECKING:
    from spbench._spec.plan import Plan
    from spbench._spec.run_spec import RunSpec


@command("exec", flags.EXEC)
def exec_(given: Given) -> int:
    """Run benchmarks, and store what they measure.

    It builds what is stale and downloads what is missing. For example:

    \b
      spbench exec -bench bzip2_tbb_farm -input large -nthreads 1:4 -in-memory
      spbench exec -bench 'synthetic_*_farm' -param work_us=500 -frequency 1000 -duration 5
    """
    from spbench._spec.options import parse_options

    options = parse_options(given)  # first, so that a typo is refused at once

    from spbench import _paths
    from spbench._run.execute import execute
    from spbench._spec.plan import make_plan
    from spbench._ui.progress import say
    from spbench._ui.run_report import RunReport

    plan = make_plan(options)
    if options.print:
        _print_plan(plan, options.json)
        return 0
    results = _paths.results(options.results)
    report = RunReport(options.quiet, options.json)
    try:
        execute(plan, results, report)
    finally:
        report.conclude()
        stored = [row["run_dir"] for row in report.rows if row["run_dir"]]
        if stored and not options.quiet:
            say(f"Stored in {stored[0] if len(stored) == 1 else results}")
    return 1 if report.problems() else 0


def _graph_of(spec: RunSpec) -> list[tuple[str, int]]:
    """The layers of a window pattern, from the code that builds them."""
    from spbench._errors import UsageError
    from spbench._registry import registry

    ppi = registry().ppis[spec.entry.driver]
    if "fusion" not in ppi.params or ppi.own:
        return []
    from spbench._run.native import native_module
    from spbench._ui.progress import ProgressDisplay

    module = native_module(ProgressDisplay(quiet=False))
    try:
        return list(module.window_graph(spec.pattern, spec.nthreads, spec.params))
    except RuntimeError as error:
        raise UsageError(str(error)) from None


def _print_plan(plan: Plan, as_json: bool) -> None:
    from spbench._run.rows import setting_columns
    from spbench._ui.progress import say
    from spbench._ui.tables import print_json

    for notice in plan.notices:
        say(notice)
    for spec in plan:
        row = setting_columns(spec)
        graph = _graph_of(spec)
        if as_json:
            layers = [{"name": name, "count": count} for name, count in graph]
            print_json([row | {"spec": spec.to_json()} | ({"graph": layers} if graph else {})])
            continue
        shown = {"nthreads": spec.nthreads} | spec.chosen()
        settings = {key: row.get(key, value) for key, value in shown.items()}
        hidden = ("benchmark", "app", "ppi", "pattern")
        words = [
            f"{key}: {value}" for key, value in settings.items() if value and key not in hidden
        ]
        print(spec.benchmark, *words, sep="  ")
        if graph:
            layers_shown = (f"{count} x {name}" if count > 1 else name for name, count in graph)
            total = sum(count for _, count in graph)
            what = f"nodes, on a pool of {spec.nthreads}" if spec.ppi == "tbb" else "threads"
            print(f"  {' > '.join(layers_shown)}  ({total} {what})")
