"""What `explain` was asked for, at a shell or in Python: new runs, or stored ones."""

from collections.abc import Mapping
from pathlib import Path

from spbench._analysis.configurations import counted
from spbench._analysis.explain.explanation import USUAL_CORES, Explanation, explain
from spbench._analysis.explain.stored import explain_stored
from spbench._api.timeline import check_timeline, write_timeline
from spbench._catalog.registry import registry
from spbench._experiments import explain as experiment
from spbench._model import flags
from spbench._model.flags import parse_values, spelled_by_key
from spbench._planning.explain_options import CORES, STORED, TIMELINE
from spbench._planning.filter_options import FILTERS, WHERE
from spbench._planning.options import EXEC, parse_options
from spbench._planning.planner import Plan
from spbench._results.choosing import chosen_runs
from spbench._ui.explanation import ExplainReport
from spbench._util import paths
from spbench._util.errors import UsageError

_OWN = (CORES, STORED, TIMELINE, flags.JSON, flags.QUIET)


class Request:
    def __init__(self, given: Mapping[str, object], runs: object = None) -> None:
        """`runs` are stored runs, as a path or a frame. Raises UsageError for a wrong flag."""
        rest = spelled_by_key(given, (*_OWN, *EXEC, WHERE))
        own = parse_values({x.key: rest.pop(x.key) for x in _OWN if x.key in rest}, _OWN)
        self.cores = own.get("cores", USUAL_CORES)
        self.quiet, self.as_json = own.get("quiet", False), own.get("json", False)
        self.timeline: str | None = own.get("timeline")
        self.timeline_path: Path | None = None  # This is set once the file has been written.
        self.plan: Plan | None = None  # Stored runs have no plan.
        self._runs = runs
        if isinstance(runs, str) and runs in registry().by_name and not Path(runs).exists():
            raise UsageError(f"{runs} is no folder of runs. To run it, write -bench {runs}.")
        selects = "program" in rest or any(flag.key in rest for flag in flags.SELECTION)
        if runs is not None or own.get("stored") or not selects:
            self.options = parse_values(_only_filters(rest, selects), FILTERS)
            if runs is not None and "results" in self.options:
                raise UsageError("-results and the runs to explain are both given. Give one.")
        elif WHERE.key in rest:
            raise UsageError("-where chooses among stored runs. Add -stored to explain those.")
        else:
            self.options = parse_options(rest)
            self.plan = experiment.plan_for(self.options)
        if self.timeline:
            check_timeline(self.timeline)

    def carry_out(self, report: ExplainReport) -> list[Explanation]:
        if self.plan is None:
            filters = dict(self.options)
            where = filters.pop("results", None) if self._runs is None else self._runs
            explained = explain_stored(chosen_runs(where, **filters), report)
        elif self.options.get("print"):
            raise UsageError("print: `spbench.run(..., print=True)` gives the plan.")
        else:
            results = paths.results(self.options.get("results"))
            experiment.make_runs(self.plan, results, report, report.records)
            explained = explanations_of(report)
        if self.timeline:
            rows = [each.row for each in explained]
            self.timeline_path = write_timeline(self.timeline, rows, report)
        return explained


def explanations_of(report: ExplainReport) -> list[Explanation]:
    """Explains the runs that have been made so far."""
    return [explain(each.row, each.stages) for each in report.records if counted([each.row])]


def _only_filters(given: Mapping[str, object], selects: bool) -> Mapping[str, object]:
    for key in given.keys() - {flag.key for flag in FILTERS}:
        flag = f"-{key.replace('_', '-')}"
        remedy = f"To choose among stored runs, use -where {key}=VALUE."
        if not selects:
            remedy = f"Say what to run with -bench, -app or -ppi. {remedy}"
        raise UsageError(f"{flag} is a setting of new runs, and none is made. {remedy}")
    return given
