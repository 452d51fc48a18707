"""What became of a run, in the user's terms."""

import signal
from dataclasses import dataclass

from spbench._execution.backends.backend import Outcome
from spbench._util.numbers import show


@dataclass(frozen=True)
class Verdict:
    status: str
    error: str | None = None
    bad_input: bool = False  # The user's input is the cause, so later runs would fail as well.
    check: str | None = None  # This is the strongest check of -test-result that the output passed.


def judge(outcome: Outcome, timeout_s: float | None) -> Verdict:
    failure = outcome.ending["failure"] if outcome.ending else None
    if failure and failure["kind"] != "stopped":
        status = "wrong_output" if failure["kind"] == "wrong_output" else "failed"
        message = " ".join(failure["message"].splitlines())
        return Verdict(status, message, bad_input=failure["kind"] == "bad_input")
    if outcome.summary and outcome.exit_code == 0 and not outcome.garbled:
        return Verdict("ok")
    if outcome.stopped_by == "interrupted":
        return Verdict("interrupted", "interrupted before its end")
    if outcome.stopped_by == "timeout":
        return Verdict("timeout", f"stopped by the timeout, after {show(timeout_s or 0)} s")
    if outcome.diagnosis:
        return Verdict("failed", outcome.diagnosis)
    said = outcome.log.decode(errors="replace").strip().splitlines()
    return Verdict("failed", _how_it_died(outcome) + (f": {said[-1][:300]}" if said else ""))


def _how_it_died(outcome: Outcome) -> str:
    code = outcome.exit_code
    if code == -signal.SIGKILL:
        return "the run was killed by SIGKILL, as happens when memory runs out"
    if code < 0:
        name = signal.Signals(-code).name if -code < signal.SIGRTMIN else f"signal {-code}"
        return f"the run crashed with {name} ({signal.strsignal(-code)})"
    if outcome.garbled:
        return "the executor wrote into the run's report"
    if outcome.summary:
        return f"the executor exited with code {code} after the run"
    if outcome.ending:
        return "the run's standard input was closed, which an executor must keep open"
    return f"the run's process exited with code {code} and no result"
