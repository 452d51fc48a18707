"""Reads a campaign's file into entries, which have the values that each flag takes."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from spbench._experiments.campaign.core_counts import with_core_counts
from spbench._experiments.campaign.figures import Figure, read_figures
from spbench._model.flags import parse_values, refusal
from spbench._planning.axes import Axis
from spbench._planning.lists import COMMA_LISTS
from spbench._planning.options import EXEC, EXEC_BY_KEY
from spbench._util import values
from spbench._util.errors import UsageError, suggest
from spbench._util.hardware import Cores
from spbench._util.yaml_reader import LineError, Node, naming_file, read_nodes

FORMAT = 1
_T = TypeVar("_T")
_COMMAND_LINE_ONLY = ("print", "quiet", "json")
_FLAGS = {name: flag for flag in EXEC for name in flag.names}
_ONLY_AT_TOP = ("name", "runs", "format", "order-seed", "results", "figures")
_IN_ENTRIES = ("group", "short")
# `exec` itself makes a run for each value of these flags, so their lists are passed on whole.
_SWEPT_BY_EXEC = ("benchmark", "app", "ppi", "nthreads")


class Entry(NamedTuple):
    axes: dict[str, Axis]  # A key is a flag's key, or `param NAME`.
    group: str | None
    line: int


class CampaignFile(NamedTuple):
    path: Path
    name: str
    order_seed: int
    results: str | None
    entries: list[Entry]
    suffix: str  # The campaign's labels end in this.
    figures: Sequence[Figure] = ()


def _keys(node: Node, what: str, own: tuple[str, ...]) -> dict[str, Node]:
    """The values of a mapping, by the usual spelling of each key. `own` keys are not flags."""
    if not isinstance(node.value, dict):
        raise LineError(node.line, f"{what} must have keys and values, as in `bench: NAME`.")
    found: dict[str, Node] = {}
    for typed, value in node.value.items():
        key = name = typed.lstrip("-").replace("_", "-")
        if name not in own:
            if name in _ONLY_AT_TOP:
                raise LineError(value.line, f"{typed} belongs at the top of the file.")
            if name in _COMMAND_LINE_ONLY:
                raise LineError(value.line, f"give -{name} on the command line.")
            if name not in _FLAGS:
                hint = suggest(name, [*own, *_FLAGS], "The keys are exec's flags.")
                raise LineError(value.line, f"there is no key {typed}. {hint}")
            key = _FLAGS[name].key
        if found.setdefault(key, value) is not value:
            raise LineError(value.line, f"{typed} is there twice, in two spellings. Keep one.")
    return found


def _pop_scalar(nodes: dict[str, Node], key: str, parse: Callable[[object], _T]) -> _T | None:
    if (node := nodes.pop(key, None)) is None or node.value is None:
        return None
    try:
        if not isinstance(node.value, str):
            raise ValueError("it must be one value.")
        return parse(node.value)
    except ValueError as error:
        raise LineError(node.line, f"{key}: {error}") from None


def _name(text: object) -> str:
    if not re.fullmatch(r"\w[\w .+-]{0,59}", str(text)):
        raise ValueError("use up to 60 letters, digits, spaces, and any of _ . + -")
    return str(text)


def _members(name: str, node: Node) -> list[Node]:
    members = node.value if isinstance(node.value, list) else [node]
    if not members or any(each.blank for each in members):
        raise LineError(
            node.line,
            f"{name} has no value. Write ~ for its default, and quote a value that has commas.",
        )
    return members


def _at_commas(key: str, node: Node) -> list[Node]:
    """The members of a text such as `1,4,16`, which is a list here as it is for `exec`."""
    if key not in COMMA_LISTS or not isinstance(node.value, str):
        return [node]
    try:
        return [Node(each, node.line) for each in values.comma_list(node.value)]
    except ValueError as error:
        raise LineError(node.line, str(refusal(EXEC_BY_KEY[key], node.value, error))) from None


def _parse(key: str, node: Node, cores: Cores, hint: str = "") -> object:
    given, flag = node.plain(), EXEC_BY_KEY[key]
    if isinstance(given, dict) and key not in ("param", "source", "workers"):
        raise LineError(node.line, f"{flag.names[0]} takes a value, or a list of them.")
    if isinstance(given, list) and None in given:
        raise LineError(node.line, f"{flag.names[0]}: ~ cannot be a member of one value.")
    if key == "nthreads" and given is not None:
        typed = list(map(str, values.parts(given)))
        try:
            given = [with_core_counts(each, cores) for each in typed]
        except ValueError as error:
            raise LineError(node.line, f"nthreads {', '.join(typed)[:200]}: {error}") from None
    try:
        return parse_values({key: given}, [flag]).get(key)
    except UsageError as error:
        raise LineError(node.line, f"{error}{hint}") from None


def _axes(nodes: dict[str, Node], cores: Cores) -> dict[str, Axis]:
    axes = {}
    for key, node in nodes.items():
        if key == "param" and isinstance(node.value, dict):
            for name, each in node.value.items():
                choices: list[object] = [{name: x.plain()} for x in _members(name, each)]
                axes[f"param {name}"] = Axis(key, choices, each.line)
            continue
        members = [part for each in _members(key, node) for part in _at_commas(key, each)]
        if key in ("repeat", "redo_disturbed") and len(members) > 1:
            raise LineError(node.line, f"{EXEC_BY_KEY[key].names[0]} must be one number.")
        listed = "pattern" in key and len(members) > 1
        hint = " In a list, quote each pattern." * listed
        if key in _SWEPT_BY_EXEC:
            typed = [each for each in members if each.value is not None]
            members = [each for each in members if each.value is None][:1]
            members += [Node(typed, node.line)] if typed else []
        choices = [_parse(key, each, cores, hint) for each in members]
        if key == "param" and len(choices) == 1 and isinstance(choices[0], dict):
            axes |= {f"param {x}": Axis(key, [{x: y}], node.line) for x, y in choices[0].items()}
        else:
            axes[key] = Axis(key, choices, node.line)
    return axes


def _merge(*layers: dict[str, Axis] | None) -> dict[str, Axis]:
    """A later layer replaces the axes of earlier ones, and its axes come after theirs."""
    axes: dict[str, Axis] = {}
    for layer in filter(None, layers):
        clears = "param" in layer and layer["param"].values == [None]
        kept = (x for x in axes if x not in layer and not (clears and axes[x].flag == "param"))
        axes = {key: axes[key] for key in kept} | layer
    return axes


def _layer(nodes: dict[str, Node], cores: Cores) -> tuple[dict[str, Axis], dict[str, Axis] | None]:
    """The axes of an entry or of the whole file, and the axes under its `short` key, if any."""
    short = nodes.pop("short", None)
    return _axes(nodes, cores), _axes(_keys(short, "short", ()), cores) if short else None


def read_campaign(path: Path, cores: Cores, short: bool) -> CampaignFile:
    root = read_nodes(path, is_config=False)
    with naming_file(path):
        top = _keys(root, "the file", (*_ONLY_AT_TOP, *_IN_ENTRIES))
        if (_pop_scalar(top, "format", lambda x: values.integer(x, 1, 1e9)) or FORMAT) > FORMAT:
            raise UsageError(f"{path} has a format that needs a newer spbench.")
        name = _pop_scalar(top, "name", _name) or re.sub(r"[^\w .+-]", "_", path.stem.lstrip("."))
        seed = _pop_scalar(top, "order-seed", lambda x: values.integer(x, 0, 2**63 - 1)) or 0
        results = _pop_scalar(top, "results", values.path)
        group = _pop_scalar(top, "group", values.label)
        listed = top.pop("figures", None)
        figures = read_figures(listed) if listed and listed.value else []
        runs = top.pop("runs", Node(None, root.line))
        if not runs.value or not isinstance(runs.value, list):
            raise LineError(runs.line, "it needs `runs`, a list with entries as `- bench: NAME`.")
        shared, shared_short = _layer(top, cores)
        entries, has_short = [], shared_short is not None
        for node in runs.value:
            nodes = _keys(node, "an entry of runs", _IN_ENTRIES)
            own_group = _pop_scalar(nodes, "group", values.label) or group
            own, own_short = _layer(nodes, cores)
            has_short |= own_short is not None
            short_layers = (shared_short, own_short) if short else ()
            entries.append(Entry(_merge(shared, own, *short_layers), own_group, node.line))
    if short and not has_short:
        raise UsageError(f"-short: {path} has no key `short`, and so no short form.")
    suffix = "-short" * short
    folder = str(Path(results).absolute()) if results else None
    return CampaignFile(path, name + suffix, seed, folder, entries, suffix, figures)
