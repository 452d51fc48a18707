"""Reading, locking and replacing files, which several commands may touch at once."""

import errno
import fcntl
import json
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def take_lock(descriptor: int, operation: int) -> bool:
    """Calls flock, and returns False on a file system that has no locks, as some clusters' are."""
    try:
        fcntl.flock(descriptor, operation)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        return False
    return True


@contextmanager
def locked(path: Path, on_wait: Callable[[], None] | None = None) -> Iterator[int]:
    """Holds an exclusive lock, which the kernel frees if the process dies.

    It yields the descriptor, so that a child that does the locked work can keep the lock for as
    long as it lives. The `filelock` package does not offer that.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            if not take_lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB):
                warnings.warn(
                    f"{path.parent} is on a file system without locks, so nothing keeps two "
                    "commands apart there. Run one at a time.",
                    stacklevel=1,
                )
        except BlockingIOError:
            if on_wait:
                on_wait()
            take_lock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def files_under(path: Path) -> list[Path]:
    """The files below a folder, in order, or the path itself if it is not a folder."""
    if not path.is_dir():
        return [path]
    found = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return sorted(each for each in found if each.is_file())


def names_a_descriptor(path: str | Path) -> bool:
    """Whether the path is one such as /dev/stdin, which means another file in each process."""
    return os.path.normpath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/"))


def draft_path(path: Path) -> Path:
    """A hidden, unique name beside `path`, to write under until the contents are whole."""
    return path.with_name(f".spbench-{os.urandom(6).hex()}.part")


def is_draft(name: str) -> bool:
    return name.startswith(".spbench-") and ".part" in name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which becomes `path` in one step if nothing goes wrong."""
    draft = draft_path(path)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_text(path: Path, errors: str = "strict") -> str:
    """Reads UTF-8, with or without a byte order mark, and the UTF-16 that Windows tools save."""
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), errors)
