"""The list of plug-ins that csrc/CMakeLists.txt includes."""

import importlib.util
from collections.abc import Iterable, Mapping
from pathlib import Path

from spbench._model.registry import Plugin
from spbench._toolchain.compiler import Compiler
from spbench._toolchain.libraries import find_libraries, python_headers, runtime_links
from spbench._util import paths
from spbench._util.errors import SpbenchError

NATIVE = "native"  # This is the target of the pybind11 module.


def package_folder(name: str) -> Path:
    """The folder of a Python package, found without the time that an import takes."""
    found = importlib.util.find_spec(name)
    if found is None or found.origin is None:
        raise SpbenchError(f"the Python package {name} is missing. Install spbench again.")
    return Path(found.origin).parent


def _target(target: str, names: Iterable[str], options: list[str], libraries: list[str]) -> str:
    sources = [str(each) for name in names for each in paths.cpp_files(name)]
    lines = [f"spb_target({target}{' PROGRAM' * target.startswith('tool_')}"]
    for keyword, words in (("SOURCES", sources), ("OPTIONS", options), ("LIBRARIES", libraries)):
        lines.append(" ".join([f"  {keyword}", *(f"[==[{word}]==]" for word in words)]))
    return "\n".join(lines) + ")\n"


def plugin_list(compiler: Compiler, plugins: Mapping[str, Plugin]) -> str:
    """Lists every plug-in whose libraries are here, so the list does not depend on the command."""
    headers = [package_folder("pybind11") / "include", python_headers()]
    runtime = runtime_links(compiler)
    calls = [_target(NATIVE, ["bindings"], [f"-isystem{folder}" for folder in headers], runtime)]
    for target, plugin in plugins.items():
        found = find_libraries(plugin.libraries, compiler)
        if len(found) == len(plugin.libraries):
            options = [option for each in found for option in each.options]
            libraries = [link for each in found for link in each.link]
            calls.append(_target(target, plugin.source_list, options, [*libraries, *runtime]))
    return "".join(calls)
