"""One host of a cluster, which is reached through one of its Dask workers."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

from spbench._experiments.campaign.errors import AgentDiedError, LostError
from spbench._experiments.campaign.host_session import Assignment, HostInfo
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.cluster import file_staging as staging
from spbench._experiments.cluster.agent import Reply
from spbench._experiments.cluster.connection import Connection
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._util import paths
from spbench._util.errors import SpbenchError, describe
from spbench._util.hardware import Cores
from spbench._version import __version__

_CHUNK_BYTES = 8 << 20


def _chunks(name: str, file: staging.StagedFile) -> Iterator[tuple[str, int, int, bytes]]:
    mode = file.source.stat().st_mode & 0o777
    with file.source.open("rb") if file.contents is None else BytesIO(file.contents) as opened:
        yield name, mode, 0, opened.read(_CHUNK_BYTES)  # Even an empty file has a chunk.
        while data := opened.read(_CHUNK_BYTES):
            yield name, mode, opened.tell() - len(data), data


class RemoteHost:
    info: HostInfo  # `prepare` sets this.

    def __init__(self, connection: Connection, worker: str, key: str, observer: Observer) -> None:
        """`key` names the campaign's folder on the host."""
        self._connection, self.worker, self._observer = connection, worker, observer
        try:
            version, self.name, self._root, cores = connection.ask(worker, "describe", key)
        except ImportError:
            version = None
        if version != __version__:
            has = f"spbench {version}" if version else "no spbench"
            raise SpbenchError(f"the worker {worker} has {has}. Install {__version__} there.")
        self.cores = Cores(*cores)
        self.missing: dict[str, str | None] = {}  # These say why benchmarks cannot be built here.
        self._environment = {
            "SPBENCH_SHIPPED_TO": self._root,
            "SPBENCH_HOME": f"{self._root}{paths.own().parent}",
            "SPBENCH_INPUT_MIRROR": self._root + staging.MIRROR,
        }

    def stage(self, files: staging.StagedFiles) -> None:
        """Sends the files that the host lacks, and asks which benchmarks it can build."""
        self.stop()  # A command that was killed may have left an agent running.
        try:
            self._send(files.for_host(self._root))
        except OSError as error:
            raise SpbenchError(
                f"cannot send {error.filename or 'files'} to {self.name}: {describe(error)}."
            ) from None
        if changed := files.changed():
            raise SpbenchError(f"{changed} has changed since the campaign began.")
        self.missing = self._step("why_unavailable", files.benchmarks)

    def _call(self, function: str, *arguments: object) -> Any:  # noqa: ANN401
        return self._connection.call(self.worker, function, self._root, *arguments)

    def _send(self, files: dict[str, staging.StagedFile]) -> None:
        stamps = {name: each.stamp for name, each in files.items()}
        batch, size = [], 0
        for name in self._call("missing_files", stamps):
            for chunk in _chunks(name, files[name]):
                batch.append(chunk)
                if (size := size + len(chunk[-1])) >= _CHUNK_BYTES:
                    self._call("write_chunks", batch)
                    batch, size = [], 0
        self._call("write_chunks", batch)
        self._call("save_stamps", stamps)

    def prepare(self, campaign: Campaign) -> None:
        buildable = (x for x in campaign.configurations if not self.missing[x.spec.benchmark])
        planned = [(x.identity.setup, staging.with_root(x.spec, self._root)) for x in buildable]
        self.info = self._step("prepare", planned)

    def check_inputs(self, specs: list[RunSpec]) -> None:
        self._step("check_inputs", [staging.with_root(spec, self._root) for spec in specs])

    def make(self, run: Assignment, store: Callable[[Record], None]) -> None:
        self._step("run", run._replace(spec=staging.with_root(run.spec, self._root)), store=store)

    def stop(self) -> None:
        with suppress(LostError):
            self._connection.ask(self.worker, "stop", self._root)

    def _step(self, *request: object, store: Callable[[Record], None] = lambda _: None) -> Any:  # noqa: ANN401
        """Has an agent carry out a step. `request` is the name and arguments of Agent's method."""
        code, output = self._call("run_agent", self._environment, pickle.dumps(request))
        if code < 0:
            raise AgentDiedError(f"on {self.name}, signal {-code} ended spbench itself.")
        if code != 0 or not output:
            raise SpbenchError(
                f"{self.name}: spbench failed there. The worker's log has the cause."
            )
        reply: Reply = pickle.loads(output)
        for notice in reply.notices:
            self._observer.notice(f"{self.name}: {notice.replace(self._root, '')}")
        for record in reply.records:
            for each in (record, *record.sources):
                each.row = staging.without_root(each.row, self._root)
                each.spec = staging.without_root(each.spec, self._root)
            store(record)
        if isinstance(reply.error, SpbenchError):
            raise type(reply.error)(f"on {self.name}: {str(reply.error).replace(self._root, '')}")
        if reply.error:
            raise LostError
        return reply.value
