"""Makes one run: its child, the check of its output, and its record."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from spbench._build.cmake_input import NATIVE
from spbench._errors import UsageError, describe
from spbench._events import Observer
from spbench._machine import hardware
from spbench._machine.provenance import describe_machine, library_versions, own_builds
from spbench._registry import registry
from spbench._results.record import Record
from spbench._run import ranks, rows
from spbench._run.answers import known_answers
from spbench._run.job import Input, make_job, reference_spec, reference_targets
from spbench._run.launch import launch_of
from spbench._run.output import Output, outputs_for
from spbench._run.process import Outcome, run_child
from spbench._run.protocol import Job, Progress, StreamJob, Summary
from spbench._run.recording import make_record
from spbench._run.verdict import Verdict, judge
from spbench._spec.run_spec import RunSpec


class Runner:
    def __init__(self, libraries: Mapping[str, Path], observer: Observer) -> None:
        self._libraries = libraries
        self._observer = observer
        self._machine = describe_machine()
        self._references: dict[str, int] = {}  # digests, by the reference run's specification

    def run(
        self, spec: RunSpec, inputs: Sequence[Input], interrupted: Callable[[], bool]
    ) -> Record:
        """`inputs` has one for each source."""
        started, load = datetime.now(UTC), hardware.load()
        run_id = f"{started:%Y%m%d-%H%M%S-%f}-{spec.benchmark}-{os.urandom(2).hex()}"
        job = make_job(spec, spec.entry.targets, self._libraries, inputs)
        parts = spec.parts()
        by_source = [
            _outputs(part, stream, run_id)
            for part, stream in zip(parts, job["streams"], strict=True)
        ]
        outputs = [output for each in by_source for output in each]
        job["drafts"] = [str(output.draft) for output in outputs if output.draft]
        try:
            outcome = self._start(spec, job, spec.timeout_s, interrupted, "")
            verdict = judge(outcome, spec.timeout_s)
            summary = outcome.ending["summary"] if outcome.ending else None
            if summary and spec.test_result:
                threads = max(summary["threads_seen"], 1)
                for part, source, own in zip(
                    parts, inputs, summary["sources"] or [summary], strict=True
                ):
                    if verdict.status == "ok":
                        verdict = self._check(part, source, own, threads, interrupted)
            for output in outputs:
                if verdict.status == "ok":
                    verdict = _keep(output)
        finally:
            for output in outputs:
                output.discard()

        machine = self._describe(spec, outcome) | {"load": load}
        about = {
            "run_id": run_id,
            "status": verdict.status,
            "error": verdict.error,
            "started_at": started.isoformat(timespec="microseconds"),
            "host": machine["host"],
            "machine_id": machine["machine_id"],
        }
        record = make_record(spec, outcome, about, machine)
        record.bad_input = verdict.bad_input
        if outputs and verdict.status == "ok":
            record.row["output"] = str(outputs[0].path.parent)
            for each, kept in zip(record.sources or [record], by_source, strict=True):
                each.row["output"] = str(kept[0].path)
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

        launch = launch_of(spec, job)
        try:
            outcome = run_child(
                job,
                launch,
                timeout_s=timeout_s,
                interrupted=interrupted,
                on_progress=on_progress,
                on_log=self._observer.echo if spec.debug else None,
            )
        except OSError as error:
            if not spec.executor or error.filename != spec.executor[0]:
                raise
            raise UsageError(
                f"-executor: cannot run {error.filename}: {describe(error)}."
            ) from None
        if launch.of_ranks:
            ranks.add_up(outcome)
        return outcome

    def _check(
        self,
        spec: RunSpec,
        source: Input,
        summary: Summary,
        threads: int,
        interrupted: Callable[[], bool],
    ) -> Verdict:
        reference = reference_spec(spec, summary["items"] + summary["warmup_items"])
        key, whose = repr(reference), f"{spec.source}: " if spec.source else ""
        if key not in self._references:
            job = make_job(reference, reference_targets(spec), self._libraries, [source])
            job["streams"][0]["checking"] = True
            # One thread does the work of all, and checks it as well.
            timeout_s = spec.timeout_s and spec.timeout_s * 2 * threads
            with known_answers(spec, job["streams"][0]) as judge_answers:
                outcome = self._start(reference, job, timeout_s, interrupted, "checking: ")
                verdict = judge(outcome, timeout_s)
                if verdict.status == "ok":
                    verdict = judge_answers()
            if verdict.status != "ok" or not outcome.ending or not outcome.ending["summary"]:
                return Verdict(verdict.status, f"{whose}in the reference run: {verdict.error}")
            self._references[key] = outcome.ending["summary"]["digest"]
        if summary["digest"] != self._references[key]:
            return Verdict(
                "wrong_output",
                f"{whose}the output's digest is {rows.digest_text(summary)}, and the sequential "
                f"run's is {self._references[key]:016x}",
            )
        return Verdict("ok")

    def _describe(self, spec: RunSpec, outcome: Outcome) -> dict[str, Any]:
        targets = (NATIVE, *spec.entry.targets)
        machine = self._machine | {
            "libraries": library_versions(registry().libraries_of(spec.entry)),
            "build": [self._libraries[target].stem for target in targets],
            "clock": outcome.ending["clock"] if outcome.ending else None,
        }
        if own := own_builds(spec.entry.targets):
            machine["own_builds"] = own
        if outcome.ending:  # an executor may have narrowed them
            machine["allowed_cpus"] = outcome.ending["allowed_cpus"]
            if (summary := outcome.ending["summary"]) and "ranks" in summary:
                machine["ranks"] = summary["ranks"]
        return machine


def _outputs(part: RunSpec, job: StreamJob, run_id: str) -> list[Output]:
    """Those of one source, whose job is told of them."""
    stem = f"{run_id}-{part.source}" if part.source else run_id
    outputs = outputs_for(part.output, part.app, stem) if part.output else []
    for output in outputs:
        job["table_path" if output.is_table else "output_path"] = str(output.draft or output.path)
    return outputs


def _keep(output: Output) -> Verdict:
    try:
        output.keep()
    except OSError as error:
        return Verdict("failed", f"cannot write the output {output.path}: {describe(error)}")
    return Verdict("ok")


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
