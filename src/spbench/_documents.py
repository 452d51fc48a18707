"""Reading the YAML and JSON files that users type. Every fault names its file and line."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import msgspec
import yaml

from spbench._errors import UsageError, describe, suggest
from spbench._spec import values

_T = TypeVar("_T")
_MAX_BYTES = 1_000_000
NULLS = ("", "~", "null")


class FaultError(Exception):
    """`naming_faults` adds the file."""

    def __init__(self, place: yaml.Node | yaml.Event | int, message: str) -> None:
        if not isinstance(place, int):
            place = place.start_mark.line + 1 if place.start_mark else 1
        super().__init__(f"line {place}: {message}")


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in NULLS


def _entries(node: yaml.Node, name: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise FaultError(node, f"{name} must have keys and values.")
    entries: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise FaultError(key, "a key must be a name.")
        if key.value in entries:
            raise FaultError(key, f"{key.value} is there twice. Keep one.")
        entries[key.value] = key, value
    return entries


def _record(node: yaml.Node, shape: type[msgspec.Struct], name: str) -> object:
    fields = {each.encode_name: each for each in msgspec.structs.fields(shape)}
    given = {}
    for text, (key, value) in _entries(node, name).items():
        if text not in fields:
            hint = suggest(text, fields, f"The keys are: {', '.join(fields)}.")
            raise FaultError(key, f"there is no key {text}. {hint}")
        if not _is_null(value):
            given[fields[text].name] = _convert(value, fields[text].type, text)
    for field in fields.values():
        if field.required and field.name not in given:
            raise FaultError(node, f"{name} needs the key {field.encode_name}.")
    try:
        return shape(**given)
    except ValueError as error:
        raise FaultError(node, f"{name}: {error}") from None


def _convert(node: yaml.Node, shape: Any, name: str) -> object:  # noqa: ANN401
    """A value stays the text that was typed unless its key says otherwise, so `no` is not False."""
    if isinstance(shape, type) and issubclass(shape, msgspec.Struct):
        return _record(node, shape, name)
    if get_origin(shape) is dict:
        entries = _entries(node, name).items()
        kind = get_args(shape)[1]
        return {key: _convert(x, kind, key) for key, (_, x) in entries if not _is_null(x)}
    if get_origin(shape) is tuple:
        members = node.value if isinstance(node, yaml.SequenceNode) else [node]
        return tuple(_convert(each, get_args(shape)[0], name) for each in members)
    if not isinstance(node, yaml.ScalarNode):
        raise FaultError(node, f"{name} must be one value.")
    if str in (get_args(shape) if isinstance(shape, UnionType) else (shape,)):
        return node.value
    try:
        if shape is bool:
            return values.switch(node.value)
        if shape is float:
            return values.number(node.value, -1e300, 1e300)
        if choices := [each for each in get_args(shape) if isinstance(each, str)]:
            return values.choice(node.value, tuple(choices))
        return values.integer(node.value, 0, 10**15)
    except ValueError as error:
        raise FaultError(node, f"{name}: {node.value}: {error}") from None


def _compose(data: bytes, is_json: bool) -> yaml.Node:
    if is_json:  # JSON is YAML but for its tabs, and only YAML's parser tells lines
        text = data.decode(json.detect_encoding(data), "surrogateescape")
        json.loads(text)
        data = text.replace("\t", " ").encode()
    for event in yaml.parse(data, Loader=yaml.SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            raise FaultError(event, "aliases (*name) are not read. Write the value out.")
    root: Any = yaml.compose(data, Loader=yaml.SafeLoader) or yaml.compose("{}")
    return root  # type: ignore[no-any-return]


def line_of(path: Path, key: str) -> int:
    """For a key at the top of a file that has been read."""
    node = _entries(_compose(path.read_bytes(), path.suffix == ".json"), "the file")[key][0]
    return int(node.start_mark.line) + 1


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except FaultError as error:
        raise UsageError(f"{path}, {error}") from None


def read_document(path: Path, shape: type[_T]) -> _T:
    """`shape` is made of records, dicts, tuples, and plain values. An empty file has no keys."""
    with reading(path) as data:
        found: Any = _convert(_compose(data, path.suffix == ".json"), shape, "the file")
    return found  # type: ignore[no-any-return]


def _unseen_cause(path: Path, line: int) -> str:
    """What is on that line or the one before, and does not show."""
    near = "".join(path.read_text("utf-8", "replace").splitlines()[max(line - 1, 0) : line + 1])
    causes = {"\t": "a tab", "\xa0": "a no-break space", "```": "a Markdown fence"}
    return next((f" There is {name} here." for x, name in causes.items() if x in near), "")


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """Yields the file's bytes, and turns what goes wrong in parsing them into UsageError."""
    try:
        if (not path.is_file() and path.exists()) or path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{path} must be a regular file, of at most 1 MB.")
        with naming_faults(path):
            yield path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {describe(error)}.") from None
    except json.JSONDecodeError as error:
        raise UsageError(
            f"{path}, line {error.lineno}: it is not valid JSON: {error.msg}."
        ) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = f", line {mark.line + 1}" if mark else ""
        hint = _unseen_cause(path, mark.line) if mark else ""
        raise UsageError(f"{path}{line}: it is not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, UnicodeError, RecursionError):
        raise UsageError(f"{path} is not plain UTF-8 text, or is nested too deeply.") from None
