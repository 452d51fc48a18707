"""The connection to a Dask scheduler, and calls on one of its workers."""

import asyncio
import logging
import os
import pickle
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Awaitable, Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from spbench._experiments.campaign.errors import LostError
from spbench._util.errors import SpbenchError, UsageError

_CONNECT_S = 4
_ANSWER_S = 20
_LOOK_EVERY_S = 0.2
_GRACE_S = 3  # for a stopped run to come back


def _carrier() -> Callable[[str, bytes], bytes]:
    """A local function is sent by value, so the scheduler needs no spbench."""

    def carry(name: str, arguments: bytes) -> bytes:
        import pickle

        from spbench._experiments.cluster import worker

        return pickle.dumps(getattr(worker, name)(*pickle.loads(arguments)))

    return carry


class Link:
    def __init__(self, client: Any, address: str) -> None:  # noqa: ANN401
        self._client, self._address = client, address
        self._workers: set[str] = set()
        self._give_up_at = float("inf")
        self.ending = threading.Event()

    def look(self) -> list[str]:
        """The workers' addresses. Calls on any that has gone then end."""
        try:
            self._workers = set(
                self._client.sync(self._client.scheduler.ncores, callback_timeout=60)
            )
        except (OSError, RuntimeError, AttributeError):
            self._workers = set()
            raise SpbenchError(
                f"-cluster {self._address}: the scheduler no longer answers. The same command goes "
                "on from here."
            ) from None
        return sorted(self._workers)

    def check(self, worker: str) -> None:
        if worker not in self._workers:
            raise LostError

    def end(self) -> None:
        self._give_up_at = time.monotonic() + _GRACE_S
        self.ending.set()

    def ask(self, worker: str, name: str, *arguments: object) -> Any:  # noqa: ANN401
        """A quick function of worker.py, which does not wait behind the worker's tasks."""
        call = (_carrier(), name, pickle.dumps(arguments))
        try:
            answers = self._wait(
                worker, lambda: self._client.run(*call, workers=[worker]), _ANSWER_S
            )
            return pickle.loads(answers[worker])
        except (OSError, KeyError, RuntimeError, AttributeError):
            raise LostError from None

    def _wait(self, worker: str, start: Callable[[], Awaitable[Any]], most_s: float) -> Any:  # noqa: ANN401
        """Dask's own timeouts will not do. `run` has none, and that of `result` cancels a transfer
        that the calls of other hosts may share."""

        async def run() -> Any:  # noqa: ANN401
            return await start()

        deadline = time.monotonic() + most_s
        answer = asyncio.run_coroutine_threadsafe(run(), self._client.loop.asyncio_loop)
        with suppress(futures.CancelledError, asyncio.CancelledError):
            while worker in self._workers and time.monotonic() < min(deadline, self._give_up_at):
                if futures.wait([answer], _LOOK_EVERY_S).done:
                    return answer.result()
        raise LostError

    def call(self, worker: str, name: str, *arguments: object) -> Any:  # noqa: ANN401
        """The same as a task. Its key is new, or Dask would answer a repetition from its cache."""
        from distributed import KilledWorker

        if self.ending.is_set():
            raise LostError
        key = f"spbench-{name}-{uuid.uuid4().hex}"
        try:
            future = self._client.submit(
                _carrier(), name, pickle.dumps(arguments), key=key, workers=[worker]
            )
        except Exception:  # a client that has lost its scheduler has no type of error of its own
            if self._client.status == "running":
                raise
            raise LostError from None
        try:
            return pickle.loads(self._wait(worker, lambda: future, float("inf")))
        except KilledWorker:
            raise LostError from None
        finally:
            future.release()


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Its log has a traceback for each thing that is reported here in one line."""
    names = ("distributed", "distributed.client", "distributed.core", "tornado.application")
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def connect(address: str) -> Iterator[Link]:
    """`address` may be a scheduler's file."""
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            f"-cluster needs Dask, the extra `cluster`: {sys.executable} -m pip install distributed"
        ) from None
    is_file = address.endswith(".json") or os.path.isfile(address)  # noqa: PTH113
    if is_file and not Path(address).is_file():
        raise UsageError(f"-cluster {address}: there is no such file. Has the scheduler started?")
    where = {"scheduler_file" if is_file else "address": address}
    with _quiet_dask():
        try:
            client = Client(**where, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError, KeyError) as error:
            cause = "no Dask scheduler answers there" if isinstance(error, OSError) else error
            raise UsageError(
                f"-cluster {address}: {cause}. The form is tcp://HOST:PORT, as `dask scheduler` "
                "prints it, or its scheduler file."
            ) from None
        try:
            yield Link(client, address)
        finally:
            with suppress(OSError):
                client.close(timeout=_CONNECT_S)
