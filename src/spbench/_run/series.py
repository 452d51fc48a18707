"""What the runs of one command share: their builds, their inputs and their results folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from spbench._build.builder import build
from spbench._build.cmake_input import NATIVE
from spbench._errors import UsageError, describe
from spbench._events import Observer
from spbench._machine.provenance import library_versions
from spbench._registry import registry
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
    def __init__(
        self, plan: Plan, results: Path | None, observer: Observer, same_items: bool
    ) -> None:
        """Prepares and builds what the plan needs. With `same_items`, all runs read the same.
        With no `results`, runs are for `handing_to`."""
        for notice in plan.notices:
            observer.notice(notice)
        specs = plan.configurations
        self._observer = observer
        self._store = Store(results) if results else None
        self._taker: Callable[[Record], None] | None = None
        self._inputs: dict[str, Input] = {}
        sources = {id(each): each for spec in specs for each in self.inputs_of(spec)}
        read = {path for each in sources.values() for path in each.paths}
        for output in {spec.output for spec in specs if spec.output}:
            alike = same_items and len(self._inputs) == 1 and not any(s.sources for s in specs)
            check_output(output, {x.app for x in specs if x.output == output}, read, alike)
        targets = [target for spec in specs for target in spec.entry.targets]
        reference = [t for spec in specs if spec.test_result for t in reference_targets(spec)]
        self._libraries = build(targets + reference, observer)
        self._runner = Runner(self._libraries, observer)

    def inputs_of(self, spec: RunSpec) -> list[Input]:
        found, declared = [], registry().applications[spec.app].params
        for part in spec.parts():
            files = [part.params.get(x) for x in declared if declared[x].type in ("file", "folder")]
            key = repr((part.app, part.input, part.decompresses, sorted(part.shapes()), files))
            if key not in self._inputs:
                self._inputs[key] = resolve_input(part, self._observer)
            found.append(self._inputs[key])
        return found

    def build_of(self, spec: RunSpec) -> list[object]:
        """It changes with the code that the run loads."""
        hashes = [self._libraries[target].stem for target in (NATIVE, *spec.entry.targets)]
        return [hashes, library_versions(registry().libraries_of(spec.entry))]

    def try_set_up(self, spec: RunSpec) -> None:
        """Raises UsageError if the application refuses its input. It stops at the first item."""
        self._observer.begin(f"Checking the input of {spec.benchmark}")
        brief = {"items": 1, "duration_s": None, "warmup_s": 0, "arrival": "fixed"}
        brief |= {"output": None, "test_result": False, "frequency": None, "freq_pattern": None}
        trial = replace(spec, **brief, sources=tuple(replace(x, **brief) for x in spec.sources))
        record = self._runner.run(trial, self.inputs_of(spec), lambda: False)
        if record.bad_input:
            raise UsageError(f"{spec.benchmark}: {record.row['error']}")
        self._observer.end("done")

    @contextmanager
    def handing_to(self, taker: Callable[[Record], None]) -> Iterator[None]:
        """Runs go there, in place of the store and the observer."""
        self._taker = taker
        try:
            yield
        finally:
            self._taker = None

    def run(
        self,
        spec: RunSpec,
        title: str,
        keep: bool = True,
        review: Callable[[Record], None] | None = None,
    ) -> Record:
        """Stores the run and tells the observer. Without `keep`, only if it did not end well."""
        inputs = self.inputs_of(spec)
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
                (self._taker or self._save)(record)
            if record.bad_input:
                raise UsageError(record.row["error"])
            if not self._taker:
                self._observer.recorded(record)
        return record

    def _save(self, record: Record) -> None:
        if self._store is None:
            return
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
