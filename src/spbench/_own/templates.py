"""The sources that `new` and `new-app` start from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import to_builtins
from msgspec.structs import fields

from spbench import _paths
from spbench._errors import UsageError
from spbench._registry import Form, Parameter, built_in

_TEMPLATES = _paths.CSRC / "templates"
_PRIVATE_HEADER = re.compile(r'^#include "((?!spbench/)[^"]+)"\n', re.MULTILINE)
# What each template honours, where that is not what the built-in PPI of its name does.
_HONOURS: dict[str, dict[str, object]] = {
    "threads": dict.fromkeys(("queue", "waits", "routes_keys", "params")),
    "tbb": {"pins": False},
}


@dataclass(frozen=True)
class Start:
    source: bytes
    settings: dict[str, Any]  # of its benchmark.yaml
    others: dict[str, bytes] = field(default_factory=dict)


def _set_fields(declared: Parameter) -> dict[str, object]:
    values = ((each, getattr(declared, each.name)) for each in fields(declared))
    found = dict(to_builtins({each.name: x for each, x in values if x != each.default}))
    if declared.type.startswith("integer"):
        found |= {bound: int(found[bound]) for bound in ("min", "max") if bound in found}
    return found


def _settings(name: str, patterns: Sequence[str]) -> dict[str, Any]:
    ppi = built_in().ppis[name]
    if ppi.on_ranks:
        raise UsageError(
            f"the {name} PPI cannot be started from, since your own PPIs run in one process. "
            "Start from threads."
        )
    return {
        "ppi": ppi.known_as or name,
        "runs": list(ppi.runs) if ppi.queries else None,
        "batches_by_itself": ppi.batches_by_itself or None,
        "patterns": list(patterns),
        "libraries": list(ppi.libraries),
        "queue": ppi.queue,
        "waits": list(ppi.waits) if len(ppi.waits) > 1 else None,
        "routes_keys": ppi.routes_keys or None,
        "params": {name: _set_fields(each) for name, each in ppi.params.items()},
    }


def template_start(ppi: str | None, nsources: bool) -> Start:
    """A short one, of one pattern."""
    name = ppi or "threads"
    if nsources:
        lacks = f"// It has no {name} in it yet, though its runs are stored under that name.\n"
        source = (lacks * (name != "threads")).encode() + (_TEMPLATES / "sources.cpp").read_bytes()
        settings = {"ppi": name, "patterns": ["sources"], "nsources": True}
        libraries = {"libraries": list(built_in().ppis[name].libraries)}
        return Start(source, settings | libraries)
    if not (_TEMPLATES / f"{name}.cpp").exists():
        return built_in_start(name, built_in().ppis[name].patterns[:1])
    settings = _settings(name, built_in().ppis[name].patterns[:1]) | _HONOURS.get(name, {})
    return Start((_TEMPLATES / f"{name}.cpp").read_bytes(), settings)


def built_in_start(name: str, patterns: Sequence[str]) -> Start:
    """A built-in PPI's own source, with the private headers that it needs, which may change."""
    seen: set[str] = set()

    def text_of(path: str) -> str:
        if path in seen:
            return ""
        seen.add(path)
        text = (_paths.CSRC / path).read_text("utf-8").replace("#pragma once\n", "")
        return _PRIVATE_HEADER.sub(lambda match: text_of(match[1]), text) + "\n"

    sources = [x for each in built_in().ppis[name].folders for x in _paths.cpp_files(each)]
    whole = "".join(text_of(str(each.relative_to(_paths.CSRC))) for each in sources)
    title = f"// A copy of the built-in {name} PPI. The patterns are declared at the end.\n\n"
    return Start(re.sub(r"\n{3,}", "\n\n", title + whole).encode(), _settings(name, patterns))


def query_start(form: Form) -> Start:
    """With the parameters of windows and of generated times."""
    declared, others = (built_in().applications[name].params for name in ("aggregate", "ysb"))
    shared = {name: _set_fields(each) for name, each in declared.items() if name in others}
    traits = {"keyed": True, "combines": True} if form == "query" else {}
    return Start(
        (_TEMPLATES / f"{form}.cpp").read_bytes(), {"form": form, **traits, "params": shared}
    )


def application_source(operators: Sequence[str]) -> bytes:
    def for_each(match: re.Match[str]) -> str:
        line = re.sub(r" *// NOLINT.*", "", match[1])
        return "".join(line.replace("Example", name) for name in operators)

    text = (_TEMPLATES / "application.cpp").read_text("utf-8")
    return re.sub(r" *// For each operator:\n(.*\n)", for_each, text).encode()
