"""Carries out a plan: builds, prepares inputs, then makes and stores each run."""

from collections.abc import Mapping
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
from spbench._spec.options import parse_options
from spbench._spec.plan import Plan, make_plan
from spbench._spec.run_spec import RunSpec


def execute(plan: Plan, results: Path, observer: Observer) -> None:
    """Gives each run to `observer.recorded`. A run that fails does not stop the others, unless
    the input is at fault: that raises UsageError."""
    for notice in plan.notices:
        observer.notice(notice)
    specs = plan.configurations
    store = Store(results)
    one_for_each_app = {spec.app: spec for spec in specs}
    inputs = {app: resolve_input(spec, observer) for app, spec in one_for_each_app.items()}
    if output := specs[0].output:
        same_each_run = len(inputs) == 1 and (len(plan) == 1 or not specs[0].duration_s)
        read = [path for each in inputs.values() for path in each.paths]
        check_output(output, inputs, read, same_each_run)
    targets = [target for spec in specs for target in spec.entry.targets]
    reference = ["ppi_sequential"] if specs[0].test_result else []
    runner = Runner(build(targets + reference, observer), observer)

    only_count: dict[str, int] = {}  # of benchmarks that turned out to have nothing to replicate
    for number, spec in enumerate(plan, 1):
        if only_count.get(spec.benchmark, spec.nthreads) != spec.nthreads:
            continue
        observer.begin(f"[{number}/{len(plan)}] {_title(spec, plan.repeat)}")
        with deferred_interrupts() as signals:
            record = runner.run(spec, inputs[spec.app], interrupted=lambda: bool(signals))
            if record.started or not record.bad_input:
                _store(record, store, observer)
            if record.bad_input:
                raise UsageError(record.row["error"])
            observer.recorded(record)
        if not record.replicable:
            only_count[spec.benchmark] = spec.nthreads


def _title(spec: RunSpec, repeat: int) -> str:
    threads = f", nthreads {spec.nthreads}" if spec.entry.replicates else ""
    return spec.benchmark + threads + (f", repetition {spec.repetition}" if repeat > 1 else "")


def _store(record: Record, store: Store, observer: Observer) -> None:
    try:
        store.save(record)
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


def measure(options: Mapping[str, object]) -> Record:
    """One silent run that is not stored, for the project's own measurements."""
    (spec,) = make_plan(parse_options(options))
    silent = Observer()
    runner = Runner(build(spec.entry.targets, silent), silent)
    return runner.run(spec, resolve_input(spec, silent), interrupted=lambda: False)
