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
class InitialFiles:
    source: bytes
    settings: dict[str, Any]  # These go into benchmark.yaml or app.yaml.
    others: dict[str, bytes] = field(default_factory=dict)


def _non_default_fields(declared: Parameter) -> dict[str, object]:
    values = ((each, getattr(declared, each.name)) for each in fields(declared))
    found = dict(to_builtins({each.name: x for each, x in values if x != each.default}))
    if declared.type.startswith("integer"):
        found |= {bound: int(found[bound]) for bound in ("min", "max") if bound in found}
    return found


def _settings(name: str, patterns: Sequence[str]) -> dict[str, Any]:
    adapter = built_in().adapters[name]
    if adapter.backend != "native":
        raise UsageError(
            f"the {name} PPI cannot be started from, since your own PPIs run in one process. "
            f"Start from {built_in().roles.template_ppi}."
        )
    return {
        "ppi": adapter.ppi,
        "runs": list(adapter.runs) if adapter.queries else None,
        "batches_by_itself": adapter.batches_by_itself or None,
        "patterns": list(patterns),
        "libraries": list(adapter.libraries),
        "queue": adapter.queue,
        "waits": list(adapter.waits) if len(adapter.waits) > 1 else None,
        "routes_keys": adapter.routes_keys or None,
        "workers": [each for each in patterns if each in adapter.workers] or None,
        "params": {name: _non_default_fields(each) for name, each in adapter.params.items()},
    }


def template_files(name: str, nsources: bool) -> InitialFiles:
    """A short source with one pattern, or a whole copy of the adapter if it has no template."""
    adapter = built_in().adapters[name]
    if nsources:
        lacks = f"// It has no {name} in it yet, though its runs are stored under that name.\n"
        source = (lacks * (name != built_in().roles.template_ppi)).encode()
        settings = {"ppi": name, "patterns": ["sources"], "nsources": True}
        settings["libraries"] = list(adapter.libraries)
        return InitialFiles(source + (_TEMPLATES / "sources.cpp").read_bytes(), settings)
    if adapter.template is None:
        return adapter_copy(name, adapter.patterns[:1])
    settings = _settings(name, adapter.patterns[:1]) | adapter.template.settings
    return InitialFiles((_TEMPLATES / adapter.template.source).read_bytes(), settings)


def adapter_copy(name: str, patterns: Sequence[str]) -> InitialFiles:
    """A built-in adapter's source, with its private headers inlined since they may change."""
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
    source = re.sub(r"\n{3,}", "\n\n", title + whole).encode()
    return InitialFiles(source, _settings(name, patterns))


def query_files(form: Form) -> InitialFiles:
    """The template of a query, with the parameters of windows and of generated times."""
    first, second = (built_in().applications[x].params for x in built_in().roles.query_params)
    shared = {name: _non_default_fields(each) for name, each in first.items() if name in second}
    traits = {"keyed": True, "combines": True} if form == "query" else {}
    settings = {"form": form, **traits, "params": shared}
    return InitialFiles((_TEMPLATES / f"{form}.cpp").read_bytes(), settings)


def chain_files(operators: Sequence[str]) -> InitialFiles:
    if not operators:
        steps = (_TEMPLATES / "steps.cpp").read_bytes()
        names = re.findall(r'^ *\.(?:map|filter|keyed|flat_map)\S*\("(\w+)"', steps.decode(), re.M)
        return InitialFiles(steps, {"operators": names})

    def for_each(match: re.Match[str]) -> str:
        line = re.sub(r" *// NOLINT.*", "", match[1])
        return "".join(line.replace("Example", name) for name in operators)

    text = (_TEMPLATES / "application.cpp").read_text("utf-8")
    source = re.sub(r" *// For each operator:\n(.*\n)", for_each, text).encode()
    return InitialFiles(source, {"operators": list(operators)})
