"""The types of the registry: applications, PPIs, and the benchmarks that the two make together."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec.structs import replace

from spbench._model.recipes import AnyRecipe, Counted
from spbench._util.structs import Model

Form = Literal["chain", "query", "pipeline", "lines"]
DEFAULT_INPUT = "test"  # A run reads this class if no -input is given.
UNREPLICATED = ("sequential", "pipeline", "ring", "sources")  # These patterns ignore -nthreads.


class Parameter(Model, frozen=True, kw_only=True):
    type: Literal["integer", "integers", "number", "numbers", "flag", "text", "folder", "file"]
    default: bool | int | float | str | None = None
    min: float = -(2.0**62)
    max: float = 2.0**62
    library: str = ""  # A `file` may name one of this library's files.
    choices: tuple[str, ...] = ()  # A `text` must be one of these, if there are any.
    generated: bool = False  # The parameter shapes generated records, and means nothing for a file.
    of_table: bool = False  # The parameter says how to read a table of events.
    wait: str = ""  # The parameter has an effect only under this -wait policy.
    help: str = ""

    @property
    def is_path(self) -> bool:
        return self.type in ("folder", "file")


class OwnBuild(Model, frozen=True, kw_only=True):
    """How a plug-in of the user's is built. A word in backquotes is a command that prints words."""

    folder: str  # The build's commands run here.
    files: tuple[str, ...]
    as_one: bool = False  # The files are compiled as one translation unit.
    cxx: tuple[str, ...] = ()  # If this is empty, the usual compiler is used.
    flags: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()  # The build needs these programs.
    # The other fields are for a classic benchmark.
    classic: bool = False
    headers: tuple[str, ...] = ()  # The source includes these, and its folders do not have them.
    packages: tuple[str, ...] = ()  # The build asks pkg-config for these.
    optional_libraries: tuple[str, ...] = ()
    standard: str = ""  # This -std flag is tried if the source does not build as C++20.
    hidden_header: str = ""  # The compiler must not find this header, which is beside the source.
    before: str = ""  # These shell commands run before and after the compiler.
    after: str = ""
    shown: tuple[str, ...] = ()  # The user is shown these commands before they first run.


class Plugin(Model, frozen=True, kw_only=True):
    description: str
    sources: str | tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    params: dict[str, Parameter] = {}
    aliases: tuple[str, ...] = ()
    own: OwnBuild | None = None

    @property
    def source_list(self) -> tuple[str, ...]:
        return (self.sources,) if isinstance(self.sources, str) else self.sources


class QueryTraits(Model, frozen=True, kw_only=True):
    forms: tuple[Form, ...] = ("query",)
    keyed: bool = True
    combines: bool = True  # The results for parts of a window can be combined.
    keys: str = ""  # This parameter says how many keys there are.
    # An application with several queries names the parameter that chooses one. Those that have an
    # entry in `windows`, with their `window`, `slide` and `keys`, also run under the patterns.
    chosen_by: str = ""
    windows: dict[str, dict[str, int]] = {}


class CompressedInput(Model, frozen=True, kw_only=True):
    """An application reads its input classes compressed when the flag `param` is true."""

    param: str
    suffix: str  # A class's name with this ending stands for that class with `param` true.
    extension: str  # The compressed files end in this.


class Application(Plugin, frozen=True, kw_only=True):
    operators: dict[str, tuple[str, str]] = {}
    auto_batch_cap: int
    interval_batch_cap: int
    form: Form = "chain"  # This is the form of an application that is no query.
    query: QueryTraits | None = None
    oracle: str = ""  # This SQL file gives the query's results. It may name a parameter in braces.
    ppi_defaults: dict[str, int] = {}  # These replace the defaults of a PPI's parameters.
    takes_files: bool = False  # It reads the user's files, though all its classes are generated.
    reads_events: bool = False  # A user's table is turned into plain `time,key,value` for it.
    reads_folders: bool = False
    compressed_input: CompressedInput | None = None
    serialises: bool = False  # Its batches can be sent to another process.
    writes: Literal["bytes", "table", "video", "video and table"] = "bytes"
    table_header: str = ""  # The table that it writes beside a video starts with this.
    inputs: dict[str, AnyRecipe]
    collections: dict[str, AnyRecipe] = {}

    @property
    def reads_files(self) -> bool:
        counted = all(isinstance(x, Counted) for x in self.inputs.values())
        return bool(self.own) or self.takes_files or not counted

    @property
    def forms(self) -> tuple[Form, ...]:
        return self.query.forms if self.query else (self.form,)

    @property
    def writes_video(self) -> bool:
        return self.writes.startswith("video")

    def generates(self, input_name: str) -> bool:
        return isinstance(self.inputs.get(input_name), Counted)

    def reads_compressed(self, params: Mapping[str, str]) -> bool:
        return bool(self.compressed_input and params.get(self.compressed_input.param) == "true")

    def params_for(self, input_name: str) -> dict[str, Parameter]:
        """The application's parameters, with the defaults that go with that input."""
        own = self.inputs[input_name].params if input_name in self.inputs else {}
        return self.params | {name: replace(self.params[name], default=own[name]) for name in own}


class Refusal(Model, frozen=True, kw_only=True):
    """A run is refused if it was given all these flags and parameters. `*` matches any value."""

    flags: dict[str, str] = {}
    params: dict[str, str] = {}
    message: str


class Template(Model, frozen=True, kw_only=True):
    """A short source that `new` starts from, in place of a copy of the adapter."""

    source: str
    settings: dict[str, Any] = {}  # These replace the adapter's own in benchmark.yaml.


class OwnProgram(Model, frozen=True, kw_only=True):
    """A program that is kept in spbench-own/."""

    folder: str  # Both commands run here.
    command: tuple[str, ...]
    build: tuple[str, ...] = ()
    settings: dict[str, str] = {}  # These are the defaults of flags such as -match.
    adapter_name: str  # This built-in adapter has the program's transport.


class Adapter(Plugin, frozen=True, kw_only=True):
    """The plug-in with which one PPI runs applications of certain forms."""

    ppi: str  # This is the PPI's name, for -ppi and in the names of benchmarks.
    patterns: tuple[str, ...]
    runs: tuple[Form, ...] = ("chain",)  # The form that the adapter prefers comes first.
    backend: Literal["native", "mpi", "program"] = "native"
    batches_by_itself: bool = False  # The default is -batch-size auto.
    for_sources: dict[str, str] = {}  # Patterns that take several sources, by their names' endings.
    only_for: dict[str, str] = {}  # Each of these patterns is listed for one application alone.
    queue: int | None = None  # This is the default of -queue, which is refused if it is None.
    waits: tuple[str, ...] = ("block",)
    pins: bool = True
    routes_keys: bool = False
    workers: tuple[str, ...] = ()  # These patterns honour -workers.
    refuses: tuple[Refusal, ...] = ()
    watermark_param: str = ""  # An adapter with watermarks spaces them by this parameter.
    wakeup_us: float = 0  # A blocked producer wakes only this often.
    graph: Literal["", "threads", "pool"] = ""  # `exec -print` shows a graph that runs on these.
    template: Template | None = None
    program: OwnProgram | None = None
    colour: str = ""
    marker: str = ""  # This is one of Matplotlib's.

    @property
    def runs_a_program(self) -> bool:
        return self.backend == "program"

    @property
    def queries(self) -> bool:
        return "chain" not in self.runs

    @property
    def is_classic(self) -> bool:
        return bool(self.own and self.own.classic)

    def form_for(self, forms: Collection[Form]) -> Form | None:
        """The form in which this adapter runs an application that has `forms`."""
        return next((each for each in self.runs if each in forms), None)


@dataclass(frozen=True)
class Benchmark:
    name: str
    app: str
    ppi: str
    pattern: str
    adapter_name: str
    replicates: bool
    application: Application = field(compare=False, repr=False)
    adapter: Adapter = field(compare=False, repr=False)
    # This is the user's copy of the application's operators, which `edit-op` makes.
    operator_copy: Plugin | None = field(default=None, compare=False, repr=False)
    nsources: int = 0  # A benchmark that takes several sources has at least this many.
    listed: bool = True  # A benchmark that is not listed runs only when it is named.

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def plugins(self) -> dict[str, Plugin]:
        """The application's plug-in and then the PPI's, by their build targets."""
        target = f"ops_{self.name}" if self.operator_copy else f"app_{self.app}"
        application = self.operator_copy or self.application
        if program := self.adapter.program:  # None of a program's own code is a plug-in.
            return {
                target: application,
                f"ppi_{program.adapter_name}": replace(self.adapter, own=None),
            }
        return {target: application, f"ppi_{self.adapter_name}": self.adapter}

    @property
    def is_classic(self) -> bool:
        return self.adapter.is_classic

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.application.libraries + self.adapter.libraries

    def params_for(self, input_name: str) -> dict[str, Parameter]:
        """The parameters of the application and of the PPI, with their defaults for that input."""
        of_ppi, usual = self.adapter.params, self.application.ppi_defaults
        changed = {key: replace(of_ppi[key], default=usual[key]) for key in usual.keys() & of_ppi}
        return self.application.params_for(input_name) | of_ppi | changed


def pattern_endings(ppi: str, patterns: Sequence[str]) -> dict[str, str]:
    """Each pattern, by what follows the application in its benchmark's name."""
    return {f"{ppi}_{each}" if len(patterns) > 1 else ppi: each for each in patterns}


def benchmarks_of(
    app: str, application: Application, adapter_name: str, adapter: Adapter
) -> list[Benchmark]:
    """One benchmark for each pattern, or none if the adapter cannot run the application."""
    if not adapter.form_for(application.forms):
        return []
    endings = pattern_endings(adapter.ppi, adapter.patterns) | adapter.for_sources
    can_run = application.serialises or adapter.backend == "native"
    if adapter.runs_a_program and not adapter.program:  # These run only when -program is given.
        endings, can_run = {f"{adapter.ppi}_{each}": each for each in adapter.patterns}, False
    return [
        Benchmark(
            f"{app}_{ending}",
            app,
            adapter.ppi,
            pattern,
            adapter_name,
            pattern not in UNREPLICATED,
            application,
            adapter,
            nsources=int(ending in adapter.for_sources),
            listed=can_run and adapter.only_for.get(pattern, app) == app,
        )
        for ending, pattern in endings.items()
    ]


class Roles(Model, frozen=True, kw_only=True):
    """The PPIs and benchmarks that commands use when the user names none."""

    reference_ppi: str  # -test-result compares with a run under this PPI.
    template_ppi: str  # `new` starts from this PPI.
    query_params: tuple[str, str]  # A new query gets the parameters that these applications share.
    self_check: str  # `doctor` measures the harness with this benchmark.
    self_check_threads: str  # With this one, it measures the harness across two threads.
    demo: tuple[str, ...]
    program_ppi: str  # -program runs under this PPI.
    lines_app: str  # Without -app, a program gets this application's lines.


@dataclass(frozen=True)
class Registry:
    roles: Roles
    tools: dict[str, Plugin]
    applications: dict[str, Application]
    adapters: dict[str, Adapter]
    by_name: dict[str, Benchmark]
    # What is wrong with the user's file for a benchmark or an application, by its name.
    faults: dict[str, str] = field(default_factory=dict)

    def benchmarks(self) -> list[Benchmark]:
        return [each for each in self.by_name.values() if each.listed]

    def plugins(self) -> dict[str, Plugin]:
        """The plug-ins of the applications, the PPIs and the tools, by their build targets."""
        kinds: dict[str, Mapping[str, Plugin]]
        kinds = {"app": self.applications, "ppi": self.adapters, "tool": self.tools}
        return {f"{kind}_{name}": each for kind in kinds for name, each in kinds[kind].items()}

    def reference_of(self, app: str) -> Benchmark:
        """The benchmark whose output -test-result takes as right. It has the original operators."""
        return next(
            benchmark
            for name, adapter in self.adapters.items()
            if adapter.ppi == self.roles.reference_ppi and not adapter.own
            for benchmark in benchmarks_of(app, self.applications[app], name, adapter)
        )


def combine(
    applications: Mapping[str, Application], adapters: Mapping[str, Adapter]
) -> dict[str, Benchmark]:
    """Every application under every pattern of every adapter that can run it, by name."""
    return {
        each.name: each
        for app, application in applications.items()
        for name, adapter in adapters.items()
        for each in benchmarks_of(app, application, name, adapter)
    }
