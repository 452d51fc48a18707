"""The files of a commit, written into the cache for as long as some command uses them.

Ninja knows a file by its path and its time. The path here follows from the commit's contents, and
the time is always the same, so what was built stays up to date when the files are written again.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from spbench._execution.interrupts import deferred_interrupts
from spbench._model.observer import Observer
from spbench._util import paths
from spbench._util.errors import SpbenchError, UsageError, describe
from spbench._util.files import draft_path, locked, take_lock
from spbench._util.git import GitError, git

_FILE_TIME_S = 946_684_800  # This is the start of the year 2000.
_SUBMODULE_MODE = "160000"


def trees_folder() -> Path:
    return paths.cache() / "build" / "trees"


# On a file system without locks, only this tells which trees are in use.
_in_use: list[Path] = []


@contextmanager
def commit_tree(top: Path, commit: str, observer: Observer) -> Iterator[Path]:
    """Yields a folder with the commit's files. `top` is the work tree of its repository.

    Each user holds a shared lock on the folder, and the last one to leave removes it.
    """
    trees = trees_folder()
    guard = trees.with_suffix(".lock")
    tree = trees / git(top, "rev-parse", f"{commit}^{{tree}}")
    try:
        with ExitStack() as using:
            try:
                with locked(guard):
                    _remove_unused(trees)  # A command that was killed has left its folders.
                    if not tree.exists():
                        _write_tree(top, commit, draft := draft_path(tree), observer)
                        draft.rename(tree)
                    using.callback(os.close, descriptor := os.open(tree, os.O_RDONLY))
                    take_lock(descriptor, fcntl.LOCK_SH)
                    _in_use.append(tree)
                    using.callback(_in_use.remove, tree)
            except OSError as error:
                raise SpbenchError(
                    f"cannot write the commit's files in {trees}: {describe(error)}. "
                    "SPBENCH_CACHE chooses another place."
                ) from None
            except GitError as error:
                raise UsageError(f"cannot read the commit {commit}: {error}.") from None
            yield tree
    finally:
        with deferred_interrupts(), suppress(OSError), locked(guard):
            _remove_unused(trees)


def _remove_unused(trees: Path) -> None:
    for folder in set(trees.glob("*/")) - set(_in_use):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(BlockingIOError):
                take_lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # A folder that is only partly removed must not pass for a commit's files.
                shutil.rmtree(folder.rename(draft_path(folder)), ignore_errors=True)
        finally:
            os.close(descriptor)


def _write_tree(top: Path, commit: str, folder: Path, observer: Observer) -> None:
    _check_out(top, commit, folder, observer)
    for parent, _, names in os.walk(folder):
        for name in names:
            os.utime(Path(parent, name), (_FILE_TIME_S, _FILE_TIME_S), follow_symlinks=False)


def _check_out(top: Path, commit: str, folder: Path, observer: Observer) -> None:
    """Uses an index of its own. `git archive` would leave out what is marked `export-ignore`."""
    folder.mkdir(parents=True, exist_ok=True)
    index = draft_path(folder / "index")
    environment = {
        "GIT_DIR": git(top, "rev-parse", "--absolute-git-dir"),
        "GIT_WORK_TREE": str(folder),
        "GIT_INDEX_FILE": str(index),
    }
    for words in (("read-tree", commit), ("checkout-index", "--all")):
        git(folder, "-c", "core.sparseCheckout=false", *words, environment=environment)
    index.unlink(missing_ok=True)
    for entry in git(top, "ls-tree", "-r", "-z", commit).split("\0"):
        if entry.startswith(_SUBMODULE_MODE):
            about, _, name = entry.partition("\t")
            if (top / name / ".git").exists():
                _check_out_submodule(top / name, about.split()[-1], folder / name, observer)
            else:
                observer.notice(
                    f"The submodule {top / name} is not checked out, so it is left empty. If the "
                    "build needs it, run `git submodule update --init --recursive`."
                )


def _check_out_submodule(top: Path, commit: str, folder: Path, observer: Observer) -> None:
    try:
        git(top, "cat-file", "-e", commit)
    except GitError:
        raise GitError(f"its submodule {top} lacks the commit {commit}. Fetch it there") from None
    _check_out(top, commit, folder, observer)
