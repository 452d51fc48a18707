"""A session is what the runs of one command share: their builds, inputs and results folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spbench._catalog.registry import benchmark_of, registry
from spbench._execution.backends.backend import Backend
from spbench._execution.backends.choice import backend_of
from spbench._execution.input_watch import InputWatch
from spbench._execution.job import Input, resolve_input
from spbench._execution.output import check_output, notice_of_one_file, written_paths
from spbench._execution.redo import Redo, Run
from spbench._execution.runner import Runner
from spbench._execution.source_counts import SourceCounts
from spbench._execution.source_version import source_commit
from spbench._execution.unpaced_length import items_within
from spbench._execution.worker_split import CostsByWorkload, PreliminaryRunError, WorkerSplits
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._planning.planner import Plan
from spbench._results.store import Store
from spbench._util.errors import UsageError, describe


def title_of(spec: RunSpec) -> str:
    return spec.benchmark + (f", nthreads {spec.nthreads}" if benchmark_of(spec).replicates else "")


def store_record(
    record: Record, store: Store, observer: Observer, save: Callable[[Record], None]
) -> None:
    """Has `save` put the run's folder in the store, and then lists the run in runs.csv."""
    try:
        save(record)
    except OSError as error:
        # The figures stay in the row, which is now the only place that has them.
        problem = f"cannot store the run in {store.folder}: {describe(error)}"
        earlier = f"{record.row['error']}; " if record.row["error"] else ""
        status = "failed" if record.row["status"] == "ok" else record.row["status"]
        record.row |= {"status": status, "error": earlier + problem, "run_dir": None}
        return
    try:
        store.index(record)
    except OSError as error:
        observer.notice(
            f"The run is stored, but runs.csv could not be extended: {describe(error)}. "
            "The next run will add its row."
        )


class Session:
    def __init__(
        self,
        plan: Plan,
        results: Path | None,
        observer: Observer,
        same_items: bool = False,
        costs: CostsByWorkload | None = None,
        commit: str | None = None,
    ) -> None:
        """Prepares and builds all that the planned runs need.

        `same_items` says that all runs read the same items, and so may share an output file.
        With no `results` folder, nothing is stored. Sessions that are given the same `costs` time
        a workload's operators for `-workers auto` only once between them. `commit` is for code
        that was taken out of a repository, and so has no work tree to ask.
        """
        for notice in plan.notices:
            observer.notice(notice)
        specs = plan.configurations
        self._observer = observer
        self.redo = Redo(plan.redo_disturbed, observer)
        self._store = Store(results) if results else None
        self._receiver: Callable[[Record], None] | None = None
        self._inputs: dict[str, Input] = {}
        self._source_counts = SourceCounts(observer)
        sources = {id(each): each for spec in specs for each in self.inputs_of(spec)}
        read = {path for each in sources.values() for path in each.paths}
        for output in {spec.output for spec in specs if spec.output}:
            alike = same_items and len(self._inputs) == 1 and not any(s.sources for s in specs)
            check_output(output, {x.app for x in specs if x.output == output}, read, alike)
            runs = plan.repeat * sum(spec.output == output for spec in specs)
            if one_file := notice_of_one_file(output, runs):
                observer.notice(one_file)

        checked = dict.fromkeys(spec.app for spec in specs if spec.test_result)
        by_backend: dict[Backend, list[Benchmark]] = {}
        for each in (
            *dict.fromkeys(map(benchmark_of, specs)),
            *map(registry().reference_of, checked),
        ):
            by_backend.setdefault(backend_of(each), []).append(each)
        commit = commit or source_commit()
        files: dict[str, Path] = {}
        profiled = any(spec.profile for spec in specs)
        for backend, benchmarks in by_backend.items():
            built = backend.prepare_profile(benchmarks) if profiled else benchmarks
            files |= backend.build(built, observer)
        outputs = {(spec.output, spec.app) for spec in specs if spec.output}
        written = [path for each in outputs for path in written_paths(*each)]
        self.watch = InputWatch(sorted(read), [*written, *filter(None, [results])], observer)
        self.runner, self._files = Runner(files, self.watch, observer, commit), files
        self.splits = WorkerSplits(
            self.measure, self._measure_alone, observer, {} if costs is None else costs
        )
        for spec in specs:
            self.splits.check(spec)

    def inputs_of(self, spec: RunSpec) -> list[Input]:
        """What each source of the run reads. An input is prepared only once in a session."""
        found, application = [], benchmark_of(spec).application
        for part in spec.parts():
            files = [part.params.get(x) for x, each in application.params.items() if each.is_path]
            compressed = application.reads_compressed(part.params)
            key = repr(
                (part.app, part.input, compressed, sorted(part.shapes()), part.rate_column, files)
            )
            if key not in self._inputs:
                self._inputs[key] = resolve_input(part, self._observer)
            found.append(self._inputs[key])
        return found

    def measure(self, spec: RunSpec) -> Record:
        """Makes a run that is neither stored nor reported."""
        try:
            spec = self.splits.resolve(spec)
        except PreliminaryRunError as error:
            return error.record
        return self._run_once(spec, interrupted=lambda: False)

    def _run_once(self, spec: RunSpec, interrupted: Callable[[], bool]) -> Record:
        return self._source_counts.run(
            spec, lambda tried: self.runner.run(tried, self.inputs_of(tried), interrupted)
        )

    def as_probe(self, spec: RunSpec) -> RunSpec:
        """The run, with the limit on its items that an unpaced one of a program needs to end."""
        if not (spec.transport and spec.duration_s) or spec.frequency or spec.freq_pattern:
            return spec
        self._observer.begin("Finding how many lines the program takes")
        items = items_within(spec.duration_s, spec, self.measure)
        self._observer.end(f"{items:,} in {spec.duration_s:g} s")
        return spec._replace(items=items)

    def _measure_alone(self, spec: RunSpec, sample: RunSpec) -> Record:
        """Makes `sample`, a run of the sequential benchmark, with the operators that `spec` has."""
        reference = benchmark_of(sample)
        files = backend_of(reference).build([reference], self._observer)
        original, own = (next(iter(x.plugins)) for x in (reference, benchmark_of(spec)))
        runner = Runner(files | {original: self._files[own]}, self.watch, self._observer, None)
        return runner.run(sample, self.inputs_of(spec), interrupted=lambda: False)

    def try_set_up(self, spec: RunSpec) -> None:
        """Runs one item, and raises UsageError if the application refuses its input."""
        if spec.transport:
            return  # An engine that is running would take the trial for the run.
        self._observer.begin(f"Checking the input of {spec.benchmark}")
        brief: Row = {"items": 1, "duration_s": None, "warmup_s": 0, "arrival": "fixed"}
        brief |= {"profile": False}
        brief |= {"output": None, "test_result": False, "frequency": None, "freq_pattern": None}
        brief["workers"] = None  # The session has checked these, and one item needs no split.
        sources = tuple(each._replace(**brief) for each in spec.sources)
        if (record := self.measure(spec._replace(**brief, sources=sources))).bad_input:
            raise UsageError(f"{spec.benchmark}: {record.row['error']}")
        self._observer.end("done")

    @contextmanager
    def sending_to(self, receiver: Callable[[Record], None]) -> Iterator[None]:
        """Within this context, records go to `receiver`, and not to the store or the observer."""
        self._receiver = receiver
        try:
            yield
        finally:
            self._receiver = None

    def run(
        self,
        spec: RunSpec,
        title: str,
        keep: bool = True,
        review: Callable[[Record], None] | None = None,
    ) -> Record:
        """Makes the run, and again while -redo-disturbed says so. Returns the last try's record."""
        (record,) = self.redo.make(self.run_of(spec, title, keep, review))
        return record

    def run_of(
        self,
        spec: RunSpec,
        title: str,
        keep: bool = True,
        review: Callable[[Record], None] | None = None,
    ) -> Run:
        """The run, whose record `review` may amend before it is stored and the observer is told.

        Without `keep`, the run is stored and reported only if it did not end well.
        """
        try:
            spec = self.splits.resolve(spec)
        except PreliminaryRunError as error:
            failed = error.record
            return Run(title, lambda _: failed, self._keep)

        def make(interrupted: Callable[[], bool]) -> Record:
            record = self._run_once(spec, interrupted)
            if review:
                review(record)
            return record

        return Run(title, make, self._keep if keep else self._keep_if_failed)

    def _keep_if_failed(self, record: Record) -> None:
        if record.row["status"] != "ok":
            self._keep(record)
        elif not record.row["items"]:
            raise UsageError("the input has no items, and so no rate to take a share of.")
        else:
            self._observer.end(f"{record.row['throughput']:,.1f} items/s")

    def _keep(self, record: Record) -> None:
        if record.started or not record.bad_input:
            if self._receiver:
                self._receiver(record)
            elif self._store:
                store_record(record, self._store, self._observer, self._store.save)
        if record.bad_input:
            raise UsageError(record.row["error"])
        if not self._receiver:
            self._observer.recorded(record)
