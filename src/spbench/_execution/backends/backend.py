"""The interface between the runner and whatever makes a run."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from spbench._catalog.registry import build
from spbench._execution.backends.protocol import Ending, Job, Progress, Summary
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec


class RunRequest(NamedTuple):
    spec: RunSpec
    benchmark: Benchmark
    job: Job
    interrupted: Callable[[], bool]  # The backend stops the run soon after this returns True.
    on_progress: Callable[[Progress], None]
    on_log: Callable[[bytes], None]


@dataclass
class Outcome:
    ending: Ending | None = None  # A run that crashed or was killed has no ending.
    started: bool = False  # The run got as far as starting its clock.
    trace: list[Row] = field(default_factory=list)
    source_traces: dict[int, list[Row]] = field(default_factory=dict)
    switches: list[Row] = field(default_factory=list)
    stopped_by: Literal["timeout", "interrupted"] | None = None
    exit_code: int = 0  # It is negative for a signal.
    garbled: bool = False  # Something wrote into the middle of a report.
    log: bytes = b""
    diagnosis: str | None = None  # The backend knows that this is why the run ended badly.
    cores_by_host: Counter[str] = field(default_factory=Counter)  # It is empty for one process.
    machine: Row = field(default_factory=dict)  # These facts are added to the run's provenance.
    files: dict[str, bytes] = field(default_factory=dict)  # These go in the run's folder.

    @property
    def summary(self) -> Summary | None:
        return self.ending["summary"] if self.ending else None


class Backend(ABC):
    """A backend keeps no state, so that a session can be pickled between runs."""

    def build(self, benchmarks: Iterable[Benchmark], observer: Observer) -> dict[str, Path]:
        """Makes the benchmarks ready to run. Returns the file of each of their build targets."""
        return build(benchmarks, observer)

    def prepare_profile(self, benchmarks: list[Benchmark]) -> list[Benchmark]:
        """The benchmarks as -profile has them built. Raises UsageError if none can be profiled."""
        return benchmarks

    @abstractmethod
    def run(self, request: RunRequest) -> Outcome:
        """Makes one run. A run that fails is an outcome, and not an exception."""
