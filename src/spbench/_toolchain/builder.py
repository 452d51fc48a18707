"""Builds the native module and the plug-ins, on and for this machine."""

import hashlib
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from spbench._model.observer import Observer
from spbench._model.registry import Plugin
from spbench._toolchain.cmake_input import NATIVE, package_folder, plugin_list
from spbench._toolchain.compiler import Compiler, find_compiler
from spbench._toolchain.libraries import loaded_prefix
from spbench._toolchain.tool import run_tool
from spbench._util import paths
from spbench._util.errors import SpbenchError, describe
from spbench._util.files import locked, replacing
from spbench._util.hardware import cpu_features, cpu_model, usable_cores

Plugins = Mapping[str, Plugin]  # The keys are build targets.
OWN = "own"  # The user's plug-ins are built in this subfolder.


def build_folder(compiler: Compiler) -> Path:
    """Each CPU and toolchain has its own folder, since a cluster's nodes share a home folder."""
    key = (compiler.command, compiler.name, compiler.flags, os.environ.get("LDFLAGS"))
    place = (cpu_model(), cpu_features(), sys.version, sys.prefix, str(paths.CSRC))
    # Packages keep their files' own dates, so Ninja would not see that one had been replaced.
    private = [prefix.packages] if (prefix := loaded_prefix(compiler)) else []
    digest = hashlib.sha256(ascii((key, place, *private)).encode()).hexdigest()[:12]
    return paths.cache() / "build" / f"{compiler.name.replace(' ', '-')}-{digest}"


@contextmanager
def _build_lock(folder: Path, observer: Observer) -> Iterator[int]:
    waiting = "Waiting for another spbench command to finish building"
    try:
        with locked(folder.parent / f"{folder.name}.lock", lambda: observer.begin(waiting)) as lock:
            yield lock
    except OSError as error:
        raise SpbenchError(
            f"cannot build in {folder}: {describe(error)}. SPBENCH_CACHE chooses another place."
        ) from None


def build_libraries(wanted: Plugins, built_in: Plugins, observer: Observer) -> dict[str, Path]:
    """Brings the native module and the wanted plug-ins up to date, and returns their files.

    CMake is told of all `built_in` plug-ins, so that its input does not depend on the command.
    """
    own = {target: plugin for target, plugin in wanted.items() if plugin.own}
    files = {target: f"{target}.so" for target in (NATIVE, *wanted) if target not in own}
    return _build(files, own, built_in, observer)


def build_program(target: str, built_in: Plugins, observer: Observer) -> Path:
    return _build({target: target}, {}, built_in, observer)[target]


def _build(
    files: Mapping[str, str], own: Plugins, built_in: Plugins, observer: Observer
) -> dict[str, Path]:
    compiler = find_compiler()
    folder = build_folder(compiler)
    began = False

    def on_step(done: int, total: int) -> None:
        nonlocal began
        if not began:
            names = (each.split("_", 1)[-1].removeprefix("own.") for each in (*files, *own))
            observer.begin(f"Building {', '.join(names)}")
        began = True
        observer.advance(done / total, f"{done} of {total} steps")

    def run_ninja(place: Path, targets: Iterable[str]) -> None:
        run_tool([_ninja(), "-C", str(place), f"-j{usable_cores()}", *targets], lock, on_step)

    with _build_lock(folder, observer) as lock:
        built = {target: folder / name for target, name in files.items()}
        if own:  # The user's code is built first, because an error is likeliest there.
            from spbench._toolchain.own_plugins import build_own

            built |= build_own(own, folder / OWN, compiler, observer, run_ninja)
        _configure(folder, compiler, built_in, lock)
        run_ninja(folder, files)
        if began:
            observer.end("done")
        return {target: _publish(file) for target, file in built.items()}


def _ninja() -> str:
    import ninja

    return str(Path(ninja.BIN_DIR) / "ninja")


def _configure(folder: Path, compiler: Compiler, built_in: Plugins, lock: int) -> None:
    configured = (folder / "configured").exists()
    plugins = os.fsencode(plugin_list(compiler, built_in))
    if not configured or (folder / "plugins.cmake").read_bytes() != plugins:
        folder.mkdir(exist_ok=True)
        with replacing(folder / "plugins.cmake") as draft:
            draft.write_bytes(plugins)
    if configured:
        return  # If the list has changed, Ninja runs CMake itself.
    shutil.rmtree(folder / "CMakeFiles", ignore_errors=True)  # An earlier try may have been killed.
    (folder / "CMakeCache.txt").unlink(missing_ok=True)
    settings = {
        "CMAKE_MAKE_PROGRAM": _ninja(),
        "CMAKE_CXX_COMPILER": ";".join(compiler.command),
        "CMAKE_CXX_FLAGS": shlex.join(compiler.flags),
        "CMAKE_CXX_EXTENSIONS": "OFF",
        "CMAKE_BUILD_TYPE": "",
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
        "SPB_PLUGINS": folder / "plugins.cmake",
    }
    cmake = package_folder("cmake") / "data" / "bin" / "cmake"
    command = [str(cmake), "-G", "Ninja", "-S", str(paths.CSRC), "-B", str(folder)]
    command += [f"-D{key}={value}" for key, value in settings.items()]
    run_tool(command, lock, lambda *_: None)
    (folder / "configured").touch()


def _publish(built: Path) -> Path:
    """Returns a copy that is named by its contents. Runs load it, as no later build touches it."""
    digest = hashlib.sha256(built.read_bytes()).hexdigest()[:16]
    copy = built.parent / "lib" / f"{built.stem}-{digest}{built.suffix}"
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        with replacing(copy) as draft:
            shutil.copy(built, draft)
    return copy


def cache_folder(library: Path) -> Path:
    """The folder in which one build of a plug-in may keep what it has computed."""
    return library.parents[1] / "cache" / library.stem


def clean(targets: Iterable[str] | None, observer: Observer) -> Path:
    """Removes what was built for the targets, or for None this machine's whole build folder."""
    folder = build_folder(find_compiler())
    with _build_lock(folder, observer):
        if targets is None and folder.exists():
            (folder / "configured").unlink(missing_ok=True)
            shutil.rmtree(folder)
        for target in targets or []:
            for place in (folder / OWN).glob(f"{target}-{'?' * 8}"):
                shutil.rmtree(place)
            (folder / f"{target}.so").unlink(missing_ok=True)
            for each in (folder / "CMakeFiles" / f"{target}.dir").rglob("*.o"):
                each.unlink()
    return folder
