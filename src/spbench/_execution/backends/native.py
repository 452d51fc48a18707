"""The backend that makes a run in one child process."""

import sys
from pathlib import Path

from spbench._execution.backends.backend import Backend, Outcome, RunRequest
from spbench._execution.backends.process import run_child
from spbench._execution.profiling.debug_info import with_debug_info
from spbench._execution.profiling.perf import check_perf
from spbench._model.registry import Benchmark
from spbench._toolchain.library_list import known_libraries

CHILD = [sys.executable, "-I", "-S", str(Path(__file__).with_name("child.py"))]


def environment_for(benchmark: Benchmark, wait: str | None) -> dict[str, str]:
    """The variables that the run's libraries need, and those for its PPI's wait policy."""
    known = known_libraries()
    of_ppi = (known[name].wait_environment for name in benchmark.adapter.libraries)
    wanted = [known[name].environment for name in benchmark.libraries]
    wanted += [each.get(wait or "", {}) for each in of_ppi]
    return {name: value for each in wanted for name, value in each.items()}


class NativeBackend(Backend):
    def prepare_profile(self, benchmarks: list[Benchmark]) -> list[Benchmark]:
        check_perf()
        return [with_debug_info(each) for each in benchmarks]

    def run(self, request: RunRequest) -> Outcome:
        return run_child(
            request,
            [*request.spec.executor, *CHILD],
            environment_for(request.benchmark, request.spec.wait),
        )
