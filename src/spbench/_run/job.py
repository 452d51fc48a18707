"""From a run's specification to what its child is told."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from spbench._build.builder import cache_folder
from spbench._build.cmake_input import NATIVE
from spbench._build.libraries import library_files
from spbench._events import Observer
from spbench._inputs.catalog import InputClass, named_collections
from spbench._inputs.prepare import prepare
from spbench._inputs.recipes import Counted
from spbench._registry import registry
from spbench._run.protocol import MARK, Job
from spbench._spec.run_spec import RunSpec
from spbench._spec.values import MAX_BATCH_SIZE


@dataclass(frozen=True)
class Input:
    path: Path | None
    items: int  # for a stream that has no file
    param_paths: dict[str, Path]  # what each parameter that names a file or a folder stands for

    @property
    def paths(self) -> list[Path]:
        return [*([self.path] if self.path else []), *self.param_paths.values()]


def resolve_input(spec: RunSpec, observer: Observer) -> Input:
    """Downloads and prepares what the run reads, if need be."""
    application = registry().applications[spec.app]
    collections = named_collections(spec.app, spec.params)
    paths = {}
    for name, declared in application.params.items():
        if name in collections and (prepared := prepare(collections[name], observer)):
            paths[name] = prepared
        elif declared.type in ("folder", "file"):
            given = Path(spec.params[name])
            paths[name] = (
                given if given.is_absolute() else library_files(declared.library)[given.name]
            )
    if spec.input not in application.inputs:
        return Input(Path(spec.input), 0, paths)
    entry = InputClass(spec.app, spec.input)
    items = entry.recipe.items if isinstance(entry.recipe, Counted) else 0
    return Input(prepare(entry, observer, compressed=spec.decompresses), items, paths)


def reference_spec(spec: RunSpec, items: int) -> RunSpec:
    """The sequential run of the same items, as quick as it can be made."""
    return RunSpec(
        benchmark=f"{spec.app}_sequential",
        app=spec.app,
        ppi="sequential",
        pattern="sequential",
        input=spec.input,
        items=items,
        seed=spec.seed,
        params=spec.params,
        batch_size=registry().applications[spec.app].auto_batch_cap,
    )


def make_job(spec: RunSpec, libraries: Mapping[str, Path], source: Input) -> Job:
    """With no output kept, and no checking."""
    application, ppi = spec.entry.targets
    return Job(
        mark=MARK,
        module=str(libraries[NATIVE]),
        application=str(libraries[application]),
        ppi=str(libraries[ppi]),
        pattern=spec.pattern,
        input_path=str(source.path or ""),
        input_items=source.items,
        output_path="",
        table_path="",
        drafts=[],
        cache_folder=str(cache_folder(libraries[application])),
        in_memory=spec.in_memory,
        checking=False,
        seed=spec.seed,
        params=spec.params | {name: str(path) for name, path in source.param_paths.items()},
        items=spec.items,
        duration_s=spec.duration_s,
        warmup_s=spec.warmup_s,
        monitor_ms=spec.monitor_ms,
        frequency=spec.frequency,
        freq_pattern=asdict(spec.freq_pattern) if spec.freq_pattern else None,
        arrival=spec.arrival,
        batch_size=spec.batch_size if isinstance(spec.batch_size, int) else None,
        auto_batch_cap=spec.batch_cap if spec.batch_size == "auto" else None,
        interval_batch_cap=spec.batch_cap or MAX_BATCH_SIZE,
        batch_interval_s=spec.batch_interval_s,
        batch_pattern=asdict(spec.batch_pattern) if spec.batch_pattern else None,
        nthreads=spec.nthreads,
        queue=spec.queue,
        wait=spec.wait,
        pin=spec.pin,
        time_operators=spec.latency_monitor,
    )
