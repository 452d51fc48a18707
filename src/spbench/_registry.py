"""benchmarks.yaml: the applications, the PPIs and the libraries that they need.

`_own/catalog.py` adds the user's own to it.
"""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from spbench import _paths
from spbench._inputs.recipes import AnyRecipe, Counted
from spbench._model import Model, read_yaml
from spbench._results.schema import UNREPLICATED

Form = Literal["chain", "query", "pipeline"]


class VersionSource(Model, frozen=True, kw_only=True):
    header: str
    pattern: str  # its groups, joined by dots, are the version


class Library(Model, frozen=True, kw_only=True):
    title: str
    header: str  # or any other file that it is known by
    subfolders: tuple[str, ...] = (".",)  # where that may be, from a folder of headers
    program: str = ""  # that runs need too. The rest is first looked for where it is installed
    program_folders: tuple[str, ...] = ()  # where that may be, if not on PATH
    link: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    version: VersionSource | None = None
    needs_version: str = ""  # and no other will do
    packages: dict[str, str] = {}  # by package manager
    conda: str = ""  # conda-forge's package, as a match specification
    may_load: tuple[str, ...] = ()  # other libraries here, which some of its builds link
    environment: dict[str, str] = {}  # of a run that loads it
    part_of_gcc: bool = False  # and no other compiler's will do
    provide: str | None = None  # what to do, for a library that no package manager has


class Parameter(Model, frozen=True, kw_only=True):
    type: Literal["integer", "integers", "number", "numbers", "flag", "text", "folder", "file"]
    default: bool | int | float | str | None = None
    min: float = -(2.0**62)
    max: float = 2.0**62
    library: str = ""  # whose files a `file` may name
    choices: tuple[str, ...] = ()  # of a `text`
    generated: bool = False  # it means nothing for a file
    wait: str = ""  # the -wait policy that it is for
    help: str = ""


class OwnBuild(Model, frozen=True, kw_only=True):
    """How a plug-in of the user's is built. A word in backquotes is a command that gives words."""

    folder: str  # where its commands run
    files: tuple[str, ...]
    as_one: bool = False  # the files make one translation unit
    cxx: tuple[str, ...] = ()  # or else the usual compiler
    flags: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()  # the programs that it needs
    # The rest is for a classic benchmark.
    classic: bool = False
    headers: tuple[str, ...] = ()  # those that it needs, and does not have itself
    packages: tuple[str, ...] = ()  # for pkg-config
    optional_libraries: tuple[str, ...] = ()
    standard: str = ""  # the flag to fall back on, if it does not build as C++20
    left_aside: str = ""  # a header beside the source, which must not be found
    before: str = ""  # shell commands
    after: str = ""
    shown: tuple[str, ...] = ()  # what the user sees before it is first built


class Plugin(Model, frozen=True, kw_only=True):
    description: str
    sources: str | tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    params: dict[str, Parameter] = {}
    aliases: tuple[str, ...] = ()
    own: OwnBuild | None = None

    @property
    def folders(self) -> tuple[str, ...]:
        return (self.sources,) if isinstance(self.sources, str) else self.sources


class QueryTraits(Model, frozen=True, kw_only=True):
    forms: tuple[Form, ...] = ("query",)
    keyed: bool = True
    combines: bool = True  # results for parts of a window
    keys: str = ""  # the parameter that says how many it has


class Application(Plugin, frozen=True, kw_only=True):
    operators: dict[str, tuple[str, str]] = {}
    auto_batch_cap: int
    interval_batch_cap: int
    query: QueryTraits | None = None
    ppi_defaults: dict[str, int] = {}  # for the parameters of whichever PPI has them
    takes_files: bool = False  # though all its classes are generated
    reads_folders: bool = False
    serialises: bool = False  # its batches, so that they can go to another process
    writes: Literal["bytes", "table", "video", "video and table"] = "bytes"
    inputs: dict[str, AnyRecipe]
    collections: dict[str, AnyRecipe] = {}

    @property
    def reads_files(self) -> bool:
        counted = all(isinstance(x, Counted) for x in self.inputs.values())
        return bool(self.own) or self.takes_files or not counted

    @property
    def forms(self) -> tuple[Form, ...]:
        return self.query.forms if self.query else ("chain",)

    def generates(self, input_name: str) -> bool:
        return isinstance(self.inputs.get(input_name), Counted)

    @property
    def writes_video(self) -> bool:
        return self.writes.startswith("video")

    def params_for(self, input_name: str) -> dict[str, Parameter]:
        """With the defaults that go with that input."""
        own = self.inputs[input_name].params if input_name in self.inputs else {}
        return self.params | {name: replace(self.params[name], default=own[name]) for name in own}


class Ppi(Plugin, frozen=True, kw_only=True):
    patterns: tuple[str, ...]
    known_as: str = ""  # to -ppi and in names, where that is not its key
    runs: tuple[Form, ...] = ("chain",)  # the one that it prefers first
    batches_by_itself: bool = False  # its default is -batch-size auto
    for_sources: dict[str, str] = {}
    queue: int | None = None
    waits: tuple[str, ...] = ("block",)
    pins: bool = True
    routes_keys: bool = False
    on_ranks: bool = False  # its workers are processes, which a launcher starts
    only_for: dict[str, str] = {}
    environment: dict[str, dict[str, str]] = {}  # by wait policy

    @property
    def queries(self) -> bool:
        return "chain" not in self.runs

    def form_for(self, forms: Collection[Form]) -> Form | None:
        """That in which it runs an application with these."""
        return next((each for each in self.runs if each in forms), None)


@dataclass(frozen=True)
class Benchmark:
    name: str
    app: str
    ppi: str  # what -ppi calls it
    pattern: str
    driver: str  # the plug-in that runs it, among the registry's `ppis`
    replicates: bool
    nsources: int = 0  # the least, if it takes several
    listed: bool = True  # or else it runs only when it is named
    own_operators: bool = False

    @property
    def targets(self) -> tuple[str, str]:
        """The build targets of its application and of its PPI."""
        application = f"ops_{self.name}" if self.own_operators else f"app_{self.app}"
        return application, f"ppi_{self.driver}"


def benchmarks_of(
    name: str, driver: str, ppi: Ppi, app: str, serialises: bool = False
) -> list[Benchmark]:
    endings = {f"{name}_{each}" if len(ppi.patterns) > 1 else name: each for each in ppi.patterns}
    return [
        Benchmark(
            f"{app}_{ending}",
            app,
            name,
            pattern,
            driver,
            replicates=pattern not in UNREPLICATED,
            nsources=int(ending in ppi.for_sources),
            listed=ppi.only_for.get(pattern, app) == app and (serialises or not ppi.on_ranks),
        )
        for ending, pattern in (endings | ppi.for_sources).items()
    ]


class Registry(Model, frozen=True, kw_only=True):
    libraries: dict[str, Library]
    tools: dict[str, Plugin] = {}
    applications: dict[str, Application]
    ppis: dict[str, Ppi]
    # These follow from the rest, and from the user's own files.
    by_name: dict[str, Benchmark] = {}
    operator_copies: dict[str, Plugin] = {}  # by benchmark
    faults: dict[str, str] = {}  # what is wrong with the file of a benchmark or an application

    def __post_init__(self) -> None:
        for target, plugin in self.plugins().items():
            for name in set(plugin.libraries) - set(self.libraries):
                raise ValueError(f"{target} needs the library {name}, which is not declared")

    def plugins(self) -> dict[str, Plugin]:
        """By build target."""
        kinds: dict[str, Mapping[str, Plugin]] = {
            "app": self.applications,
            "ops": self.operator_copies,
            "ppi": self.ppis,
            "tool": self.tools,
        }
        return {f"{kind}_{name}": each for kind in kinds for name, each in kinds[kind].items()}

    def benchmarks(self) -> list[Benchmark]:
        return [each for each in self.by_name.values() if each.listed]

    def combinations(
        self, apps: Mapping[str, Collection[Form]], serialising: Collection[str] = ()
    ) -> dict[str, Benchmark]:
        """Those applications, each with its forms, under each built-in PPI."""
        return {
            each.name: each
            for app, forms in apps.items()
            for name, ppi in self.ppis.items()
            if not ppi.own and ppi.form_for(forms)
            for each in benchmarks_of(ppi.known_as or name, name, ppi, app, app in serialising)
        }

    def libraries_of(self, benchmark: Benchmark) -> tuple[str, ...]:
        return self.applications[benchmark.app].libraries + self.ppis[benchmark.driver].libraries

    def params_of(self, benchmark: Benchmark, input_name: str) -> dict[str, Parameter]:
        application, of_ppi = self.applications[benchmark.app], self.ppis[benchmark.driver].params
        usual = application.ppi_defaults
        changed = {
            name: replace(of_ppi[name], default=usual[name]) for name in usual.keys() & of_ppi
        }
        return application.params_for(input_name) | of_ppi | changed

    def environment_of(self, benchmark: Benchmark, wait: str | None) -> dict[str, str]:
        settings = [self.libraries[name].environment for name in self.libraries_of(benchmark)]
        settings.append(self.ppis[benchmark.driver].environment.get(wait or "", {}))
        return {name: value for each in settings for name, value in each.items()}


@cache
def built_in() -> Registry:
    declared = read_yaml(_paths.REGISTRY, Registry)
    kinds = {name: each.forms for name, each in declared.applications.items()}
    serialising = [name for name, each in declared.applications.items() if each.serialises]
    return replace(declared, by_name=declared.combinations(kinds, serialising))


@cache
def _with_own(folder: Path) -> Registry:
    if not os.path.isdir(folder):  # noqa: PTH112
        return built_in()
    from spbench._own.catalog import add_own

    return add_own(built_in(), folder)


def registry() -> Registry:
    return _with_own(_paths.own())


def reread_own() -> None:
    """A notebook outlives the user's edits, so each command starts with this."""
    _with_own.cache_clear()
