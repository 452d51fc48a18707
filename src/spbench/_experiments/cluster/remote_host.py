"""One host of a cluster, through one of its workers."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from spbench._experiments.campaign.errors import AgentDiedError, LostError
from spbench._experiments.campaign.host_session import HostInfo
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.cluster.connection import Link
from spbench._experiments.cluster.file_staging import (
    MIRROR,
    Package,
    StagedFiles,
    bring_back,
    there,
)
from spbench._experiments.cluster.reply import Reply
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._util.errors import SpbenchError, describe
from spbench._version import __version__

_PIECE_BYTES = 8 << 20


def _pieces(name: str, package: Package) -> Iterator[tuple[str, int, int, bytes]]:
    mode = package.source.stat().st_mode & 0o777
    if package.contents is not None:
        yield name, mode, 0, package.contents
        return
    with package.source.open("rb") as file:
        while data := file.read(_PIECE_BYTES):
            yield name, mode, file.tell() - len(data), data
        if not file.tell():
            yield name, mode, 0, b""


class RemoteHost:
    facts: HostInfo  # once it is prepared

    def __init__(self, link: Link, worker: str, campaign_key: str, observer: Observer) -> None:
        self._link, self.worker, self._observer = link, worker, observer
        try:
            version, self.name, self._root, self.cores = link.ask(worker, "describe", campaign_key)
        except ImportError:
            version = None
        if version != __version__:
            has = f"spbench {version}" if version else "no spbench"
            raise SpbenchError(f"the worker {worker} has {has}. Install {__version__} there.")
        self.missing: dict[str, str | None] = {}  # why it cannot build each benchmark
        self._environment: dict[str, str] = {}

    def receive(self, shipment: StagedFiles, benchmarks: list[str]) -> None:
        self.stop()  # what a command that was killed has left running
        try:
            self._send(shipment.packages(self._root))
        except OSError as error:
            raise SpbenchError(
                f"cannot send {error.filename or 'files'} to {self.name}: {describe(error)}."
            ) from None
        if changed := shipment.changed():
            raise SpbenchError(f"{changed} has changed since the campaign began.")
        self._environment = {
            "SPBENCH_SHIPPED_TO": self._root,
            "SPBENCH_HOME": f"{self._root}{shipment.home}",
            "SPBENCH_INPUT_MIRROR": self._root + MIRROR,
        }
        self.missing = self._step("survey", benchmarks)

    def _send(self, packages: dict[str, Package]) -> None:
        stamps = {name: each.stamp for name, each in packages.items()}
        load, size = [], 0
        for name in self._link.call(self.worker, "lacking", self._root, stamps):
            for piece in _pieces(name, packages[name]):
                load.append(piece)
                if (size := size + len(piece[-1])) >= _PIECE_BYTES:
                    self._link.call(self.worker, "put", self._root, load)
                    load, size = [], 0
        self._link.call(self.worker, "put", self._root, load)
        self._link.call(self.worker, "note_stamps", self._root, stamps)

    def prepare(self, campaign: Campaign) -> None:
        planned = [
            (each.identity.lineage, there(each.spec, self._root))
            for each in campaign.configurations
            if not self.missing[each.spec.benchmark]
        ]
        self.facts = self._step("prepare", planned)

    def try_out(self, specs: list[RunSpec]) -> None:
        if specs:
            self._step("try_out", [there(spec, self._root) for spec in specs])

    def make(self, spec: RunSpec, lineage: str, keep: Callable[[Record], None]) -> None:
        self._step("run", there(spec, self._root), lineage, keep=keep)

    def stop(self) -> None:
        with suppress(LostError):
            self._link.ask(self.worker, "stop", self._root)

    def _step(self, *request: object, keep: Callable[[Record], None] | None = None) -> Any:  # noqa: ANN401
        code, said = self._link.call(
            self.worker, "act", self._root, self._environment, pickle.dumps(request)
        )
        if code < 0:
            raise AgentDiedError(f"on {self.name}, signal {-code} ended spbench itself.")
        if code != 0 or not said:
            raise SpbenchError(
                f"{self.name}: spbench failed there. The worker's log has the cause."
            )
        reply: Reply = pickle.loads(said)
        for notice in reply.notices:
            self._observer.notice(f"{self.name}: {notice.replace(self._root, '')}")
        for record in reply.records if keep else ():
            bring_back(record, self._root)
            keep(record)  # type: ignore[misc]
        if isinstance(reply.error, SpbenchError):
            raise type(reply.error)(f"on {self.name}: {str(reply.error).replace(self._root, '')}")
        if reply.error:
            raise LostError
        return reply.value
