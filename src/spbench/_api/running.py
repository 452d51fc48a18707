"""Making runs."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

from spbench._api.options import CampaignOptions, RunOptions, SearchOptions, with_keywords

if TYPE_CHECKING:
    import pandas as pd

    from spbench._api import StrPath
    from spbench._model.columns import Row


@with_keywords(RunOptions)
def run(bench: str | Sequence[str] | None = None, **options: Unpack[RunOptions]) -> pd.DataFrame:
    """Make the runs that `spbench exec` would, store them, and return a row for each.

    The options are `exec`'s flags with underscores for dashes. A value is the text that a shell
    would take, or the Python equivalent:

        spbench.run("bzip2_tbb_farm", nthreads=[1, 2], freq_pattern=("wave", 10, 5, 20))
        spbench.run("synthetic_sequential", param={"work_us": 100}, in_memory=True)

    A list makes a run for each of its values, and several lists make every combination. None in a
    list is the default. Where one value is itself a list, as for `executor`, `user_arg`, `pin_cpus`
    and `source`, give a list of lists. For `param`, give a list of dicts:

        spbench.run("synthetic_threads_farm", batch_size=[1, 16], frequency=[None, 1000])
        spbench.run("synthetic_sequential", param=[{"work_us": 10}, {"work_us": 100}])

    Nothing is printed unless `quiet=False` or `json=True`, though Jupyter shows a progress bar. A
    bad option or input raises UsageError. A run that fails does not raise: its `status` says so,
    and so does a Python warning.
    With `print=True` nothing runs, and the rows are the plan.
    """
    from spbench._api.timeline import check_timeline, write_timeline
    from spbench._experiments.sweep import execute
    from spbench._planning.explain_options import parse_with_timeline
    from spbench._planning.planner import make_plan
    from spbench._planning.rows import setting_columns
    from spbench._results.frames import to_frame
    from spbench._ui.python_report import PythonReport
    from spbench._util import paths

    parsed, timeline = parse_with_timeline({"bench": bench, "quiet": True, **options})
    plan = make_plan(parsed)
    if parsed.get("print"):
        return to_frame([setting_columns(spec) for spec in plan])
    if timeline:
        check_timeline(timeline)
    with PythonReport(parsed.get("quiet", False), parsed.get("json", False)) as report:
        execute(plan, paths.results(parsed.get("results")), report)
    if timeline:
        write_timeline(timeline, report.rows, report)
    report.warn()
    return to_frame(report.rows)


@with_keywords(CampaignOptions)
def campaign(file: StrPath, **options: Unpack[CampaignOptions]) -> pd.DataFrame:
    """Make the runs of a campaign's file that are missing or failed, and write its report.

        runs = spbench.campaign("study.yaml", short=True)

    It returns a row for each planned run, earlier ones included. The options are the command's:
    `cluster`, `short`, `changed`, `redo_disturbed`, `results`, `print`, `quiet` and `json`. They
    and any failures behave as in `run`.
    """
    from spbench._experiments.campaign.listing import planned_rows
    from spbench._experiments.run_campaign import Request, run_campaign, write_figures, write_report
    from spbench._model.flags import parse_values
    from spbench._planning.options import CAMPAIGN
    from spbench._results.frames import to_frame
    from spbench._ui.python_report import PythonReport

    request = Request(os.fspath(file), **parse_values({"quiet": True, **options}, CAMPAIGN))
    planned = request.plan()
    if request.print:
        return to_frame(list(planned_rows(planned, request.folder(planned))))
    with PythonReport(quiet=request.quiet, as_json=request.json) as report:
        outcome = run_campaign(request, planned, report)
    write_report(request, planned, outcome)
    _, faults = write_figures(request, planned, outcome)
    report.warn()
    for problem in (*outcome.problems, *faults):
        warnings.warn(problem, stacklevel=2)
    return to_frame(outcome.rows)


@with_keywords(SearchOptions)
def sustain(
    bench: str | Sequence[str] | None = None,
    *,
    max_p99: float | str | None = None,
    max_output_delay: float | str | None = None,
    **options: Unpack[SearchOptions],
) -> pd.DataFrame:
    """Find the highest rate that each configuration sustains, and return a row for each.

        spbench.sustain("synthetic_*_farm", nthreads=2, max_p99=5).sustainable_rate

    At `sustainable_rate` the backlog did not grow, and the response time's p99 was at most
    `max_p99` milliseconds, and that of the output delay at most `max_output_delay`. It is empty,
    with a warning, if no rate held or a run failed. The options are those of `run`, and every
    probe is stored as a run.
    """
    from spbench._experiments.sustain import COLUMNS
    from spbench._results.frames import to_frame
    from spbench._ui.sustained import problems_of

    bounds = {"max_p99": max_p99, "max_output_delay": max_output_delay}
    rows = list(sustain_rows({"bench": bench, **bounds, "quiet": True, **options}))
    for problem in problems_of(rows):
        warnings.warn(problem, stacklevel=2)
    return to_frame(rows, COLUMNS)


def sustain_rows(given: Mapping[str, object]) -> Iterator[Row]:
    from spbench._experiments import sustain
    from spbench._ui.run_report import RunReport
    from spbench._util import paths

    request = sustain.parse_request(given)
    with RunReport(quiet=request.options.get("quiet", False), as_json=False) as report:
        yield from sustain.search_each(
            request, paths.results(request.options.get("results")), report
        )


@with_keywords(SearchOptions)
def tune(
    bench: str | Sequence[str] | None = None,
    *,
    frequency: float | str | Sequence[float] | None = None,
    max_p99: float | str | None = None,
    max_output_delay: float | str | None = None,
    **options: Unpack[SearchOptions],
) -> pd.DataFrame:
    """Find the cheapest settings that hold a rate, or with no rate the fastest.

    The cheapest has the fewest threads, and then the least CPU time, of those at which the backlog
    does not grow and the response time's p99 is at most `max_p99` milliseconds. The options are
    those of `run`. `nthreads`, `batch_size`, `queue` and `wait` are the ranges to search, and
    `repeat` is the number of fresh runs that confirm the choice. Every probe is stored as a run.

        best = spbench.tune("synthetic_threads_farm", frequency=50_000, max_p99=5).iloc[-1]

    It returns the chosen run's row for each benchmark, with the best last. `command` is the `exec`
    line that repeats it. If `meets_goal` is false, the run is the one that came nearest, and
    `obstacle` and a Python warning say what stands in the way.
    """
    from spbench._experiments.tune.tasks import parse_request
    from spbench._experiments.tune.tuner import COLUMNS, in_groups, tune_each
    from spbench._model.columns import TEXT
    from spbench._results.frames import to_frame
    from spbench._ui import tuned
    from spbench._ui.python_report import PythonReport
    from spbench._util import paths

    goal = {"frequency": frequency, "max_p99": max_p99, "max_output_delay": max_output_delay}
    request = parse_request({"bench": bench, **goal, "quiet": True, **options})
    given = request.options.get
    if given("print"):
        return to_frame(list(tuned.planned_rows(request)), COLUMNS | {"ranges": TEXT})
    with PythonReport(given("quiet", False), given("json", False)) as report:
        groups = in_groups(list(tune_each(request, paths.results(given("results")), report)))
    for message in (*report.held_notices, *tuned.errors_of(groups)):
        warnings.warn(message.removeprefix("Warning: "), stacklevel=2)
    return to_frame([each.row for group in groups for each in group], COLUMNS)
