from spbench._cli.command import Given, command
from spbench._planning.explain_options import TIMELINE, parse_with_timeline
from spbench._planning.options import EXEC
from spbench._util import paths


@command("exec", [*EXEC, TIMELINE])
def exec_(given: Given) -> int:
    """Run benchmarks, and store what they measure.

    It first builds any code that has changed, and downloads any input that is missing.

    \b
      spbench exec -bench bzip2_tbb_farm -input large -nthreads 1:4 -in-memory
      spbench exec -bench 'synthetic_*_farm' -param work_us=500 -frequency 1000 -duration 5
      spbench exec -bench synthetic_threads_farm -batch-size 1,4,16 -queue 1,16
    """
    options, timeline = parse_with_timeline(given)  # A typo is refused before the slow imports.

    from spbench._experiments.sweep import execute
    from spbench._planning.planner import make_plan
    from spbench._ui.progress import say
    from spbench._ui.run_report import RunReport

    plan = make_plan(options)
    quiet, as_json = options.get("quiet", False), options.get("json", False)
    if options.get("print"):
        from spbench._ui.plan_listing import print_plan

        print_plan(plan, as_json)
        return 0
    if timeline:
        from spbench._api.timeline import check_timeline, tell_of_timeline, write_timeline

        check_timeline(timeline)
    results = paths.results(options.get("results"))
    report = RunReport(quiet, as_json)
    try:
        execute(plan, results, report)
    finally:
        report.conclude()
        stored = [row["run_dir"] for row in report.rows if row["run_dir"]]
        if stored and not quiet:
            say(f"Stored in {stored[0] if len(stored) == 1 else results}")
    if timeline and (path := write_timeline(timeline, report.rows, report)) and not quiet:
        tell_of_timeline(path)
    return 1 if report.problems() else 0
