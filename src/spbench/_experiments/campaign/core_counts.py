"""Thread counts that follow the machine, such as `cores-2` and `1:physical_cores/2`."""

import re

from spbench._util.hardware import Cores

_COUNT = re.compile(
    r"(cores|physical[_-]cores)\s*(?:/\s*(\d{1,9}))?\s*(?:-\s*(\d{1,9}))?", re.ASCII
)
_FORMS = (
    "The forms are cores, cores-2, cores/2 and cores/2-1, with whole numbers, and the same with "
    "physical_cores."
)


def _count(text: str, cores: Cores) -> str:
    if "core" not in text.lower():
        return text
    if not (found := _COUNT.fullmatch(text.strip())):
        raise ValueError(f"{text.strip()} is no count of cores. {_FORMS}")
    word, divisor, less = found[1], int(found[2] or 1), int(found[3] or 0)
    if not divisor:
        raise ValueError(f"the cores cannot be divided by 0. {_FORMS}")
    return str(max((cores.usable if word == "cores" else cores.physical) // divisor - less, 1))


def with_core_counts(text: str, cores: Cores) -> str:
    """A thread count or a range of them, with a number in place of each count of cores."""
    return ":".join(_count(each, cores) for each in text.split(":"))
