"""Tells a list of values, which makes a run for each, from one value that has several members."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from spbench._model.flags import Flag
from spbench._util import values

_F = TypeVar("_F", bound=Flag)
# A shell's text for one of these flags may be a list with commas, since no one value has a comma.
COMMA_LISTS = ("batch_size", "queue", "wait")
_PATTERNS = ("freq_pattern", "batch_pattern")
_HAVE_MEMBERS = (
    "executor",
    "program",
    "pin_cpus",
)  # One value of a repeatable flag has members too.


def _is_nested(member: object) -> bool:
    return member is None or isinstance(member, list | tuple)


def _is_list_of_values(flag: Flag, members: list[object]) -> bool:
    if flag.key in _PATTERNS:
        whole = [_is_nested(each) or "," in str(each) for each in members]
        return all(whole)
    if flag.key == "param" and any(isinstance(each, Mapping) for each in members):
        return True
    if flag.repeatable or flag.key in _HAVE_MEMBERS:
        return any(map(_is_nested, members))
    return True


def listed_values(flag: Flag, given: object) -> list[object]:
    """The values in what was given for the flag, still unparsed. None stands for the default.

    Raises ValueError for a list that is empty, or that may be a number with separators.
    """
    if isinstance(given, str):
        return list(values.comma_list(given)) if flag.key in COMMA_LISTS else [given]
    if isinstance(given, bytes | Mapping | os.PathLike) or not isinstance(given, Iterable):
        return [given]
    if not (members := values.first_members(given)):
        if flag.repeatable:
            return [given]
        raise ValueError("it is empty.")
    if not _is_list_of_values(flag, members):
        return [members]
    if flag.key in COMMA_LISTS:
        return [x for each in members for x in _split(each)]
    return members


def _split(member: object) -> Iterable[object]:
    return values.comma_list(member) if isinstance(member, str) else [member]


def refusing_lists(flag: _F) -> _F:
    """The flag with a parser that says so if it gets a list, for commands that cannot sweep."""

    def parse(given: object) -> object:
        first, *others = listed_values(flag, given)
        if others or first is None:
            raise ValueError(
                "that is a list, and only one value is taken here. exec, sustain and campaigns "
                "take lists."
            )
        return flag.parse(first)

    return replace(flag, parse=parse)
