"""The layout of spbench-own/, and what its YAML files hold. docs/own.md describes them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import yaml

from spbench import _paths
from spbench._errors import UsageError, describe
from spbench._files import locked, replacing
from spbench._model import Model
from spbench._registry import Form, Parameter, reread_own
from spbench._spec import params, values

FORMAT = 1
BENCHMARKS, BENCHMARK_FILE = "benchmarks", "benchmark.yaml"
APPS, APP_FILE = "apps", "app.yaml"
OPERATORS = "operators"
CONFIG_FILE, INPUTS_FILE = "config.yaml", "inputs.yaml"
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,79}")  # SPBench's own names have hyphens
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,79}")


class Versioned(Model, frozen=True, kw_only=True):
    format: int = FORMAT

    def __post_init__(self) -> None:
        if self.format > FORMAT:
            raise ValueError(f"it has format {self.format}, which needs a newer spbench.")


class Toolchain(Versioned, frozen=True, kw_only=True):
    """Each is split into words as a shell would."""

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
    waits: tuple[Literal["block", "spin", "backoff2", "backoff3", "auto"], ...] = ("block",)
    pins: bool = True
    routes_keys: bool = False
    classic: str = ""  # its source, with config.json beside it
    origin: str = ""  # the folder that a copy of one came from, where its paths start


class AppFile(PluginFile, frozen=True, kw_only=True):
    title: str = ""
    notes: str = ""
    operators: tuple[str, ...] = ()
    classes: dict[str, int] = {}  # their items
    form: Form = "chain"
    keyed: bool = True  # a query's, as is the next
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
    inputs: dict[str, dict[str, InputEntry]] = {}  # by application and id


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


def to_yaml(data: Mapping[str, object], comment: str = "") -> bytes:
    """Without the keys that are empty, and the examples in `comment` of those that are not."""
    kept = {"format": FORMAT} | {key: x for key, x in data.items() if x or x is False}
    text = yaml.safe_dump(
        kept, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000
    )
    if text.startswith("{"):  # it has only plain values
        text = yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, width=1000)
    lines = comment.splitlines(keepends=True)
    unset = (each for each in lines if each.removeprefix("# ").partition(":")[0] not in kept)
    return (text + "".join(unset)).encode()


def write(path: Path, contents: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents)


@contextmanager
def changing() -> Iterator[Path]:
    """Yields the folder, which no other command changes meanwhile."""
    folder = _paths.own()
    try:
        with locked(folder / ".lock"):
            reread_own()
            yield folder
    except OSError as error:
        raise UsageError(
            f"cannot change {error.filename or folder}: {describe(error)}. SPBENCH_HOME chooses "
            "another place."
        ) from None
    finally:
        reread_own()
