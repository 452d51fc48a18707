"""The C++ compiler: CXX, or the private prefix's, or the first one on the PATH."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from spbench._toolchain.prefix import private_compiler
from spbench._util.errors import UsageError

_FLAGS = ("-std=c++20", "-O3", "-march=native")
_OLDEST = {"gcc": 11, "clang": 16}
_VERSION_MACROS = {
    "gcc": ("__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"),
    "clang": ("__clang_major__", "__clang_minor__", "__clang_patchlevel__"),
}
HEADER_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    name: str  # The name has the family and the version, as in "gcc 12.2.0".
    flags: tuple[str, ...]
    include_dirs: tuple[Path, ...]  # Folders from the environment are not among these.

    @property
    def gcc_release(self) -> int:
        """The major version of GCC, or 0 for another compiler."""
        family, version = self.name.split()
        return int(version.partition(".")[0]) if family == "gcc" else 0


class NoCompilerError(UsageError):
    """There is no compiler, so installing one would help."""


class OldCompilerError(UsageError):
    """The system's compiler is too old, so one from conda-forge would help."""


def find_compiler() -> Compiler:
    settings = (os.environ.get(name, "") for name in ("CXX", "CXXFLAGS", "PATH"))
    found = _probe(private_compiler(), *settings)
    if isinstance(found, UsageError):
        raise found
    return found


def forget_compiler() -> None:
    _probe.cache_clear()


@cache
def _probe(private: Path | None, cxx: str, cxxflags: str, path: str) -> Compiler | UsageError:
    """An error is returned and not raised, so that it is cached too."""
    try:
        words, flags = shlex.split(cxx), (*_FLAGS, *shlex.split(cxxflags))
    except ValueError:
        return UsageError("CXX or CXXFLAGS has a quote that is not closed.")
    candidates = words[:1] or ([str(private)] if private else ["g++", "c++", "clang++"])
    program = next(filter(None, (shutil.which(each, path=path) for each in candidates)), None)
    if program is None and words:
        return UsageError(f"CXX names {words[0]}, which is not a command. Correct or unset CXX.")
    if program is None:
        return NoCompilerError("there is no C++ compiler. Run `spbench install`.")

    command = (str(Path(program).absolute()), *words[1:])
    environment = {key: value for key, value in os.environ.items() if key not in HEADER_VARIABLES}
    probe = subprocess.run(
        [*command, *flags, "-E", "-dM", "-v", "-x", "c++", os.devnull],
        env=environment | {"LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        check=False,
    )
    macros = dict(re.findall(r"^#define (\w+) (.*)$", probe.stdout, re.MULTILINE))
    family = "clang" if "__clang__" in macros else "gcc"
    version = [macros.get(name, "0") for name in _VERSION_MACROS[family]]
    if probe.returncode != 0 or int(version[0]) < _OLDEST[family]:
        detail = next((f" ({line})" for line in probe.stderr.splitlines() if "error" in line), "")
        fault = (
            f"{program} cannot build with {shlex.join(flags)}{detail}. spbench needs GCC "
            f"{_OLDEST['gcc']} or Clang {_OLDEST['clang']}, or later"
        )
        if words or cxxflags or private:
            return UsageError(f"{fault}: check CXX and CXXFLAGS.")
        return OldCompilerError(f"{fault}: set CXX, or run `spbench install -private`.")
    listing = probe.stderr.partition("<...> search starts here:\n")[2].partition("End of search")[0]
    folders = tuple(Path(line.strip()).resolve() for line in listing.splitlines())
    return Compiler(command, f"{family} {'.'.join(version)}", flags, folders)
