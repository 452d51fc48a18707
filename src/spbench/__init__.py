"""Build and measure C++ stream-processing pipelines. Only the names in `__all__` are public."""

from spbench._api import load, run, trace
from spbench._errors import SpbenchError, UsageError
from spbench._version import __version__

__all__ = ["SpbenchError", "UsageError", "__version__", "load", "run", "trace"]
