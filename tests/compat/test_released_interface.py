"""The commands, flags, Python names and catalog of each release. They may only grow.

These tests need no C++ build.
"""

import importlib

import observe
import pytest
from released import assert_kept, each_release, read

_POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
_VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def _by_spelling(commands):
    """Each spelling has the other spellings of its flag, so that two cannot become two flags."""
    return {
        name: {
            "arguments": dict(enumerate(command["arguments"])),
            "flags": {
                spelling: {
                    "takes_value": flag["takes_value"],
                    "same_as": dict.fromkeys(flag["spellings"], True),
                }
                for flag in command["flags"]
                for spelling in flag["spellings"]
            },
        }
        for name, command in commands.items()
    }


@each_release
def test_commands_keep_their_flags_and_arguments(release):
    released = read(release / "snapshot/commands.json")
    assert_kept(_by_spelling(released), _by_spelling(observe.commands()))


def _ways_to_call(described):
    """Each parameter, under the position and the keyword by which a caller can give it."""
    if "parameters" not in described:
        return described
    ways = {}
    for place, each in enumerate(described["parameters"]):
        if each["kind"] in _VARIADIC:
            ways[each["kind"]] = True
        elif each["kind"] != "POSITIONAL_ONLY":
            ways[f"keyword {each['name']}"] = {"default": each["default"]}
        if each["kind"] in _POSITIONAL:
            ways[f"position {place}"] = {"name": each["name"], "default": each["default"]}
    ways["required"] = " ".join(
        each["name"]
        for each in described["parameters"]
        if each["default"] is None and each["kind"] not in _VARIADIC
    )
    return ways


@each_release
def test_python_names_can_be_called_as_before(release):
    released, current = (
        {name: _ways_to_call(each) for name, each in names.items()}
        for names in (read(release / "snapshot/python.json"), observe.python_names())
    )
    assert_kept(released, current)


@each_release
@pytest.mark.parametrize("part", ["benchmarks", "parameters", "inputs"])
def test_the_catalog_keeps_its_entries(release, part):
    assert_kept(read(release / "snapshot/catalog.json")[part], observe.CATALOG[part]())


@each_release
def test_applications_keep_their_operators(release):
    released, current = (
        {app: dict.fromkeys(names, True) for app, names in operators.items()}
        for operators in (
            read(release / "snapshot/catalog.json")["operator_names"],
            observe.operator_names(),
        )
    )
    assert_kept(released, current)


@each_release
def test_released_headers_are_where_they_were(release):
    csrc = observe.include_folder().parent
    headers = read(release / "snapshot/headers.json")
    assert [each for each in headers if not (csrc / each).is_file()] == []


@each_release
def test_warning_codes_are_still_declared(release):
    declared = importlib.import_module("spbench._model.warnings").WARNINGS
    assert [code for code in read(release / "snapshot/warnings.json") if code not in declared] == []
