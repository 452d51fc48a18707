"""The native module in this process, for what needs no run: the pacer, and a pattern's graph."""

from types import ModuleType

from spbench._build.builder import build
from spbench._build.cmake_input import NATIVE
from spbench._build.compiler import find_compiler
from spbench._build.libraries import runtime_links, why_unbuildable
from spbench._errors import SpbenchError, UsageError
from spbench._events import Observer
from spbench._run.child import load_module

_loaded: list[ModuleType] = []  # the first that was built: a process can load its types only once


def native_module(observer: Observer) -> ModuleType:
    if not _loaded:
        if reason := why_unbuildable(()):
            raise UsageError(reason)
        try:
            _loaded.append(load_module(str(build([], observer)[NATIVE])))
        except ImportError as error:
            if not (runtime := runtime_links(find_compiler())):
                raise
            raise SpbenchError(
                f"this Python has already loaded an older C++ runtime ({error}). "
                f"Start it with LD_PRELOAD={runtime[0]}"
            ) from None
    return _loaded[0]
