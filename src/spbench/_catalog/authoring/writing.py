"""Writing to spbench-own/ so that no command sees half of a change, and no name is used twice."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml

from spbench._catalog.registry import registry, reread_own
from spbench._catalog.workspace.files import FORMAT
from spbench._model.registry import Form, pattern_endings
from spbench._util import paths
from spbench._util.errors import UsageError, describe
from spbench._util.files import draft_path, locked, replacing

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".h", ".hh", ".hpp", ".inc", ".ipp", ".tpp")


@contextmanager
def changing() -> Iterator[Path]:
    """Yields spbench-own/, locked so that no other command changes it meanwhile."""
    folder = paths.own()
    try:
        with locked(folder / ".lock"):
            if not os.path.lexists(ignored := folder / ".gitignore"):
                write(ignored, b"/.lock\n")
            reread_own()
            yield folder
    except OSError as error:
        problem = f"cannot change {error.filename or folder}: {describe(error)}"
        raise UsageError(f"{problem}. SPBENCH_HOME chooses another place.") from None
    finally:
        reread_own()


def write(path: Path, contents: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents)


def to_yaml(data: Mapping[str, object], comment: str = "") -> bytes:
    """The keys that have values, and then `comment` without its examples of those keys."""
    kept = {"format": FORMAT} | {key: x for key, x in data.items() if x or x is False}
    # With None, PyYAML writes a collection of plain values on one line, even the whole file.
    style = None if any(isinstance(x, dict | list | tuple) for x in kept.values()) else False
    text = yaml.safe_dump(
        kept, sort_keys=False, allow_unicode=True, default_flow_style=style, width=1000
    )
    lines = comment.splitlines(keepends=True)
    unset = (each for each in lines if each.removeprefix("# ").partition(":")[0] not in kept)
    return (text + "".join(unset)).encode()


def add_folder(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Writes a folder of files, which appears whole or not at all."""
    if folder.exists():
        raise UsageError(f"{folder} is there already. Move it, or choose another name.")
    draft = draft_path(folder)
    try:
        for name, data in contents.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def source_files(folder: Path) -> dict[str, bytes]:
    """The C and C++ files at any depth in the folder, by their relative paths."""
    found = (each for each in folder.rglob("*") if each.suffix in _SOURCE_SUFFIXES)
    return {str(each.relative_to(folder)): each.read_bytes() for each in found if each.is_file()}


def check_free(name: str, benchmarks: Iterable[str], advice: str = "Choose another.") -> None:
    """Raises UsageError if the name is taken, or any of the `benchmarks` that it would add."""
    known = registry()
    plugins = {**known.applications, **known.adapters}
    taken = {*plugins, *known.faults, *(x for each in plugins.values() for x in each.aliases)}
    if name in taken or f"own.{name}" in taken:
        raise UsageError(f"the name {name} is taken. {advice}")
    for each in benchmarks:
        if each in known.by_name:
            raise UsageError(f"the name {name} is taken: there is a benchmark {each}. {advice}")


def benchmark_names(
    name: str, app: str | None, patterns: Sequence[str], runs: Collection[Form]
) -> list[str]:
    """The benchmarks that would be listed for a PPI of the user's, or for one of `app` alone."""
    endings = pattern_endings(name, patterns)
    apps = [key for key, each in registry().applications.items() if set(each.forms) & set(runs)]
    return list(endings) if app else [f"{each}_{ending}" for each in apps for ending in endings]
