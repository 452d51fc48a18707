"""-param values, checked against what the registry declares."""

import shlex
from collections.abc import Mapping
from functools import cache

from spbench._model.registry import Parameter
from spbench._util import values
from spbench._util.errors import UsageError, suggest
from spbench._util.numbers import show


def _as_text(declared: Parameter, value: object) -> str:
    """The value in its one spelling, which is also what the native code reads."""
    if declared.type == "flag":
        return "true" if values.switch(value) else "false"
    if declared.type == "text":
        return values.choice(value, declared.choices) if declared.choices else values.label(value)
    if declared.type in ("folder", "file"):
        return values.path(value)
    parse = values.integer if declared.type.startswith("integer") else values.number
    members = values.parts(value) if declared.type.endswith("s") else [value]
    if not members:
        raise ValueError("it is empty.")
    parsed = [parse(each, declared.min, declared.max) for each in members]
    return ",".join(str(each) if isinstance(each, int) else show(each) for each in parsed)


@cache
def _default_text(declared: Parameter) -> str:
    return _as_text(declared, declared.default)


def defaults(declared: Mapping[str, Parameter]) -> dict[str, str]:
    return {
        name: _default_text(each) for name, each in declared.items() if each.default is not None
    }


def resolve(
    declared: Mapping[str, Parameter], given: Mapping[str, object], owner: str
) -> dict[str, str]:
    """Every parameter that has a value, defaults included."""
    resolved = defaults(declared)
    for name, value in given.items():
        if name not in declared:
            hint = suggest(name, declared) if declared else "It has none."
            raise UsageError(f"-param {name}: {owner} has no such parameter. {hint}")
        try:
            resolved[name] = _as_text(declared[name], value)
        except ValueError as error:
            raise UsageError(f"-param {name}={value}: {error}") from None
    return resolved


def summarise(declared: Mapping[str, Parameter], resolved: Mapping[str, str]) -> str:
    """The parameters that are not at their defaults. A new parameter so changes no older row."""
    usual = defaults(declared)
    return shlex.join(
        f"{name}={value}" for name, value in sorted(resolved.items()) if usual.get(name) != value
    )
