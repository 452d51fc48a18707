"""The value of -freq-pattern and -batch-pattern: name,period,min,max[,spike%]."""

from collections.abc import Callable
from dataclasses import dataclass

from spbench._errors import suggest
from spbench._spec import values

SHAPES = ("wave", "binary", "increasing", "decreasing", "spike")
_FORM = "The form is name,period,min,max."


@dataclass(frozen=True)
class TimePattern:
    shape: str
    period_s: float
    min: float
    max: float
    spike_percent: float | None = None  # set for a spike, and for nothing else

    def __str__(self) -> str:
        numbers = (self.period_s, self.min, self.max, self.spike_percent)
        return ",".join([self.shape, *(values.show(each) for each in numbers if each is not None)])


def _field(name: str, given: object, parse: Callable[[object], float]) -> float:
    try:
        return parse(given)
    except ValueError as error:
        cause = str(error).removeprefix("it ")
        raise ValueError(f"{name} ({given}) {cause} {_FORM}") from None


def _parse(value: object, level: Callable[[object], float]) -> TimePattern:
    name, *fields = values.parts(value) or [""]
    shape = str(name).lower()
    if shape not in SHAPES:
        raise ValueError(f"there is no pattern named '{name}'. {suggest(shape, SHAPES)}")
    if len(fields) == 4 and shape != "spike":
        raise ValueError(f"only spike takes a fifth value. {_FORM}")
    if len(fields) not in (3, 4):
        raise ValueError(f"it has {len(fields)} values after the name, not 3. {_FORM}")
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
