"""From a campaign's entries to its runs, and their order. Nothing is built or run."""

import gc
import hashlib
import itertools
import math
import os
import random
import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spbench._experiments.campaign.axes import runs_of
from spbench._experiments.campaign.campaign_file import CampaignFile, Entry, read_campaign
from spbench._experiments.campaign.identity import Identifier, Identity
from spbench._model.run_spec import RunSpec
from spbench._planning.options import EXEC
from spbench._planning.planner import MAX_RUNS, ONLY_ONE_SOURCE, Planner, WhyUnavailable
from spbench._util import paths
from spbench._util.errors import UsageError
from spbench._util.yaml_reader import LineError, naming_file

_SOURCES_HINT = " A list is an axis: write [[a, b]] for two sources in one run."


class Configuration(NamedTuple):
    spec: RunSpec
    repeat: int
    identity: Identity
    group: str  # those of one are compared with each other, and so stay on one host


@dataclass(frozen=True)
class Campaign:
    file: CampaignFile
    configurations: list[Configuration]
    notices: list[str]

    def __len__(self) -> int:
        return sum(each.repeat for each in self.configurations)

    def __iter__(self) -> Iterator[tuple[Configuration, int]]:
        """Each with its repetition. A round has each configuration once, in its own order."""
        left, seed = self.configurations, hashlib.sha256(b"%d" % self.file.order_seed).digest()
        draw = random.Random(seed).random  # whose sequence is the same in every Python
        for repetition in itertools.count(1):
            if not (left := [each for each in left if each.repeat >= repetition]):
                return
            yield from ((each, repetition) for each in sorted(left, key=lambda _: draw()))


def _too_many(line: int, count: int) -> LineError:
    return LineError(line, f"that makes {count:,} runs or more, and the limit is {MAX_RUNS:,}.")


def _repeat(entry: Entry) -> int:
    repeat = entry.axes["repeat"].values[0] if "repeat" in entry.axes else None
    return repeat if isinstance(repeat, int) else 1


def _size(entry: Entry) -> int:
    """The least number of runs that the entry makes."""
    return math.prod(len(axis.values) for axis in entry.axes.values()) * _repeat(entry)


def _line_of(entry: Entry, message: str) -> int:
    """That of the flag or parameter that the message starts with."""
    if found := re.match(r"-([\w-]+):? ?(\w*)", message):
        keys = [flag.key for flag in EXEC if found[1] in flag.names]
        for key in (f"{found[1]} {found[2]}", *keys):
            if key in entry.axes:
                return entry.axes[key].line
    return entry.line


def _with_groups_joined(
    configurations: list[Configuration], joined: set[tuple[str, str]]
) -> list[Configuration]:
    """Two groups are one if they share a run, or runs that are pooled, as two seeds are."""
    group_of_pool: dict[tuple[object, ...], str] = {}
    for each in configurations:
        settings = (setting for setting in each.identity.settings if setting[0] != "seed")
        pool = (each.identity.lineage, *each.identity.params, *settings)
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


def _expand(file: CampaignFile, planner: Planner) -> Campaign:
    least = 0
    for entry in file.entries:
        if (least := least + _size(entry)) > MAX_RUNS:
            raise _too_many(entry.line, least)
    found: dict[str, Configuration] = {}
    joined: set[tuple[str, str]] = set()
    total, identifier = 0, Identifier()
    for entry in file.entries:
        try:
            width = len(list(runs_of(entry, file, planner, most=1)))
            if (least := _size(entry) * width) > MAX_RUNS:
                raise _too_many(entry.line, least)
            usual_repeat = _repeat(entry)
            for spec in runs_of(entry, file, planner):
                identity, repeat = identifier.of(spec), usual_repeat
                if (total := total + repeat) > MAX_RUNS:
                    raise _too_many(entry.line, total)
                group = entry.group or identity.work
                if known := found.get(identity.task):  # asked for twice, and made once
                    joined.add((group, known.group))
                    spec = spec._replace(test_result=spec.test_result or known.spec.test_result)
                    repeat = max(repeat, known.repeat)
                found[identity.task] = Configuration(spec, repeat, identity, group)
        except UsageError as error:
            raise LineError(_line_of(entry, str(error)), str(error)) from None
    configurations = list(found.values())
    if any(entry.group for entry in file.entries):
        configurations = _with_groups_joined(configurations, joined)
    notices = [x + _SOURCES_HINT * x.endswith(ONLY_ONE_SOURCE) for x in planner.notices]
    return Campaign(file, configurations, notices)


@contextmanager
def _beside(path: Path) -> Iterator[None]:
    """Paths start at the file's folder. The user's own benchmarks stay where they are."""
    before = os.environ.get("SPBENCH_HOME")
    os.environ["SPBENCH_HOME"] = str(paths.own().parent)
    try:
        with chdir(path.parent if path.parent.is_dir() else Path.cwd()):
            yield
    finally:
        del os.environ["SPBENCH_HOME"]
        if before is not None:
            os.environ["SPBENCH_HOME"] = before


@contextmanager
def _without_collector() -> Iterator[None]:
    """A large plan has no cycles, and looking for them would take a quarter of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def plan_campaign(path: Path, short: bool, cores: int, why_unavailable: WhyUnavailable) -> Campaign:
    """Raises UsageError, with the file and the line, for any run that could not be made."""
    path = path.absolute()
    with _beside(path), naming_file(path), _without_collector():
        return _expand(read_campaign(path, cores, short), Planner(why_unavailable))
