"""From a run's specification to what its child is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from spbench._build.builder import cache_folder
from spbench._build.cmake_input import NATIVE
from spbench._build.libraries import library_files
from spbench._events import Observer
from spbench._inputs.catalog import InputClass, named_collections
from spbench._inputs.prepare import prepare
from spbench._inputs.recipes import Counted
from spbench._inputs.shapes import Table, native_pattern, tables_of
from spbench._machine.hardware import cpu_quota
from spbench._registry import registry
from spbench._run.protocol import MARK, Job, StreamJob
from spbench._spec.run_spec import RunSpec


@dataclass(frozen=True)
class Input:
    path: Path | None
    items: int  # for a stream that has no file
    param_paths: dict[str, Path]  # what each parameter that names a file or a folder stands for
    tables: dict[str, Table]  # of its patterns, by shape

    @property
    def paths(self) -> list[Path]:
        return [*([self.path] if self.path else []), *self.param_paths.values()]


def resolve_input(spec: RunSpec, observer: Observer) -> Input:
    """Downloads and prepares what a run of one source reads, if need be."""
    application = registry().applications[spec.app]
    collections = named_collections(spec.app, spec.params)
    paths = {}
    for name, declared in application.params.items():
        if name in collections and (prepared := prepare(collections[name], observer)):
            paths[name] = prepared
        elif declared.type in ("folder", "file") and name in spec.params:
            given = Path(spec.params[name])
            paths[name] = (
                given if given.is_absolute() else library_files(declared.library)[given.name]
            )
    tables = tables_of(spec.shapes(), observer)
    if spec.input not in application.inputs:
        return Input(Path(spec.input), 0, paths, tables)
    entry = InputClass(spec.app, spec.input)
    items = entry.recipe.items if isinstance(entry.recipe, Counted) else 0
    return Input(prepare(entry, observer, compressed=spec.decompresses), items, paths, tables)


def reference_spec(spec: RunSpec, items: int) -> RunSpec:
    """The sequential run of the same items, as quick as it can be made."""
    application = registry().applications[spec.app]
    return RunSpec(
        benchmark=f"{spec.app}_sequential",
        app=spec.app,
        ppi="sequential",
        pattern="sequential",
        input=spec.input,
        items=items,
        seed=spec.seed,
        params={name: x for name, x in spec.params.items() if name in application.params}
        | ({"ordered": "true"} if application.query else {}),
        batch_size=application.auto_batch_cap,
    )


def reference_targets(spec: RunSpec) -> list[str]:
    is_query = registry().applications[spec.app].query
    return [f"app_{spec.app}", "ppi_sequential_windows" if is_query else "ppi_sequential"]


def make_job(
    spec: RunSpec, targets: Sequence[str], libraries: Mapping[str, Path], inputs: Sequence[Input]
) -> Job:
    """With no output kept, and no checking."""
    application, ppi = (libraries[target] for target in targets)
    return Job(
        mark=MARK,
        module=str(libraries[NATIVE]),
        application=str(application),
        ppi=str(ppi),
        pattern=spec.pattern,
        drafts=[],
        debug=spec.debug,
        streams=[
            _stream_job(part, source, application, ppi)
            for part, source in zip(spec.parts(), inputs, strict=True)
        ],
    )


def _stream_job(spec: RunSpec, source: Input, application: Path, ppi: Path) -> StreamJob:
    return StreamJob(
        name=spec.source or "",
        input_path=str(source.path or ""),
        input_items=source.items,
        output_path="",
        table_path="",
        cache_folder=str(cache_folder(application)),
        ppi_cache_folder=str(cache_folder(ppi)),
        prefers_pipeline=registry().ppis[spec.entry.driver].runs[0] == "pipeline",
        cpu_quota=cpu_quota(),
        routes_keys=registry().ppis[spec.entry.driver].routes_keys,
        in_memory=spec.in_memory,
        checking=False,
        seed=spec.seed,
        params=spec.params | {name: str(path) for name, path in source.param_paths.items()},
        items=spec.items,
        duration_s=spec.duration_s,
        warmup_s=spec.warmup_s,
        monitor_ms=spec.monitor_ms,
        frequency=spec.frequency,
        freq_pattern=native_pattern(spec.freq_pattern, spec.seed, source.tables),
        arrival=spec.arrival or "fixed",
        batch_size=spec.batch_size if isinstance(spec.batch_size, int) else None,
        auto_batch_cap=spec.batch_cap if spec.batch_size == "auto" else None,
        interval_batch_cap=registry().applications[spec.app].interval_batch_cap,
        batch_interval_s=spec.batch_interval_s,
        batch_pattern=native_pattern(spec.batch_pattern, spec.seed, source.tables),
        nthreads=spec.nthreads,
        queue=spec.queue,
        wait=spec.wait or "block",
        pin=spec.pin,
        latency_monitor=spec.latency_monitor,
        user_args=list(spec.user_args),
    )
