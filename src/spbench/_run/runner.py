"""Makes one run: its child, the check of its output, and its record."""

import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from spbench._build.cmake_input import NATIVE
from spbench._errors import UsageError, describe
from spbench._events import Observer
from spbench._machine import hardware
from spbench._machine.provenance import describe_machine, library_versions
from spbench._registry import registry
from spbench._results.record import Record
from spbench._results.schema import RUN_COLUMNS
from spbench._run import rows
from spbench._run.answers import known_answers
from spbench._run.job import Input, make_job, reference_spec
from spbench._run.output import Output, outputs_for
from spbench._run.process import Outcome, run_child
from spbench._run.protocol import Job, Progress, Summary
from spbench._run.verdict import Verdict, judge
from spbench._run.warnings import find_warnings
from spbench._spec.run_spec import RunSpec


class Runner:
    def __init__(self, libraries: Mapping[str, Path], observer: Observer) -> None:
        self._libraries = libraries
        self._observer = observer
        self._machine = describe_machine()
        self._references: dict[str, int] = {}  # digests, by the reference run's specification

    def run(self, spec: RunSpec, source: Input, interrupted: Callable[[], bool]) -> Record:
        started, load = datetime.now(UTC), hardware.load()
        run_id = f"{started:%Y%m%d-%H%M%S-%f}-{spec.benchmark}-{os.urandom(2).hex()}"
        job = make_job(spec, self._libraries, source)
        outputs = outputs_for(spec.output, spec.app, run_id) if spec.output else []
        for output in outputs:
            job["table_path" if output.is_table else "output_path"] = str(
                output.draft or output.path
            )
        job["drafts"] = [str(output.draft) for output in outputs if output.draft]
        try:
            outcome = self._start(spec, job, spec.timeout_s, interrupted, "")
            verdict = judge(outcome, spec.timeout_s)
            summary = outcome.ending["summary"] if outcome.ending else None
            if summary and verdict.status == "ok" and spec.test_result:
                verdict = self._check(spec, source, summary, interrupted)
            for output in outputs:
                if verdict.status == "ok":
                    verdict = _keep(output)
        finally:
            for output in outputs:
                output.discard()

        machine = self._describe(spec, outcome) | {"load": load}
        row = dict.fromkeys(RUN_COLUMNS) | rows.setting_columns(spec)
        row |= {
            "run_id": run_id,
            "status": verdict.status,
            "error": verdict.error,
            "warnings": "",
            "started_at": started.isoformat(timespec="microseconds"),
            "host": machine["host"],
            "machine_id": machine["machine_id"],
        }
        record = Record(
            row=row,
            spec=spec.to_json(),
            machine=machine,
            trace=outcome.trace,
            log=outcome.log,
            bad_input=verdict.bad_input,
            started=bool(outcome.progress and outcome.progress["started"]),
        )
        if summary and verdict.status == "ok":
            _add_measurements(record, spec, summary)
            row["output"] = str(outputs[0].path) if outputs else None
        elif summary:
            row["digest"] = rows.digest_text(summary)
        return record

    def _start(
        self,
        spec: RunSpec,
        job: Job,
        timeout_s: float | None,
        interrupted: Callable[[], bool],
        doing: str,
    ) -> Outcome:
        def on_progress(progress: Progress) -> None:
            self._observer.advance(_share_done(spec, progress), doing + _pace(progress))

        try:
            return run_child(
                job,
                executor=spec.executor,
                environment=registry().environment_of(spec.entry, spec.wait),
                timeout_s=timeout_s,
                interrupted=interrupted,
                on_progress=on_progress,
            )
        except OSError as error:
            if not spec.executor or error.filename != spec.executor[0]:
                raise
            raise UsageError(
                f"-executor: cannot run {error.filename}: {describe(error)}."
            ) from None

    def _check(
        self, spec: RunSpec, source: Input, summary: Summary, interrupted: Callable[[], bool]
    ) -> Verdict:
        reference = reference_spec(spec, summary["items"] + summary["warmup_items"])
        key = repr(reference)
        if key not in self._references:
            job = make_job(reference, self._libraries, source)
            job["checking"] = True
            # One thread does the work of all, and checks it as well.
            timeout_s = spec.timeout_s and spec.timeout_s * 2 * max(summary["threads_seen"], 1)
            with known_answers(reference, job) as judge_answers:
                outcome = self._start(reference, job, timeout_s, interrupted, "checking: ")
                verdict = judge(outcome, timeout_s)
                if verdict.status == "ok":
                    verdict = judge_answers()
            if verdict.status != "ok" or not outcome.ending or not outcome.ending["summary"]:
                return Verdict(verdict.status, f"in the reference run: {verdict.error}")
            self._references[key] = outcome.ending["summary"]["digest"]
        if summary["digest"] != self._references[key]:
            return Verdict(
                "wrong_output",
                f"the output's digest is {rows.digest_text(summary)}, and the sequential run's is "
                f"{self._references[key]:016x}",
            )
        return Verdict("ok")

    def _describe(self, spec: RunSpec, outcome: Outcome) -> dict[str, Any]:
        targets = (NATIVE, *spec.entry.targets)
        machine = self._machine | {
            "libraries": library_versions(registry().libraries_of(spec.entry)),
            "build": [self._libraries[target].stem for target in targets],
            "clock": outcome.ending["clock"] if outcome.ending else None,
        }
        if outcome.ending:  # an executor may have narrowed them
            machine["allowed_cpus"] = outcome.ending["allowed_cpus"]
        return machine


def _keep(output: Output) -> Verdict:
    try:
        output.keep()
    except OSError as error:
        return Verdict("failed", f"cannot write the output {output.path}: {describe(error)}")
    return Verdict("ok")


def _add_measurements(record: Record, spec: RunSpec, summary: Summary) -> None:
    cores, quota = len(record.machine["allowed_cpus"]), record.machine["cpu_quota"]
    record.warnings = find_warnings(spec, summary, cores, quota)
    record.row |= rows.measured_columns(summary, cores)
    record.row["warnings"] = " ".join(warning.code for warning in record.warnings)
    record.row["verified"] = spec.test_result
    record.histograms = rows.stored_histograms(summary)
    record.operators = [rows.operator_row(stage) for stage in summary["stages"]]
    record.replicable = summary["replicable"]


def _share_done(spec: RunSpec, progress: Progress) -> float | None:
    shares = []
    if progress["planned_items"]:
        shares.append(progress["items"] / progress["planned_items"])
    if spec.duration_s:
        shares.append(min(progress["elapsed_s"] / spec.duration_s, 1))
    return max(shares, default=None)


def _pace(progress: Progress) -> str:
    if not progress["started"]:
        return "setting up"
    rate = progress["items"] / max(progress["elapsed_s"], 1e-9)
    return f"{progress['items']:,} items, {rate:,.{0 if rate >= 100 else 1}f}/s"
