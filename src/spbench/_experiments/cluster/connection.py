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
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from spbench._experiments.campaign.errors import LostError
from spbench._util.errors import SpbenchError, UsageError

_DASK_LOGGERS = ("distributed", "distributed.client", "distributed.core", "tornado.application")
_CONNECT_S = 4
_ANSWER_S = 20
_POLL_S = 0.2
_GRACE_S = 3  # A run that is stopped has this long to send its record.


def _dispatcher() -> Callable[[str, bytes], bytes]:
    """Dask sends a local function by value, so the scheduler needs no spbench."""

    def dispatch(name: str, arguments: bytes) -> bytes:
        from spbench._experiments.cluster import worker

        return pickle.dumps(getattr(worker, name)(*pickle.loads(arguments)))

    return dispatch


class Connection:
    def __init__(self, client: Any, address: str) -> None:  # noqa: ANN401
        self._client, self._address = client, address
        self.workers: set[str] = set()
        self._give_up_at = float("inf")
        self.ending = threading.Event()

    def refresh_workers(self) -> list[str]:
        """Returns the workers' addresses. Calls on a worker that has gone then raise LostError."""
        try:
            cores = self._client.sync(self._client.scheduler.ncores, callback_timeout=60)
            self.workers = set(cores)
        except (OSError, RuntimeError, AttributeError):
            self.workers = set()
            raise SpbenchError(
                f"-cluster {self._address}: the scheduler no longer answers. The same command goes "
                "on from here."
            ) from None
        return sorted(self.workers)

    def end(self) -> None:
        self._give_up_at = time.monotonic() + _GRACE_S
        self.ending.set()

    def ask(self, worker: str, name: str, *arguments: object) -> Any:  # noqa: ANN401
        """Calls a quick function of worker.py, without waiting behind the worker's tasks."""
        start = partial(self._client.run, _dispatcher(), name, pickle.dumps(arguments))
        try:
            answers = self._wait(worker, partial(start, workers=[worker]), _ANSWER_S)
            return pickle.loads(answers[worker])
        except (OSError, KeyError, RuntimeError, AttributeError):
            raise LostError from None

    def _wait(self, worker: str, start: Callable[[], Awaitable[Any]], timeout_s: float) -> Any:  # noqa: ANN401
        """Waits without Dask's timeouts. `Client.run` has none, and the timeout of `Future.result`
        cancels a transfer that the calls of other hosts may share."""

        async def run() -> Any:  # noqa: ANN401
            return await start()

        deadline = time.monotonic() + timeout_s
        answer = asyncio.run_coroutine_threadsafe(run(), self._client.loop.asyncio_loop)
        with suppress(futures.CancelledError, asyncio.CancelledError):
            while worker in self.workers and time.monotonic() < min(deadline, self._give_up_at):
                if futures.wait([answer], _POLL_S).done:
                    return answer.result()
        raise LostError

    def call(self, worker: str, name: str, *arguments: object) -> Any:  # noqa: ANN401
        """Calls a function of worker.py as a task, under a new key so that Dask caches nothing."""
        from distributed import KilledWorker

        if self.ending.is_set():
            raise LostError
        key, pickled = f"spbench-{name}-{uuid.uuid4().hex}", pickle.dumps(arguments)
        try:
            future = self._client.submit(_dispatcher(), name, pickled, key=key, workers=[worker])
        except Exception:  # Dask has no special type of error for a lost scheduler.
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
def connect(address: str) -> Iterator[Connection]:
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
    with warnings.catch_warnings(), ExitStack() as on_exit:
        warnings.filterwarnings("ignore", "Sending large graph")
        # Dask logs a traceback for each failure that spbench reports in one line.
        for logger in map(logging.getLogger, _DASK_LOGGERS):
            on_exit.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        try:
            client = Client(**where, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError, KeyError) as error:
            cause = "no Dask scheduler answers there" if isinstance(error, OSError) else error
            raise UsageError(
                f"-cluster {address}: {cause}. The form is tcp://HOST:PORT, as `dask scheduler` "
                "prints it, or its scheduler file."
            ) from None
        try:
            yield Connection(client, address)
        finally:
            with suppress(OSError):
                client.close(timeout=_CONNECT_S)
