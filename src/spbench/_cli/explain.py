from spbench._cli.command import Given, command
from spbench._planning.explain_options import CORES, STORED, TIMELINE
from spbench._planning.filter_options import WHERE
from spbench._planning.options import EXEC


@command("explain", [TIMELINE, CORES, STORED, WHERE, *EXEC], optional_arguments=["runs"])
def explain(given: Given) -> int:
    """Say where the time goes, and name the bottleneck.

    With -bench, -app or -ppi, it takes exec's flags and makes runs with their stages timed.
    Otherwise it explains stored runs that were timed: those in the folder RUNS, or in the results.

    \b
      spbench explain -bench ferret_threads_pipe-farm -input small
      spbench explain -bench 'synthetic_*_farm' -param work_us=10 -duration 1 -timeline t.json
      spbench explain -label monday -cores 24,48
    """
    from spbench._api.explain_request import Request, explanations_of
    from spbench._api.timeline import tell_of_timeline
    from spbench._ui.explanation import ExplainReport, json_rows, print_explanations
    from spbench._ui.progress import say
    from spbench._ui.tables import print_json

    runs = given.pop("runs")
    request = Request(given, runs)
    if request.plan and request.options.get("print"):
        from spbench._ui.plan_listing import print_plan

        print_plan(request.plan, request.as_json)
        return 0
    report, explained = ExplainReport(request.quiet), []
    try:
        with report:
            explained = request.carry_out(report)
    finally:  # The runs that were made are explained even after Ctrl-C.
        explained = explained or explanations_of(report)
        if request.as_json:
            print_json(json_rows(explained, request.cores))
        elif explained:
            print_explanations(explained, request.cores)
        report.conclude()
    if request.timeline_path and not request.quiet:
        tell_of_timeline(request.timeline_path)
    if explained and not any(each.bottleneck for each in explained):
        say(f"Error: {explained[-1].summary}")
        return 1
    return 1 if report.problems() else 0
