"""From a run's specification to the job that its backend is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spbench._catalog.inputs import input_class, prepare_input
from spbench._catalog.registry import registry
from spbench._execution.backends.protocol import MARK, Job, StreamJob
from spbench._inputs.events import PlainEvents, plain_events
from spbench._inputs.rate_tables import Table, native_pattern, tables_of
from spbench._model import params
from spbench._model.observer import Observer
from spbench._model.recipes import Counted
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._toolchain.builder import cache_folder
from spbench._toolchain.cmake_input import NATIVE
from spbench._toolchain.libraries import library_files
from spbench._util.hardware import cpu_quota


@dataclass(frozen=True)
class Input:
    """What one source of a run reads."""

    path: Path | None
    items: int  # A stream that has no file is this long.
    param_paths: dict[str, Path]  # Each parameter that names a file or a folder stands for a path.
    tables: dict[str, Table]  # Each pattern that comes from a file has a table, under its shape.
    events: PlainEvents | None = None  # The source reads this in place of the path.

    @property
    def paths(self) -> list[Path]:
        return [*([self.path] if self.path else []), *self.param_paths.values()]


def resolve_input(spec: RunSpec, observer: Observer) -> Input:
    """Downloads and prepares what a run of one source reads, if need be."""
    entry = input_class(spec.app, spec.input)
    application, collections, named = entry.application, entry.collections(spec.params), {}
    for name, declared in application.params.items():
        if name in collections and (prepared := prepare_input(collections[name], observer)):
            named[name] = prepared
        elif declared.is_path and name in spec.params:
            given = Path(spec.params[name])
            named[name] = (
                given if given.is_absolute() else library_files(declared.library)[given.name]
            )
    tables = tables_of(spec.shapes(), spec.rate_column, observer)
    if spec.input not in application.inputs:
        return Input(Path(spec.input), 0, named, tables)
    path = prepare_input(entry, observer, application.reads_compressed(spec.params))
    return Input(
        path, entry.recipe.items if isinstance(entry.recipe, Counted) else 0, named, tables
    )


def with_plain_form(spec: RunSpec, source: Input, observer: Observer) -> Input:
    """The input, with the plain form of its file as that is now, if the application needs one."""
    application = registry().applications[spec.app]
    if not (application.reads_events and source.path):
        return source
    names = (name for name, each in application.params.items() if each.of_table)
    options = {name: spec.params[name] for name in names if name in spec.params}
    return replace(source, events=plain_events(source.path, options, observer))


def reference_spec(spec: RunSpec, items: int) -> RunSpec:
    """The run that -test-result compares with: the same items, as quickly as one thread can."""
    reference = registry().reference_of(spec.app)
    own = {name: x for name, x in spec.params.items() if name in reference.application.params}
    return RunSpec(
        reference.name,
        spec.app,
        reference.ppi,
        reference.pattern,
        spec.input,
        items=items,
        seed=spec.seed,
        params=own | params.defaults(reference.adapter.params),
        batch_size=reference.application.auto_batch_cap,
    )


def make_job(
    spec: RunSpec, benchmark: Benchmark, files: Mapping[str, Path], inputs: Sequence[Input]
) -> Job:
    """A job that keeps no output and checks nothing. `files` has what was built, by target."""
    application, ppi = (files[target] for target in benchmark.plugins)
    shared = {
        "output_path": "",
        "table_path": "",
        "checking": False,
        "cache_folder": str(cache_folder(application)),
        "ppi_cache_folder": str(cache_folder(ppi)),
        "cpu_quota": cpu_quota(),
        "prefers_pipeline": benchmark.adapter.runs[0] == "pipeline",
        "routes_keys": benchmark.adapter.routes_keys,
        "interval_batch_cap": benchmark.application.interval_batch_cap,
    }
    return Job(
        mark=MARK,
        module=str(files[NATIVE]),
        application=str(application),
        ppi=str(ppi),
        pattern=spec.pattern,
        drafts=[],
        debug=spec.debug,
        streams=[_stream_job(*each) | shared for each in zip(spec.parts(), inputs, strict=True)],
    )


def _stream_job(spec: RunSpec, source: Input) -> StreamJob:
    return spec._asdict() | {
        "name": spec.source or "",
        "input_path": source.events.path if source.events else str(source.path or ""),
        "input_items": source.items,
        "params": spec.params | {name: str(path) for name, path in source.param_paths.items()},
        "freq_pattern": native_pattern(spec.freq_pattern, spec.seed, source.tables),
        "batch_pattern": native_pattern(spec.batch_pattern, spec.seed, source.tables),
        "batch_size": spec.batch_size if isinstance(spec.batch_size, int) else None,
        "auto_batch_cap": spec.batch_cap if spec.batch_size == "auto" else None,
        "wait": spec.wait or "block",
    }
