"""One host's part of a campaign: it builds, prepares and hashes, and makes one run at a time."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from spbench._catalog.registry import benchmark_of
from spbench._execution.input_watch import short_hash
from spbench._execution.relative_rate import BaseRate, run_at_rate
from spbench._execution.session import Session
from spbench._execution.source_version import program_hash
from spbench._experiments.campaign.errors import ChangedInputError
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._planning.planner import Plan
from spbench._toolchain.provenance import describe_machine
from spbench._util.files import locked
from spbench._util.hardware import host_name


def host_lock(observer: Observer) -> AbstractContextManager[int]:
    """The lock that allows one run at a time, among all of this user's campaigns and workers."""
    name = hashlib.sha256(os.fsencode(host_name())).hexdigest()[:12]
    path = Path(tempfile.gettempdir(), f"spbench-{os.getuid()}-{name}.lock")
    return locked(path, lambda: observer.begin("Waiting for another campaign's run on this host"))


class HostInfo(NamedTuple):
    """A host that has built and prepared what the campaign needs."""

    name: str
    machine_id: str
    fingerprints: dict[str, str]  # Each setup has a hash of its build, a dash, and its input's.


class Assignment(NamedTuple):
    """One run that a host is to make."""

    spec: RunSpec
    setup: str
    redo_disturbed: int
    base: BaseRate | None  # A relative rate with no base has the host measure one.


class HostSession(Session):
    """A session that stores no run, and that can be pickled between runs."""

    def __init__(
        self, planned: Sequence[tuple[str, RunSpec]], observer: Observer, results: Path | None
    ) -> None:
        """Builds and prepares all that the planned runs need. Each run is paired with its setup.

        `results` is the campaign's results folder, if that is on this host.
        """
        super().__init__(Plan([spec for _, spec in planned]), results, observer)
        fingerprints = {setup: self._fingerprint(spec) for setup, spec in dict(planned).items()}
        self.info = HostInfo(host_name(), describe_machine()["machine_id"], fingerprints)

    def make(self, run: Assignment, title: str, store: Callable[[Record], None]) -> None:
        """Makes a run, and passes each try's record to `store` before a Ctrl-C is let through."""
        read = [path for source in self.inputs_of(run.spec) for path in source.paths]
        if change := self.watch.changed_file(read):
            raise ChangedInputError(
                f"an input of {run.spec.benchmark} has changed since the campaign began: {change}. "
                "Put it back, or give -changed, and run the campaign again."
            )
        self.redo = self.redo._replace(times=run.redo_disturbed)
        with self.sending_to(store):
            run_at_rate(self, run.spec, title, run.base)

    def _fingerprint(self, spec: RunSpec) -> str:
        """Only contents are hashed, so a copy, or a rebuild of the same source, is no change."""
        # The fingerprints that releases have stored do not cover the folders behind links.
        inputs = self.watch.contents(self.inputs_of(spec), with_linked_folders=False)
        code = self.runner.code_of(benchmark_of(spec))
        program = [program_hash(spec, benchmark_of(spec))] if spec.program else []
        return f"{short_hash([code['build'], code['libraries'], *program])}-{short_hash(inputs)}"
