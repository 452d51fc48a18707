"""Making an input class's file."""

import os
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from spbench import _paths
from spbench._errors import SpbenchError, describe
from spbench._events import Observer
from spbench._files import locked
from spbench._inputs.catalog import InputClass
from spbench._registry import DownloadedInput

_ITEM_BYTES = 900_000


def _fingerprint(entry: InputClass, path: Path) -> str:
    """Changes if the recipe does, or if the file is touched."""
    status = path.stat()
    origin = entry.download.sha256 if entry.download else ""
    return f"{entry.recipe} {origin} {status.st_size} {status.st_mtime_ns}"


def _stamp(path: Path) -> Path:
    return path.with_name(f".{path.name}.made")


def inputs_lock(observer: Observer) -> AbstractContextManager[int]:
    return locked(
        _paths.cache() / "inputs" / ".lock",
        lambda: observer.begin("Waiting for another spbench command to prepare an input"),
    )


def is_ready(entry: InputClass, compressed: bool = False) -> bool:
    if (path := entry.path(compressed)) is None:
        return True
    try:
        return _stamp(path).read_text("latin-1") == _fingerprint(entry, path)
    except OSError:
        return False


def prepare(
    entry: InputClass, observer: Observer, compressed: bool = False, force: bool = False
) -> Path | None:
    """Its file, made if it is missing or was changed. None for a class that has no file."""
    path = entry.path(compressed)
    if path is None or (not force and is_ready(entry, compressed)):
        return path
    try:
        with inputs_lock(observer):
            if force or not is_ready(entry, compressed):
                _make(entry, path, compressed, observer)
    except OSError as error:
        raise SpbenchError(
            f"cannot write {path}: {describe(error)}. SPBENCH_CACHE chooses another place."
        ) from None
    return path


def _make(entry: InputClass, path: Path, compressed: bool, observer: Observer) -> None:
    import bz2

    if entry.download:
        from spbench._inputs.download import fetch

        unit = bz2.decompress(fetch(entry.download, observer).read_bytes())
    else:
        from spbench._inputs.text import generate_text

        unit = generate_text(entry.size_bytes or 0)
    observer.begin(f"Preparing {entry.app}'s {entry.name} input{', compressed' * compressed}")
    if compressed:  # one copy in pbzip2's form. Streams in a row decompress to the copies in a row
        starts = range(0, len(unit), _ITEM_BYTES)
        unit = b"".join(bz2.compress(unit[start : start + _ITEM_BYTES]) for start in starts)
    copies = entry.recipe.copies if isinstance(entry.recipe, DownloadedInput) else 1
    size = len(unit) * copies

    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(
        f".{path.name}.part"
    )  # one name, so a killed try leaves nothing for long
    draft.unlink(missing_ok=True)
    if (free := shutil.disk_usage(path.parent).free) < size:
        raise OSError(
            0, f"it needs {size / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free"
        )
    try:
        with draft.open("wb") as file:
            for done in range(1, copies + 1):
                file.write(unit)
                observer.advance(done / copies, f"{len(unit) * done / 1e6:,.0f} MB")
            file.flush()
            os.fsync(file.fileno())  # or the kernel would write it back during the first run
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _stamp(path).write_text(_fingerprint(entry, path), "latin-1")
    observer.end(f"{size / 1e6:,.1f} MB")
