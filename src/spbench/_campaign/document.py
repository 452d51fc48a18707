"""A campaign's YAML as the text that was typed, with each part's line.

YAML's own types are never applied, so `1:8` is not 68, `no` is not false, and `010` is not 8.
"""

from dataclasses import dataclass
from pathlib import Path

import yaml

from spbench._documents import NULLS, FaultError, reading

MAX_VALUES = 200_000  # once aliases are written out
_MAX_DEPTH = 10
_MERGE = "<<"


@dataclass(frozen=True)
class Part:
    value: "str | list[Part] | dict[str, Part] | None"
    line: int
    size: int = 1
    blank: bool = False  # nothing at all was typed

    def plain(self) -> object:
        if isinstance(self.value, list):
            return [each.plain() for each in self.value]
        if isinstance(self.value, dict):
            return {key: each.plain() for key, each in self.value.items()}
        return self.value


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._events = yaml.parse(data, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._anchors: dict[str, Part] = {}

    def read(self) -> Part:
        root = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                part = self._part(next(self._events), 0)
                if root and not part.blank:
                    raise FaultError(part.line, "a file holds one campaign, and this is another.")
                root = root or part
        return root or Part({}, 1)

    def _part(self, event: yaml.Event, depth: int) -> Part:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise FaultError(
                    line, f"no &{event.anchor} ends before this. Quote a glob that starts with *."
                )
            return self._anchors[event.anchor]
        if getattr(event, "tag", None) or depth > _MAX_DEPTH:
            cause = "it is nested too deeply" if depth > _MAX_DEPTH else "quote what starts with !"
            raise FaultError(line, f"{cause}.")
        if isinstance(event, yaml.ScalarEvent):
            null = not event.style and event.value in NULLS
            part = Part(None if null else event.value, line, blank=null and not event.value)
        else:
            part = self._collection(event, line, depth)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = part
        return part

    def _collection(self, start: yaml.Event, line: int, depth: int) -> Part:
        members, size = [], 1
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            members.append(self._part(event, depth + 1))
            if (size := size + members[-1].size) > MAX_VALUES:
                raise FaultError(
                    line, f"with its aliases written out, it passes {MAX_VALUES:,} values."
                )
        is_list = isinstance(start, yaml.SequenceStartEvent)
        return Part(members if is_list else _mapping(members), line, size)


def _mapping(members: list[Part]) -> dict[str, Part]:
    own: dict[str, Part] = {}
    for key, value in zip(members[::2], members[1::2], strict=True):
        if not isinstance(key.value, str):
            raise FaultError(key.line, "a key must be a name.")
        if key.value in own:
            raise FaultError(key.line, f"{key.value} is there twice. Keep one.")
        own[key.value] = Part(value.value, key.line, value.size, value.blank)
    if merged := own.pop(_MERGE, None):
        for each in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(each.value, dict):
                raise FaultError(merged.line, f"{_MERGE} takes an alias of keys and values.")
            own = each.value | own
    return own


def read_parts(path: Path) -> Part:
    with reading(path) as data:
        return _Reader(data).read()
