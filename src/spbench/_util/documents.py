"""Turns a YAML or JSON file that a user typed into a typed record."""

from pathlib import Path
from typing import TypeVar, cast, get_args, get_origin

import msgspec

from spbench._util import values
from spbench._util.errors import suggest
from spbench._util.yaml_reader import LineError, Node, naming_file, read_nodes

_T = TypeVar("_T")


def _entries(node: Node, name: str) -> dict[str, Node]:
    if not isinstance(node.value, dict):
        raise LineError(node.line, f"{name} must have keys and values.")
    return node.value


def _record(node: Node, shape: type[msgspec.Struct], name: str) -> object:
    fields = {each.encode_name: each for each in msgspec.structs.fields(shape)}
    given = {}
    for key, entry in _entries(node, name).items():
        if key not in fields:
            hint = suggest(key, fields, f"The keys are: {', '.join(fields)}.")
            raise LineError(entry.line, f"there is no key {key}. {hint}")
        if entry.value is not None:
            given[fields[key].name] = _convert(entry, fields[key].type, key)
    for each in fields.values():
        if each.required and each.name not in given:
            raise LineError(node.line, f"{name} needs the key {each.encode_name}.")
    try:
        return shape(**given)
    except ValueError as error:
        raise LineError(node.line, f"{name}: {error}") from None


def _convert(node: Node, shape: object, name: str) -> object:
    """A value stays the text that was typed, unless the type of its field asks for another."""
    inner = get_args(shape)
    if isinstance(shape, type) and issubclass(shape, msgspec.Struct):
        return _record(node, shape, name)
    if get_origin(shape) is dict:
        entries = _entries(node, name).items()
        return {key: _convert(x, inner[1], key) for key, x in entries if x.value is not None}
    if get_origin(shape) is tuple:
        members = node.value if isinstance(node.value, list) else [node]
        return tuple(_convert(each, inner[0], name) for each in members)
    if isinstance(node.value, list | dict):
        raise LineError(node.line, f"{name} must be one value.")
    if str in (shape, *inner):
        return node.text
    try:
        if shape is bool:
            return values.switch(node.text)
        if shape is float:
            return values.number(node.text, -1e300, 1e300)
        if choices := [each for each in inner if isinstance(each, str)]:
            return values.choice(node.text, tuple(choices))
        return values.integer(node.text, 0, 10**15)
    except ValueError as error:
        raise LineError(node.line, f"{name}: {node.text}: {error}") from None


def read_document(path: Path, shape: type[_T]) -> _T:
    """`shape` is made of records, dicts, tuples and plain values. An empty file has no keys."""
    with naming_file(path):
        return cast(_T, _convert(read_nodes(path, is_config=True), shape, "the file"))


def line_of(path: Path, key: str) -> int:
    """The line of a top-level key, in a file that `read_document` has accepted."""
    return _entries(read_nodes(path, is_config=True), "the file")[key].line
