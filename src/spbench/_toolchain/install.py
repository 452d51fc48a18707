"""Finds what this machine lacks, and installs it from the system's packages or conda-forge."""

import os
import shlex
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from spbench._model.registry import Benchmark
from spbench._toolchain import compiler as cxx
from spbench._toolchain import system_packages
from spbench._toolchain.conda import HOW_TO_GET, add_packages, conda_command, conda_program
from spbench._toolchain.libraries import find_library, python_headers, unfit_version, why_missing
from spbench._toolchain.library_list import Library, known_libraries
from spbench._toolchain.prefix import private_compiler
from spbench._util.errors import SpbenchError

_COMPILER = {"apt": "g++", "dnf": "gcc-c++", "pacman": "gcc", "zypper": "gcc-c++"}
_CONDA_COMPILER = "gxx=12"  # spbench is tested with this release.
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
    system: str | None  # This is the package for the system's manager.
    conda: tuple[str, ...] = ()  # These packages are given only if conda-forge is to be used.
    advice: str | None = None  # The user gets this advice if spbench cannot install the need.
    library: Library | None = field(default=None, compare=False)

    @property
    def to_install(self) -> bool:
        return not self.present and not self.advice

    @property
    def package(self) -> str | None:
        return None if self.advice else " ".join(self.conda) or self.system

    @property
    def source(self) -> str | None:
        return self.package and ("conda-forge" if self.conda else "system")


def _has_private_compiler() -> bool:
    """Whether builds use the private prefix's compiler, which ignores the system's folders."""
    return private_compiler() is not None and not os.environ.get("CXX")


def _conda_packages(library: Library) -> tuple[str, ...]:
    """The libraries that it may load come too, so that all plug-ins are built for one copy."""
    others = (known_libraries()[name].conda for name in library.may_load)
    return (library.conda, *others) if library.conda else ()


def _titles(needs: Iterable[Need]) -> str:
    return ", ".join(need.title for need in needs)


class Installation:
    """Packages go into the private prefix if the user asks for that, or there is no other way."""

    def __init__(self, benchmarks: Collection[Benchmark], private: bool = False) -> None:
        self._libraries = dict.fromkeys(name for each in benchmarks for name in each.libraries)
        self._conda, self._manager = conda_program(), system_packages.system_manager()
        self._private = (
            private
            or _has_private_compiler()
            or not (system_packages.may_be_root() if self._manager else not self._conda)
        )
        self.needs = self._find_needs()
        self._from_conda = [need for need in self.needs if need.to_install and need.conda]
        self._from_system = [need for need in self.needs if need.to_install and not need.conda]

    def _find_needs(self) -> list[Need]:
        try:
            compiler = cxx.find_compiler()
        except (cxx.NoCompilerError, cxx.OldCompilerError) as error:
            if isinstance(error, cxx.OldCompilerError) and not self._private:
                raise
            compiler = None
        python = _PYTHON.get(self._manager), (f"python={_MAJOR}.{_MINOR}",) * self._private
        return [
            self._compiler_need("C++20 compiler", compiler is not None),
            Need("Python's C headers", python_headers() is not None, *python),
            *(self._library_need(known_libraries()[name], compiler) for name in self._libraries),
        ]

    def _compiler_need(self, title: str, present: bool, advice: str | None = None) -> Need:
        conda = (_CONDA_COMPILER,) * self._private
        return Need(title, present, _COMPILER.get(self._manager), conda, advice)

    def _library_need(self, library: Library, compiler: cxx.Compiler | None) -> Need:
        present = compiler is not None and find_library(library, compiler) is not None
        if library.part_of_gcc:
            advice = why_missing(library) if compiler and not present else None
            return self._compiler_need(library.title, present, advice)
        unfit = unfit_version(library, compiler) if compiler and not present else None
        package = None if unfit else library.packages.get(self._manager)
        conda = _conda_packages(library) if self._private or (not package and self._conda) else ()
        advice = self._advice(library, compiler is not None and not _has_private_compiler())
        if unfit and not conda:
            way = f"{HOW_TO_GET} and install again, or " * bool(library.conda)
            advice = (
                f"{library.title} is left out, as this machine has version {unfit}. To have it, "
                f"{way}build it and put it on CMAKE_PREFIX_PATH."
            )
        return Need(library.title, present, package, conda, advice, library)

    def _advice(self, library: Library, sees_system: bool) -> str | None:
        """How the user can get a library that spbench cannot install on this machine."""
        if library.provide:
            return why_missing(library)
        title, manager = library.title, self._manager
        folders = "include/ and lib/" if library.link else "include/"
        by_hand = f"put it on CMAKE_PREFIX_PATH, as a folder with {folders}"
        no_package = f"has no package of it. Build it and {by_hand}"
        if self._private and not library.conda:
            package = library.packages.get(manager)
            ask = f", or ask for the system's {package}" if package and sees_system else ""
            return f"{title} is left out, as conda-forge {no_package}{ask}."
        packaged = manager in library.packages if manager else bool(library.packages)
        if packaged or (library.conda and self._conda):
            return None
        if library.conda:
            return f"{title} comes from conda-forge: {HOW_TO_GET} and install again, or {by_hand}."
        return f"{title} is left out, as {manager} {no_package}."

    def commands(self) -> list[list[str]]:
        """The commands that would install what is missing, if anything is."""
        commands = [self._system_command()] if self._from_system else []
        if self._from_conda:
            packages = (each for need in self._from_conda for each in need.conda)
            commands.append(conda_command(self._conda_program(), packages))
        return commands

    def carry_out(self, notice: Callable[[str], None]) -> list[str]:
        """Installs all that it can, and returns why each other need is still unavailable.

        Raises SpbenchError, after that, if a need that should have come is missing.
        """
        if self._from_system:
            system_packages.add_system_packages(map(self._choices, self._from_system), notice)
            cxx.forget_compiler()
        missing = [need for need in self._find_needs() if need.to_install]
        from_conda = [need for need in missing if need.conda]
        if self._conda:
            rest = (x for x in missing if not x.conda and x.library and x.library.conda)
            from_conda += [replace(x, conda=_conda_packages(x.library)) for x in rest if x.library]
        if more := [need for need in from_conda if need not in self._from_conda]:
            notice(f"The system did not bring {_titles(more)}. Turning to conda-forge.")
        refused = self._fill_prefix(from_conda, notice) if from_conda else []
        # A package that the system did bring may turn out to be of a release that does not fit.
        now = {need.title: need for need in self._find_needs() if not need.present}
        left = list(({x.title: x for x in (*self.left_out(), *refused)} | now).values())
        reasons = [need.advice or self._why_failed(need, from_conda) for need in left]
        if failed := [need for need in left if need.to_install and (self._private or need.system)]:
            lines = "".join(f"\n  {each}" for each in reasons)
            raise SpbenchError(f"could not install {_titles(failed)}. Still unavailable:{lines}")
        return reasons

    def left_out(self) -> list[Need]:
        """The needs that are missing, and that spbench cannot install on this machine."""
        return [need for need in self.needs if need.advice and not need.present]

    def _choices(self, need: Need) -> tuple[str, ...]:
        other = need.library.other_packages.get(self._manager) if need.library else None
        return tuple(filter(None, (need.system, other)))

    def _why_failed(self, need: Need, from_conda: list[Need]) -> str:
        tried = []
        if need in self._from_system:
            tried.append(f"{self._manager} did not bring {' or '.join(self._choices(need))}")
        if any(need.title == each.title for each in from_conda):
            tried.append("conda-forge did not bring it")
            return f"{need.title}: {', and '.join(tried)}. See above."
        way = "`spbench install -private` needs no root"
        if need.library and not need.library.conda:
            way = "Build it and put it on CMAKE_PREFIX_PATH"
        elif not self._conda:
            way = f"For conda-forge's, {HOW_TO_GET}, and run `spbench install -private`"
        return f"{need.title}: {next(iter(tried), 'it is not found')}. See above. {way}."

    def _root_command(self, needs: list[Need]) -> list[str] | None:
        """The command with which root would install the needs, if the system has them all."""
        packages = [need.system for need in needs if need.system]
        return system_packages.install_command(packages) if len(packages) == len(needs) else None

    def _system_command(self) -> list[str]:
        if command := self._root_command(self._from_system):
            return system_packages.as_root(command)
        raise SpbenchError(
            f"this system lacks: {_titles(self._from_system)}. spbench installs with "
            f"{', '.join(system_packages.MANAGERS)}, and none of them can do it here. Install them "
            f"by hand, or {HOW_TO_GET} and run `spbench install -private`."
        )

    def _conda_program(self) -> str:
        if self._conda:
            return self._conda
        command = self._root_command(self._from_conda)
        ask = f" Or ask for this to be run as root: {shlex.join(command)}" if command else ""
        raise SpbenchError(
            f"this system lacks: {_titles(self._from_conda)}. To install without root, "
            f"{HOW_TO_GET}, and run this again.{ask}"
        )

    def _fill_prefix(self, needs: list[Need], notice: Callable[[str], None]) -> list[Need]:
        """Returns the needs that failed. One package that fails does not hold back the rest."""
        program = self._conda_program()
        groups = list(dict.fromkeys(need.conda for need in needs))
        if add_packages(program, [each for group in groups for each in group]):
            return []
        if len(groups) > 1:
            notice("They could not be installed together. Trying each by itself.")
            groups = [group for group in groups if not add_packages(program, group)]
        return [need for need in needs if need.conda in groups]
