"""Finding native libraries by their headers, without building anything."""

import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from spbench._model.registry import Benchmark, Plugin
from spbench._toolchain.compiler import HEADER_VARIABLES, Compiler, find_compiler
from spbench._toolchain.library_list import Library, VersionSource, known_libraries
from spbench._toolchain.prefix import Prefix, private_compiler, private_prefix
from spbench._util.errors import UsageError


@dataclass(frozen=True)
class Found:
    include_dir: Path
    options: tuple[str, ...]
    link: tuple[str, ...]
    program: Path | None = None


def _folders(*variables: str) -> list[Path]:
    entries = (entry for name in variables for entry in os.environ.get(name, "").split(os.pathsep))
    return [Path(entry).resolve() for entry in entries if entry]


def _readable(path: Path) -> bool:
    return os.access(path, os.R_OK)


def _prefix_for(compiler: Compiler) -> Prefix | None:
    """The private prefix, unless its libstdc++ is older than the compiler. `install` renews it."""
    prefix = private_prefix()
    return prefix if prefix and prefix.libstdcxx_release >= compiler.gcc_release else None


def loaded_prefix(compiler: Compiler) -> Prefix | None:
    """The private prefix, if runs load code from it. Its headers alone change no run."""
    if (prefix := _prefix_for(compiler)) is None:
        return None
    linked = (each for each in known_libraries().values() if each.link)
    headers = (Path(place, each.header) for each in linked for place in each.subfolders)
    has_libraries = any(_readable(prefix.folder / "include" / each) for each in headers)
    return prefix if has_libraries or private_compiler() else None


def runtime_links(compiler: Compiler) -> list[str]:
    """The libraries that every target links last, which also put the private prefix on its rpath.

    A process has one libstdc++, the first that it loads, and conda-forge's libraries need their
    own, newer one. So the module and every plug-in must link the newer one, whatever else they use.
    """
    prefix = loaded_prefix(compiler)
    return [str(prefix.folder / "lib" / "libstdc++.so")] if prefix else []


def _header_folders(compiler: Compiler) -> list[Path]:
    prefixes = _folders("CMAKE_PREFIX_PATH")
    folders = [each for prefix in prefixes for each in (prefix / "include", prefix)]
    folders += _folders(*HEADER_VARIABLES)
    if private := _prefix_for(compiler):
        folders.append(private.folder / "include")
    return [*folders, *compiler.include_dirs]


def unfit_version(library: Library, compiler: Compiler) -> str | None:
    """The version that this machine has of a library which was not found, if it has any."""
    source = library.version if library.needs_version else library.other_version
    places = (x / each for x in _header_folders(compiler) for each in (".", *library.subfolders))
    return next(filter(None, (_version_in(place, source) for place in places)), None)


def find_library(library: Library, compiler: Compiler) -> Found | None:
    """Searches CMAKE_PREFIX_PATH, CPATH, the private prefix, and then the compiler's folders."""
    if library.part_of_gcc and not compiler.name.startswith("gcc"):
        return None
    if library.program:
        return _find_beside_program(library, compiler)
    for base in _header_folders(compiler):
        for folder in (base / each for each in library.subfolders):
            if _readable(folder / library.header):
                found = _with_flags(library, base, folder.resolve(), compiler)
                wanted = library.needs_version
                if not wanted or library_version(library, found) == wanted:
                    return found
    return None


def find_libraries(names: Iterable[str], compiler: Compiler) -> list[Found]:
    """The named libraries that this machine has."""
    return [found for name in names if (found := find_library(known_libraries()[name], compiler))]


def _find_beside_program(library: Library, compiler: Compiler) -> Found | None:
    """Finds a library beside its program, which cannot start what links another installation."""
    folders = [prefix / "bin" for prefix in _folders("CMAKE_PREFIX_PATH")]
    folders += [private.folder / "bin"] if (private := _prefix_for(compiler)) else []
    for folder in (*folders, *_folders("PATH"), *map(Path, library.program_folders)):
        if not os.access(program := folder / library.program, os.X_OK):
            continue
        for prefix in (folder.parent, program.resolve().parents[1]):
            links = tuple(_library_file(prefix, name) for name in library.link)
            bases = (prefix / "include", *compiler.include_dirs)
            places = (base / each for base in bases for each in library.subfolders)
            headers = next((each for each in places if _readable(each / library.header)), None)
            if headers and all(map(os.path.isabs, links)):
                found = _with_flags(library, prefix / "include", headers.resolve(), compiler)
                return replace(found, link=links, program=program)
    return None


def _with_flags(library: Library, base: Path, folder: Path, compiler: Compiler) -> Found:
    private = private_prefix()  # The prefix's own compiler lists the prefix among its folders.
    if base in compiler.include_dirs and not (private and base.parent == private.folder):
        links = [f"-l{name}" for name in library.link]
    else:
        links = [_library_file(base.parent, name) for name in library.link]
    search = () if folder in compiler.include_dirs else (f"-isystem{folder}",)
    link = (*library.flags, *_preload_flags(library, compiler), *links)
    return Found(folder, (*library.flags, *search), link)


def _preload_flags(library: Library, compiler: Compiler) -> list[str]:
    """Flags that load our copy of each library in `may_load` first. Otherwise a system library
    would load the system's copy, and a PPI that was built for another copy would get that one."""
    others = find_libraries(library.may_load, compiler)
    files = [word for each in others for word in each.link if word.startswith("/")]
    return ["-Wl,--push-state,--no-as-needed", *files, "-Wl,--pop-state"] if files else []


def library_files(name: str) -> dict[str, Path]:
    """The files of a library that is a folder of data, by name."""
    found = find_library(known_libraries()[name], find_compiler())
    return {each.name: each for each in sorted(found.include_dir.iterdir())} if found else {}


def _library_file(prefix: Path, name: str) -> str:
    multiarch = sysconfig.get_config_var("MULTIARCH") or ""
    for folder in ("lib", "lib64", f"lib/{multiarch}", "lib/intel64/gcc4.8"):
        if _readable(file := prefix / folder / f"lib{name}.so"):
            return str(file)
    return f"-l{name}"


def library_version(library: Library, found: Found) -> str | None:
    return _version_in(found.include_dir, library.version)


def _version_in(folder: Path, source: VersionSource | None) -> str | None:
    if source is None or not _readable(header := folder / source.header):
        return None
    match = re.search(source.pattern, header.read_text("latin-1"))
    return ".".join(match.groups()) if match else None


def python_headers() -> Path | None:
    folders = [Path(sysconfig.get_path("include"))]
    if prefix := private_prefix():
        folders.append(prefix.folder / "include" / f"python{sysconfig.get_config_var('LDVERSION')}")
    return next((each for each in folders if _readable(each / "Python.h")), None)


def why_missing(library: Library) -> str:
    if library.part_of_gcc:
        return f"{library.title} was not found. Build with GCC: set CXX=g++."
    advice = library.provide or "Run `spbench install`, or put it on CMAKE_PREFIX_PATH."
    with suppress(UsageError):
        if version := unfit_version(library, find_compiler()):
            return f"{library.title} was not found: this machine has version {version}. {advice}"
    lacking = library.header + " of that version" * bool(library.needs_version)
    lacking += f" with {library.program}" * bool(library.program)
    return f"{library.title} was not found (no {lacking}). {advice}"


def why_unavailable(benchmark: Benchmark) -> str | None:
    """Why the benchmark cannot be built on this machine, and what to do. None if it can be."""
    return unavailable([benchmark]).get(benchmark)


def unavailable(benchmarks: Iterable[Benchmark]) -> dict[Benchmark, str]:
    """The benchmarks that cannot be built, with the reasons. Shared libraries are sought once."""
    why_lacking = cache(why_unbuildable)

    def reason_for(benchmark: Benchmark) -> str | None:
        of_own = filter(None, map(_why_own_unbuildable, benchmark.plugins.values()))
        return why_lacking(tuple(benchmark.libraries)) or next(of_own, None)

    return {each: reason for each in benchmarks if (reason := reason_for(each))}


def _why_own_unbuildable(plugin: Plugin) -> str | None:
    """Checks the needs of a user's plug-in, without running any command from the user's files."""
    if (own := plugin.own) is None:
        return None
    for tool in own.tools:
        if not shutil.which(Path(own.folder, tool) if "/" in tool else tool):
            return f"The tool {tool} was not found. Install it, or see `spbench configure`."
    for name in own.packages:
        if subprocess.run(["pkg-config", "--exists", "--", name], check=False).returncode:
            return f"pkg-config does not know {name}. Install it, or set PKG_CONFIG_PATH."
    compiler = find_compiler()
    folders = [each.include_dir for each in find_libraries(plugin.libraries, compiler)]
    folders += [*compiler.include_dirs, *_folders(*HEADER_VARIABLES)]
    for header in own.headers:
        if not any(_readable(folder / header) for folder in folders):
            return f"The header {header} was not found. Install it, or put it on CPATH."
    return None


def why_unbuildable(libraries: Iterable[str]) -> str | None:
    try:
        compiler = find_compiler()
    except UsageError as error:
        return str(error)
    if python_headers() is None:
        return "Python's C headers were not found (no Python.h). Run `spbench install`."
    wanted = (known_libraries()[name] for name in libraries)
    return next((why_missing(each) for each in wanted if not find_library(each, compiler)), None)
