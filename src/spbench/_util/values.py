"""Parsers for option values, which come as text from a shell or as objects from Python.

Each raises ValueError with the cause and the fix. The caller adds the flag and the value.
"""

import itertools
import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path

from spbench._util.errors import suggest

MAX_CPUS = 8192  # This is the kernel's own limit.
MAX_THREADS = 1024
MAX_BATCH_SIZE = 10_000_000
MAX_FREQUENCY = 1e9
MAX_SECONDS = 1e8
MAX_MEMBERS = 100_000

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600}


def _decimal(value: object) -> Decimal:
    text = str(value).strip()
    if isinstance(value, bool) or not _NUMBER.fullmatch(text):
        if re.fullmatch(r"[\d.]+,[\d,.]+", text):
            raise ValueError("it is not a number. Use a decimal point and no thousands separator.")
        raise ValueError("it is not a finite number.")
    return Decimal(text)


def _bounded(value: Decimal, low: float, high: float, unit: str = "") -> Decimal:
    if not Decimal(str(low)) <= value <= Decimal(str(high)):
        limits = (f"{int(x):,}" if x == int(x) else f"{Decimal(str(x)):f}" for x in (low, high))
        raise ValueError("it must be from {} to {}{}.".format(*limits, unit))
    return value


def number(value: object, low: float, high: float) -> float:
    return float(_bounded(_decimal(value), low, high)) + 0.0  # Adding 0.0 turns -0.0 into 0.0.


def integer(value: object, low: float, high: float) -> int:
    parsed = _bounded(_decimal(value), low, high)
    if parsed != parsed.to_integral_value():
        raise ValueError("it must be a whole number.")
    return int(parsed)


def duration(value: object, low: float, high: float = MAX_SECONDS, unit: str = "s") -> float:
    """A time in `unit`, from a bare number or one with a unit of its own, such as `100ms`."""
    text = str(value).strip()
    scale = Decimal(1)
    if match := re.fullmatch(r"(.*[\d.])\s*([a-zµ]+)", text):
        if match[2] not in _SECONDS_IN:
            raise ValueError(f"{match[2]} is not a unit. The units are us, ms, s, min and h.")
        text = match[1]
        scale = Decimal(str(_SECONDS_IN[match[2]])) / Decimal(str(_SECONDS_IN[unit]))
    return float(_bounded(_decimal(text) * scale, low, high, f" {unit}")) + 0.0


def switch(value: object) -> bool:
    text = str(value).strip().lower()
    if text not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("it must be true or false.")
    return text in ("true", "yes", "on", "1")


def choice(value: object, choices: tuple[str, ...]) -> str:
    text = str(value).strip().lower()
    if text not in choices:
        raise ValueError(f"there is no such choice. {suggest(text, choices)}")
    return text


def parts(value: object) -> list[object]:
    """The members of a comma list, of a Python sequence, or of a sequence of comma lists."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    if isinstance(value, Iterable):
        return [part for each in value for part in parts(each)]
    return [value]


def first_members(value: Iterable[object]) -> list[object]:
    """The members of a Python collection, which is refused early if it is endless or huge."""
    try:
        members = list(itertools.islice(value, MAX_MEMBERS + 1))
    except TypeError:  # An array with no dimensions claims to be iterable, and is one number.
        return [value]
    if len(members) > MAX_MEMBERS:
        raise ValueError(f"it has more than {MAX_MEMBERS:,} members.")
    return members


def comma_list(text: str) -> list[str]:
    """The members of `1,4,16`. A text that may be one number, such as `1,500`, is refused.

    Powers of two, as in `16,128`, are taken as a list, and so is a text with spaces in it.
    """
    members = [part.strip() for part in text.split(",")]
    if len(members) > 1 and "" in members:
        raise ValueError("a member of the list is empty.")
    if re.search(r"\d,0\d\d(?!\d)", text):
        raise ValueError("a comma separates values. Write a number with no thousands separator.")
    grouped = re.fullmatch(r"(auto:)?\d{1,3}(,\d{3})+", text.strip(), re.ASCII | re.IGNORECASE)
    if grouped and not all(x.isdigit() and int(x).bit_count() == 1 for x in members):
        raise ValueError(
            "the comma may be a thousands separator, or separate values. "
            f"Write {''.join(members)} for one value, or '{', '.join(members)}' for a list."
        )
    return members


def names(value: object) -> tuple[str, ...]:
    found = tuple(str(part) for part in parts(value))
    if "" in found:
        raise ValueError("a name is empty.")
    return found


def label(value: object) -> str:
    text = str(value)
    if len(text) > 1000 or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text):
        raise ValueError("it must be one line of UTF-8 text, of at most 1,000 characters.")
    return text


def path(value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("it must be one name or path.")
    text = os.fspath(value)
    if not text or "\0" in text:
        raise ValueError("it is not a path.")
    return str(Path(text).expanduser()) if text.startswith("~/") else str(text)


def _members(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def paths(value: object) -> tuple[str, ...]:
    if not (found := tuple(map(path, _members(value)))):
        raise ValueError("it is empty.")
    return found


def arguments(value: object) -> tuple[str, ...]:
    return tuple(map(label, _members(value)))


def settings(value: object) -> tuple[dict[str, object], ...]:
    """The settings of each source, from a mapping or from KEY=VALUE words."""
    return tuple(
        assignments(each if isinstance(each, Mapping) else command(each))
        for each in _members(value)
    )


def command(value: object) -> tuple[str, ...]:
    """Words split as a shell would split them. No shell ever runs them."""
    try:
        words = value if isinstance(value, list | tuple) else shlex.split(str(value))
    except ValueError:
        raise ValueError("it has a quote that is not closed.") from None
    if not words:
        raise ValueError("it is empty.")
    return tuple(str(word) for word in words)


def thread_counts(value: object) -> tuple[int, ...]:
    """Counts from `4`, `1:8`, `1:2:8` or `1,3,5`. Ranges are inclusive and may descend."""
    if isinstance(value, range) and len(value) > MAX_THREADS:
        raise ValueError(f"it must be from 1 to {MAX_THREADS:,}.")
    counts: list[int] = []
    for part in parts(value):
        try:
            bounds = [integer(each, 1, MAX_THREADS) for each in str(part).split(":")]
            counts += _thread_range(*bounds)
        except (ValueError, TypeError):
            raise ValueError(
                f"counts and steps are whole numbers from 1 to {MAX_THREADS:,}. "
                "The forms are 4, 1:8, 1:2:8 (first:step:last) and 1,3,5."
            ) from None
    if not counts:
        raise ValueError("it is empty.")
    return tuple(dict.fromkeys(counts))


def _thread_range(first: int, second: int | None = None, third: int | None = None) -> list[int]:
    step, last = (second or 1, third) if third else (1, second or first)
    # As in SPBench, a stepped range keeps 1 as its baseline and is even beyond: 1:2:7 is 1,2,4,6.
    if first == 1:
        return [1, *range(step, last + 1, step)]
    if first <= last:
        return list(range(first, last + 1, step))
    return [*range(first, last - 1, -step), *([1] if last == 1 else [])]


def cpu_list(value: object) -> tuple[int, ...]:
    """CPU numbers from a list such as `0,2,4-7`, in the order given. Spaces may separate them."""
    cpus: list[int] = []
    for part in (word for each in parts(value) for word in str(each).split() or [""]):
        try:
            first, *rest = (integer(each, 0, MAX_CPUS - 1) for each in part.split("-", 1))
        except ValueError:
            raise ValueError(f"CPUs are numbers below {MAX_CPUS:,}, as in 0,2,4-7.") from None
        if rest and rest[0] < first:
            raise ValueError(f"the range {part} descends. Write its CPUs one by one.")
        cpus += range(first, (rest or [first])[0] + 1)
        if len(cpus) > MAX_CPUS:
            raise ValueError(f"it has more than {MAX_CPUS:,} members.")
    if not cpus:
        raise ValueError("it is empty.")
    return tuple(cpus)


@dataclass(frozen=True)
class Auto:
    cap: int | None


def batch_size(value: object) -> int | Auto:
    name, _, cap = str(value).strip().lower().partition(":")
    try:
        if name == "auto":
            return Auto(integer(cap, 1, MAX_BATCH_SIZE) if cap else None)
        return integer(value, 1, MAX_BATCH_SIZE)
    except ValueError:
        raise ValueError(
            f"it must be a whole number from 1 to {MAX_BATCH_SIZE:,}, auto, or auto:CAP."
        ) from None


def assignments(value: object) -> dict[str, object]:
    """Values by key, from KEY=VALUE texts or a mapping. The planner checks the values."""
    if isinstance(value, Mapping):
        return {str(key): each for key, each in value.items()}
    found: dict[str, object] = {}
    for text in _members(value):
        key, equals, given = (part.strip() for part in str(text).partition("="))
        if not key or not equals:
            raise ValueError("the form is KEY=VALUE.")
        if found.setdefault(key, given) != given:
            raise ValueError(f"{key} is given twice. Give it once.")
    return found


def texts(value: object) -> tuple[str, ...]:
    """One text or several. A text is not split at commas, which a label may have."""
    return tuple(map(str, _members(value)))


def conditions(value: object) -> dict[str, list[str]]:
    """The values that each column may have, from COLUMN=VALUE texts."""
    found: dict[str, list[str]] = {}
    for text in texts(value):
        column, equals, wanted = text.partition("=")
        if not column or not equals:
            raise ValueError("the form is COLUMN=VALUE.")
        found.setdefault(column.strip(), []).append(wanted)
    return found


def percentage(value: object, low: float, high: float) -> float:
    return number(str(value).strip().removesuffix("%"), low, high)


def whole(low: int, high: int) -> Callable[[object], int]:
    return partial(integer, low=low, high=high)


def time_in(unit: str, low: float, high: float = MAX_SECONDS) -> Callable[[object], float]:
    return partial(duration, low=low, high=high, unit=unit)


def one_of(*choices: str) -> Callable[[object], str]:
    return partial(choice, choices=choices)
