"""Makes an input class's file or folder, which is either whole or absent."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from spbench._inputs.input_class import InputClass
from spbench._model.observer import Observer
from spbench._util import paths
from spbench._util.errors import SpbenchError, describe
from spbench._util.files import files_under, locked

VideoTool = Callable[[], Path]  # This builds the video tool, and returns its path.


def _fingerprint(entry: InputClass, made: Path) -> str:
    """A hash that changes if the recipe does, or if a file is touched."""
    statuses = [(str(each.relative_to(made)), each.stat()) for each in files_under(made)]
    files = [(name, status.st_size, status.st_mtime_ns) for name, status in statuses]
    origin = entry.download.files() if entry.download else None
    return hashlib.sha256(ascii((entry.recipe, origin, files)).encode()).hexdigest()


def _stamp(made: Path) -> Path:
    return made.with_name(f".{made.name}.made")


def inputs_lock(observer: Observer) -> AbstractContextManager[int]:
    waiting = "Waiting for another spbench command to prepare an input"
    return locked(paths.cache() / "inputs" / ".lock", lambda: observer.begin(waiting))


def is_ready(entry: InputClass, compressed: bool = False) -> bool:
    if (made := entry.place(compressed)) is None:
        return not (path := entry.path()) or path.exists()
    try:
        return _stamp(made).read_text("latin-1") == _fingerprint(entry, made)
    except OSError:
        return False


def prepare(
    entry: InputClass, observer: Observer, video_tool: VideoTool, compressed: bool, force: bool
) -> Path | None:
    """The class's path, made if it is missing or was changed. None for a class with no file."""
    made = entry.place(compressed)
    if made and (force or not is_ready(entry, compressed)):
        try:
            with inputs_lock(observer):
                if force or not is_ready(entry, compressed):
                    _make(entry, made, video_tool, compressed, observer)
        except OSError as error:
            raise SpbenchError(
                f"cannot write {made}: {describe(error)}. SPBENCH_CACHE chooses another place."
            ) from None
    return entry.path(compressed)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _make(
    entry: InputClass, made: Path, video_tool: VideoTool, compressed: bool, observer: Observer
) -> None:
    from spbench._inputs.download import fetch
    from spbench._inputs.generators.dispatch import GENERATORS
    from spbench._inputs.generators.generator_context import GeneratorContext

    tool = video_tool() if entry.recipe.needs_video_tool else None
    downloads = {}
    if download := entry.download:
        folder = fetch(download, observer)
        downloads = {name: folder / name for name in download.files()}
    observer.begin(f"Preparing {entry.app}'s {entry.name} input{', compressed' * compressed}")
    draft = made.with_name(f".{made.name}.part")  # The next try removes a killed try's draft.
    _remove(draft)
    (draft if entry.recipe.member else draft.parent).mkdir(parents=True, exist_ok=True)
    try:
        target, generate = draft / entry.recipe.member, GENERATORS[type(entry.recipe)]
        generate(entry.recipe, GeneratorContext(target, downloads, tool, compressed, observer))
        size = sum(map(_flush, files_under(draft)))
        if draft.is_dir():
            _remove(made)
        draft.replace(made)
    finally:
        _remove(draft)
    _stamp(made).write_text(_fingerprint(entry, made), "latin-1")
    observer.end(f"{size / 1e6:,.1f} MB")


def _flush(path: Path) -> int:
    """Writes the file to disk now, and not during the first run. Returns the file's size."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
    return path.stat().st_size
