"""Loads libraries.yaml, which declares the native libraries that plug-ins can need."""

from functools import cache

from spbench._util import paths
from spbench._util.structs import Model, read_yaml


class VersionSource(Model, frozen=True, kw_only=True):
    header: str
    pattern: str  # The groups of this expression, joined by dots, are the version.


class Library(Model, frozen=True, kw_only=True):
    title: str
    header: str  # The library is found by this file, which need not be a header.
    subfolders: tuple[str, ...] = (".",)  # The header may be in these, below a folder of headers.
    program: str = ""  # Runs need this program too, and the library is looked for beside it.
    program_folders: tuple[str, ...] = ()  # The program may be in these, if it is not on PATH.
    link: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    version: VersionSource | None = None
    needs_version: str = ""  # No other version is accepted.
    other_version: VersionSource | None = None  # A release that does not fit has this header.
    packages: dict[str, str] = {}  # Each package manager has its own name for the package.
    other_packages: dict[str, str] = {}  # These are tried where the first choice is not offered.
    conda: str = ""  # This is conda-forge's package, as a match specification.
    may_load: tuple[str, ...] = ()  # Some builds of the library link these other libraries.
    environment: dict[str, str] = {}  # A run that loads the library gets these variables.
    # A run whose PPI uses the library also gets the variables for its -wait policy.
    wait_environment: dict[str, dict[str, str]] = {}
    part_of_gcc: bool = False  # Another compiler's version of the library is not accepted.
    provide: str | None = None  # This tells the user how to get a library that has no package.


@cache
def known_libraries() -> dict[str, Library]:
    return read_yaml(paths.LIBRARIES, dict[str, Library])
