"""The user's git repository, and the commits that its refs name."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from spbench._util import paths
from spbench._util.errors import UsageError
from spbench._util.git import GitError, git

_OBJECT_ID = re.compile(r"[0-9a-f]{40,64}")


@dataclass(frozen=True)
class Repository:
    top: Path  # This is the real path of the work tree.
    subfolder: Path  # SPBENCH_HOME, or else the current folder, is at this place in the work tree.

    @classmethod
    def current(cls) -> "Repository":
        home = Path(os.path.realpath(paths.own().parent))
        try:
            top = Path(git(home, "rev-parse", "--show-toplevel"))
        except GitError as error:
            raise UsageError(
                f"found no git repository at {home}: {error}. Run this in your repository, or "
                "set SPBENCH_HOME to it."
            ) from None
        return cls(top, home.relative_to(top) if home.is_relative_to(top) else Path())

    def commit(self, ref: str) -> str:
        """The full id of the commit. Raises UsageError if the ref names none."""
        if not ref or ref.startswith("-") or not ref.isprintable():
            raise UsageError(f"{ref!r} is not a ref. Name a branch, a tag or a commit.")
        if found := self._find(ref):
            return found
        if self._find(f"refs/remotes/origin/{ref}"):
            advice = f"Did you mean origin/{ref}?"
        elif git(self.top, "rev-parse", "--is-shallow-repository") == "true":
            advice = (
                "It is a shallow clone, which may lack that commit. Run `git fetch --unshallow`, "
                "or give actions/checkout `fetch-depth: 0`."
            )
        else:
            advice = "Check the name, or fetch it."
        raise UsageError(f"the repository {self.top} has no commit {ref}. {advice}")

    def _find(self, ref: str) -> str | None:
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        with suppress(GitError):
            # This takes two steps, because a ref such as `:/text` would take a suffix for text.
            if _OBJECT_ID.fullmatch(found := git(self.top, *verify, ref)):
                return git(self.top, *verify, f"{found}^{{commit}}")
        return None
