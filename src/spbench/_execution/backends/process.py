"""The parent's side of a run: starts the child, listens to it, and sees that it ends."""

import json
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any, cast

from spbench._execution.backends.backend import Outcome, RunRequest
from spbench._execution.backends.disturbance import (
    OtherPrograms,
    empty_unsettled,
    judge_disturbance,
)
from spbench._execution.backends.protocol import MARK, Report
from spbench._execution.profiling.perf import AFTER_A_LINE, PerfRecord, attach
from spbench._execution.profiling.profile import make_profile, sampling_rate_hz

_POLL_S = 0.05
_GRACE_S = 0.4  # A child that is asked to stop has this long before it is killed.
_LOG_BYTES = 1 << 20


class _Listener:
    """Fills an outcome from what the child writes."""

    def __init__(
        self, outcome: Outcome, request: RunRequest, others: OtherPrograms, perf: PerfRecord | None
    ) -> None:
        self._outcome, self._request, self._others = outcome, request, others
        self._perf = perf
        self._unfinished_line = b""

    def log(self, data: bytes) -> None:
        self._outcome.log = (self._outcome.log + data)[-_LOG_BYTES:]
        if self._request.spec.debug and data:
            self._request.on_log(data)

    def output(self, data: bytes) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        for line in lines:
            other, mark, text = line.partition(MARK.encode())
            self.log(other if mark else other + b"\n")  # An executor has printed this.
            if mark:
                self._report(text)

    def _report(self, text: bytes) -> None:
        try:
            report: Report = json.loads(text)
        except ValueError:
            self._outcome.garbled = True
            return
        self._outcome.started = report["progress"]["started"]
        empty_unsettled(report["progress"]["rows"])
        self._outcome.trace += report["progress"]["rows"]
        for source, rows in enumerate(report["progress"]["source_rows"]):
            self._outcome.source_traces.setdefault(source, []).extend(rows)
        self._outcome.switches += report["progress"]["switches"]
        self._outcome.ending = report.get("ending")
        self._others.watch(report["progress"]["rows"])
        warming_up = report["progress"]["elapsed_s"] < self._request.spec.warmup_s
        if self._perf and (warming_up or not self._outcome.started):
            self._perf.stream.restart()
        self._request.on_progress(report["progress"])


def run_child(
    request: RunRequest, command: list[str], environment: Mapping[str, str], sigterm_s: float = 0
) -> Outcome:
    """A command that is still running at the end has `sigterm_s` between SIGTERM and SIGKILL."""
    outcome, interrupted, spec = Outcome(), request.interrupted, request.spec
    # The child has its own process group, so that Ctrl-C reaches only the parent, and so that one
    # signal ends an executor too.
    with (
        ExitStack() as profiling,
        subprocess.Popen(
            [*AFTER_A_LINE, *command] if spec.profile else command,
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            process_group=0,
        ) as child,
        selectors.DefaultSelector() as pipes,
    ):
        perf = attach(child.pid, sampling_rate_hz(spec)) if spec.profile else None
        if perf:
            profiling.callback(perf.stop)
            request.job["streams"][0]["profiler"] = perf.pid
            _tell(child, "start")
        deadline = time.monotonic() + (spec.timeout_s or float("inf"))
        others = OtherPrograms(child.pid, *([perf.pid] if perf else []))
        listener = _Listener(outcome, request, others, perf)
        try:
            for pipe, reader in ((child.stdout, listener.output), (child.stderr, listener.log)):
                pipes.register(pipe.fileno() if pipe else -1, selectors.EVENT_READ, reader)
            text = json.dumps(request.job)
            _tell(child, f"{len(text)} {text}")
            while child.poll() is None:
                if outcome.stopped_by is None and (interrupted() or time.monotonic() > deadline):
                    outcome.stopped_by = "interrupted" if interrupted() else "timeout"
                    deadline = time.monotonic() + _GRACE_S
                    _tell(child, "stop")
                elif time.monotonic() > deadline:
                    break
                if pipes.get_map():
                    _listen(pipes, _POLL_S)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_POLL_S)
        finally:
            if sigterm_s and child.poll() is None:
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(child.pid, signal.SIGTERM)
                    child.wait(sigterm_s)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        outcome.exit_code = child.wait()
        while _listen(pipes, 0):
            pass
    if summary := outcome.summary:
        judge_disturbance(summary, others)
        if perf:
            span = cast("dict[str, Any]", summary)["profiled_span"]
            outcome.files, warnings = make_profile(spec, span, summary["cpu_s"], perf)
            summary["warnings"] += warnings
    return outcome


def _tell(child: subprocess.Popen[bytes], line: str) -> None:
    with suppress(BrokenPipeError):  # The child has ended, and its exit code will say how.
        left = f"{line}\n".encode()
        while child.stdin and left:  # A signal can cut a long write short.
            left = left[child.stdin.write(left) :]


def _listen(pipes: selectors.BaseSelector, timeout_s: float) -> bool:
    ready = pipes.select(timeout_s)
    for key, _ in ready:
        if data := os.read(key.fd, 65536):
            key.data(data)
        else:
            pipes.unregister(key.fd)
    return bool(ready)
