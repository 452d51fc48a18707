"""The parent's side of a run: starts the child, listens to it, and sees that it ends."""

import json
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from spbench._run.launch import Launch
from spbench._run.protocol import MARK, Ending, Job, Progress, Report

_LOOK_EVERY_S = 0.05
_GRACE_S = 0.4  # between asking a child to stop and killing it
_LAUNCHER_GRACE_S = 2.0  # the same for a launcher, which has other hosts to reach
_LOG_BYTES = 1 << 20


@dataclass
class Outcome:
    ending: Ending | None = None
    progress: Progress | None = None  # the last that was heard
    trace: list[dict[str, float | None]] = field(default_factory=list)
    source_traces: dict[int, list[dict[str, float | None]]] = field(default_factory=dict)
    switches: list[dict[str, Any]] = field(default_factory=list)
    stopped_by: Literal["timeout", "interrupted"] | None = None
    exit_code: int = 0  # negative for a signal
    garbled: bool = False  # something wrote into the middle of a report
    log: bytes = b""


class _Listener:
    def __init__(
        self,
        outcome: Outcome,
        on_progress: Callable[[Progress], None],
        on_log: Callable[[bytes], None] | None,
    ) -> None:
        self._on_log = on_log
        self._outcome = outcome
        self._on_progress = on_progress
        self._unfinished_line = b""

    def log(self, data: bytes) -> None:
        self._outcome.log = (self._outcome.log + data)[-_LOG_BYTES:]
        if self._on_log and data:
            self._on_log(data)

    def output(self, data: bytes) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        for line in lines:
            other, mark, text = line.partition(MARK.encode())
            self.log(other if mark else other + b"\n")  # an executor's own output
            if mark:
                self._report(text)

    def _report(self, text: bytes) -> None:
        try:
            report: Report = json.loads(text)
        except ValueError:
            self._outcome.garbled = True
            return
        self._outcome.progress = report["progress"]
        self._outcome.trace += report["progress"]["rows"]
        for source, rows in enumerate(report["progress"]["source_rows"]):
            self._outcome.source_traces.setdefault(source, []).extend(rows)
        self._outcome.switches += report["progress"]["switches"]
        self._outcome.ending = report.get("ending")
        self._on_progress(report["progress"])


def run_child(
    job: Job,
    launch: Launch,
    *,
    timeout_s: float | None,
    interrupted: Callable[[], bool],
    on_progress: Callable[[Progress], None],
    on_log: Callable[[bytes], None] | None,
) -> Outcome:
    outcome = Outcome()
    listener = _Listener(outcome, on_progress, on_log)
    deadline = time.monotonic() + (timeout_s or float("inf"))
    # In a group of its own, Ctrl-C reaches only the parent, and one kill takes an executor too.
    with (
        subprocess.Popen(
            launch.command,
            env={**os.environ, **launch.environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            process_group=0,
        ) as child,
        selectors.DefaultSelector() as pipes,
    ):
        try:
            for pipe, reader in ((child.stdout, listener.output), (child.stderr, listener.log)):
                pipes.register(pipe.fileno() if pipe else -1, selectors.EVENT_READ, reader)
            text = json.dumps(job)
            _tell(child, f"{len(text)} {text}")
            while child.poll() is None:
                if outcome.stopped_by is None and (interrupted() or time.monotonic() > deadline):
                    outcome.stopped_by = "interrupted" if interrupted() else "timeout"
                    deadline = time.monotonic() + _GRACE_S
                    _tell(child, "stop")
                elif time.monotonic() > deadline:
                    break
                if pipes.get_map():
                    _listen(pipes, _LOOK_EVERY_S)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_LOOK_EVERY_S)
        finally:
            if launch.of_ranks:
                _end_launcher(child)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        outcome.exit_code = child.wait()
        while _listen(pipes, 0):
            pass
    return outcome


def _end_launcher(child: subprocess.Popen[bytes]) -> None:
    """It ends its ranks, which are not in its group, and removes their shared memory."""
    if child.poll() is None:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait(_LAUNCHER_GRACE_S)


def _tell(child: subprocess.Popen[bytes], line: str) -> None:
    with suppress(BrokenPipeError):  # it has ended, and its exit code will say how
        left = f"{line}\n".encode()
        while child.stdin and left:  # a signal can cut a long write short
            left = left[child.stdin.write(left) :]


def _listen(pipes: selectors.BaseSelector, timeout_s: float) -> bool:
    ready = pipes.select(timeout_s)
    for key, _ in ready:
        if data := os.read(key.fd, 65536):
            key.data(data)
        else:
            pipes.unregister(key.fd)
    return bool(ready)
