"""benchmarks.yaml: the applications, the PPIs and the libraries that they need."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from msgspec.structs import replace

from spbench import _paths
from spbench._inputs.recipes import AnyRecipe, Counted
from spbench._model import Model, read_yaml


class VersionSource(Model, frozen=True, kw_only=True):
    header: str
    pattern: str  # its groups, joined by dots, are the version


class Library(Model, frozen=True, kw_only=True):
    title: str
    header: str  # or any other file that it is known by
    subfolders: tuple[str, ...] = (".",)  # where that may be, from a folder of headers
    link: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    version: VersionSource | None = None
    packages: dict[str, str] = {}  # by package manager
    environment: dict[str, str] = {}  # of a run that loads it
    part_of_gcc: bool = False  # and no other compiler's will do
    provide: str | None = None  # what to do, for a library that no package manager has


class Parameter(Model, frozen=True, kw_only=True):
    type: Literal["integer", "integers", "number", "numbers", "flag", "text", "folder", "file"]
    default: bool | int | float | str | None = None
    min: float = -(2.0**62)
    max: float = 2.0**62
    library: str = ""  # whose files a `file` may name
    help: str


class Plugin(Model, frozen=True, kw_only=True):
    description: str
    sources: str | tuple[str, ...]
    libraries: tuple[str, ...] = ()
    params: dict[str, Parameter] = {}


class Application(Plugin, frozen=True, kw_only=True):
    auto_batch_cap: int
    interval_batch_cap: int
    reads_folders: bool = False
    writes: Literal["bytes", "table", "video", "video and table"] = "bytes"
    inputs: dict[str, AnyRecipe]
    collections: dict[str, AnyRecipe] = {}

    @property
    def reads_files(self) -> bool:
        return not all(isinstance(each, Counted) for each in self.inputs.values())

    @property
    def writes_video(self) -> bool:
        return self.writes.startswith("video")

    def params_for(self, input_name: str) -> dict[str, Parameter]:
        """With the defaults that go with that input."""
        own = self.inputs[input_name].params if input_name in self.inputs else {}
        return self.params | {name: replace(self.params[name], default=own[name]) for name in own}


class Ppi(Plugin, frozen=True, kw_only=True):
    patterns: tuple[str, ...]
    queue: int | None = None
    waits: tuple[str, ...] = ("block",)
    environment: dict[str, dict[str, str]] = {}  # by wait policy


@dataclass(frozen=True)
class Benchmark:
    name: str
    app: str
    ppi: str
    pattern: str

    @property
    def replicates(self) -> bool:
        return self.pattern not in ("sequential", "pipeline")

    @property
    def targets(self) -> tuple[str, str]:
        """The build targets of its application and of its PPI."""
        return f"app_{self.app}", f"ppi_{self.ppi}"


class Registry(Model, frozen=True, kw_only=True):
    libraries: dict[str, Library]
    tools: dict[str, Plugin] = {}
    applications: dict[str, Application]
    ppis: dict[str, Ppi]

    def __post_init__(self) -> None:
        for target, plugin in self.plugins().items():
            for name in set(plugin.libraries) - set(self.libraries):
                raise ValueError(f"{target} needs the library {name}, which is not declared")

    def plugins(self) -> dict[str, Plugin]:
        """By build target."""
        kinds: dict[str, Mapping[str, Plugin]] = {
            "app": self.applications,
            "ppi": self.ppis,
            "tool": self.tools,
        }
        return {f"{kind}_{name}": each for kind in kinds for name, each in kinds[kind].items()}

    def benchmarks(self) -> list[Benchmark]:
        return [
            Benchmark(
                f"{app}_{name}_{pattern}" if len(ppi.patterns) > 1 else f"{app}_{name}",
                app,
                name,
                pattern,
            )
            for app in self.applications
            for name, ppi in self.ppis.items()
            for pattern in ppi.patterns
        ]

    def libraries_of(self, benchmark: Benchmark) -> tuple[str, ...]:
        return self.applications[benchmark.app].libraries + self.ppis[benchmark.ppi].libraries

    def params_of(self, benchmark: Benchmark, input_name: str) -> dict[str, Parameter]:
        own = self.applications[benchmark.app].params_for(input_name)
        return own | self.ppis[benchmark.ppi].params

    def environment_of(self, benchmark: Benchmark, wait: str) -> dict[str, str]:
        settings = [self.libraries[name].environment for name in self.libraries_of(benchmark)]
        settings.append(self.ppis[benchmark.ppi].environment.get(wait, {}))
        return {name: value for each in settings for name, value in each.items()}


@cache
def registry() -> Registry:
    return read_yaml(_paths.REGISTRY, Registry)
