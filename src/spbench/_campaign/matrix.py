"""From a campaign's entries to its runs, and their order. Nothing is built or run."""

import hashlib
import itertools
import math
import os
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from spbench import _paths
from spbench._campaign.entries import Axis, CampaignFile, Entry, read_campaign
from spbench._campaign.identity import Identifier, Identity
from spbench._documents import FaultError, naming_faults
from spbench._errors import UsageError
from spbench._registry import Benchmark, registry
from spbench._spec import flags
from spbench._spec.options import Options, check_together
from spbench._spec.plan import FLOW_FLAGS, MAX_RUNS, Planner, flow_settings
from spbench._spec.run_spec import RunSpec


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


def _too_many(line: int, count: int) -> FaultError:
    return FaultError(line, f"that makes {count:,} runs or more, and the limit is {MAX_RUNS:,}.")


def _size(entry: Entry) -> int:
    """The least number of runs."""
    repeat = entry.axes["repeat"].values[0] if "repeat" in entry.axes else None
    combinations = math.prod(len(axis.values) for axis in entry.axes.values())
    return combinations * (repeat if isinstance(repeat, int) else 1)


def _choices(axes: Sequence[Axis]) -> Iterator[dict[str, Any]]:
    keys = [axis.flag for axis in axes]
    for chosen in itertools.product(*(axis.values for axis in axes)):
        given: dict[str, Any] = {}
        for key, value in zip(keys, chosen, strict=True):
            if value is not None:
                given[key] = given[key] | value if key in given else value  # only `param` recurs
        yield given


def _options(given: dict[str, Any], file: CampaignFile) -> Options:
    given["label"] = given["label"] + file.suffix if "label" in given else file.name
    if "executor" in given and "/" in (executor := given["executor"])[0]:
        given["executor"] = (str(Path(executor[0]).absolute()), *executor[1:])
    options = Options(**given)
    if not options.source:
        check_together(options)
    return options


def _specs(
    entry: Entry, file: CampaignFile, planner: Planner, notices: dict[str, None]
) -> Iterator[tuple[RunSpec, Identity, int]]:
    """Each with its repetitions. The axes of FLOW_FLAGS are laid over one plan, for speed."""
    axes = list(entry.axes.values())
    flow = [
        x for x in axes if x.flag in FLOW_FLAGS and not (x.flag == "queue" and None in x.values)
    ]
    flows, total = list(_choices(flow)), 0
    for given in _choices([axis for axis in axes if axis not in flow]):
        plan = planner.plan(_options(given | flows[0], file))
        notices |= dict.fromkeys(plan.notices)
        if (least := _size(entry) * len(plan.configurations)) > MAX_RUNS and not total:
            raise _too_many(entry.line, least)
        total += len(plan)
        firsts = [(spec, Identifier(spec)) for spec in plan.configurations]
        yield from ((spec, identify(spec), plan.repeat) for spec, identify in firsts)
        plugins = {
            x.benchmark: (registry().applications[x.app], registry().ppis[x.entry.driver])
            for x in plan.configurations
        }
        has_sources = "source" in given or any(spec.sources for spec in plan.configurations)
        for other in flows[1:]:
            options = _options(given | other, file)
            if has_sources:
                specs = planner.plan(options).configurations
                yield from ((spec, Identifier(spec)(spec), plan.repeat) for spec in specs)
                continue
            settings = {name: flow_settings(*both, options) for name, both in plugins.items()}
            for first, identify in firsts:
                spec = replace(first, **settings[first.benchmark])
                yield spec, identify(spec), plan.repeat


def _line_of(entry: Entry, message: str) -> int:
    """That of the flag or parameter that the message starts with."""
    if found := re.match(r"-([\w-]+):? ?(\w*)", message):
        keys = [flag.key for flag in flags.EXEC if found[1] in flag.names]
        for key in (f"{found[1]} {found[2]}", *keys):
            if key in entry.axes:
                return entry.axes[key].line
    return entry.line


def _expand(file: CampaignFile, planner: Planner) -> Campaign:
    least = 0
    for entry in file.entries:
        if (least := least + _size(entry)) > MAX_RUNS:
            raise _too_many(entry.line, least)
    found: dict[str, Configuration] = {}
    notices: dict[str, None] = {}
    total = 0
    for entry in file.entries:
        try:
            for spec, identity, repeat in _specs(entry, file, planner, notices):
                if (total := total + repeat) > MAX_RUNS:
                    raise _too_many(entry.line, total)
                if known := found.get(identity.task):  # asked for twice, and made once
                    spec = replace(spec, test_result=spec.test_result or known.spec.test_result)
                    repeat = max(repeat, known.repeat)
                group = entry.group or identity.work
                found[identity.task] = Configuration(spec, repeat, identity, group)
        except UsageError as error:
            raise FaultError(_line_of(entry, str(error)), str(error)) from None
    return Campaign(file, list(found.values()), list(notices))


@contextmanager
def _beside(path: Path) -> Iterator[None]:
    """Paths start at the file's folder. The user's own benchmarks stay where they are."""
    before = os.environ.get("SPBENCH_HOME")
    os.environ["SPBENCH_HOME"] = str(_paths.own().parent)
    try:
        with chdir(path.parent if path.parent.is_dir() else Path.cwd()):
            yield
    finally:
        del os.environ["SPBENCH_HOME"]
        if before is not None:
            os.environ["SPBENCH_HOME"] = before


def plan_campaign(
    path: Path, short: bool, cores: int, why_unavailable: Callable[[Benchmark], str | None]
) -> Campaign:
    """Raises UsageError, with the file and the line, for any run that could not be made."""
    path = path.absolute()
    with _beside(path), naming_faults(path):
        return _expand(read_campaign(path, cores, short), Planner(cache(why_unavailable)))
