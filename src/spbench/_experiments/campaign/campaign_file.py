"""From a campaign's file to its entries: for each flag, the values that it takes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from spbench._model.flags import parse_values
from spbench._planning.options import EXEC, EXEC_BY_KEY
from spbench._util import values
from spbench._util.errors import UsageError, suggest
from spbench._util.yaml_reader import LineError, Node, naming_file, read_nodes

FORMAT = 1
_T = TypeVar("_T")
_OF_THE_COMMAND = ("print", "quiet", "json")
_FLAGS = {name: flag for flag in EXEC for name in flag.names}
_ONLY_AT_TOP = ("name", "runs", "format", "order-seed", "results")
_IN_ENTRIES = ("group", "short")
# exec itself makes a run for each of these, and so can tell a sweep from one setting.
_SWEPT_BY_EXEC = ("benchmark", "app", "ppi", "nthreads")


@dataclass(frozen=True)
class Axis:
    flag: str  # its key
    values: list[object]  # parsed. None is for no such flag
    line: int


@dataclass(frozen=True)
class Entry:
    axes: dict[str, Axis]  # by flag, or `param NAME`
    group: str | None
    line: int


@dataclass(frozen=True)
class CampaignFile:
    path: Path
    name: str
    order_seed: int
    results: str | None
    entries: list[Entry]
    suffix: str  # of its labels


def _keys(part: Node, what: str, own: tuple[str, ...]) -> dict[str, Node]:
    """Under one spelling each."""
    if not isinstance(part.value, dict):
        raise LineError(part.line, f"{what} must have keys and values, as in `bench: NAME`.")
    found: dict[str, Node] = {}
    for typed, value in part.value.items():
        key = name = typed.lstrip("-").replace("_", "-")
        if name not in own:
            if name in _ONLY_AT_TOP:
                raise LineError(value.line, f"{typed} belongs at the top of the file.")
            if name in _OF_THE_COMMAND:
                raise LineError(value.line, f"give -{name} on the command line.")
            if name not in _FLAGS:
                hint = suggest(name, [*own, *_FLAGS], "The keys are exec's flags.")
                raise LineError(value.line, f"there is no key {typed}. {hint}")
            key = _FLAGS[name].key
        if found.setdefault(key, value) is not value:
            raise LineError(value.line, f"{typed} is there twice, in two spellings. Keep one.")
    return found


def _one(parts: dict[str, Node], key: str, parse: Callable[[object], _T]) -> _T | None:
    if (part := parts.pop(key, None)) is None or part.value is None:
        return None
    try:
        if not isinstance(part.value, str):
            raise ValueError("it must be one value.")
        return parse(part.value)
    except ValueError as error:
        raise LineError(part.line, f"{key}: {error}") from None


def _name(text: object) -> str:
    if not re.fullmatch(r"\w[\w .+-]{0,59}", str(text)):
        raise ValueError("use up to 60 letters, digits, spaces, and any of _ . + -")
    return str(text)


def _members(name: str, part: Node) -> list[Node]:
    members = part.value if isinstance(part.value, list) else [part]
    if not members or any(each.blank for each in members):
        raise LineError(
            part.line,
            f"{name} has no value. Write ~ for its default, and quote a value that has commas.",
        )
    return members


def _parse(key: str, part: Node, cores: int, hint: str = "") -> object:
    given, flag = part.plain(), EXEC_BY_KEY[key]
    if isinstance(given, dict) and key not in ("param", "source"):
        raise LineError(part.line, f"{flag.names[0]} takes a value, or a list of them.")
    if isinstance(given, list) and None in given:
        raise LineError(part.line, f"{flag.names[0]}: ~ cannot be a member of one value.")
    if key == "nthreads" and given is not None:
        given = [re.sub(r"\bcores\b", str(cores), str(each)) for each in values.parts(given)]
    try:
        return parse_values({key: given}, [flag]).get(key)
    except UsageError as error:
        raise LineError(part.line, f"{error}{hint}") from None


def _axes(parts: dict[str, Node], cores: int) -> dict[str, Axis]:
    axes = {}
    for key, part in parts.items():
        if key == "param" and isinstance(part.value, dict):
            for name, each in part.value.items():
                choices: list[object] = [{name: x.plain()} for x in _members(name, each)]
                axes[f"param {name}"] = Axis(key, choices, each.line)
            continue
        members = _members(key, part)
        if key == "repeat" and len(members) > 1:
            raise LineError(part.line, "repeat must be one number.")
        listed = "pattern" in key and len(members) > 1
        hint = " In a list, quote each pattern." * listed
        if key in _SWEPT_BY_EXEC:
            typed = [each for each in members if each.value is not None]
            members = [each for each in members if each.value is None][:1]
            members += [Node(typed, part.line)] if typed else []
        choices = [_parse(key, each, cores, hint) for each in members]
        if key == "param" and len(choices) == 1 and isinstance(choices[0], dict):
            axes |= {f"param {x}": Axis(key, [{x: y}], part.line) for x, y in choices[0].items()}
        else:
            axes[key] = Axis(key, choices, part.line)
    return axes


def _over(*layers: dict[str, Axis] | None) -> dict[str, Axis]:
    """Each replaces what those before it say, and its axes come after theirs."""
    axes: dict[str, Axis] = {}
    for layer in filter(None, layers):
        clears = "param" in layer and layer["param"].values == [None]
        kept = (x for x in axes if x not in layer and not (clears and axes[x].flag == "param"))
        axes = {key: axes[key] for key in kept} | layer
    return axes


def _layer(parts: dict[str, Node], cores: int) -> tuple[dict[str, Axis], dict[str, Axis] | None]:
    """Its own axes, and those of its short form if it has one."""
    brief = parts.pop("short", None)
    return _axes(parts, cores), _axes(_keys(brief, "short", ()), cores) if brief else None


def read_campaign(path: Path, cores: int, short: bool) -> CampaignFile:
    root = read_nodes(path, aliases=True, tags=False)
    with naming_file(path):
        top = _keys(root, "the file", (*_ONLY_AT_TOP, *_IN_ENTRIES))
        if (_one(top, "format", lambda x: values.integer(x, 1, 1e9)) or FORMAT) > FORMAT:
            raise UsageError(f"{path} has a format that needs a newer spbench.")
        name = _one(top, "name", _name) or re.sub(r"[^\w .+-]", "_", path.stem.lstrip("."))
        seed = _one(top, "order-seed", lambda x: values.integer(x, 0, 2**63 - 1)) or 0
        results, group = _one(top, "results", values.path), _one(top, "group", values.label)
        runs = top.pop("runs", Node(None, root.line))
        if not runs.value or not isinstance(runs.value, list):
            raise LineError(runs.line, "it needs `runs`, a list with entries as `- bench: NAME`.")
        shared, shared_short = _layer(top, cores)
        entries, has_short = [], shared_short is not None
        for part in runs.value:
            parts = _keys(part, "an entry of runs", _IN_ENTRIES)
            own_group = _one(parts, "group", values.label) or group
            own, own_short = _layer(parts, cores)
            has_short |= own_short is not None
            briefly = (shared_short, own_short) if short else ()
            entries.append(Entry(_over(shared, own, *briefly), own_group, part.line))
    if short and not has_short:
        raise UsageError(f"-short: {path} has no key `short`, and so no short form.")
    suffix = "-short" * short
    folder = str(Path(results).absolute()) if results else None
    return CampaignFile(path, name + suffix, seed, folder, entries, suffix)
