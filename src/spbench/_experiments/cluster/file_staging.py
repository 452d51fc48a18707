"""The files that another host needs for a campaign, and the paths that they have there.

A host keeps each file at its absolute path below one root folder, so relative paths still hold.
"""

import dataclasses
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spbench._catalog.inputs import input_class
from spbench._catalog.registry import benchmark_of
from spbench._inputs.download import fetch
from spbench._inputs.manifest import Download, manifest
from spbench._inputs.prepare import inputs_lock
from spbench._model.observer import Observer
from spbench._model.recipes import Registered
from spbench._model.registry import OwnBuild
from spbench._model.run_spec import RunSpec
from spbench._model.time_pattern import RECORDED, TimePattern
from spbench._toolchain.compiler_words import split_path
from spbench._util import paths
from spbench._util.errors import UsageError

MIRROR = "/.spbench-mirror"  # Downloads are staged here, so that a host needs no internet.
_MOST_BUILD_FILES = 20_000
_EVERY_HOST_HAS = ("/usr/", "/opt/", "/lib/", "/lib64/", f"{paths.CSRC}/")
_FOR_BUILDING = re.compile(r"(\.(c|cc|cpp|cxx|h|hh|hpp|hxx|[it]pp|inl|a|so[.\d]*|o|json|sh|mk))?")


class StagedFile(NamedTuple):
    source: Path
    stamp: str  # The stamp changes when the contents do.
    contents: bytes | None = None  # If there are any, these are sent in place of the source's.


def _stamp(file: Path) -> str:
    try:
        status = file.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_ctime_ns}"


def _walk(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files below a path. Symbolic links are followed, unless they form a cycle."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for each in sorted(path.iterdir()):
            if each.name != ".git":
                yield from _walk(each, above | {real})


def _path_params(spec: RunSpec) -> dict[str, str]:
    """The parameters that name a file or a folder."""
    declared = benchmark_of(spec).params_for(spec.input)
    return {
        name: value
        for name, value in spec.params.items()
        if declared[name].is_path and value.startswith("/")
    }


def _build_paths(build: OwnBuild) -> Iterator[Path]:
    yield from (Path(build.folder), *(Path(each).parent for each in build.files))
    for word in (*build.flags, *build.link):
        named = split_path(word)[1]
        if named.startswith("/") and not f"{named}/".startswith(_EVERY_HOST_HAS):
            yield Path(named)


class StagedFiles:
    def __init__(self, specs: list[RunSpec], observer: Observer) -> None:
        """Finds the files that the runs need, and downloads the public ones."""
        self.benchmarks = sorted({spec.benchmark for spec in specs})
        self._data = {paths.own()}
        self._for_building: set[Path] = set()
        self._downloads: dict[Download, None] = {}
        parts = [part for spec in specs for part in spec.sources or (spec,)]
        for part in parts:
            self._add_inputs(part)
        for benchmark in set(map(benchmark_of, parts)):
            for own in filter(None, (plugin.own for plugin in benchmark.plugins.values())):
                self._for_building.update(_build_paths(own))
        self._files = {os.path.normpath(each): each for path in self._data for each in _walk(path)}
        for place in self._for_building:
            self._add_sources(place)
        for download in self._downloads:
            with inputs_lock(observer):
                folder = fetch(download, observer)
            inside = f"{MIRROR}/{download.repository}/{download.folder}"
            self._files |= {f"{inside}/{name}": folder / name for name in download.files()}
        self._stamps = {file: _stamp(file) for file in self._files.values()}

    def changed(self) -> Path | None:
        """A file that has changed since it was staged, if there is one."""
        return next((file for file, stamp in self._stamps.items() if _stamp(file) != stamp), None)

    def _add_inputs(self, part: RunSpec) -> None:
        entry = input_class(part.app, part.input)
        classes = list(entry.collections(part.params).values())
        if part.input.startswith("/"):
            self._data.add(Path(part.input))
        else:
            classes.append(entry)
            if isinstance(entry.recipe, Registered):
                self._data.add(Path(entry.recipe.path))
        shapes = part.shapes()
        self._data.update(Path(x) for x in (*_path_params(part).values(), *shapes) if x[0] == "/")
        downloads = [each.download for each in classes]
        downloads += [manifest()[each] for each in shapes if each in RECORDED]
        self._downloads |= dict.fromkeys(filter(None, downloads))

    def _add_sources(self, place: Path) -> None:
        for count, file in enumerate(_walk(place)):
            if count == _MOST_BUILD_FILES:
                raise UsageError(
                    f"-cluster: a benchmark of yours is built from {place}, which has over "
                    f"{count:,} files. Give it a folder of its own."
                )
            if _FOR_BUILDING.fullmatch("".join(file.suffixes[-1:])) or ".so." in file.name:
                self._files[os.path.normpath(file)] = file

    def for_host(self, root: str) -> dict[str, StagedFile]:
        """The files by their paths below `root`. Paths inside configuration files are rewritten."""
        places = sorted(map(os.fsencode, self._data | self._for_building), key=len, reverse=True)
        named = re.compile(rb"(?<![\w./])(-[IL]|-i[a-z]+)?(%s)" % b"|".join(map(re.escape, places)))
        prefix, found = os.fsencode(root), {}
        for name, file in self._files.items():
            own = file.suffix == ".yaml" and file.is_relative_to(paths.own())
            if own or file.name == "config.json":
                text = named.sub(lambda x: (x[1] or b"") + prefix + x[2], file.read_bytes())
                found[name] = StagedFile(file, hashlib.sha256(text).hexdigest(), text)
            else:
                found[name] = StagedFile(file, _stamp(file))
        return found


def with_root(spec: RunSpec, root: str) -> RunSpec:
    """The run, with the paths that its files have below a host's root folder."""

    def moved(path: str) -> str:
        return root + os.path.normpath(path) if path.startswith("/") else path

    def pattern(given: TimePattern | None) -> TimePattern | None:
        return given and dataclasses.replace(given, shape=moved(given.shape))

    named = _path_params(spec.sources[0] if spec.sources else spec)
    return spec._replace(
        input=spec.input if spec.sources else moved(spec.input),
        params=spec.params | {name: moved(path) for name, path in named.items()},
        freq_pattern=pattern(spec.freq_pattern),
        batch_pattern=pattern(spec.batch_pattern),
        relative_rate=spec.relative_rate and moved(spec.relative_rate),
        sources=tuple(with_root(each, root) for each in spec.sources),
    )


def without_root(value: Any, root: str) -> Any:  # noqa: ANN401
    """Restores the user's own paths, so that a run is the same configuration on any host."""
    if isinstance(value, dict):
        return {key: without_root(each, root) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_root(each, root) for each in value]
    return value.replace(root, "") if isinstance(value, str) else value
