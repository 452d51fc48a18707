"""One version of the user's own code, in a folder or in a commit, which this spbench runs."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from spbench._experiments.commit_tree import commit_tree
from spbench._experiments.repository import Repository
from spbench._model.observer import Observer
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._toolchain.compiler_words import split_path
from spbench._util import paths
from spbench._util.errors import SpbenchError, UsageError

GIT_PREFIX = "git:"


def holds_own(folder: object) -> bool:
    return os.path.isdir(Path(str(folder), paths.OWN).expanduser())  # noqa: PTH112


@dataclass(frozen=True)
class OwnSide:
    name: str  # Messages call the side by this name.
    home: Path  # This folder holds the side's spbench-own/.
    # The other fields are for a commit, whose files are in `tree`.
    commit: str | None = None
    tree: Path | None = None
    work_tree: Path | None = None
    subfolder: Path = Path()  # The current folder is this one of the work tree.
    needs_own: bool = True  # A side of which only -program is run needs no spbench-own/.

    @contextmanager
    def active(self) -> Iterator[None]:
        """Within this context, the registry has the side's own files, and errors name the side."""
        try:
            if self.needs_own and not holds_own(self.home):
                raise UsageError(f"there is no {paths.OWN}/. Commit it, or name another commit.")
            with paths.using_home(self.home):
                yield
        except SpbenchError as error:
            # The commit's files will be gone, so their paths are given as the repository has them.
            said = str(error).replace(f"{self.tree}/", "") if self.tree else str(error)
            error.args = (f"in {self.name}: {said}",)
            raise

    def with_its_program(self, spec: RunSpec) -> RunSpec:
        """The run with -program started in this side's files, and not in the current folder."""
        self._check_paths(
            spec.program[1:] if spec.program[:1] == (sys.executable,) else spec.program
        )
        folder = self.tree / self.subfolder if self.tree else self.home
        return spec._replace(program_folder=spec.program_folder and str(folder))

    def check_builds(self, benchmarks: Iterable[Benchmark]) -> None:
        """Raises UsageError if a build would take any file from the work tree."""
        builds = (x.own for each in benchmarks for x in each.plugins.values() if x.own)
        self._check_paths(word for x in builds for word in (*x.files, *x.cxx, *x.flags, *x.link))

    def _check_paths(self, words: Iterable[str]) -> None:
        if not (self.tree and self.work_tree):
            return
        tree = os.path.realpath(self.tree)  # The cache may itself be in the work tree.
        for path in (path for word in words for path in _paths_in(word) if path.startswith("/")):
            real = Path(os.path.realpath(path))
            if real.is_relative_to(self.work_tree) and not real.is_relative_to(tree):
                raise UsageError(
                    f"the command or the build uses {real}, which is in the work tree and not in "
                    "the commit. Make that path relative to the file that names it. If it is a "
                    "library that you build, have the benchmark compile its sources, or compare "
                    "two folders."
                )


def _paths_in(word: str) -> list[str]:
    if word.startswith("-Wl,"):
        return [split_path(each)[1] for each in re.split("[,=]", word)]
    return [split_path(word)[1]]


def in_one_line(fault: SpbenchError) -> str:
    """The message, with only the first error of all that a compiler has printed."""
    first, *printed = str(fault).splitlines()
    errors = (line for line in printed if "error" in line or "undefined" in line)
    return " ".join([first, next(errors, "".join(printed[:1]))]).strip()


def folder_side(folder: str) -> OwnSide:
    return OwnSide(folder, Path(folder).expanduser().resolve())


@contextmanager
def commit_side(
    repository: Repository, commit: str, name: str, observer: Observer
) -> Iterator[OwnSide]:
    """The side has the commit's nearest spbench-own/, at or above the current folder."""
    with commit_tree(repository.top, commit, observer) as tree:
        places = (tree / each for each in (repository.subfolder, *repository.subfolder.parents))
        yield OwnSide(
            name,
            next(filter(holds_own, places), tree),
            commit,
            tree,
            repository.top,
            repository.subfolder,
        )
