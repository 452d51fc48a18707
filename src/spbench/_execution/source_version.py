"""Which version of the user's code a run has measured."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from spbench._execution.input_watch import short_hash
from spbench._execution.program_job import folder_of
from spbench._model import params
from spbench._model.registry import Benchmark, OwnBuild
from spbench._model.run_spec import RunSpec
from spbench._util import paths
from spbench._util.git import commit_of


def source_commit() -> str | None:
    """The commit of the repository in which spbench-own/ is looked for."""
    if "SPBENCH_SHIPPED_TO" in os.environ:
        return None  # A cluster's host has a copy of the files, and not their repository.
    return commit_of(paths.own().parent, with_new_files_in=paths.own().name)


def _shared_libraries(build: OwnBuild) -> Iterator[Path]:
    """The files that `link` may name, whose code is loaded with the plug-in and is not in it."""
    folders = [word[2:] for word in build.link if word.startswith("-L")]
    for word in build.link:
        if word.startswith("-l"):
            yield from (Path(folder, f"lib{word[2:]}.so") for folder in folders)
        elif word.startswith("/") and ".so" in Path(word).suffixes:
            yield Path(word)


def code_hash(benchmark: Benchmark, files: Mapping[str, Path]) -> str | None:
    """A hash of what was built of the user's code, or None if all of the benchmark is built in.

    The defaults of parameters are part of it, since the `params` column leaves them out.
    """
    found: list[object] = []
    for target, plugin in benchmark.plugins.items():
        if plugin.own:
            declared = {name: each for name, each in plugin.params.items() if not each.is_path}
            found += [files[target].stem, sorted(params.defaults(declared).items())]
            for library in _shared_libraries(plugin.own):
                with suppress(OSError), library.open("rb") as opened:
                    found.append(hashlib.file_digest(opened, "sha256").digest())
    return short_hash(found) if found else None


@lru_cache(64)
def _contents(file: Path, _modified_ns: int) -> bytes:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest()


def program_hash(spec: RunSpec, benchmark: Benchmark) -> str:
    """A hash of the program's executable, and of the scripts and archives in its command."""
    folder, (first, *others) = folder_of(spec, benchmark), spec.program
    words = [first if "/" in first else shutil.which(first) or first, *others]
    found = []
    for file in (folder / word for word in words):
        with suppress(OSError, ValueError):  # Most words are not the names of files.
            if file.is_file():
                found.append(_contents(file, file.stat().st_mtime_ns))
    return short_hash(found)
