"""The native module in this process, for what needs no run: the pacer, and a pattern's graph."""

from types import ModuleType

from spbench._catalog.registry import build
from spbench._execution.backends.child import load_module
from spbench._model.observer import Observer
from spbench._toolchain.cmake_input import NATIVE
from spbench._toolchain.compiler import find_compiler
from spbench._toolchain.libraries import runtime_links, why_unbuildable
from spbench._util.errors import SpbenchError, UsageError

# A process can load the module's types only once, so it keeps the first build.
_loaded: list[ModuleType] = []


def native_module(observer: Observer) -> ModuleType:
    if not _loaded:
        if reason := why_unbuildable(()):
            raise UsageError(reason)
        try:
            _loaded.append(load_module(str(build((), observer)[NATIVE])))
        except ImportError as error:
            if not (runtime := runtime_links(find_compiler())):
                raise
            raise SpbenchError(
                f"this Python has already loaded an older C++ runtime ({error}). "
                f"Start it with LD_PRELOAD={runtime[0]}"
            ) from None
    return _loaded[0]
