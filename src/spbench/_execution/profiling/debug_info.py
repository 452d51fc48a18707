"""Builds the user's plug-ins so that a profile can name the functions that were inlined."""

import dataclasses
from typing import TypeVar

from msgspec.structs import replace

from spbench._model.registry import Benchmark, Plugin
from spbench._util import paths

_Plugin = TypeVar("_Plugin", bound=Plugin)
# The flags change no instruction. They are not always on, since with them an edited comment would
# change the library's hash, and a campaign would take that for another build.
_FLAGS = ("-g1", f"-fdebug-prefix-map={paths.CSRC}=spbench")


def _with_flags(plugin: _Plugin) -> _Plugin:
    if not (own := plugin.own):
        return plugin
    return replace(plugin, own=replace(own, flags=(*_FLAGS, *own.flags)))


def with_debug_info(benchmark: Benchmark) -> Benchmark:
    """A user's operator is usually one small function, which is inlined into a template's loop."""
    return dataclasses.replace(
        benchmark,
        application=_with_flags(benchmark.application),
        adapter=_with_flags(benchmark.adapter),
        operator_copy=benchmark.operator_copy and _with_flags(benchmark.operator_copy),
    )
