"""The reader of YAML and JSON files that users type. It keeps each value's text and line.

YAML's own types are never applied, so `1:8` is not 68, `no` is not false, and `010` is not 8.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import yaml

from spbench._util.errors import UsageError, describe
from spbench._util.files import read_text
from spbench._util.structs import FAST_LOADER

_MAX_BYTES = 1_000_000
_MAX_VALUES = 200_000  # An alias counts for all the values that it stands for.
_MAX_DEPTH = 10
_NULLS = ("", "~", "null")
_MERGE = "<<"
_EASY_TO_MISS = {"\t": "a tab", "\xa0": "a no-break space", "```": "a Markdown fence"}


class LineError(Exception):
    """A fault on one line of a file. `naming_file` adds the name of the file."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    try:
        yield
    except LineError as error:
        raise UsageError(f"{path}, {error}") from None


class Node(NamedTuple):
    value: "str | list[Node] | dict[str, Node] | None"
    line: int  # The value of a key has the line of that key.
    size: int = 1  # The number of values in the node, itself included.
    text: str = ""  # What was typed for a single value, even for a null.

    @property
    def blank(self) -> bool:
        return self.value is None and not self.text

    def plain(self) -> object:
        if isinstance(self.value, list):
            return [each.plain() for each in self.value]
        if isinstance(self.value, dict):
            return {key: each.plain() for key, each in self.value.items()}
        return self.value


class _Composer:
    def __init__(self, events: Iterator[yaml.Event], is_config: bool) -> None:
        self._events, self._is_config = events, is_config
        self._anchors: dict[str | None, Node] = {}

    def root(self) -> Node:
        root = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self._node(next(self._events), 0)
                if root and not node.blank:
                    raise LineError(node.line, "a file holds one document, and this is another.")
                root = root or node
        return root or Node({}, 1)

    def _node(self, event: yaml.Event, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if self._is_config:
                raise LineError(line, "aliases (*name) are not read. Write the value out.")
            if event.anchor not in self._anchors:
                advice = "Quote a glob that starts with *."
                raise LineError(line, f"no &{event.anchor} ends before this. {advice}")
            return self._anchors[event.anchor]
        if depth > _MAX_DEPTH:
            raise LineError(line, "it is nested too deeply.")
        if getattr(event, "tag", None) and not self._is_config:
            raise LineError(line, "quote what starts with !.")
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in _NULLS
            node = Node(None if is_null else event.value, line, text=event.value)
        else:
            node = self._collection(event, line, depth)
        self._anchors[getattr(event, "anchor", None)] = node
        return node

    def _collection(self, start: yaml.Event, line: int, depth: int) -> Node:
        members, size = [], 1
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            members.append(self._node(event, depth + 1))
            if (size := size + members[-1].size) > _MAX_VALUES:
                limit = f"{_MAX_VALUES:,} values"
                raise LineError(line, f"with its aliases written out, it passes {limit}.")
        is_list = isinstance(start, yaml.SequenceStartEvent)
        return Node(members if is_list else _mapping(members), line, size)


def _mapping(members: list[Node]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    for key, value in zip(members[::2], members[1::2], strict=True):
        if isinstance(key.value, list | dict):
            raise LineError(key.line, "a key must be a name.")
        if key.text in entries:
            raise LineError(key.line, f"{key.text} is there twice. Keep one.")
        entries[key.text] = value._replace(line=key.line)
    if merged := entries.pop(_MERGE, None):
        for each in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(each.value, dict):
                raise LineError(merged.line, f"{_MERGE} takes an alias of keys and values.")
            entries = each.value | entries
    return entries


def _events(path: Path, is_config: bool) -> Iterator[yaml.Event]:
    if is_config and path.suffix == ".json":
        # Only YAML's parser tells lines, and JSON is YAML but for its tabs.
        json.loads(text := read_text(path))
        return yaml.parse(text.replace("\t", " "), Loader=yaml.SafeLoader)
    # libyaml is quicker, but refuses the escapes with which a path that is not UTF-8 is written.
    return yaml.parse(path.read_bytes(), Loader=yaml.SafeLoader if is_config else FAST_LOADER)


def _invalid_yaml(path: Path, error: yaml.MarkedYAMLError) -> str:
    if (mark := error.problem_mark or error.context_mark) is None:
        return f"{path}: it is not valid YAML: {error.problem}."
    near = "".join(read_text(path, "replace").splitlines()[max(mark.line - 1, 0) : mark.line + 1])
    hint = next((f" There is {name} here." for x, name in _EASY_TO_MISS.items() if x in near), "")
    return f"{path}, line {mark.line + 1}: it is not valid YAML: {error.problem}.{hint}"


def read_nodes(path: Path, *, is_config: bool) -> Node:
    """Raises UsageError for a fault in the file.

    A configuration file may have tags but no aliases, and must be JSON if its name says so.
    Any other file, such as a campaign, may have aliases but no tags, and is always read as YAML.
    """
    try:
        if (not path.is_file() and path.exists()) or path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{path} must be a regular file, of at most 1 MB.")
        with naming_file(path):
            return _Composer(_events(path, is_config), is_config).root()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {describe(error)}.") from None
    except json.JSONDecodeError as error:
        place = f"{path}, line {error.lineno}"
        raise UsageError(f"{place}: it is not valid JSON: {error.msg}.") from None
    except yaml.MarkedYAMLError as error:
        raise UsageError(_invalid_yaml(path, error)) from None
    except (yaml.YAMLError, UnicodeError, RecursionError):
        raise UsageError(f"{path} is not plain UTF-8 text, or is nested too deeply.") from None
