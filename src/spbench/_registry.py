"""benchmarks.yaml: the applications, the PPIs and the libraries that they need."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from spbench import _paths
from spbench._model import Model, read_yaml


class VersionSource(Model, frozen=True, kw_only=True):
    header: str
    pattern: str  # its groups, joined by dots, are the version


class Library(Model, frozen=True, kw_only=True):
    title: str
    header: str
    link: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    version: VersionSource | None = None
    packages: dict[str, str] = {}  # by package manager
    part_of_gcc: bool = False  # and no other compiler's will do
    provide: str | None = None  # what to do, for a library that no package manager has


class Parameter(Model, frozen=True, kw_only=True):
    type: Literal["integer", "integers", "number", "numbers", "flag", "text"]
    default: bool | int | float | str | None = None
    min: float = -(2.0**62)
    max: float = 2.0**62
    help: str


class CountedInput(Model, frozen=True, tag="counted"):
    items: int


class GeneratedInput(Model, frozen=True, tag="generated"):
    generate: Literal["text"]
    bytes: int


class DownloadedInput(Model, frozen=True, tag="downloaded"):
    download: str
    copies: int


class Plugin(Model, frozen=True, kw_only=True):
    description: str
    sources: str
    libraries: tuple[str, ...] = ()
    params: dict[str, Parameter] = {}


class Application(Plugin, frozen=True, kw_only=True):
    auto_batch_cap: int
    interval_batch_cap: int
    inputs: dict[str, CountedInput | GeneratedInput | DownloadedInput]

    @property
    def reads_files(self) -> bool:
        return not all(isinstance(each, CountedInput) for each in self.inputs.values())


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
    applications: dict[str, Application]
    ppis: dict[str, Ppi]

    def __post_init__(self) -> None:
        for target, plugin in self.plugins().items():
            for name in set(plugin.libraries) - set(self.libraries):
                raise ValueError(f"{target} needs the library {name}, which is not declared")

    def plugins(self) -> dict[str, Plugin]:
        """By build target."""
        return {f"app_{name}": app for name, app in self.applications.items()} | {
            f"ppi_{name}": ppi for name, ppi in self.ppis.items()
        }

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

    def params_of(self, benchmark: Benchmark) -> dict[str, Parameter]:
        return self.applications[benchmark.app].params | self.ppis[benchmark.ppi].params


@cache
def registry() -> Registry:
    return read_yaml(_paths.REGISTRY, Registry)
