"""What became of a run, in the user's terms."""

import signal
from dataclasses import dataclass

from spbench._execution.backends.backend import Outcome
from spbench._execution.backends.last_words import with_last_words
from spbench._model.run_spec import RunSpec
from spbench._util.numbers import show

_MANY_IN_FLIGHT = 1000


@dataclass(frozen=True)
class Verdict:
    status: str
    error: str | None = None
    bad_input: bool = False  # The user's input is the cause, so later runs would fail as well.
    check: str | None = None  # This is the strongest check of -test-result that the output passed.


def _timeout(spec: RunSpec) -> str:
    message = f"stopped by the timeout, after {show(spec.timeout_s or 0)} s"
    batch_size = spec.batch_size if isinstance(spec.batch_size, int) else 1
    if spec.duration_s and (spec.queue or 1) * batch_size >= _MANY_IN_FLIGHT:
        hint = "All that was read within -duration must be finished: lower -queue or -batch-size"
        return f"{message}. {hint}"
    return message


def judge(outcome: Outcome, spec: RunSpec, quotes_log: bool = False) -> Verdict:
    """With `quotes_log`, the user's own code may have printed the cause of a failure."""
    failure = outcome.ending["failure"] if outcome.ending else None
    if failure and failure["kind"] != "stopped":
        status = "wrong_output" if failure["kind"] == "wrong_output" else "failed"
        message = " ".join(failure["message"].splitlines())
        if quotes_log and failure["kind"] != "bad_input":
            message = with_last_words(message, outcome.log)
        return Verdict(status, message, bad_input=failure["kind"] == "bad_input")
    if outcome.summary and outcome.exit_code == 0 and not outcome.garbled:
        return Verdict("ok")
    if outcome.stopped_by == "interrupted":
        return Verdict("interrupted", "interrupted before its end")
    if outcome.stopped_by == "timeout":
        return Verdict("timeout", _timeout(spec))
    if outcome.diagnosis:
        return Verdict("failed", outcome.diagnosis)
    if quotes_log:
        return Verdict("failed", with_last_words(_how_it_died(outcome), outcome.log))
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
