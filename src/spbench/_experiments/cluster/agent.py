"""The process in which a host of a cluster takes one step of a campaign.

It reads a pickled step and its arguments from standard input, and writes a pickled Reply. The end
of its input interrupts it.
"""

import os
import pickle
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from spbench._catalog.registry import registry
from spbench._experiments.campaign.host_session import HostInfo, HostSession, host_lock
from spbench._experiments.cluster.reply import Notes, Reply
from spbench._model.run_spec import RunSpec
from spbench._toolchain.libraries import why_unavailable
from spbench._util.errors import SpbenchError, describe
from spbench._util.files import replacing


class Agent:
    def __init__(self, root: Path) -> None:
        self.reply = Reply()
        self._file = root / ".bench.pickle"
        self._notes = Notes()

    def survey(self, names: list[str]) -> dict[str, str | None]:
        """Why each benchmark cannot be built here, if it cannot."""
        known, faults = registry().by_name, " ".join(registry().faults.values())
        return {x: why_unavailable(known[x]) if x in known else faults or "unknown" for x in names}

    def prepare(self, planned: list[tuple[str, RunSpec]]) -> HostInfo:
        bench = HostSession(planned, self._notes)
        self._keep(bench)
        return bench.facts

    def try_out(self, specs: list[RunSpec]) -> None:
        bench = self._load()
        for spec in specs:
            bench.try_out(spec)

    def run(self, spec: RunSpec, lineage: str) -> None:
        bench = self._load()
        bench.run(spec, lineage, "", self.reply.records.append)
        self._keep(bench)

    def _load(self) -> HostSession:
        kept: tuple[HostSession, Notes] = pickle.loads(self._file.read_bytes())
        bench, self._notes = kept
        return bench

    def _keep(self, bench: HostSession) -> None:
        self.reply.notices, self._notes.notices = self._notes.notices, []
        with replacing(self._file) as draft:
            draft.write_bytes(pickle.dumps((bench, self._notes)))

    def take(self, step: str, *arguments: Any) -> None:  # noqa: ANN401
        try:
            with host_lock(self._notes):
                self.reply.value = getattr(self, step)(*arguments)
        except (SpbenchError, KeyboardInterrupt) as error:
            self.reply.error = error
        except OSError as error:
            self.reply.error = SpbenchError(f"{error.filename}: {describe(error)}.")
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _interrupt_at_end_of_input() -> None:
    while os.read(0, 1):
        pass
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    request = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_at_end_of_input, daemon=True).start()
    agent = Agent(Path(sys.argv[1]))
    agent.take(*request)
    try:
        replies.write(pickle.dumps(agent.reply))
        replies.flush()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
