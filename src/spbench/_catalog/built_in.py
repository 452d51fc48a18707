"""Loads benchmarks.yaml, which declares the built-in applications and PPIs."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import msgspec

from spbench._model.registry import (
    Adapter,
    Application,
    CompressedInput,
    Plugin,
    Registry,
    Roles,
    combine,
)
from spbench._toolchain.library_list import known_libraries
from spbench._util import paths
from spbench._util.errors import UsageError
from spbench._util.structs import Model, read_yaml


class _File(Model, frozen=True, kw_only=True):
    roles: Roles
    tools: dict[str, Plugin]
    applications: dict[str, Application]
    ppis: dict[str, dict[str, Any]]


def _adapters(ppis: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, Adapter]]:
    """An adapter inherits its PPI's keys. The first adapter of a PPI has the PPI's own name."""
    for ppi, entry in ppis.items():
        shared = {key: value for key, value in entry.items() if key != "adapters"} | {"ppi": ppi}
        for place, (name, own) in enumerate(entry.get("adapters", {"": {}}).items()):
            try:
                adapter = msgspec.convert(shared | own, Adapter, strict=False)
            except msgspec.ValidationError as error:
                raise UsageError(f"{paths.REGISTRY}: the PPI {ppi}: {error}.") from None
            yield f"{ppi}_{name}" if place else ppi, adapter


@cache
def built_in() -> Registry:
    file = read_yaml(paths.REGISTRY, _File)
    adapters = dict(_adapters(file.ppis))
    by_name = combine(file.applications, adapters)
    declared = Registry(file.roles, file.tools, file.applications, adapters, by_name)
    for target, plugin in declared.plugins().items():
        for name in set(plugin.libraries) - set(known_libraries()):
            raise UsageError(f"{target} needs the library {name}, which {paths.LIBRARIES} lacks.")
    return declared


def ppi_named(name: str) -> str:
    """The name of the built-in PPI that has this alias, or else the name as it is."""
    return next((x.ppi for x in built_in().adapters.values() if name in x.aliases), name)


def compressed_inputs() -> list[CompressedInput]:
    return [x.compressed_input for x in built_in().applications.values() if x.compressed_input]


def example_app() -> str:
    """The application that messages suggest for a first run."""
    return built_in().by_name[built_in().roles.self_check].app
