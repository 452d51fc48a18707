"""Holds every run of a command to the inputs that the command began with."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from spbench._execution.file_hashes import (
    UNREADABLE,
    FileHashes,
    Hashes,
    Signatures,
    hashes_folder,
    signatures_of,
)
from spbench._execution.job import Input
from spbench._model.observer import Observer
from spbench._util import paths

_ADVICE = "Run it again when nothing writes to the input"


def short_hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def _difference(root: Path, before: Mapping[str, object], now: Mapping[str, object]) -> str | None:
    """What became of the first file that differs, as the start of a sentence."""
    if before == now:
        return None
    first, *others = sorted(x for x in before.keys() | now.keys() if before.get(x) != now.get(x))
    if first not in before:
        what = "was added"
    elif first not in now:
        what = "was removed"
    else:
        what = "became unreadable" if now[first] == UNREADABLE else "was changed"
    more = f", one of {len(others) + 1:,} that differ," if others else ""
    return f"the input file {root / first}{more} {what}"


class InputWatch:
    def __init__(self, roots: Iterable[Path], written: Iterable[Path], observer: Observer) -> None:
        """`roots` are files and folders. What the command itself writes is no part of a folder."""
        self.last_change: str | None = None  # This is the error of the last run that was spoilt.
        self._ignored: set[str] = set()
        printed = (Path(f"/proc/self/fd/{descriptor}") for descriptor in (1, 2))
        self.ignore([*written, *printed, paths.cache() / "build", hashes_folder()])
        self._hashes = {root: FileHashes(root) for root in roots}
        self._seen: dict[Path, Signatures] = {}
        self._expected = {root: self._look(root, observer) for root in self._hashes}
        self._linked = {
            root: {name for name, signature in seen.items() if signature.in_linked_folder}
            for root, seen in self._seen.items()
        }
        self._input_hashes: dict[object, str] = {}

    def ignore(self, written: Iterable[Path]) -> None:
        self._ignored.update(map(os.path.realpath, written))

    def expect_as(self, earlier: "InputWatch") -> None:
        """Expects of each input that both watch what the earlier watch found in it."""
        self._ignored = earlier._ignored = self._ignored | earlier._ignored
        for root in self._expected.keys() & earlier._expected.keys():
            self._expected[root] = earlier._expected[root]

    def _look(self, root: Path, observer: Observer) -> Hashes:
        self._seen[root] = signatures_of(root, self._ignored)
        return self._hashes[root].of(self._seen[root], observer)

    def changed_file(self, roots: Iterable[Path]) -> str | None:
        """Names a file whose bytes are not those that the command began with, if there is one."""
        found = (_difference(x, self._expected[x], self._look(x, Observer())) for x in roots)
        return next(filter(None, found), None)

    def before_run(self, roots: Iterable[Path]) -> str | None:
        """The error of a run that must not start. A file that was only touched causes none."""
        if not (change := self.changed_file(dict.fromkeys(roots))):
            return None
        self.last_change = f"{change} after the command began, so the run was not made. {_ADVICE}"
        return self.last_change

    def after_run(self, roots: Iterable[Path]) -> str | None:
        """The error of a run during which a file was written, whatever the file now holds."""
        for root in dict.fromkeys(roots):
            now = signatures_of(root, self._ignored)
            # A write within one tick of the file system's clock shows only in the bytes.
            if change := _difference(root, self._seen[root], now) or _difference(
                root, self._expected[root], self._hashes[root].of(now, Observer())
            ):
                self.last_change = f"{change} during the run. {_ADVICE}"
                return self.last_change
        return None

    def contents(self, inputs: Sequence[Input], with_linked_folders: bool) -> list[object]:
        """What the sources read, without its place. Stored hashes depend on this exact form."""
        found: list[object] = []
        for source in inputs:
            found += [source.items, [source.tables[shape] for shape in _rate_files(source)]]
            for root in source.paths:
                left_out = () if with_linked_folders else self._linked[root]
                files = (each for each in self._expected[root].items() if each[0] not in left_out)
                found += sorted(files, key=lambda each: each[0].split("/"))
        return found

    def input_hash(self, inputs: Sequence[Input]) -> str | None:
        """The column of that name, which is None if the sources read no file."""
        key = tuple((each.items, *each.paths, *_rate_files(each)) for each in inputs)
        if not any(each.paths or _rate_files(each) for each in inputs):
            return None
        if key not in self._input_hashes:
            self._input_hashes[key] = short_hash(self.contents(inputs, with_linked_folders=True))
        return self._input_hashes[key]


def _rate_files(source: Input) -> list[str]:
    """The user's files of rates. They are read once, so they cannot change between runs."""
    return [shape for shape in sorted(source.tables) if "/" in shape]
