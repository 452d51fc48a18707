"""Expands a campaign's entries into runs, and orders them. Nothing is built or run."""

import gc
import hashlib
import itertools
import os
import random
import re
from collections.abc import Iterator
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spbench._experiments.campaign.axes import runs_of
from spbench._experiments.campaign.campaign_file import CampaignFile, Entry, read_campaign
from spbench._experiments.campaign.identity import Identity, with_identities
from spbench._model.run_spec import RunSpec
from spbench._planning.axes import count_choices
from spbench._planning.options import EXEC
from spbench._planning.planner import MAX_RUNS, ONLY_ONE_SOURCE, Planner, WhyUnavailable
from spbench._util import paths
from spbench._util.errors import UsageError
from spbench._util.hardware import Cores
from spbench._util.yaml_reader import LineError, naming_file

_SOURCES_HINT = " A list is an axis: write [[a, b]] for two sources in one run."


class Configuration(NamedTuple):
    spec: RunSpec
    repeat: int
    identity: Identity
    group: str  # The runs of a group are compared with each other, and so stay on one host.
    redo_disturbed: int


@dataclass(frozen=True)
class Campaign:
    file: CampaignFile
    configurations: list[Configuration]
    notices: list[str]

    def __len__(self) -> int:
        return sum(each.repeat for each in self.configurations)

    def __iter__(self) -> Iterator[tuple[Configuration, int]]:
        """Each configuration with its repetition, in rounds that are shuffled one by one."""
        left, seed = self.configurations, hashlib.sha256(b"%d" % self.file.order_seed).digest()
        draw = random.Random(seed).random  # Unlike shuffle(), this is the same in every Python.
        for repetition in itertools.count(1):
            if not (left := [each for each in left if each.repeat >= repetition]):
                return
            yield from ((each, repetition) for each in sorted(left, key=lambda _: draw()))


def _check_count(entry: Entry, runs: int) -> None:
    if runs > MAX_RUNS:
        message = f"that makes {runs:,} runs or more, and the limit is {MAX_RUNS:,}."
        raise LineError(entry.line, message)


def _number(entry: Entry, key: str, default: int) -> int:
    """The value of a flag that cannot be an axis."""
    number = entry.axes[key].values[0] if key in entry.axes else None
    return number if isinstance(number, int) else default


def _repeat(entry: Entry) -> int:
    return _number(entry, "repeat", 1)


def _size(entry: Entry) -> int:
    """The least number of runs that the entry makes."""
    return count_choices(list(entry.axes.values())) * _repeat(entry)


def _line_of(entry: Entry, message: str) -> int:
    """The line of the flag or parameter that the message starts with, or else the entry's."""
    if found := re.match(r"-([\w-]+):? ?(\w*)", message):
        keys = [flag.key for flag in EXEC if found[1] in flag.names]
        for key in (f"{found[1]} {found[2]}", *keys):
            if key in entry.axes:
                return entry.axes[key].line
    return entry.line


def _with_groups_joined(
    configurations: list[Configuration], joined: set[tuple[str, str]]
) -> list[Configuration]:
    """Merges groups that share a run, or whose runs are pooled because only their seeds differ."""
    group_of_pool: dict[tuple[object, ...], str] = {}
    for each in configurations:
        settings = (setting for setting in each.identity.settings if setting[0] != "seed")
        pool = (each.identity.setup, *each.identity.params, *settings)
        joined.add((each.group, group_of_pool.setdefault(pool, each.group)))
    parents: dict[str, str] = {}

    def root(group: str) -> str:
        while group in parents:
            group = parents[group]
        return group

    for pair in sorted(joined):
        first, second = sorted(map(root, pair))
        if first != second:
            parents[second] = first
    return [x._replace(group=root(x.group)) if x.group in parents else x for x in configurations]


def _expand(file: CampaignFile, planner: Planner, redo_disturbed: int | None) -> Campaign:
    sizes = itertools.accumulate(map(_size, file.entries))
    for entry, size in zip(file.entries, sizes, strict=True):
        _check_count(entry, size)
    found: dict[str, Configuration] = {}
    joined: set[tuple[str, str]] = set()
    total = 0
    for entry in file.entries:
        try:
            width = len(list(runs_of(entry, file, planner, most=1)))
            _check_count(entry, _size(entry) * width)
            entry_repeat = _repeat(entry)
            entry_redo = redo_disturbed
            if entry_redo is None:
                entry_redo = _number(entry, "redo_disturbed", 0)
            for spec, identity in with_identities(runs_of(entry, file, planner)):
                repeat, redo = entry_repeat, entry_redo
                _check_count(entry, total := total + repeat)
                group = entry.group or identity.workload
                if known := found.get(identity.task):  # A run that is listed twice is made once.
                    joined.add((group, known.group))
                    spec = spec._replace(test_result=spec.test_result or known.spec.test_result)
                    repeat, redo = max(repeat, known.repeat), max(redo, known.redo_disturbed)
                found[identity.task] = Configuration(spec, repeat, identity, group, redo)
        except UsageError as error:
            raise LineError(_line_of(entry, str(error)), str(error)) from None
    configurations = list(found.values())
    if any(entry.group for entry in file.entries):
        configurations = _with_groups_joined(configurations, joined)
    notices = [x + _SOURCES_HINT * x.endswith(ONLY_ONE_SOURCE) for x in planner.notices]
    return Campaign(file, configurations, notices)


def plan_campaign(
    path: Path,
    short: bool,
    cores: Cores,
    why_unavailable: WhyUnavailable,
    redo_disturbed: int | None = None,
) -> Campaign:
    """Raises UsageError, with the file and the line, for any run that could not be made.

    `redo_disturbed` replaces what the file says.
    """
    path = path.absolute()
    with naming_file(path), ExitStack() as on_exit:
        # Paths start at the file's folder, but the user's own benchmarks stay where they are.
        if "SPBENCH_HOME" in os.environ:
            on_exit.callback(os.environ.update, SPBENCH_HOME=os.environ["SPBENCH_HOME"])
        os.environ["SPBENCH_HOME"] = str(paths.own().parent)
        on_exit.callback(os.environ.pop, "SPBENCH_HOME")
        on_exit.enter_context(chdir(path.parent if path.parent.is_dir() else Path.cwd()))
        # A large plan has no cycles, and looking for them would take a quarter of its time.
        if gc.isenabled():
            gc.disable()
            on_exit.callback(gc.enable)
        return _expand(read_campaign(path, cores, short), Planner(why_unavailable), redo_disturbed)
