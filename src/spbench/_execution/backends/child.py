"""The process that one run lives in. protocol.py describes what it reads and writes.

It is started as a script, without site-packages, so that the memory it reports is the run's and
it is ready in milliseconds. It therefore imports nothing of spbench.
"""

from __future__ import annotations

import _thread
import json
import os
import select
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import module_from_spec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import NoReturn

    from spbench._execution.backends._native import Rank, Run
    from spbench._execution.backends.protocol import Job, Progress, RankJob, Report, Summary

_REPORT_INTERVAL_S = 0.25
_REPORTS_TO_DRAIN = 2  # A failed run has this many intervals to end by itself.


def load_module(path: str) -> ModuleType:
    loader = ExtensionFileLoader("_native", path)
    module = module_from_spec(ModuleSpec("_native", loader, origin=path))
    loader.exec_module(module)
    return module


class Child:
    def __init__(self, job: Job, module: ModuleType, reports: int, rank: Rank | None) -> None:
        self._job = job
        self._rank = rank
        self._reports = os.fdopen(reports, "w")
        self._cpus = sorted(os.sched_getaffinity(0))
        self._run: Run = module.Run(job, rank)
        self._sending = _thread.allocate_lock()

    def execute(self) -> NoReturn:
        _thread.start_new_thread(self._watch, ())
        self._end(self._run.execute())

    def _progress(self) -> Progress:
        progress = self._run.poll()
        progress["process"] = os.getpid()
        return progress

    def _watch(self) -> None:
        """Reports progress, and ends the process without waiting for operators that are busy."""
        failed_for = 0
        while not select.select([0], [], [], _REPORT_INTERVAL_S)[0]:
            with self._sending:
                self._send({"progress": self._progress()})
            failed_for += self._run.failure() is not None
            if failed_for > _REPORTS_TO_DRAIN:
                break
        self._run.stop()
        self._end(None)

    def _end(self, summary: Summary | None) -> NoReturn:
        self._sending.acquire()  # It is never released, so the other thread sends no more.
        self._send(
            {
                "progress": self._progress(),
                "ending": {
                    "summary": summary,
                    "failure": self._run.failure(),
                    "clock": self._run.clock(),
                    "allowed_cpus": self._cpus,
                },
            }
        )
        if self._rank and not summary:
            self._abandon()  # The launcher then ends the other ranks, however busy they are.
        if self._rank:
            self._rank.leave()
        os._exit(0)

    def _send(self, report: Report) -> None:
        try:
            self._reports.write(f"{self._job['mark']}{json.dumps(report)}\n")
            self._reports.flush()
        except OSError:  # The parent is gone, and cannot clean up.
            self._abandon()

    def _abandon(self) -> NoReturn:
        try:
            self._run.stop()  # This ends the processes of another program.
            for draft in self._job["drafts"]:
                os.unlink(draft)  # noqa: PTH108
        finally:
            os._exit(1)


def _read_job() -> Job | None:
    """The job's length comes first, so that a request to stop that follows it stays unread."""
    length = text = b""
    while (byte := os.read(0, 1)).isdigit():
        length += byte
    while missing := int(length or 0) - len(text):
        if not (more := os.read(0, missing)):
            return None
        text += more
    job: Job | None = json.loads(text) if text and os.read(0, 1) == b"\n" else None
    return job


def _set_reports_aside() -> int:
    reports = os.dup(1)
    os.dup2(2, 1)  # What a plug-in prints goes to the log.
    return reports


def _end_with_launcher() -> None:
    """Ends this rank when its log has no reader, which means that the launcher was killed."""
    log = select.poll()
    log.register(2, 0)
    log.poll()
    os._exit(1)


def _run_rank(rank_job: RankJob) -> None:
    """Does one rank's part of a run. It returns only on rank 0, and only if no job came."""
    reports = _set_reports_aside()
    _thread.start_new_thread(_end_with_launcher, ())
    os.environ.update(rank_job["environment"])
    module = load_module(rank_job["module"])
    rank: Rank = module.Rank(rank_job)
    if rank.number() != 0:
        rank.serve(rank_job["stream"])
        rank.leave()
        os._exit(0)
    if job := _read_job():
        Child(job, module, reports, rank).execute()


def _act_as_program(role: str, job_descriptor: int) -> NoReturn:
    """Prints a query's records, or serves the query. The standard streams are the caller's."""
    import signal

    for number in (signal.SIGINT, signal.SIGPIPE) if role == "records" else (signal.SIGINT,):
        signal.signal(number, signal.SIG_DFL)
    with os.fdopen(job_descriptor) as file:
        job = json.load(file)
    module = load_module(job["module"])
    if role == "records":
        failure = module.print_records(job, job["header"])
    else:
        job["program"] |= {"input_descriptor": 0, "output_descriptor": _set_reports_aside()}
        failure = module.serve(job)
    if failure:
        print(f"Error: {failure['message']}", file=sys.stderr, flush=True)
    os._exit(0 if not failure else 2 if failure["kind"] == "bad_input" else 1)


if __name__ == "__main__":
    if sys.argv[1:2] in (["records"], ["serve"]):
        _act_as_program(sys.argv[1], int(sys.argv[2]))
    if sys.argv[1:2] == ["clock"]:
        print(load_module(sys.argv[2]).clock_gettime_ns())
        sys.exit()
    if sys.argv[1:2] == ["rank"]:
        _run_rank(json.loads(sys.argv[2]))
    elif job := _read_job():
        Child(job, load_module(job["module"]), _set_reports_aside(), None).execute()
    sys.exit("no job came on standard input. An executor must pass that on.")
