"""Finding, renaming and deleting the user's own benchmarks and applications."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spbench._catalog.authoring.writing import benchmark_names, changing, check_free
from spbench._catalog.built_in import built_in
from spbench._catalog.registry import registry
from spbench._catalog.workspace import files
from spbench._model.registry import Benchmark
from spbench._results import layout
from spbench._util import paths
from spbench._util.documents import read_document
from spbench._util.errors import UsageError, suggest


def own_folder(kind: str, name: str) -> Path:
    """The folder of a benchmark or an application, even one whose file cannot be read."""
    flag, noun = ("-app", "application") if kind == files.APPS else ("-benchmark", "benchmark")
    files.check_name(flag, name)
    own = {each.parent.name: each.parent for each in (paths.own() / kind).glob("[!.]*/*.yaml")}
    if name in own:
        return own[name]
    known = registry()
    if kind == files.BENCHMARKS and name in known.by_name:
        if (adapter := known.by_name[name].adapter).own:
            return own[adapter.ppi]
        raise UsageError(
            f"{flag} {name} is built in. "
            f"`spbench new -benchmark NAME -from {name}` makes one of your own."
        )
    apps = built_in().applications
    if kind == files.APPS and any(name in (key, *x.aliases) for key, x in apps.items()):
        raise UsageError(f"{flag} {name} is built in.")
    hint = suggest(name, own) if own else f"{paths.own()} has none."
    raise UsageError(f"{flag} {name}: you have no such {noun}. {hint}")


def _classic_source(folder: Path) -> Path | None:
    with suppress(UsageError):
        if classic := read_document(folder / files.BENCHMARK_FILE, files.BenchmarkFile).classic:
            return folder / classic
    return None


def main_source(folder: Path) -> Path:
    named = folder / f"{folder.name}.cpp"
    own = named if named.exists() else min(folder.glob("*.cpp"), default=named)
    # A program has no C++ source, and its file says how it is run.
    return _classic_source(folder) or (own if own.exists() else config_file(folder))


def config_file(folder: Path) -> Path:
    if source := _classic_source(folder):
        return source.with_name("config.json")
    return folder / (files.APP_FILE if folder.parent.name == files.APPS else files.BENCHMARK_FILE)


def _benchmarks_from(folder: Path) -> list[Benchmark]:
    every = registry().by_name.values()
    if folder.parent.name == files.APPS:
        return [each for each in every if each.app == folder.name]
    return [each for each in every if each.adapter_name == f"own.{folder.name}"]


def operator_folders(benchmarks: Iterable[Benchmark]) -> list[Path]:
    folders = (paths.own() / files.OPERATORS / each.name for each in benchmarks)
    return [folder for folder in folders if folder.exists()]


def folders_to_delete(folder: Path) -> list[Path]:
    """The folders to delete with a benchmark or an application: its own, and operator copies."""
    return [folder, *operator_folders(_benchmarks_from(folder))]


def _remove(folder: Path) -> None:
    """Deletes the folder, but not the results stored below it, nor what a link leads to."""
    if folder.is_symlink():
        folder.unlink()
    elif layout.RUN_FILE not in (names := os.listdir(folder)):  # noqa: PTH208
        for each in (folder / name for name in names if name != layout.INDEX_FILE):
            _remove(each) if each.is_dir() else each.unlink()
        with suppress(OSError):
            folder.rmdir()


def remove(folders: Iterable[Path]) -> list[Path]:
    """Deletes the folders. Returns the ones that stay because they hold results."""
    with changing():
        for each in (folders := list(folders)):
            _remove(each)
    return [each for each in folders if each.exists()]


def rename(old: str, new: str) -> Path:
    folder = own_folder(files.BENCHMARKS, old)
    files.check_name("-new-name", new)
    with changing():
        if folder.name in registry().faults:
            raise UsageError(registry().faults[folder.name])
        adapter, made = registry().adapters[f"own.{folder.name}"], _benchmarks_from(folder)
        listed = {each.app for each in made if each.listed}
        app = listed.pop() if len(listed) == 1 else None
        check_free(new, benchmark_names(new, app, adapter.patterns, adapter.runs))
        if (target := folder.with_name(new)).exists():
            raise UsageError(f"{target} is there already. Move it, or choose another name.")
        old_names = {(each.app, each.pattern): each.name for each in made if each.operator_copy}
        folder.rename(target)
        source, renamed = target / f"{folder.name}.cpp", target / f"{new}.cpp"
        if source.exists() and not renamed.exists() and not adapter.is_classic:
            source.rename(renamed)
    with changing() as root:
        for each in _benchmarks_from(target):
            if before := old_names.get((each.app, each.pattern)):
                (root / files.OPERATORS / before).rename(root / files.OPERATORS / each.name)
    return target
