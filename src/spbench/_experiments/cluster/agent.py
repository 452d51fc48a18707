"""The agent is the process in which a host of a cluster carries out one step of a campaign.

The agent reads a pickled step and its arguments from standard input, and writes a pickled Reply.
The end of its input interrupts it.
"""

import os
import pickle
import signal
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

from spbench._catalog.registry import registry
from spbench._experiments.campaign.host_session import Assignment, HostInfo, HostSession, host_lock
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._toolchain.libraries import why_unavailable
from spbench._util.errors import SpbenchError, describe
from spbench._util.files import replacing


@dataclass
class Reply:
    value: object = None
    error: BaseException | None = None
    records: list[Record] = field(default_factory=list)  # A step that fails may have records too.
    notices: list[str] = field(default_factory=list)


class NoticeCollector(Observer):
    def __init__(self) -> None:
        self.notices: list[str] = []

    def notice(self, message: str) -> None:
        self.notices.append(message)


class Agent:
    """Each public method is a step. The host's session is kept in a file between steps."""

    def __init__(self, root: Path) -> None:
        self.reply, self.observer = Reply(), NoticeCollector()
        self._file = root / ".session.pickle"

    def why_unavailable(self, names: list[str]) -> dict[str, str | None]:
        """Why each benchmark cannot be built here, or None if it can."""
        known, faults = registry().by_name, " ".join(registry().faults.values())
        return {x: why_unavailable(known[x]) if x in known else faults or "unknown" for x in names}

    def prepare(self, planned: list[tuple[str, RunSpec]]) -> HostInfo:
        self._session = HostSession(planned, self.observer, results=None)
        self._save()
        return self._session.info

    def check_inputs(self, specs: list[RunSpec]) -> None:
        self._session, self.observer = pickle.loads(self._file.read_bytes())
        for spec in specs:
            self._session.try_set_up(spec)

    def run(self, run: Assignment) -> None:
        self._session, self.observer = pickle.loads(self._file.read_bytes())
        self._session.make(run, "", self.reply.records.append)
        self._save()

    def _save(self) -> None:
        self.reply.notices, self.observer.notices = self.observer.notices, []
        with replacing(self._file) as draft:
            draft.write_bytes(pickle.dumps((self._session, self.observer)))


def _interrupt_at_end_of_input() -> None:
    while os.read(0, 1):
        pass
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    step, *arguments = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_at_end_of_input, daemon=True).start()
    agent = Agent(Path(sys.argv[1]))
    try:
        with host_lock(agent.observer):
            agent.reply.value = getattr(agent, step)(*arguments)
    except (SpbenchError, KeyboardInterrupt) as error:
        agent.reply.error = error
    except OSError as error:
        agent.reply.error = SpbenchError(f"{error.filename}: {describe(error)}.")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        replies.write(pickle.dumps(agent.reply))
        replies.flush()
    finally:
        os._exit(0)
