"""The value of -freq-pattern and -batch-pattern: name,period,min,max[,spike%]."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from spbench._util import values
from spbench._util.errors import suggest
from spbench._util.numbers import show

SHAPES = ("wave", "binary", "increasing", "decreasing", "spike", "random-walk")
RECORDED = ("taxi", "tweets")  # inputs/manifest.yaml has the files of these patterns.
NAMES = (*SHAPES, *RECORDED)
PATTERN_HELP = (
    "Vary the rate over time, as name,period,min,max. For example, wave,10,50,500 swings between "
    f"50 and 500 items a second every 10 s. The name is {', '.join(NAMES)} or a CSV file."
)
_FORM = "The form is name,period,min,max."


@dataclass(frozen=True)
class TimePattern:
    shape: str  # The shape is a name, or the absolute path of a CSV file.
    period_s: float
    min: float
    max: float
    spike_percent: float | None = None  # Only a spike has this.

    def __str__(self) -> str:
        numbers = (self.period_s, self.min, self.max, self.spike_percent)
        return ",".join([self.shape, *(show(each) for each in numbers if each is not None)])


def _field(name: str, given: object, parse: Callable[[object], float]) -> float:
    try:
        return parse(given)
    except ValueError as error:
        cause = str(error).removeprefix("it ")
        raise ValueError(f"{name} ({given}) {cause} {_FORM}") from None


def split(value: object) -> list[object]:
    """A pattern's name, and then its numbers. The name of a file may have commas in it."""
    if isinstance(value, str):
        name, *numbers = value.rsplit(",", 3)
        if "," in name and os.path.isfile(os.path.expanduser(name)):  # noqa: PTH111, PTH113
            return [name, *values.parts(numbers)]
    elif isinstance(value, Iterable):
        value = list(value)
        if len(value) > 1:
            return [value[0], *values.parts(value[1:])]
    return values.parts(value) or [""]


def _shape(name: object) -> str:
    text = str(name).strip()
    if (known := text.lower().replace("_", "-")) in NAMES:
        return known
    if not (Path(text).suffix or "/" in text or os.path.isfile(text)):  # noqa: PTH113
        raise ValueError(f"there is no pattern named '{text}'. {suggest(text, NAMES)}")
    return str(Path(values.path(text)).absolute())


def _parse(value: object, level: Callable[[object], float]) -> TimePattern:
    name, *fields = split(value)
    shape = _shape(name)
    if len(fields) == 4 and shape != "spike":
        raise ValueError(f"only spike takes a fifth value. {_FORM}")
    if len(fields) not in (3, 4):
        raise ValueError(f"it needs 3 values after the name, and has {len(fields)}. {_FORM}")
    period_s = _field("period", fields[0], lambda given: values.duration(given, 1e-6))
    low, high = _field("min", fields[1], level), _field("max", fields[2], level)
    if low > high:
        raise ValueError(f"min ({fields[1]}) is above max ({fields[2]}). {_FORM}")
    if high == 0:
        raise ValueError(f"max is 0, so no item would ever be due. {_FORM}")
    spike = None
    if shape == "spike":
        given = str(fields[3]).removesuffix("%") if len(fields) == 4 else 10
        spike = _field("spike%", given, lambda each: values.number(each, 0.001, 100))
    return TimePattern(shape, period_s, low, high, spike)


def frequency_pattern(value: object) -> TimePattern:
    return _parse(value, lambda given: values.number(given, 0, values.MAX_FREQUENCY))


def batch_pattern(value: object) -> TimePattern:
    return _parse(value, lambda given: values.integer(given, 1, values.MAX_BATCH_SIZE))
