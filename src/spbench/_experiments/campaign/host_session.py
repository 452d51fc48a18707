"""One host's part of a campaign: it builds, prepares and hashes, and makes one run at a time."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from spbench._catalog.registry import benchmark_of
from spbench._execution.relative_rate import with_absolute_rate
from spbench._execution.session import Session
from spbench._experiments.campaign.errors import ChangedInputError
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._planning.planner import Plan
from spbench._toolchain.provenance import describe_machine
from spbench._util.errors import describe
from spbench._util.files import files_under, locked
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


class HostSession(Session):
    """A session that stores no run, and that can be pickled between runs."""

    def __init__(self, planned: Sequence[tuple[str, RunSpec]], observer: Observer) -> None:
        """Builds and prepares all that the planned runs need. Each run is paired with its setup."""
        super().__init__(Plan([spec for _, spec in planned]), None, observer)
        self._file_hashes: dict[tuple[Path, int, int], bytes] = {}
        fingerprints = {setup: self._fingerprint(spec) for setup, spec in dict(planned).items()}
        self.info = HostInfo(host_name(), describe_machine()["machine_id"], fingerprints)

    def make(self, spec: RunSpec, setup: str, title: str, store: Callable[[Record], None]) -> None:
        """Makes a run, and passes its record to `store` before a Ctrl-C is let through."""
        if self._fingerprint(spec) != self.info.fingerprints[setup]:
            raise ChangedInputError(
                f"an input of {spec.benchmark} has changed since the campaign began. Put it back, "
                "or give -changed, and run the campaign again."
            )
        with self.sending_to(store):
            if paced := with_absolute_rate(self, spec):
                self.run(paced, title)

    def _hash_of(self, file: Path) -> bytes:
        status = file.stat()
        if (key := (file, status.st_size, status.st_ctime_ns)) not in self._file_hashes:
            with file.open("rb") as opened:
                self._file_hashes[key] = hashlib.file_digest(opened, "sha256").digest()
        return self._file_hashes[key]

    def _fingerprint(self, spec: RunSpec) -> str:
        """Only contents are hashed, so a copy, or a rebuild of the same source, is no change."""
        inputs: list[object] = []
        try:
            for source in self.inputs_of(spec):
                tables = [source.tables[x] for x in sorted(source.tables) if "/" in x]
                inputs += [source.items, tables]
                for path in source.paths:
                    for file in files_under(path):
                        inputs.append((str(file.relative_to(path)), self._hash_of(file)))
        except OSError as error:
            raise ChangedInputError(f"cannot read {error.filename}: {describe(error)}.") from None
        code = self.runner.code_of(benchmark_of(spec))
        parts = ([code["build"], code["libraries"]], inputs)
        return "-".join(hashlib.sha256(ascii(each).encode()).hexdigest()[:12] for each in parts)
