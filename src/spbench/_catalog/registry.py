"""The registry that commands use: the built-in one, with the user's own files added."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from spbench._catalog.built_in import built_in
from spbench._model.observer import Observer
from spbench._model.registry import Benchmark, Registry
from spbench._model.run_spec import RunSpec
from spbench._toolchain import builder
from spbench._util import paths


@cache
def _with_own(folder: Path) -> Registry:
    if not os.path.isdir(folder):  # noqa: PTH112
        return built_in()
    from spbench._catalog.workspace.loader import WorkspaceLoader

    return WorkspaceLoader(folder).read()


def registry() -> Registry:
    return _with_own(paths.own())


def reread_own() -> None:
    """Forgets the user's files. A notebook outlives edits to them, so each command calls this."""
    _with_own.cache_clear()


def benchmark_of(spec: RunSpec) -> Benchmark:
    return registry().by_name[spec.benchmark]


def build(benchmarks: Iterable[Benchmark], observer: Observer) -> dict[str, Path]:
    """Builds the native module and the benchmarks' plug-ins. Returns their files, by target."""
    wanted = {target: plugin for each in benchmarks for target, plugin in each.plugins.items()}
    return builder.build_libraries(wanted, built_in().plugins(), observer)
