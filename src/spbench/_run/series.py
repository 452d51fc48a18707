"""What the runs of one command share: their builds, their inputs and their results folder."""

from collections.abc import Callable
from pathlib import Path

from spbench._build.builder import build
from spbench._errors import UsageError, describe
from spbench._events import Observer
from spbench._results.record import Record
from spbench._results.store import Store
from spbench._run.interrupts import deferred_interrupts
from spbench._run.job import resolve_input
from spbench._run.output import check_output
from spbench._run.runner import Runner
from spbench._spec.plan import Plan
from spbench._spec.run_spec import RunSpec


def title_of(spec: RunSpec) -> str:
    return spec.benchmark + (f", nthreads {spec.nthreads}" if spec.entry.replicates else "")


class Series:
    def __init__(self, plan: Plan, results: Path, observer: Observer, same_items: bool) -> None:
        """Prepares and builds what the plan needs. With `same_items`, all runs read the same."""
        for notice in plan.notices:
            observer.notice(notice)
        specs = plan.configurations
        self._observer = observer
        self._store = Store(results)
        one_for_each_app = {spec.app: spec for spec in specs}
        self._inputs = {
            app: resolve_input(spec, observer) for app, spec in one_for_each_app.items()
        }
        if output := specs[0].output:
            read = [path for each in self._inputs.values() for path in each.paths]
            check_output(output, self._inputs, read, same_items and len(self._inputs) == 1)
        targets = [target for spec in specs for target in spec.entry.targets]
        reference = ["ppi_sequential"] if specs[0].test_result else []
        self._runner = Runner(build(targets + reference, observer), observer)

    def run(
        self,
        spec: RunSpec,
        title: str,
        keep: bool = True,
        review: Callable[[Record], None] | None = None,
    ) -> Record:
        """Stores the run and tells the observer. Without `keep`, only if it did not end well."""
        self._observer.begin(title)
        with deferred_interrupts() as signals:
            record = self._runner.run(spec, self._inputs[spec.app], lambda: bool(signals))
            if review:
                review(record)
            if not keep and record.row["status"] == "ok":
                self._observer.end(f"{record.row['throughput']:,.1f} items/s")
                return record
            if record.started or not record.bad_input:
                self._save(record)
            if record.bad_input:
                raise UsageError(record.row["error"])
            self._observer.recorded(record)
        return record

    def _save(self, record: Record) -> None:
        try:
            self._store.save(record)
        except OSError as error:
            # The figures stay in the row, which is now the only place that has them.
            problem = f"cannot store the run in {self._store.folder}: {describe(error)}"
            earlier = f"{record.row['error']}; " if record.row["error"] else ""
            status = "failed" if record.row["status"] == "ok" else record.row["status"]
            record.row |= {"status": status, "error": earlier + problem, "run_dir": None}
            return
        try:
            self._store.index(record)
        except OSError as error:
            self._observer.notice(
                f"The run is stored, but runs.csv could not be extended: {describe(error)}. "
                "The next run will add its row."
            )
