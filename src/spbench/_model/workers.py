"""The value of -workers: a number of workers for each of some operators, or `auto`."""

import re
from collections.abc import Mapping

from spbench._util import values

AUTO = "auto"
ENDS = ("Source", "Sink")
_FORM = "The form is OPERATOR=N,OPERATOR=N, as in Rank=3,Extract=1, or else auto."


def can_be_named(operator: str) -> bool:
    """Whether the text of -workers can hold the operator's name."""
    plain = operator.isprintable() and operator == operator.strip()
    return plain and bool(re.fullmatch(r"[^,=]+", operator))


def parse(value: object) -> str | None:
    """The one spelling of a text or a mapping, or None if it asks for nothing unusual."""
    if isinstance(value, Mapping):
        pairs = [(str(name).strip(), count) for name, count in value.items()]
    else:
        words = [str(part) for part in values.parts(value)]
        if [word.lower() for word in words] == [AUTO]:
            return AUTO
        if not words or any(word.count("=") != 1 for word in words):
            raise ValueError(_FORM)
        pairs = [(word.split("=")[0].strip(), word.split("=")[1]) for word in words]
    counts: dict[str, int] = {}
    for name, given in pairs:
        if not can_be_named(name):
            raise ValueError(f"{name!r} is not an operator's name. {_FORM}")
        if name in counts:
            raise ValueError(f"{name} is given twice. Give it once.")
        try:
            counts[name] = values.integer(given, 1, values.MAX_THREADS)
        except ValueError as error:
            raise ValueError(f"the number for {name}: {error}") from None
        if name in ENDS and counts[name] > 1:
            raise ValueError(f"the {name.lower()} always has one worker. Name only operators.")
    return spell({name: count for name, count in counts.items() if name not in ENDS}) or None


def spell(counts: Mapping[str, int]) -> str:
    """The operators are sorted by name, with Stage2 before Stage10."""

    def order(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name

    return ",".join(f"{name}={counts[name]}" for name in sorted(counts, key=order))


def counts_in(spelled: str) -> dict[str, int]:
    """The numbers in a text that `spell` made, by operator."""
    pairs = (part.split("=") for part in spelled.split(","))
    return {name: int(count) for name, count in pairs}


def share(total: int, costs: Mapping[str, float]) -> dict[str, int]:
    """Shares out the workers so that the greatest cost for each worker is as small as it can be.

    Each operator gets at least one. Equal costs get numbers that differ by one at most.
    """
    counts = dict.fromkeys(costs, 1)
    for _ in range(total - len(costs)):
        counts[max(costs, key=lambda name: (costs[name] / counts[name], -counts[name]))] += 1
    return counts
