"""What the two arguments of `compare -paired` stand for."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spbench._execution.source_version import source_commit
from spbench._execution.worker_split import CostsByWorkload
from spbench._experiments import paired
from spbench._experiments.checkout import is_checkout
from spbench._experiments.own_side import GIT_PREFIX, OwnSide, commit_side, folder_side, holds_own
from spbench._experiments.repository import Repository
from spbench._model import flags
from spbench._model.observer import Observer
from spbench._util.errors import UsageError
from spbench._util.git import DIRTY

# A side is given the options of a run and the results folder, and prepares its configurations.
Side = Callable[[Mapping[str, object], Path, Observer], list[paired.Entry]]


class Sides(NamedTuple):
    base: Side
    candidate: Side
    are_versions: bool  # The sides are two versions of the same benchmarks, and not two benchmarks.
    are_own: bool = False  # They are versions of the user's code, and not of spbench.


def _is_own(side: str) -> bool:
    return side.startswith(GIT_PREFIX) or holds_own(side)


@contextmanager
def open_sides(
    base: str, candidate: str, given: Collection[str], observer: Observer
) -> Iterator[Sides]:
    """`given` has the keys of the flags that were given. Raises UsageError for unlike sides."""
    names, has_program = (base, candidate), "program" in given
    if all(map(is_checkout, names)) and not has_program:
        one, other = (partial(paired.checkout_entries, each) for each in names)
        yield Sides(one, other, are_versions=True)
    elif all(_is_own(x) or (has_program and Path(x).expanduser().is_dir()) for x in names):
        with ExitStack() as stack:
            one, other = (partial(paired.own_entries, x) for x in _own(names, stack, observer))
            yield Sides(one, other, are_versions=True, are_own=True)
    elif has_program:
        raise UsageError(
            f"-paired with -program takes two folders, or two commits, as in {GIT_PREFIX}main. To "
            "compare two commands, keep each with `spbench new -ppi NAME -program CMD`, and give "
            "their names."
        )
    else:
        _check_benchmarks(base, candidate, any(flag.key in given for flag in flags.SELECTION))
        # Two sides with one workload get one split from -workers auto, so chance cannot part them.
        costs: CostsByWorkload = {}
        one, other = (partial(paired.benchmark_entries, each, costs=costs) for each in names)
        yield Sides(one, other, are_versions=False)


def _check_benchmarks(base: str, candidate: str, selects: bool) -> None:
    for one, other in ((base, candidate), (candidate, base)):
        if is_checkout(one) and not _is_own(other):
            raise UsageError(
                f"-paired: one side is a checkout, and {other} is no folder with ./spbench in it."
            )
        if _is_own(one):
            raise UsageError(
                f"-paired: {one} is a version of your own code, and {other} is neither a folder "
                f"that holds spbench-own/ nor a commit, which is written {GIT_PREFIX}REF."
            )
    if selects:
        raise UsageError(
            "-paired: -bench, -app and -ppi are for two checkouts, two folders that hold "
            f"spbench-own/, or two commits, as in {GIT_PREFIX}main. {base} and {candidate} are "
            "none of these, so they are taken for benchmarks."
        )


def _own(names: Sequence[str], stack: ExitStack, observer: Observer) -> list[OwnSide]:
    refs = {x: x.removeprefix(GIT_PREFIX) for x in names if x.startswith(GIT_PREFIX)}
    sides = {name: folder_side(name) for name in names if name not in refs}
    if refs:
        repository = Repository.current()
        commits = {name: repository.commit(ref) for name, ref in refs.items()}
        if names[1] in commits and source_commit() == commits[names[1]] + DIRTY:
            observer.notice(
                f"{names[1]} lacks the changes that you have not committed. To judge those, give "
                "the folder that holds spbench-own/ as the candidate."
            )
        for name, commit in commits.items():
            sides[name] = stack.enter_context(commit_side(repository, commit, name, observer))
    return [sides[name] for name in names]
