"""Build and measure C++ stream-processing pipelines. Only the names in `__all__` are public."""

from spbench._api.compare import compare
from spbench._api.explaining import explain
from spbench._api.history import history
from spbench._api.pacing import paced
from spbench._api.plots import export, plot, report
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
from spbench._util.errors import SpbenchError, UsageError
from spbench._version import __version__

__all__ = [
    "SpbenchError",
    "UsageError",
    "__version__",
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
    "report",
    "run",
    "sources",
    "summarize",
    "sustain",
    "switches",
    "trace",
    "traces",
    "tune",
]
