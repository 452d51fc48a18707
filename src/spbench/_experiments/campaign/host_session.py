"""One host's side of a campaign: its builds and inputs, their hashes, and a run at a time."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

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
    """One run at a time, whichever of this user's campaigns or workers asks."""
    name = hashlib.sha256(os.fsencode(host_name())).hexdigest()[:12]
    return locked(
        Path(tempfile.gettempdir(), f"spbench-{os.getuid()}-{name}.lock"),
        lambda: observer.begin("Waiting for another campaign's run on this host"),
    )


@dataclass(frozen=True)
class HostInfo:
    """What a prepared host says of itself."""

    name: str
    machine_id: str
    fingerprints: dict[str, str]  # by lineage: a hash of the build, a dash, and one of the input


class HostSession:
    """It can be pickled between runs, and stores none."""

    def __init__(self, planned: Sequence[tuple[str, RunSpec]], observer: Observer) -> None:
        """Each comes with its lineage."""
        self._hashes: dict[tuple[Path, int, int], bytes] = {}
        specs = [spec for _, spec in planned]
        self._session = Session(Plan(specs), None, observer)
        fingerprints = {key: self._fingerprint(spec) for key, spec in dict(planned).items()}
        self.facts = HostInfo(host_name(), describe_machine()["machine_id"], fingerprints)

    def try_out(self, spec: RunSpec) -> None:
        """Raises UsageError for a file or a parameter that only the application can judge."""
        self._session.try_set_up(spec)

    def run(self, spec: RunSpec, lineage: str, title: str, keep: Callable[[Record], None]) -> None:
        """`keep` gets the run, before a Ctrl-C is let through."""
        if self._fingerprint(spec) != self.facts.fingerprints[lineage]:
            raise ChangedInputError(
                f"an input of {spec.benchmark} has changed since the campaign began. Put it back, "
                "or give -changed, and run the campaign again."
            )

        with self._session.sending_to(keep):
            if paced := with_absolute_rate(self._session, spec):
                self._session.run(paced, title)

    def _hash_of(self, file: Path) -> bytes:
        status = file.stat()
        if (key := (file, status.st_size, status.st_ctime_ns)) not in self._hashes:
            with file.open("rb") as opened:
                self._hashes[key] = hashlib.file_digest(opened, "sha256").digest()
        return self._hashes[key]

    def _fingerprint(self, spec: RunSpec) -> str:
        """Of contents, so that neither a copy nor a rebuild of the same source is a change."""
        read: list[object] = []
        try:
            for source in self._session.inputs_of(spec):
                read += [
                    source.items,
                    [source.tables[x] for x in sorted(source.tables) if "/" in x],
                ]
                for path in source.paths:
                    read += [
                        (str(x.relative_to(path)), self._hash_of(x)) for x in files_under(path)
                    ]
        except OSError as error:
            raise ChangedInputError(f"cannot read {error.filename}: {describe(error)}.") from None
        code = self._session.runner.code_of(benchmark_of(spec))
        parts = ([code["build"], code["libraries"]], read)
        return "-".join(hashlib.sha256(ascii(each).encode()).hexdigest()[:12] for each in parts)
