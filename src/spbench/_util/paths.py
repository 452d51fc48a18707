"""Where the project's own files are, and where builds, inputs and results go."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = PACKAGE.parents[1]
CHECKOUT = _ROOT if PACKAGE.parent.name == "src" and (_ROOT / "csrc").is_dir() else None
_DATA = CHECKOUT or PACKAGE / "_data"

CSRC = _DATA / "csrc"
INCLUDE = CSRC / "include"
REGISTRY = _DATA / "benchmarks.yaml"
LIBRARIES = _DATA / "libraries.yaml"
MANIFEST = _DATA / "inputs" / "manifest.yaml"
OWN = "spbench-own"
_HOME: ContextVar[str | None] = ContextVar("home", default=None)


def cpp_files(source: str) -> list[Path]:
    """The file that a registry's `sources` names, or the .cpp files of the folder that it names."""
    path = CSRC / source
    return sorted(path.glob("*.cpp")) if path.is_dir() else [path]


def cache() -> Path:
    """The folder that holds build/ and inputs/."""
    if chosen := os.environ.get("SPBENCH_CACHE"):
        return Path(chosen).expanduser().absolute()
    if CHECKOUT:
        return CHECKOUT
    import platformdirs

    return platformdirs.user_cache_path("spbench")


def results(chosen: str | os.PathLike[str] | None = None) -> Path:
    return Path(chosen or os.environ.get("SPBENCH_RESULTS") or "results").expanduser().absolute()


def own() -> Path:
    """The folder of the user's own benchmarks, applications and inputs. It may not exist."""
    home = _HOME.get() or os.environ.get("SPBENCH_HOME") or "."
    return _own_in(os.path.expanduser(home), "" if home[0] == "/" else os.getcwd())  # noqa: PTH109, PTH111


@functools.cache  # Every look at the registry needs this path.
def _own_in(home: str, current: str) -> Path:
    return Path(current, home, OWN)


@contextmanager
def using_home(folder: Path) -> Iterator[None]:
    """Within this context, the folder takes the place of SPBENCH_HOME."""
    token = _HOME.set(str(folder))
    try:
        yield
    finally:
        _HOME.reset(token)
