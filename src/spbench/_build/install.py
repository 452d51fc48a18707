"""What the system lacks, and getting it from the system's package manager."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from spbench._build.compiler import NoCompilerError, find_compiler, forget_compiler
from spbench._build.libraries import find_library, python_headers, why_missing
from spbench._errors import SpbenchError
from spbench._registry import Benchmark, registry

_MANAGERS = {
    "apt": ["apt-get", "install", "-y", "-qq", "--no-install-recommends"],
    "dnf": ["dnf", "install", "-y"],
    "pacman": ["pacman", "-S", "--needed", "--noconfirm"],
    "zypper": ["zypper", "--non-interactive", "install"],
}
_COMPILER = {"apt": "g++", "dnf": "gcc-c++", "pacman": "gcc", "zypper": "gcc-c++"}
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
    package: str | None  # for this system's package manager
    advice: str | None = None  # for what no package manager has


def _manager() -> str | None:
    return next((name for name, words in _MANAGERS.items() if shutil.which(words[0])), None)


def survey(benchmarks: Iterable[Benchmark]) -> list[Need]:
    manager = _manager() or ""
    try:
        compiler = find_compiler()
    except NoCompilerError:
        compiler = None
    needs = [
        Need("C++20 compiler", compiler is not None, _COMPILER.get(manager)),
        Need("Python's C headers", python_headers() is not None, _PYTHON.get(manager)),
    ]
    for name in dict.fromkeys(name for each in benchmarks for name in registry().libraries_of(each)):
        library = registry().libraries[name]
        present = compiler is not None and find_library(library, compiler) is not None
        packages = _COMPILER if library.part_of_gcc else library.packages
        by_hand = library.provide or (library.part_of_gcc and compiler is not None)
        unpackaged = manager and manager not in packages
        advice = why_missing(library) if by_hand or unpackaged else None
        needs.append(Need(library.title, present, packages.get(manager), advice))
    return needs


def _lacking(needs: Iterable[Need]) -> list[Need]:
    return [need for need in needs if not need.present and not need.advice]


def install_command(needs: Iterable[Need]) -> list[str]:
    """Empty if there is nothing to install."""
    lacking = _lacking(needs)
    if not lacking:
        return []
    manager = _manager()
    if manager is None or not all(need.package for need in lacking):
        raise SpbenchError(
            f"this system lacks: {', '.join(need.title for need in lacking)}. spbench installs "
            f"with {', '.join(_MANAGERS)}, and none of them can do it here. Install them by hand."
        )
    packages = dict.fromkeys(need.package for need in lacking if need.package)
    return [*(["sudo"] if os.geteuid() != 0 else []), *_MANAGERS[manager], *packages]


def install(command: list[str], benchmarks: Iterable[Benchmark]) -> None:
    """Runs the command, and checks that it brought what the benchmarks need."""
    prefix = command[:1] if command[0] == "sudo" else []
    if prefix and not shutil.which("sudo"):
        raise SpbenchError(f"installing needs root. Ask for this to be run: {shlex.join(command[1:])}")
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    standard_error = 2  # standard output is kept for data
    if "apt-get" in command:  # a new machine has no index. If this fails, an old one may still do
        subprocess.run([*prefix, "apt-get", "update", "-qq"], stdout=standard_error, check=False)
    if subprocess.run(command, env=environment, stdout=standard_error, check=False).returncode:
        raise SpbenchError(f"`{shlex.join(command)}` failed. Its own messages are above.")
    forget_compiler()
    if still := _lacking(survey(benchmarks)):
        raise SpbenchError(f"still missing after installing: {', '.join(n.title for n in still)}.")
