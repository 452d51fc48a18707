"""Hands each combination of an entry's axes to the planner."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from spbench._experiments.campaign.campaign_file import Axis, CampaignFile, Entry
from spbench._model.flags import Options
from spbench._model.run_spec import RunSpec
from spbench._model.setting import Setting
from spbench._planning.options import EXEC_BY_KEY
from spbench._planning.planner import Planner


def _choices(axes: Sequence[Axis]) -> Iterator[Options]:
    keys = [axis.flag for axis in axes]
    for chosen in itertools.product(*(axis.values for axis in axes)):
        yield {key: value for key, value in zip(keys, chosen, strict=True) if value is not None}


def _param_choices(axes: Sequence[Axis]) -> Iterator[Options]:
    """A later axis replaces the values of earlier ones. A value of None removes them."""
    for chosen in itertools.product(*(axis.values for axis in axes)):
        given: Options = {}
        for each in chosen:
            if isinstance(each, dict):
                given |= each
            else:
                given = {}
        if None in given.values():
            given = {name: value for name, value in given.items() if value is not None}
        yield given


def _is_flow(axis: Axis) -> bool:
    """Whether no value of the axis can make a benchmark refuse a run that another value allows."""
    # A benchmark with no queues takes the default of -queue, and refuses every other value.
    setting = EXEC_BY_KEY[axis.flag]
    partly_given = axis.flag == "queue" and None in axis.values
    return isinstance(setting, Setting) and setting.flow and not partly_given


def runs_of(
    entry: Entry, file: CampaignFile, planner: Planner, most: int | None = None
) -> Iterator[RunSpec]:
    """The entry's runs. With `most`, only that many values of each axis are taken."""
    axes = [axis._replace(values=axis.values[:most]) for axis in entry.axes.values()]
    flows = list(_choices([axis for axis in axes if _is_flow(axis)]))
    for flow in flows:
        flow["label"] = flow["label"] + file.suffix if "label" in flow else file.name
    param_axes = [axis for axis in axes if axis.flag == "param"]
    for options in _choices([x for x in axes if x.flag != "param" and not _is_flow(x)]):
        if "executor" in options and "/" in (executor := options["executor"])[0]:
            options["executor"] = (str(Path(executor[0]).absolute()), *executor[1:])
        first = planner.sweep(options, itertools.islice(_param_choices(param_axes), 1), flows[:1])
        if "source" not in options and not any(spec.sources for spec in first):
            yield from planner.sweep(options, _param_choices(param_axes), flows)
            continue
        # Runs with sources come flow by flow. An order seed shuffles this order, so it is fixed.
        for given, flow in itertools.product(_param_choices(param_axes), flows):
            yield from planner.sweep(options, [given], [flow])
