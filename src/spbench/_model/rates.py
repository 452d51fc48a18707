"""The values of -frequency and -freq-pattern, which may be shares of the unpaced rate."""

from dataclasses import dataclass, replace
from typing import Any

from spbench._model.time_pattern import TimePattern, frequency_pattern, split
from spbench._util import values
from spbench._util.numbers import show

_MOST_PERCENT = 100_000


@dataclass(frozen=True)
class Relative:
    text: str  # Each rate has one spelling, such as `80%` or `wave,10,10%,110%`.


def frequency(value: object) -> float | Relative:
    if str(value).strip().endswith("%"):
        return Relative(f"{show(values.percentage(value, 0.001, _MOST_PERCENT))}%")
    return values.number(value, 1e-6, values.MAX_FREQUENCY)


def pattern(value: object) -> TimePattern | Relative:
    fields = split(value)
    levels = [str(each) for each in fields[2:4]]
    if not any(each.endswith("%") for each in levels):
        return frequency_pattern(fields)
    if not all(each.endswith("%") or each == "0" for each in levels):
        raise ValueError("give both min and max in %, or both in items per second.")
    fields[2:4] = [values.percentage(each, 0, _MOST_PERCENT) for each in levels]
    shape, period, low, high, *spike = map(str, split(str(frequency_pattern(fields))))
    return Relative(",".join([shape, period, f"{low}%", f"{high}%", *spike]))


def absolute(relative: str, unpaced_rate: float) -> dict[str, Any]:
    """The frequency or the pattern that a relative rate comes to, as a field of RunSpec."""

    def scaled(percent: float) -> float:
        return min(float(f"{percent / 100 * unpaced_rate:.6g}"), values.MAX_FREQUENCY)

    if "," not in relative:
        return {"frequency": scaled(float(relative.removesuffix("%")))}
    shares = frequency_pattern([str(each).removesuffix("%") for each in split(relative)])
    return {"freq_pattern": replace(shares, min=scaled(shares.min), max=scaled(shares.max))}
