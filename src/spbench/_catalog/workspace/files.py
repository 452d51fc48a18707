"""The layout of spbench-own/ and its YAML files, which docs/reference/own.md describes."""

import re
from typing import Literal

from spbench._model import params
from spbench._model.registry import Form, Parameter
from spbench._model.run_spec import WaitPolicy
from spbench._util import values
from spbench._util.errors import UsageError
from spbench._util.structs import Model

FORMAT = 1
BENCHMARKS, BENCHMARK_FILE = "benchmarks", "benchmark.yaml"
APPS, APP_FILE = "apps", "app.yaml"
OPERATORS = "operators"
CONFIG_FILE, INPUTS_FILE = "config.yaml", "inputs.yaml"
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,79}")  # SPBench's own names have hyphens.
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,79}")


class Versioned(Model, frozen=True, kw_only=True):
    format: int = FORMAT

    def __post_init__(self) -> None:
        if self.format > FORMAT:
            raise ValueError(f"it has format {self.format}, which needs a newer spbench.")


class Toolchain(Versioned, frozen=True, kw_only=True):
    """A compiler and its flags. Each value is split into words as a shell would split it."""

    cxx: str = ""
    flags: str = ""
    link: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        for key in ("cxx", "flags", "link"):
            try:
                words(getattr(self, key))
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None


class PluginFile(Toolchain, frozen=True, kw_only=True):
    description: str = ""
    libraries: tuple[str, ...] = ()
    params: dict[str, Parameter] = {}

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, declared in self.params.items():
            try:
                params.defaults({name: declared})
            except ValueError as error:
                raise ValueError(f"the default of {name}: {error}") from None


class BenchmarkFile(PluginFile, frozen=True, kw_only=True):
    app: str = ""
    ppi: str = ""
    patterns: tuple[str, ...] = ()
    nsources: bool = False
    runs: tuple[Form, ...] = ("chain",)
    batches_by_itself: bool = False
    queue: int | None = None
    waits: tuple[WaitPolicy, ...] = ("block",)
    pins: bool = True
    routes_keys: bool = False
    workers: tuple[str, ...] = ()
    classic: str = ""  # This is a classic benchmark's source, which has config.json beside it.
    origin: str = ""  # A copy of a classic benchmark came from this folder, where its paths start.
    # The other keys are for another program, in place of C++ sources.
    program: str = ""
    build: str = ""
    folder: str = "."
    transport: Literal["pipe", "tcp", "kafka"] = "pipe"
    match: str = ""
    ready: str = ""


class AppFile(PluginFile, frozen=True, kw_only=True):
    title: str = ""
    notes: str = ""
    operators: tuple[str, ...] = ()
    classes: dict[str, int] = {}  # Each input class has this many items.
    form: Form = "chain"
    keyed: bool = True  # Only a query uses `keyed` and `combines`.
    combines: bool = True
    reads_folders: bool = False
    serialises: bool = False
    auto_batch_cap: int = 1024
    interval_batch_cap: int = 1_000_000


class InputEntry(Model, frozen=True, kw_only=True):
    path: str
    md5: str | None = None
    params: dict[str, str] = {}


class InputsFile(Versioned, frozen=True, kw_only=True):
    inputs: dict[str, dict[str, InputEntry]] = {}  # The keys are the application and the id.


def words(text: str) -> tuple[str, ...]:
    return values.command(text) if text.strip() else ()


def check_name(flag: str, name: str, form: re.Pattern[str] = NAME) -> str:
    if not form.fullmatch(name) or name == "all":
        more = "letters, digits and _" if form is IDENTIFIER else "letters, digits, _ and -"
        raise UsageError(
            f"{flag} {name!r}: a name is a letter or _, and then up to 79 {more}. "
            "It cannot be 'all'."
        )
    return name
