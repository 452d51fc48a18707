"""Renaming and deleting what is the user's own, and a benchmark's own copy of the operators."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spbench._catalog.authoring.writing import (
    add_folder,
    changing,
    check_free,
    names_under,
    source_files,
)
from spbench._catalog.built_in import built_in
from spbench._catalog.registry import registry
from spbench._catalog.workspace import files
from spbench._catalog.workspace.loader import copied_path
from spbench._model.registry import Benchmark
from spbench._results import layout
from spbench._util import paths
from spbench._util.documents import read_document
from spbench._util.errors import UsageError, suggest


def own_folder(kind: str, name: str) -> Path:
    """That of a benchmark or an application, even one whose file cannot be read."""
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
    if kind == files.APPS and any(
        name in (key, *x.aliases) for key, x in built_in().applications.items()
    ):
        raise UsageError(f"{flag} {name} is built in.")
    hint = suggest(name, own) if own else f"{paths.own()} has none."
    raise UsageError(f"{flag} {name}: you have no such {noun}. {hint}")


def _classic_source(place: Path) -> Path | None:
    with suppress(UsageError):
        if classic := read_document(place / files.BENCHMARK_FILE, files.BenchmarkFile).classic:
            return place / classic
    return None


def main_source(place: Path) -> Path:
    named = place / f"{place.name}.cpp"
    return _classic_source(place) or (
        named if named.exists() else min(place.glob("*.cpp"), default=named)
    )


def config_file(place: Path) -> Path:
    if source := _classic_source(place):
        return source.with_name("config.json")
    return place / (files.APP_FILE if place.parent.name == files.APPS else files.BENCHMARK_FILE)


def _benchmarks_from(place: Path) -> list[Benchmark]:
    every = registry().by_name.values()
    if place.parent.name == files.APPS:
        return [each for each in every if each.app == place.name]
    return [each for each in every if each.adapter_name == f"own.{place.name}"]


def operator_folders(benchmarks: Iterable[Benchmark]) -> list[Path]:
    places = (paths.own() / files.OPERATORS / each.name for each in benchmarks)
    return [place for place in places if place.exists()]


def belongings(place: Path) -> list[Path]:
    """The folders that go when a benchmark or an application does."""
    return [place, *operator_folders(_benchmarks_from(place))]


def _remove(folder: Path) -> None:
    """Results that were stored below it stay, and so does whatever a link leads to."""
    if not folder.is_symlink():
        names = os.listdir(folder)  # noqa: PTH208
        if layout.RUN_FILE in names:
            return
        for each in (folder / name for name in names if name != layout.INDEX_FILE):
            _remove(each) if each.is_dir() else each.unlink()
        with suppress(OSError):
            folder.rmdir()
    else:
        folder.unlink()


def remove(folders: Iterable[Path]) -> list[Path]:
    """Returns those that still hold results."""
    with changing():
        for each in (folders := list(folders)):
            _remove(each)
    return [each for each in folders if each.exists()]


def rename(old: str, new: str) -> Path:
    place = own_folder(files.BENCHMARKS, old)
    files.check_name("-new-name", new)
    with changing():
        if place.name in registry().faults:
            raise UsageError(registry().faults[place.name])
        ppi, made = registry().adapters[f"own.{place.name}"], _benchmarks_from(place)
        listed = {each.app for each in made if each.listed}
        check_free(
            new,
            names_under(new, listed.pop() if len(listed) == 1 else None, ppi.patterns, ppi.runs),
        )
        if (target := place.with_name(new)).exists():
            raise UsageError(f"{target} is there already. Move it, or choose another name.")
        by_role = {(each.app, each.pattern): each.name for each in made if each.operator_copy}
        place.rename(target)
        source, renamed = target / f"{place.name}.cpp", target / f"{new}.cpp"
        if source.exists() and not renamed.exists() and not (ppi.own and ppi.own.classic):
            source.rename(renamed)
    with changing() as folder:
        for each in _benchmarks_from(target):
            if before := by_role.get((each.app, each.pattern)):
                (folder / files.OPERATORS / before).rename(folder / files.OPERATORS / each.name)
    return target


def operator_place(benchmark: Benchmark, name: str) -> tuple[Path, int]:
    """Where that operator is defined for the benchmark: a file, and a line."""
    application = benchmark.application
    file, start = application.operators[name]
    copy = paths.own() / files.OPERATORS / benchmark.name
    if benchmark.operator_copy:
        path = copy / Path(file).name if application.own else copied_path(copy, file)
    else:
        path = paths.CSRC / file
    lines = path.read_text("utf-8", "replace").splitlines() if path.exists() else []
    return path, next((n for n, line in enumerate(lines, 1) if line.lstrip().startswith(start)), 1)


def copy_operators(benchmark: Benchmark, wanted: str) -> tuple[Path, int]:
    """Gives the benchmark a copy of the application, unless it has one, and finds the operator."""
    application = benchmark.application
    names = {name.lower(): name for name in application.operators}
    if wanted.lower() not in names:
        raise UsageError(
            f"-operator {wanted}: {benchmark.app} has no such operator. "
            f"{suggest(wanted, names.values())}"
        )
    if not benchmark.operator_copy:
        if application.own:
            contents = source_files(Path(application.own.folder))
        else:
            folders = (*application.source_list, "apps/common")
            contents = {
                f"{each}/{name}": data
                for each in folders
                for name, data in source_files(paths.CSRC / each).items()
                if "/" not in name
            }
        with changing() as folder:
            add_folder(folder / files.OPERATORS / benchmark.name, contents)
    return operator_place(registry().by_name[benchmark.name], names[wanted.lower()])
