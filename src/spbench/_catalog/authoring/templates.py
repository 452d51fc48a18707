"""The sources that `new` and `new-app` start from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import to_builtins
from msgspec.structs import fields

from spbench._catalog.built_in import built_in
from spbench._model.registry import Form, Parameter
from spbench._util import paths
from spbench._util.errors import UsageError

_TEMPLATES = paths.CSRC / "templates"
_PRIVATE_HEADER = re.compile(r'^#include "((?!spbench/)[^"]+)"\n', re.MULTILINE)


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
    ppi = built_in().adapters[name]
    if ppi.backend != "native":
        raise UsageError(
            f"the {name} PPI cannot be started from, since your own PPIs run in one process. "
            f"Start from {built_in().roles.template_ppi}."
        )
    return {
        "ppi": ppi.ppi,
        "runs": list(ppi.runs) if ppi.queries else None,
        "batches_by_itself": ppi.batches_by_itself or None,
        "patterns": list(patterns),
        "libraries": list(ppi.libraries),
        "queue": ppi.queue,
        "waits": list(ppi.waits) if len(ppi.waits) > 1 else None,
        "routes_keys": ppi.routes_keys or None,
        "params": {name: _set_fields(each) for name, each in ppi.params.items()},
    }


def template_start(name: str, nsources: bool) -> Start:
    """A short source with one pattern, or a whole copy of the adapter if it has no template."""
    adapter = built_in().adapters[name]
    if nsources:
        lacks = f"// It has no {name} in it yet, though its runs are stored under that name.\n"
        source = (lacks * (name != built_in().roles.template_ppi)).encode()
        settings = {"ppi": name, "patterns": ["sources"], "nsources": True}
        libraries = {"libraries": list(adapter.libraries)}
        return Start(source + (_TEMPLATES / "sources.cpp").read_bytes(), settings | libraries)
    if adapter.template is None:
        return built_in_start(name, adapter.patterns[:1])
    settings = _settings(name, adapter.patterns[:1]) | adapter.template.settings
    return Start((_TEMPLATES / adapter.template.source).read_bytes(), settings)


def built_in_start(name: str, patterns: Sequence[str]) -> Start:
    """A built-in PPI's own source, with the private headers that it needs, which may change."""
    seen: set[str] = set()

    def text_of(path: str) -> str:
        if path in seen:
            return ""
        seen.add(path)
        text = (paths.CSRC / path).read_text("utf-8").replace("#pragma once\n", "")
        return _PRIVATE_HEADER.sub(lambda match: text_of(match[1]), text) + "\n"

    sources = [x for each in built_in().adapters[name].source_list for x in paths.cpp_files(each)]
    whole = "".join(text_of(str(each.relative_to(paths.CSRC))) for each in sources)
    title = f"// A copy of the built-in {name} PPI. The patterns are declared at the end.\n\n"
    return Start(re.sub(r"\n{3,}", "\n\n", title + whole).encode(), _settings(name, patterns))


def query_start(form: Form) -> Start:
    """With the parameters of windows and of generated times."""
    declared, others = (
        built_in().applications[name].params for name in built_in().roles.query_params
    )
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
