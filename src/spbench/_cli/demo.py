import shlex
import shutil
import textwrap

from spbench._api import plots
from spbench._cli.command import parsed_command
from spbench._model import flags
from spbench._model.columns import Row
from spbench._util import paths
from spbench._util.errors import SpbenchError

_PERIOD_S, _PERIODS = 4, 2


def _own_name() -> str:
    """What the user must type to run spbench. A clone's launcher is usually not on the PATH."""
    if shutil.which("spbench") or not paths.CHECKOUT:
        return "spbench"
    return "./spbench" if paths.CHECKOUT.samefile(".") else shlex.quote(f"{paths.CHECKOUT}/spbench")


def _things_to_try(run: Row) -> str:
    name, threads = _own_name(), f"-nthreads {run['nthreads']} -duration 2"
    return (
        "Three things to try next:\n"
        "  1. Compare all the runtimes that this machine has:\n"
        f"     {name} exec -bench '{run['app']}_*_{run['pattern']}' {threads}\n"
        "  2. See where the time goes, stage by stage:\n"
        f"     {name} explain -bench {run['benchmark']} {threads}\n"
        "  3. Start a pipeline of your own:\n"
        f"     {name} new-app -app mine -steps"
    )


@parsed_command("demo", [flags.YES, flags.RESULTS, flags.JSON])
def demo(yes: bool = False, results: str | None = None, json: bool = False) -> int:
    """Start here: compare two parallel runtimes under a changing load, and draw the result.

    It installs and builds only what it needs. It then compresses generated text with bzip2, on
    standard threads and on oneTBB, while the rate of arrivals rises and falls.
    """
    from spbench._analysis.explain.explanation import explain
    from spbench._catalog.built_in import built_in
    from spbench._catalog.registry import build
    from spbench._catalog.selection import select
    from spbench._cli.install import install_missing
    from spbench._experiments.sweep import execute, measure
    from spbench._planning.options import parse_options
    from spbench._planning.planner import make_plan
    from spbench._results.loading import Rows
    from spbench._toolchain.install import Installation
    from spbench._ui.progress import say
    from spbench._ui.run_report import RunReport
    from spbench._util.hardware import usable_cores

    names = built_in().roles.demo
    folder, benchmarks = paths.results(results), select(names)
    install_missing(Installation(benchmarks), ask=not yes)
    common = {"nthreads": min(usable_cores(), 4), "in_memory": True, "label": "demo"}
    report = RunReport(quiet=False, as_json=json)
    try:
        build(benchmarks, report)
        # As in the SPBench paper, the wave runs from 10% to 110% of the unpaced throughput.
        report.begin("Finding the unpaced rate")
        unpaced = measure({"bench": names[0], "duration": 1.5, "latency_monitor": True, **common})
        probe = unpaced.row
        if probe["status"] != "ok":
            raise SpbenchError(f"{probe['benchmark']}: {probe['error']}")
        report.end(f"{probe['throughput']:.1f} items/s")
        low, high = (f"{share * probe['throughput']:.3g}" for share in (0.1, 1.1))
        wave = f"wave,{_PERIOD_S},{low},{high}"
        paced = {"freq_pattern": wave, "duration": _PERIOD_S * _PERIODS, "monitor": 500}
        execute(make_plan(parse_options({"bench": names, **paced, **common})), folder, report)
    finally:
        report.conclude()
    if report.problems():
        return 1

    stem = folder / f"demo-{report.rows[0]['run_id'][:15]}"
    with stem.with_suffix(".txt").open("w", encoding="utf-8") as table:
        report.print_runs(table)
    panels = ["throughput", "latency_mean_ms", "response_mean_ms", "cpu_percent"]
    plots.plot(Rows(report.rows, folder), "trace", metric=panels, output=stem.with_suffix(".png"))
    say(f"\nThe table is in {stem}.txt\nThe plot is in {stem}.png")
    finding = f"At full speed under {probe['ppi']}: {explain(probe, unpaced.stages).summary}"
    say(f"\n{textwrap.fill(finding, 100, break_on_hyphens=False)}\n\n{_things_to_try(probe)}")
    return 0
