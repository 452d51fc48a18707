"""Asking git about a repository, without ever writing to its work tree, index or metadata."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from spbench._util.errors import UsageError, describe

DIRTY = "-dirty"  # This follows the commit of a work tree that has changes.
# A hook's environment has these, and they would make every folder stand for the hook's repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SETTINGS = (
    *("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "core.splitIndex=false"),
    "gc.auto=0",
)


class GitError(UsageError):
    """Git could not be started, or it failed. The message is git's own."""


def git(folder: Path, *words: str, environment: Mapping[str, str] | None = None) -> str:
    """What the command prints, without the last line break. No shell reads the words."""
    inherited = {key: value for key, value in os.environ.items() if key not in _LOCATING}
    settings = [word for each in _SETTINGS for word in ("-c", each)]
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *settings, *words],
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise GitError(f"cannot run git: {describe(error)}") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: ")
        raise GitError(said or f"git ended with {done.returncode}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def abbreviated(commit: str) -> str:
    return commit.removesuffix(DIRTY)[:12] + DIRTY * commit.endswith(DIRTY)


def _has_new_files(folder: Path, subfolder: str) -> bool:
    """Ignored files count too if the subfolder has no tracked one, since its code is among them."""
    real = Path(os.path.realpath(folder / subfolder))
    if not real.is_dir():
        return False
    if not real.is_relative_to(git(folder, "rev-parse", "--show-toplevel")):
        return True
    ignoring = ["--exclude-standard"] if git(folder, "ls-files", "--", str(real)) else []
    return bool(git(folder, "ls-files", "--others", *ignoring, "--exclude=.*", "--", str(real)))


def commit_of(folder: Path, with_new_files_in: str | None = None) -> str | None:
    """The commit of the work tree that holds the folder, or None if there is none.

    It ends with DIRTY if a tracked file has changed, or if that subfolder has an untracked file
    that is not hidden or lies outside the work tree. Other untracked files do not count.
    """
    real = Path(os.path.realpath(folder))
    if not any(os.path.lexists(each / ".git") for each in (real, *real.parents)):
        return None  # Outside a repository, no process is started.
    try:
        options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no")
        lines = git(real, "status", *options).splitlines()
        changed = any(not line.startswith("#") for line in lines)
        if with_new_files_in and not changed:
            changed = _has_new_files(real, with_new_files_in)
    except GitError:
        return None
    commit = next(line.split()[-1] for line in lines if line.startswith("# branch.oid "))
    return None if commit == "(initial)" else commit + DIRTY * changed
