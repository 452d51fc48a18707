"""`import`: records where classic benchmarks are. It changes no file of theirs, and runs none."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from spbench._catalog.authoring.writing import add_folder, changing, check_free, to_yaml
from spbench._catalog.built_in import built_in
from spbench._catalog.classic import config
from spbench._catalog.classic.benchmark import read_benchmark
from spbench._catalog.registry import registry
from spbench._catalog.workspace import files
from spbench._util.errors import UsageError


@dataclass
class Imported:
    names: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def _source_in(folder: Path, names: list[str]) -> Path | None:
    sources = [name for name in names if name.endswith(".cpp")]
    if f"{folder.name}.cpp" in sources:
        return folder / f"{folder.name}.cpp"
    return folder / sources[0] if len(sources) == 1 else None


def _find(top: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(top):
        source = _source_in(Path(place), names) if config.FILE in names else None
        # A checkout has its libraries' sources and its own templates in these.
        skipped = {"libs", "ppis", "sys"} if "benchmarks" in folders else {"spbench-own"}
        wanted = (name for name in folders if name[0] != "." and name not in skipped)
        folders[:] = [] if source else sorted(wanted)
        if source:
            yield source


def _names_of(sources: list[Path]) -> dict[Path, str]:
    """A benchmark has its source's name. A copied folder's source may still have the original's
    name, and then its benchmark has the folder's.

    The original is the source whose folder has its name, or else the first with that name.
    """
    originals = {each.stem: each for each in reversed(sources)}
    originals |= {x.stem: x for x in reversed(sources) if x.stem == x.parent.name}
    return {x: x.stem if originals[x.stem] == x else x.parent.name for x in sources}


def _import_one(source: Path, name: str, done: Imported) -> str:
    """Returns what is left aside of the benchmark's files, if anything is."""
    header = read_benchmark(source).build.hidden_header
    with changing() as folder:
        known = registry().adapters.get(f"own.{name}")
        if not (known and known.own and known.own.files == (str(source),)):
            files.check_name("the name", name)
            check_free(name, [name], "Give another with -benchmark, or a -prefix.")
            contents = {files.BENCHMARK_FILE: to_yaml({"classic": str(source)})}
            add_folder(folder / files.BENCHMARKS / name, contents)
    done.names.append(name)
    operators = "operators/" if source.with_name("operators").is_dir() else ""
    return " and ".join(filter(None, (header, operators)))


def import_classic(given: str, name: str | None, prefix: str) -> Imported:
    top = Path(given).expanduser().resolve()
    if not top.is_dir():
        raise UsageError(f"{given} is not a folder. Name a classic benchmark's, or one above it.")
    if not (sources := list(_find(top))):
        raise UsageError(
            f"{top} has no classic benchmark of SPBench's. That is a folder, such as my_farm/, "
            f"with my_farm.cpp and {config.FILE} in it."
        )
    if name and len(sources) > 1:
        raise UsageError(f"-benchmark {name}: {top} has {len(sources)} benchmarks. Use -prefix.")
    done, clashes = Imported(), []
    left_aside: dict[Path, str] = {}
    for source, usual_name in _names_of(sources).items():
        wanted = prefix + (name or usual_name)
        if len(sources) > 1 and wanted in built_in().by_name:
            clashes.append(wanted)
            continue
        try:
            if unused := _import_one(source, wanted, done):
                left_aside[source.parent] = unused
        except UsageError as error:
            where = "" if str(source.parent) in str(error) else f"{source.parent}: "
            done.errors.append(f"{where}{error}")
    if left_aside:
        folder, unused = next(iter(left_aside.items()))
        others = f" (and the like in {len(left_aside) - 1} more)" * (len(left_aside) > 1)
        done.notices.append(
            f"{folder}: leaving aside {unused}{others}, written against SPBench's internals. "
            "spbench's own operators run instead, and edit-op changes those."
        )
    if clashes:
        (done.notices if done.names else done.errors).append(
            f"Not imported, since built-in benchmarks have their names: {', '.join(clashes)}. "
            "-prefix classic_ imports them too."
        )
    return done
