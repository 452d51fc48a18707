"""The public functions. They import late, since `import spbench` also starts every command."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def run(bench: str | Sequence[str] | None = None, **options: object) -> pd.DataFrame:
    """Make the runs that `spbench exec` would, store them, and return a row for each.

    The options are `exec`'s flags with underscores for dashes. A value is the text that a shell
    would take, or the Python equivalent:

        spbench.run("bzip2_tbb_farm", nthreads=[1, 2], freq_pattern=("wave", 10, 5, 20))
        spbench.run("synthetic_sequential", param={"work_us": 100}, in_memory=True)

    Nothing is printed unless `quiet=False` or `json=True`. A bad option or input raises
    UsageError. A run that fails does not raise: its `status` says so, and so does a Python warning.
    With `print=True` nothing runs, and the rows are the plan.
    """
    from spbench import _paths
    from spbench._results.frames import runs_frame
    from spbench._run.execute import execute
    from spbench._run.rows import setting_columns
    from spbench._spec.options import parse_options
    from spbench._spec.plan import make_plan
    from spbench._ui.python_report import PythonReport

    parsed = parse_options({"bench": bench, "quiet": True, **options})
    plan = make_plan(parsed)
    if parsed.print:
        return runs_frame([setting_columns(spec) for spec in plan])
    with PythonReport(quiet=parsed.quiet, as_json=parsed.json) as report:
        execute(plan, _paths.results(parsed.results), report)
    report.warn()
    return runs_frame(report.rows)


def load(results: str | os.PathLike[str] | None = None) -> pd.DataFrame:
    """The runs in a results folder, oldest first, or the one run in a run's folder.

    The default is `exec`'s: SPBENCH_RESULTS, or `results`. Runs of every status are there, and only
    `ok` ones have figures. A damaged run is left out, with a warning.
    """
    from spbench import _paths
    from spbench._results.frames import load_runs

    return load_runs(_paths.results(results))


def trace(run: object) -> pd.DataFrame:
    """A run's trace, a row for each interval.

    `run` is a row of what `run` or `load` returned, a frame with just that row, or its `run_dir`.
    """
    from spbench._results.frames import folder_of, load_trace

    return load_trace(folder_of(run))
