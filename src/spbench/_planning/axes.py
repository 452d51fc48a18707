"""An axis is the values that one flag takes in a sweep. A sweep makes every combination of axes."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spbench._model.flags import Options
from spbench._model.run_spec import SETTINGS

_FLOWS = {setting.key for setting in SETTINGS.values() if setting.flow}


class Axis(NamedTuple):
    flag: str  # This is the flag's key.
    values: list[object]  # The values are parsed. None means that the flag is not given.
    line: int = 0  # An axis of a campaign is on this line of its file.

    @property
    def is_flow(self) -> bool:
        """Whether no value of the axis can make a benchmark refuse a run that another allows."""
        # A benchmark with no queues takes the default of -queue, and refuses every other value.
        return self.flag in _FLOWS and not (self.flag == "queue" and None in self.values)


def axes_of(options: Options) -> list[Axis]:
    """An axis for each option. One that was not given as a list has a single value."""
    return [x if isinstance(x, Axis) else Axis(key, [x]) for key, x in options.items()]


def values_of(options: Options, key: str) -> list[object]:
    """Each value that was given for the option, whether there are none, one or several."""
    given = options.get(key)
    return [x for x in (given.values if isinstance(given, Axis) else [given]) if x is not None]


def count_choices(axes: Sequence[Axis]) -> int:
    return math.prod(len(axis.values) for axis in axes)


def choices(axes: Sequence[Axis]) -> Iterator[Options]:
    """The options of each combination."""
    keys = [axis.flag for axis in axes]
    for chosen in itertools.product(*(axis.values for axis in axes)):
        yield {key: value for key, value in zip(keys, chosen, strict=True) if value is not None}


def param_choices(axes: Sequence[Axis]) -> Iterator[Options]:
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
