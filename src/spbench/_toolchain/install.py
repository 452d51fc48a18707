"""What this machine lacks, and whether the system's manager or conda-forge is to bring it."""

import os
import shlex
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from spbench._model.registry import Benchmark
from spbench._toolchain.compiler import (
    Compiler,
    NoCompilerError,
    OldCompilerError,
    find_compiler,
    forget_compiler,
)
from spbench._toolchain.conda import HOW_TO_GET, add_packages, conda_command, conda_program
from spbench._toolchain.libraries import find_library, python_headers, why_missing
from spbench._toolchain.library_list import Library, known_libraries
from spbench._toolchain.prefix import private_compiler
from spbench._toolchain.system_packages import (
    MANAGERS,
    may_be_root,
    run_system_command,
    system_command,
    system_manager,
)
from spbench._util.errors import SpbenchError

_COMPILER = {"apt": "g++", "dnf": "gcc-c++", "pacman": "gcc", "zypper": "gcc-c++"}
_CONDA_COMPILER = "gxx=12"  # the release that spbench is tested with
_MAJOR, _MINOR = sys.version_info[:2]
_PYTHON = {
    "apt": f"libpython{_MAJOR}.{_MINOR}-dev",
    "dnf": f"python{_MAJOR}.{_MINOR}-devel",
    "pacman": "python",
    "zypper": f"python{_MAJOR}{_MINOR}-devel",
}


@dataclass(frozen=True)
class Need:
    title: str
    present: bool
    system: str | None  # its package for this system's manager
    conda: tuple[str, ...] = ()  # its packages on conda-forge, if it is to come from there
    advice: str | None = None  # for what spbench cannot bring here

    @property
    def package(self) -> str | None:
        return None if self.advice else " ".join(self.conda) or self.system

    @property
    def source(self) -> str | None:
        return self.package and ("conda-forge" if self.conda else "system")


def _has_private_compiler() -> bool:
    """That one does not look in the system's folders."""
    return private_compiler() is not None and not os.environ.get("CXX")


def _advice(library: Library, manager: str | None, private: bool, sees_system: bool) -> str | None:
    if library.provide:
        return why_missing(library)
    by_hand = (
        f"put it on CMAKE_PREFIX_PATH, as a folder with include/{' and lib/' * bool(library.link)}"
    )
    if private and not library.conda:
        package = library.packages.get(manager or "")
        ask = f", or ask for the system's {package}" if package and sees_system else ""
        return (
            f"{library.title} is left out, as conda-forge has no package of it. "
            f"Build it and {by_hand}{ask}."
        )
    unpackaged = manager not in library.packages if manager else not library.packages
    if not unpackaged or (library.conda and conda_program()):
        return None
    if library.conda:
        return (
            f"{library.title} comes from conda-forge: {HOW_TO_GET} and install again, or {by_hand}."
        )
    return (
        f"{library.title} is left out, as {manager} has no package of it. Build it and {by_hand}."
    )


def _library_need(library: Library, compiler: Compiler | None, private: bool) -> Need:
    manager = system_manager()
    present = compiler is not None and find_library(library, compiler) is not None
    if library.part_of_gcc:
        advice = why_missing(library) if compiler and not present else None
        return Need(
            library.title,
            present,
            _COMPILER.get(manager or ""),
            (_CONDA_COMPILER,) * private,
            advice,
        )
    package = library.packages.get(manager or "")
    conda: tuple[str, ...] = ()
    if library.conda and (private or (not package and conda_program())):
        # What it may load comes with its headers, so that every plug-in is built for that one copy.
        conda = (library.conda, *(known_libraries()[name].conda for name in library.may_load))
    sees_system = compiler is not None and not _has_private_compiler()
    return Need(
        library.title, present, package, conda, _advice(library, manager, private, sees_system)
    )


def survey(benchmarks: Iterable[Benchmark], private: bool) -> list[Need]:
    manager = system_manager() or ""
    try:
        compiler = find_compiler()
    except (NoCompilerError, OldCompilerError) as error:
        if isinstance(error, OldCompilerError) and not private:
            raise
        compiler = None
    headers = (f"python={_MAJOR}.{_MINOR}",) * private
    names = dict.fromkeys(name for each in benchmarks for name in each.libraries)
    return [
        Need(
            "C++20 compiler",
            compiler is not None,
            _COMPILER.get(manager),
            (_CONDA_COMPILER,) * private,
        ),
        Need("Python's C headers", python_headers() is not None, _PYTHON.get(manager), headers),
        *(_library_need(known_libraries()[name], compiler, private) for name in names),
    ]


def _lacking(needs: Iterable[Need]) -> list[Need]:
    return [need for need in needs if not need.present and not need.advice]


def _titles(needs: Iterable[Need]) -> str:
    return ", ".join(need.title for need in needs)


class Installation:
    """Into the private prefix if that is asked for, or is the only way."""

    def __init__(self, benchmarks: Collection[Benchmark], private: bool = False) -> None:
        self._benchmarks = benchmarks
        self._conda = conda_program()
        self._private = (
            private
            or _has_private_compiler()
            or not (may_be_root() if system_manager() else not self._conda)
        )
        self.needs = survey(benchmarks, self._private)
        lacking = _lacking(self.needs)
        self._from_conda = [need for need in lacking if need.conda]
        self._from_system = [need for need in lacking if not need.conda]

    def commands(self) -> list[list[str]]:
        """Empty if there is nothing to install."""
        commands = [self._system_command()] if self._from_system else []
        if self._from_conda:
            packages = (each for need in self._from_conda for each in need.conda)
            commands.append(conda_command(self._conda_program(), packages))
        return commands

    def carry_out(self, notice: Callable[[str], None]) -> bool:
        """Runs the commands, and checks what they brought. False if an optional package failed."""
        if self._from_system:
            run_system_command(self._system_command())
            forget_compiler()
        failed = self._fill_prefix(notice) if self._from_conda else []
        if failed:
            message = f"conda-forge did not bring {_titles(failed)}. The reason is above."
            if self._private:
                raise SpbenchError(message)
            notice(f"Optional: {message}")
        lacking = _lacking(survey(self._benchmarks, self._private))
        if still := [need for need in lacking if need not in failed]:
            raise SpbenchError(f"still missing after installing: {_titles(still)}.")
        return not failed

    def _system_command(self) -> list[str]:
        manager, packages = system_manager(), [need.system for need in self._from_system]
        if manager is None or not all(packages):
            raise SpbenchError(
                f"this system lacks: {_titles(self._from_system)}. spbench installs with "
                f"{', '.join(MANAGERS)}, and none of them can do it here. Install them by hand, "
                f"or {HOW_TO_GET} and run `spbench install -private`."
            )
        return system_command(manager, filter(None, packages))

    def _conda_program(self) -> str:
        if self._conda:
            return self._conda
        ask = ""
        manager, packages = system_manager(), [need.system for need in self._from_conda]
        if manager and all(packages):
            words = [*MANAGERS[manager], *dict.fromkeys(filter(None, packages))]
            ask = f" Or ask for this to be run as root: {shlex.join(words)}"
        raise SpbenchError(
            f"this system lacks: {_titles(self._from_conda)}. To install without root, "
            f"{HOW_TO_GET}, and run this again.{ask}"
        )

    def _fill_prefix(self, notice: Callable[[str], None]) -> list[Need]:
        """Returns those that failed. One package that cannot be had does not hold back the rest."""
        program = self._conda_program()
        groups = list(dict.fromkeys(need.conda for need in self._from_conda))
        if add_packages(program, [each for group in groups for each in group]):
            return []
        if len(groups) > 1:
            notice("They could not be installed together. Trying each by itself.")
            groups = [group for group in groups if not add_packages(program, group)]
        return [need for need in self._from_conda if need.conda in groups]
