"""Which backend makes a benchmark's runs. Tests put a fake backend into this table."""

from spbench._execution.backends.backend import Backend
from spbench._execution.backends.mpi import MpiBackend
from spbench._execution.backends.native import NativeBackend
from spbench._execution.backends.program import ProgramBackend
from spbench._model.registry import Benchmark

BACKENDS: dict[str, Backend] = {
    "native": NativeBackend(),
    "mpi": MpiBackend(),
    "program": ProgramBackend(),
}


def backend_of(benchmark: Benchmark) -> Backend:
    return BACKENDS[benchmark.adapter.backend]
