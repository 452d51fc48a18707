"""The files that another host needs for a campaign, and the paths that they have there.

A host keeps them under one folder, each at its own absolute path, so relative paths still hold.
"""

import dataclasses
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spbench._catalog.inputs import input_class
from spbench._catalog.registry import benchmark_of
from spbench._inputs.download import fetch
from spbench._inputs.manifest import Download, manifest
from spbench._inputs.prepare import inputs_lock
from spbench._model.observer import Observer
from spbench._model.recipes import Registered
from spbench._model.record import Record
from spbench._model.registry import OwnBuild
from spbench._model.run_spec import RunSpec
from spbench._model.time_pattern import RECORDED, TimePattern
from spbench._toolchain.compiler_words import split_path
from spbench._util import paths
from spbench._util.errors import UsageError

MIRROR = "/.spbench-mirror"  # of downloads, so that a host needs no internet
_MOST_BUILD_FILES = 20_000
_EVERY_HOST_HAS = ("/usr/", "/opt/", "/lib/", "/lib64/", f"{paths.CSRC}/")
_FOR_BUILDING = re.compile(r"(\.(c|cc|cpp|cxx|h|hh|hpp|hxx|[it]pp|inl|a|so[.\d]*|o|json|sh|mk))?")


@dataclass(frozen=True)
class Package:
    source: Path
    stamp: str  # which changes with its contents
    contents: bytes | None = None  # in place of the source's


def _stamp(file: Path) -> str:
    try:
        status = file.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_ctime_ns}"


def _walk(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """It follows links, but not in circles."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for each in sorted(path.iterdir()):
            if each.name != ".git":
                yield from _walk(each, above | {real})


def _paths_in(spec: RunSpec) -> dict[str, str]:
    """The parameters that name a file or a folder."""
    declared = benchmark_of(spec).params_for(spec.input)
    return {
        name: value
        for name, value in spec.params.items()
        if declared[name].is_path and value.startswith("/")
    }


def _places_of(build: OwnBuild) -> Iterator[Path]:
    yield from (Path(build.folder), *(Path(each).parent for each in build.files))
    for word in (*build.flags, *build.link):
        named = split_path(word)[1]
        if named.startswith("/") and not f"{named}/".startswith(_EVERY_HOST_HAS):
            yield Path(named)


class StagedFiles:
    def __init__(self, specs: Iterable[RunSpec], observer: Observer) -> None:
        """It downloads what the hosts will need."""
        self.home = paths.own().parent
        self._data = {paths.own()}
        self._for_building: set[Path] = set()
        self._downloads: list[Download] = []
        parts = [part for spec in specs for part in spec.sources or (spec,)]
        for part in parts:
            self._add(part)
        for benchmark in set(map(benchmark_of, parts)):
            for own in filter(None, (plugin.own for plugin in benchmark.plugins.values())):
                self._for_building.update(_places_of(own))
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
        """A file that a host would no longer get as the first hosts did."""
        return next((file for file, then in self._stamps.items() if _stamp(file) != then), None)

    def _add(self, part: RunSpec) -> None:
        entry = input_class(part.app, part.input)
        classes = list(entry.collections(part.params).values())
        if part.input.startswith("/"):
            self._data.add(Path(part.input))
        else:
            classes.append(entry)
            if isinstance(entry.recipe, Registered):
                self._data.add(Path(entry.recipe.path))
        shapes = part.shapes()
        self._data.update(Path(x) for x in (*_paths_in(part).values(), *shapes) if x[0] == "/")
        wanted = [each.download for each in classes]
        for download in (*wanted, *(manifest()[each] for each in shapes if each in RECORDED)):
            if download and download not in self._downloads:
                self._downloads.append(download)

    def _add_sources(self, place: Path) -> None:
        for count, file in enumerate(_walk(place)):
            if count == _MOST_BUILD_FILES:
                raise UsageError(
                    f"-cluster: a benchmark of yours is built from {place}, which has over "
                    f"{count:,} files. Give it a folder of its own."
                )
            if _FOR_BUILDING.fullmatch("".join(file.suffixes[-1:])) or ".so." in file.name:
                self._files[os.path.normpath(file)] = file

    def packages(self, root: str) -> dict[str, Package]:
        """By their paths below `root`. Those that describe a build or an input name others."""
        places = sorted(map(os.fsencode, self._data | self._for_building), key=len, reverse=True)
        named = re.compile(rb"(?<![\w./])(-[IL]|-i[a-z]+)?(%s)" % b"|".join(map(re.escape, places)))
        prefix, found = os.fsencode(root), {}
        for name, file in self._files.items():
            own = file.suffix == ".yaml" and file.is_relative_to(paths.own())
            if own or file.name == "config.json":
                text = named.sub(lambda x: (x[1] or b"") + prefix + x[2], file.read_bytes())
                found[name] = Package(file, hashlib.sha256(text).hexdigest(), text)
            else:
                found[name] = Package(file, _stamp(file))
        return found


def there(spec: RunSpec, root: str) -> RunSpec:
    """With the paths that its files have on that host."""

    def moved(path: str) -> str:
        return root + os.path.normpath(path) if path.startswith("/") else path

    def pattern(given: TimePattern | None) -> TimePattern | None:
        return given and dataclasses.replace(given, shape=moved(given.shape))

    named = _paths_in(spec.sources[0] if spec.sources else spec)
    return spec._replace(
        input=spec.input if spec.sources else moved(spec.input),
        params=spec.params | {name: moved(path) for name, path in named.items()},
        freq_pattern=pattern(spec.freq_pattern),
        batch_pattern=pattern(spec.batch_pattern),
        relative_rate=spec.relative_rate and moved(spec.relative_rate),
        sources=tuple(there(each, root) for each in spec.sources),
    )


def _without(value: Any, root: str) -> Any:  # noqa: ANN401
    if isinstance(value, dict):
        return {key: _without(each, root) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without(each, root) for each in value]
    return value.replace(root, "") if isinstance(value, str) else value


def bring_back(record: Record, root: str) -> None:
    """Gives it the user's own paths, so that it is the same configuration on any host."""
    for each in (record, *record.sources):
        each.row, each.spec = _without(each.row, root), _without(each.spec, root)
