"""The backend for a run whose pipeline is another program."""

import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from spbench._execution.backends.backend import Outcome, RunRequest
from spbench._execution.backends.last_words import with_last_words
from spbench._execution.backends.native import NativeBackend
from spbench._execution.backends.protocol import Progress, Summary
from spbench._execution.program_job import program_job, secrets_in
from spbench._model.observer import Observer
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._model.warnings import (
    CPU_INCOMPLETE,
    DISTURBED,
    END_UNCONFIRMED,
    HARNESS_BOUND,
    OUTPUT_BUFFERED,
)
from spbench._util.errors import SpbenchError, UsageError, describe

if TYPE_CHECKING:
    import psutil

_BUILD_LINES = 30
_BUSY_SENDER = 0.7  # A sender that works for this share of the time may be what limits the rate.
_UNPACED_HOLD_S = 0.02  # Without a rate, answers also gather whenever the reader has no core.
_HOW_TO_FLUSH = {
    "python": "run python with -u, or print with flush=True",
    "mawk": "add -W interactive",
    "awk": "call fflush() after each print, and give mawk -W interactive",
    "grep": "add --line-buffered",
    "sed": "add -u",
    "jq": "add --unbuffered",
    "perl": "set $| = 1",
    "ruby": "set STDOUT.sync = true",
}
_USUAL_WAY_TO_FLUSH = "for a program that uses C's stdio, start it through `stdbuf -oL`"


class _ProcessTree:
    """The program's processes, which are the descendants of the run's own process."""

    def __init__(self) -> None:
        self.peak_mb = 0.0
        self._last_mb: float | None = None
        self._seen: list[psutil.Process] = []

    def watch(self, progress: Progress) -> None:
        """Puts the program's memory into the new trace rows, in place of the harness's."""
        import psutil

        resident = 0
        with suppress(psutil.Error):
            self._seen = psutil.Process(progress["process"]).children(recursive=True) or self._seen
        for process in self._seen:
            with suppress(psutil.Error):
                resident += process.memory_info().rss
        if resident and progress["started"]:
            self._last_mb = resident / 1e6
            self.peak_mb = max(self.peak_mb, self._last_mb)
        for row in progress["rows"]:
            row["rss_mb"] = self._last_mb

    def kill(self) -> None:
        """The harness ends the processes itself, unless it was killed."""
        import psutil

        for process in self._seen:
            with suppress(psutil.Error):
                process.kill()


def _build_program(benchmark: Benchmark, observer: Observer) -> None:
    program = benchmark.adapter.program
    if not (program and program.build):
        return
    observer.begin(f"Building {benchmark.adapter.ppi}")
    try:
        done = subprocess.run(
            program.build,
            cwd=program.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
    except OSError as error:
        problem = f"cannot run {program.build[0]}: {describe(error)}"
        if isinstance(error, FileNotFoundError) and "/" not in program.build[0]:
            problem = f"{program.build[0]} is not on PATH. Install it, or add its folder"
        what = f" ({benchmark.adapter.description})" * bool(benchmark.adapter.description)
        raise UsageError(f"the build of {benchmark.adapter.ppi}{what}: {problem}.") from None
    if done.returncode:
        printed = done.stdout.decode(errors="replace").splitlines()[-_BUILD_LINES:]
        first = f"the build of {benchmark.adapter.ppi} exited with code {done.returncode}:"
        raise SpbenchError("\n".join([first, *printed]))
    observer.end("done")


def _hide(outcome: Outcome, secrets: Sequence[str]) -> None:
    """A program may print its configuration, and the log is stored with the run."""
    failure = outcome.ending["failure"] if outcome.ending else None
    for secret in secrets:
        outcome.log = outcome.log.replace(secret.encode(), b"[hidden]")
        if failure:
            failure["message"] = failure["message"].replace(secret, "[hidden]")


def _add_warnings(summary: Summary, spec: RunSpec) -> None:
    is_unpaced = not summary["paced"] and spec.arrival != "closed"
    if share := summary["share_unconfirmed"]:
        summary["warnings"].append(END_UNCONFIRMED(percent=100 * share))
    if summary["discards_children"]:
        summary["warnings"].append(CPU_INCOMPLETE())
    if "block_lines" in summary and summary["block_hold_s"] > _UNPACED_HOLD_S * is_unpaced:
        names = [Path(word).name for word in spec.program[:3]]
        known = (how for key, how in _HOW_TO_FLUSH.items() if any(key in x for x in names))
        held_ms, advice = 1000 * summary["block_hold_s"], next(known, _USUAL_WAY_TO_FLUSH)
        summary["warnings"].append(
            OUTPUT_BUFFERED(lines=summary["block_lines"], held_ms=held_ms, advice=advice)
        )
    # A paced sender waits for each arrival partly by spinning, so its time says nothing.
    busy = summary["sender_cpu_s"] / max(summary["last_sink_s"], 1e-9)
    if is_unpaced and busy > _BUSY_SENDER:
        own_ns = 1e9 * busy * summary["elapsed_s"] / max(summary["batches"], 1)
        what, advice = "the time between two batches", "Raise -batch-size."
        summary["warnings"].append(
            HARNESS_BOUND(own_ns=own_ns, percent=min(100 * busy, 100), what=what, advice=advice)
        )


def _complete(summary: Summary, spec: RunSpec, peak_mb: float) -> None:
    """Turns the figures of the run's own process into those of the program."""
    _add_warnings(summary, spec)
    summary["threads_seen"], summary["children_cpu_s"] = 0, 0
    summary["peak_rss_mb"] = max(peak_mb, summary["program_peak_bytes"] / 1e6) or None
    summary["is_elsewhere"] = not spec.program
    # The time that a program takes to exit is no sign that it was behind.
    summary["last_sink_s"] = summary.get("last_answer_s", summary["last_sink_s"])
    if not spec.program or spec.transport == "kafka":
        # The engine or the broker is another program on the machine, and yet no disturbance.
        summary["disturbance_percent"] = None
        summary["warnings"] = [x for x in summary["warnings"] if x[0] != DISTURBED.code]


class ProgramBackend(NativeBackend):
    def build(self, benchmarks: Iterable[Benchmark], observer: Observer) -> dict[str, Path]:
        benchmarks = list(benchmarks)
        for each in {x.adapter_name: x for x in benchmarks}.values():
            _build_program(each, observer)
        return super().build(benchmarks, observer)

    def run(self, request: RunRequest) -> Outcome:
        spec, tree = request.spec, _ProcessTree()
        program = request.job["program"] = program_job(spec, request.benchmark, request.job["ppi"])

        def on_progress(progress: Progress) -> None:
            tree.watch(progress)
            for row in progress["rows"] if not spec.program else ():
                row["cpu_percent"] = None
            request.on_progress(progress)

        try:
            outcome = super().run(request._replace(on_progress=on_progress))
        finally:
            tree.kill()
        _hide(outcome, secrets_in(program["kafka_properties"]))
        if outcome.summary:
            _complete(outcome.summary, spec, tree.peak_mb)
        elif outcome.ending and (failure := outcome.ending["failure"]):
            failure["message"] = with_last_words(failure["message"], outcome.log)
        return outcome
