"""Writing to spbench-own/ so that no command sees half of a change, and no name is used twice."""

import re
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


@contextmanager
def changing() -> Iterator[Path]:
    """Yields the folder, which no other command changes meanwhile."""
    folder = paths.own()
    try:
        with locked(folder / ".lock"):
            reread_own()
            yield folder
    except OSError as error:
        raise UsageError(
            f"cannot change {error.filename or folder}: {describe(error)}. SPBENCH_HOME chooses "
            "another place."
        ) from None
    finally:
        reread_own()


def write(path: Path, contents: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents)


def to_yaml(data: Mapping[str, object], comment: str = "") -> bytes:
    """Without the keys that are empty, and the examples in `comment` of those that are not."""
    kept = {"format": FORMAT} | {key: x for key, x in data.items() if x or x is False}
    text = yaml.safe_dump(
        kept, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000
    )
    if text.startswith("{"):  # it has only plain values
        text = yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, width=1000)
    lines = comment.splitlines(keepends=True)
    unset = (each for each in lines if each.removeprefix("# ").partition(":")[0] not in kept)
    return (text + "".join(unset)).encode()


def add_folder(place: Path, contents: Mapping[str, bytes]) -> None:
    """It appears whole or not at all."""
    if place.exists():
        raise UsageError(f"{place} is there already. Move it, or choose another name.")
    draft = draft_path(place)
    try:
        for name, data in contents.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        draft.rename(place)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def source_files(folder: Path) -> dict[str, bytes]:
    """Those in it and below it, by their paths from it."""
    found = (
        x for x in folder.rglob("*") if re.fullmatch(r"\.(c|cc|cpp|h|hh|hpp|inc|ipp|tpp)", x.suffix)
    )
    return {str(each.relative_to(folder)): each.read_bytes() for each in found if each.is_file()}


def check_free(name: str, benchmarks: Iterable[str], advice: str = "Choose another.") -> None:
    """`benchmarks` are those that something of this name would add."""
    known = registry()
    plugins = {**known.applications, **known.adapters}
    taken = {*plugins, *known.faults, *(x for each in plugins.values() for x in each.aliases)}
    if name in taken or f"own.{name}" in taken:
        raise UsageError(f"the name {name} is taken. {advice}")
    for each in benchmarks:
        if each in known.by_name:
            raise UsageError(f"the name {name} is taken: there is a benchmark {each}. {advice}")


def names_under(
    name: str, app: str | None, patterns: Sequence[str], runs: Collection[Form]
) -> list[str]:
    """The benchmarks that would be listed for a PPI of the user's, or for one of `app` alone."""
    endings = pattern_endings(name, patterns)
    apps = [key for key, each in registry().applications.items() if set(each.forms) & set(runs)]
    return list(endings) if app else [f"{each}_{ending}" for each in apps for ending in endings]
