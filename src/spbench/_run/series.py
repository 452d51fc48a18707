"""What the runs of one command share: their builds, their inputs and their results folder."""

from collections.abc import Callable
from pathlib import Path

from spbench._build.builder import build
from spbench._errors import UsageError, describe
from spbench._events import Observer
from spbench._results.record import Record
from spbench._results.store import Store
from spbench._run.interrupts import deferred_interrupts
from spbench._run.job import Input, reference_targets, resolve_input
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
        self._inputs: dict[str, Input] = {}
        read = {path for spec in specs for each in self._inputs_of(spec) for path in each.paths}
        if output := specs[0].output:
            alike = same_items and len(self._inputs) == 1 and not any(s.sources for s in specs)
            check_output(output, {spec.app for spec in specs}, read, alike)
        targets = [target for spec in specs for target in spec.entry.targets]
        reference = [t for spec in specs if spec.test_result for t in reference_targets(spec)]
        self._runner = Runner(build(targets + reference, observer), observer)

    def _inputs_of(self, spec: RunSpec) -> list[Input]:
        found = []
        for part in spec.parts():
            shapes = [each and each.shape for each in (part.freq_pattern, part.batch_pattern)]
            key = repr((part.app, part.input, part.decompresses, shapes))
            if key not in self._inputs:
                self._inputs[key] = resolve_input(part, self._observer)
            found.append(self._inputs[key])
        return found

    def run(
        self,
        spec: RunSpec,
        title: str,
        keep: bool = True,
        review: Callable[[Record], None] | None = None,
    ) -> Record:
        """Stores the run and tells the observer. Without `keep`, only if it did not end well."""
        inputs = self._inputs_of(spec)
        self._observer.begin(title)
        with deferred_interrupts() as signals:
            record = self._runner.run(spec, inputs, lambda: bool(signals))
            if review:
                review(record)
            if not keep and record.row["status"] == "ok":
                if not record.row["items"]:
                    raise UsageError("the input has no items, and so no rate to take a share of.")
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
