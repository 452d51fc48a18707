from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

from spbench._cli.command import parsed_command
from spbench._planning.options import CAMPAIGN

if TYPE_CHECKING:
    from spbench._experiments.campaign.matrix import Campaign
    from spbench._experiments.run_campaign import Request


@parsed_command("campaign", CAMPAIGN, arguments=["file"])
def campaign(**given: Any) -> int:
    """Run a whole experiment from a YAML file, here or on a cluster.

    The file's keys are exec's flags. Where a key has a list, every value is run. If you give the
    command again, it makes only the runs that are missing or failed.

    \b
      name: scaling
      repeat: 5
      runs:
        - bench: [bzip2_tbb_farm, bzip2_threads_farm]
          input: small
          nthreads: 1:cores
    """
    from spbench._experiments.run_campaign import Request, run_campaign, write_figures, write_report
    from spbench._ui.campaign_report import print_summary
    from spbench._ui.progress import say
    from spbench._ui.run_report import RunReport

    request = Request(**given)
    planned = request.plan()
    if request.print:
        _print_plan(request, planned)
        return 0
    report = RunReport(request.quiet, request.json)
    has_table = False
    try:
        outcome = run_campaign(request, planned, report)
        if not (request.quiet or request.json):
            has_table = print_summary(outcome.rows, report.warnings(marks_few_items=True))
    finally:
        report.say_problems(has_table)
    path = write_report(request, planned, outcome)
    figures, faults = write_figures(request, planned, outcome)
    for problem in (*outcome.problems, *faults):
        say(f"Error: {problem}")
    if not request.quiet or outcome.done < outcome.planned:
        again = " The same command tries the others again." * (outcome.done < outcome.planned)
        made = f"{len(report.rows):,} made now"
        say(f"{outcome.done:,} of {outcome.planned:,} runs are done, with {made}.{again}")
    if path and not request.quiet:
        say(f"Report: {path}")
    if figures and not request.quiet:
        say(f"Figures: {figures[0].parent}")
    return int(outcome.done < outcome.planned or bool(faults))


def _print_plan(request: Request, planned: Campaign) -> None:
    from spbench._experiments.campaign.listing import describe_plan
    from spbench._ui.progress import say

    for notice in planned.notices:
        say(notice)
    done = total = 0
    lines = describe_plan(planned, request.folder(planned), request.json)
    while some := list(islice(lines, 1000)):
        print("\n".join(line for line, _ in some), flush=True)
        done, total = done + sum(is_done for _, is_done in some), total + len(some)
    if not request.quiet:
        count = len(planned.configurations)
        say(f"{total:,} runs of {count:,} configurations, of which {done:,} are done.")
