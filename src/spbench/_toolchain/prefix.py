"""The private prefix, where `spbench install` puts packages from conda-forge."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from spbench._util import paths
from spbench._util.files import replacing

_RECORD = "conda-meta/spbench"  # This file is written last, so a partial prefix lacks it.


@dataclass(frozen=True)
class Prefix:
    folder: Path
    asked_for: tuple[str, ...]
    packages: tuple[str, ...]  # Each package is given as name-version-build.

    @property
    def libstdcxx_release(self) -> int:
        """The major version of the prefix's libstdc++, or 0 if it has none."""
        parts = (package.rsplit("-", 2) for package in self.packages)
        return next((int(x.partition(".")[0]) for name, x, _ in parts if name == "libstdcxx"), 0)


def prefix_folder() -> Path:
    """Each architecture has its own prefix, because the nodes of a cluster share a home folder."""
    return paths.cache() / "prefix" / os.uname().machine


def private_prefix() -> Prefix | None:
    folder = prefix_folder()
    try:
        return _read(folder, (folder / _RECORD).parent.stat().st_mtime_ns)
    except (OSError, ValueError):
        return None


@cache  # Every search for a library reads the prefix.
def _read(folder: Path, _changed_ns: int) -> Prefix | None:
    folder = folder.resolve()
    place, *asked_for = json.loads((folder / _RECORD).read_bytes())
    if place != str(folder):  # A prefix that was moved is unusable: its programs embed their paths.
        return None
    packages = sorted(each.stem for each in folder.glob("conda-meta/*-*-*.json"))
    return Prefix(folder, tuple(asked_for), tuple(packages))


def record_prefix(asked_for: Iterable[str]) -> None:
    folder = prefix_folder().resolve()
    with replacing(folder / _RECORD) as draft:
        draft.write_text(json.dumps([str(folder), *asked_for]))
    _read.cache_clear()


def private_compiler() -> Path | None:
    """The prefix's compiler under its long name, from which CMake finds the matching archiver."""
    prefix, name = private_prefix(), f"{os.uname().machine}-conda-linux-gnu-g++"
    return file if prefix and os.access(file := prefix.folder / "bin" / name, os.X_OK) else None
