"""The private prefix, where `spbench install` puts packages from conda-forge."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from spbench._util import paths
from spbench._util.files import replacing

_RECORD = "conda-meta/spbench"  # written last, so that an installation cut short does not count


@dataclass(frozen=True)
class Prefix:
    folder: Path
    asked_for: tuple[str, ...]
    packages: tuple[str, ...]  # each as name-version-build

    def major_version(self, name: str) -> int | None:
        for package in self.packages:
            found, version, _ = package.rsplit("-", 2)
            if found == name:
                return int(version.partition(".")[0])
        return None


def prefix_folder() -> Path:
    """One for each architecture, because the nodes of a cluster share a home folder."""
    return paths.cache() / "prefix" / os.uname().machine


def private_prefix() -> Prefix | None:
    folder = prefix_folder()
    try:
        return _read(folder, (folder / _RECORD).parent.stat().st_mtime_ns)
    except (OSError, ValueError):
        return None


@cache  # every look for a library asks
def _read(folder: Path, _changed_ns: int) -> Prefix | None:
    folder = folder.resolve()
    place, *asked_for = json.loads((folder / _RECORD).read_bytes())
    if place != str(folder):  # its programs have their own paths built in, so it cannot be moved
        return None
    packages = sorted(each.stem for each in folder.glob("conda-meta/*-*-*.json"))
    return Prefix(folder, tuple(asked_for), tuple(packages))


def record_prefix(asked_for: Iterable[str]) -> None:
    folder = prefix_folder().resolve()
    with replacing(folder / _RECORD) as draft:
        draft.write_text(json.dumps([str(folder), *asked_for]))
    _read.cache_clear()


def private_program(name: str) -> Path | None:
    if (prefix := private_prefix()) and os.access(file := prefix.folder / "bin" / name, os.X_OK):
        return file
    return None


def private_compiler() -> Path | None:
    """By its long name, from which CMake finds the archiver that goes with it."""
    return private_program(f"{os.uname().machine}-conda-linux-gnu-g++")
