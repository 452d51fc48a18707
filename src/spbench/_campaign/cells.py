"""The runs of one entry. Most are laid over a few plans, since a plan for each would be slow."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from spbench._campaign.entries import Axis, CampaignFile, Entry
from spbench._campaign.identity import Identifier, Identity, Settings, settings_of
from spbench._errors import UsageError
from spbench._registry import registry
from spbench._spec.options import Options, check_together
from spbench._spec.plan import FLOW_FLAGS, ONLY_ONE_SOURCE, Plan, Planner, flow_settings
from spbench._spec.run_spec import RunSpec
from spbench._spec.variation import Variation

Given = dict[str, Any]
_SOURCES_HINT = " A list is an axis: write [[a, b]] for two sources in one run."


def _choices(axes: Sequence[Axis]) -> Iterator[Given]:
    keys = [axis.flag for axis in axes]
    for chosen in itertools.product(*(axis.values for axis in axes)):
        yield {key: value for key, value in zip(keys, chosen, strict=True) if value is not None}


def _param_choices(axes: Sequence[Axis]) -> Iterator[Given]:
    """A later axis replaces an earlier one's values, and with None takes them away."""
    for chosen in itertools.product(*(axis.values for axis in axes)):
        given: Given = {}
        for each in chosen:
            if isinstance(each, dict):
                given |= each
            else:
                given = {}
        if None in given.values():
            given = {name: value for name, value in given.items() if value is not None}
        yield given


class _Pattern:
    """The runs of one benchmark on one input, for every thread count and flow."""

    def __init__(self, first: RunSpec) -> None:
        self.specs: list[tuple[RunSpec, Settings]] = []
        self.variation, self.identifier = Variation(first), Identifier(first)
        self.workers = 1


class Cells:
    def __init__(self, entry: Entry, file: CampaignFile, planner: Planner) -> None:
        self._file, self._planner = file, planner
        self.notices: dict[str, None] = {}
        axes = list(entry.axes.values())
        self._flow = [
            x for x in axes if x.flag in FLOW_FLAGS and not (x.flag == "queue" and None in x.values)
        ]
        self._params = [axis for axis in axes if axis.flag == "param"]
        self._others = [axis for axis in axes if axis not in (*self._flow, *self._params)]

    def width(self) -> int:
        """How many runs the first cell has."""
        first = next(_choices(self._others + self._flow))
        return len(self._plan(first | {"param": next(_param_choices(self._params))}).configurations)

    def __iter__(self) -> Iterator[tuple[RunSpec, Identity, int]]:
        """Each with its repetitions."""
        flows = list(_choices(self._flow))
        for given in _choices(self._others):
            patterns: dict[tuple[str, ...], list[_Pattern]] = {}  # by the parameters' names
            repeat = given.get("repeat", 1)
            for params in _param_choices(self._params):
                if not (varied := self._vary(patterns.get(tuple(params), ()), params)):
                    cell = given | {"param": params}
                    plan = self._plan(cell | flows[0])
                    if "source" in given or any(spec.sources for spec in plan.configurations):
                        for flow in flows:
                            for spec in self._plan(cell | flow).configurations:
                                yield spec, Identifier(spec).of(spec), repeat
                        continue
                    laid = self._lay(plan, cell, flows)
                    varied = [(each, each.specs[0][0].params) for each in laid]
                    # Other values might suit a benchmark that was skipped, or contradict -d.
                    if plan.whole and "decompress" not in params:
                        patterns[tuple(params)] = laid
                for pattern, resolved in varied:
                    identify = pattern.identifier.with_params(resolved)
                    for spec, settings in pattern.specs:
                        yield replace(spec, params=resolved), identify(spec, settings), repeat

    def _vary(
        self, patterns: Sequence[_Pattern], params: Given
    ) -> list[tuple[_Pattern, dict[str, str]]]:
        """Empty if any refuses them: a plan then says why, or skips that benchmark."""
        try:
            varied = [(each, each.variation.params(params)) for each in patterns]
        except UsageError:
            return []
        for each, resolved in varied:
            for notice in each.variation.notices(resolved, each.workers):
                self.notices[notice] = None
        return varied

    def _lay(self, plan: Plan, cell: Given, flows: list[Given]) -> list[_Pattern]:
        patterns: dict[tuple[str, str, bool], _Pattern] = {}
        firsts = []
        for spec in plan.configurations:
            if (key := (spec.benchmark, spec.input, spec.decompresses)) not in patterns:
                patterns[key] = _Pattern(spec)
            patterns[key].workers = max(patterns[key].workers, spec.nthreads)
            firsts.append((spec, patterns[key].specs))
        plugins = {
            x.benchmark: (registry().applications[x.app], registry().ppis[x.entry.driver])
            for x in plan.configurations
        }
        for flow in flows:
            options = self._options(cell | flow)
            fields = {name: flow_settings(*both, options) for name, both in plugins.items()}
            for first, specs in firsts:
                spec = replace(first, **fields[first.benchmark])
                specs.append((spec, settings_of(spec)))
        return list(patterns.values())

    def _plan(self, given: Given) -> Plan:
        plan = self._planner.plan(self._options(given))
        for notice in plan.notices:
            self.notices[notice + _SOURCES_HINT * notice.endswith(ONLY_ONE_SOURCE)] = None
        return plan

    def _options(self, given: Given) -> Options:
        file = self._file
        given["label"] = given["label"] + file.suffix if "label" in given else file.name
        if "executor" in given and "/" in (executor := given["executor"])[0]:
            given["executor"] = (str(Path(executor[0]).absolute()), *executor[1:])
        options = Options(**given)
        if not options.source:
            check_together(options)
        return options
