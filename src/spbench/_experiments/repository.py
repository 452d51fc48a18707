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
_UNSHALLOW = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."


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
            advice = f"It is a shallow clone, which may lack that commit. {_UNSHALLOW}"
        else:
            advice = "Check the name, or fetch it."
        raise UsageError(f"the repository {self.top} has no commit {ref}. {advice}")

    def _find(self, ref: str) -> str | None:
        verify = (
            "rev-parse",
            "--verify",
            "--quiet",
        )  # `commit` has refused what looks like a flag.
        with suppress(GitError):
            # This takes two steps, because a ref such as `:/text` would take a suffix for text.
            if _OBJECT_ID.fullmatch(found := git(self.top, *verify, ref)):
                return git(self.top, *verify, f"{found}^{{commit}}")
        return None

    def commits_of(self, span: str) -> dict[str, str]:
        """The subject of each commit of `A..B` or `B`, oldest first, along the first parents.

        The parent of the range's oldest commit comes first, since a step is measured from there.
        """
        start, dots, end = span.partition("..")
        if end.startswith("."):
            raise UsageError(f"{span}: a history is one line of commits. Write it as A..B.")
        ends = [self.commit(end or "HEAD"), f"^{self.commit(start or 'HEAD')}"] if dots else []
        found = self._log(*(ends or [self.commit(span)]))
        if found and (parent := self._find(f"{next(iter(found))}^")):
            found = self._log("--max-count=1", parent) | found
        elif found and git(self.top, "rev-parse", "--is-shallow-repository") == "true":
            raise UsageError(f"{span} reaches the end of a shallow clone. {_UNSHALLOW}")
        if len(found) < 2:
            raise UsageError(f"{span} has no two commits to compare. In A..B, A is the older one.")
        return found

    def _log(self, *words: str) -> dict[str, str]:
        options = ("--first-parent", "--reverse", "--format=%H %s")
        lines = git(self.top, "rev-list", *options, *words, "--").split("\n")
        parts = (line.partition(" ") for line in lines if line and not line.startswith("commit "))
        return {commit: _printable(subject) for commit, _, subject in parts}


def _printable(text: str) -> str:
    """A commit's author must not be able to send control codes to the terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)
