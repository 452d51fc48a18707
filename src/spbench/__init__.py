"""Build and measure stream-processing pipelines. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from spbench._util.errors import SpbenchError, UsageError
from spbench._version import __version__

if TYPE_CHECKING:
    from spbench._api.catalog import benchmarks
    from spbench._api.compare import compare
    from spbench._api.explaining import explain
    from spbench._api.history import history
    from spbench._api.pacing import paced
    from spbench._api.plots import export, plot, report
    from spbench._api.programs import records, serve
    from spbench._api.running import campaign, run, sustain, tune
    from spbench._api.tables import (
        load,
        operators,
        percentiles,
        sources,
        summarize,
        switches,
        trace,
        traces,
    )

__all__ = [
    "SpbenchError",
    "UsageError",
    "__version__",
    "benchmarks",
    "campaign",
    "compare",
    "explain",
    "export",
    "history",
    "load",
    "operators",
    "paced",
    "percentiles",
    "plot",
    "records",
    "report",
    "run",
    "serve",
    "sources",
    "summarize",
    "sustain",
    "switches",
    "trace",
    "traces",
    "tune",
]
_MODULES = (
    "tables",
    "plots",
    "running",
    "catalog",
    "compare",
    "explaining",
    "history",
    "pacing",
    "programs",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports a function when it is first used, since every command imports this package."""
        from importlib import import_module

        for module in _MODULES if name in __all__ else ():
            if function := getattr(import_module(f"spbench._api.{module}"), name, None):
                return globals().setdefault(name, function)
        raise AttributeError(f"module 'spbench' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
