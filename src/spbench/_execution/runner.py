"""Makes one run through its backend, checks its output, and returns its record."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from spbench._catalog.registry import benchmark_of, registry
from spbench._execution.answers import known_answers
from spbench._execution.backends.backend import Outcome, RunRequest
from spbench._execution.backends.choice import backend_of
from spbench._execution.backends.protocol import Job, Progress, StreamJob, Summary
from spbench._execution.input_watch import InputWatch, short_hash
from spbench._execution.job import Input, make_job, reference_spec, with_plain_form
from spbench._execution.oracle import sql_oracle
from spbench._execution.output import Output, outputs_for
from spbench._execution.recording import make_record
from spbench._execution.source_version import code_hash, program_hash
from spbench._execution.verdict import Verdict, judge
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._toolchain.cmake_input import NATIVE
from spbench._toolchain.provenance import describe_machine, library_versions, own_builds
from spbench._util import hardware
from spbench._util.errors import UsageError, describe

_HOW_TO_SEE_DIFFERENCES = (
    ". To see the lines that differ, give the program those of `spbench records -app {0}`, and "
    "compare what it writes with the -output of {0}_sequential"
)


class Runner:
    def __init__(
        self, files: Mapping[str, Path], watch: InputWatch, observer: Observer, commit: str | None
    ) -> None:
        """`files` has what was built for the runs, by target, from the user's `commit`."""
        self._commit = commit
        self._code_hashes: dict[str, str | None] = {}
        self._files, self._watch, self._observer = files, watch, observer
        self._machine = describe_machine()
        self._references: dict[
            str, tuple[int, str | None]
        ] = {}  # Each has a digest, and its check.

    def run(
        self, spec: RunSpec, inputs: Sequence[Input], interrupted: Callable[[], bool]
    ) -> Record:
        """`inputs` has one member for each source."""
        started, load, benchmark = datetime.now(UTC), hardware.load(), benchmark_of(spec)
        run_id = f"{started:%Y%m%d-%H%M%S-%f}-{spec.benchmark}-{os.urandom(2).hex()}"
        parts = spec.parts()
        inputs = [
            with_plain_form(*each, self._observer) for each in zip(parts, inputs, strict=True)
        ]
        job = make_job(spec, benchmark, self._files, inputs)
        by_source = [_outputs(*each, run_id) for each in zip(parts, job["streams"], strict=True)]
        outputs = [output for each in by_source for output in each]
        job["drafts"] = [str(output.draft) for output in outputs if output.draft]
        self._watch.ignore(output.path for output in outputs)
        try:
            outcome, verdict = self._run_and_check(spec, job, inputs, interrupted)
            check = verdict.check
            for output in outputs:
                if verdict.status == "ok":
                    verdict = _keep(output)
        finally:
            for output in outputs:
                output.discard()

        machine = self._provenance(benchmark, outcome) | {"load": load}
        if spec.benchmark not in self._code_hashes:
            self._code_hashes[spec.benchmark] = code_hash(benchmark, self._files)
        about = {
            "run_id": run_id,
            "status": verdict.status,
            "error": verdict.error,
            "started_at": started.isoformat(timespec="microseconds"),
            "host": machine["host"],
            "machine_id": machine["machine_id"],
            "input_hash": self._watch.input_hash(inputs),
            "source_commit": self._commit,
            "check": check if verdict.status == "ok" else None,
            "code_hash": self._code_hashes[spec.benchmark],
        }
        if spec.program:
            # A program may load files that its command does not name, so its commit counts too.
            of_program = program_hash(spec, benchmark)
            about["code_hash"] = short_hash([about["code_hash"], of_program, self._commit])
        record = make_record(spec, outcome, about, machine)
        record.bad_input = verdict.bad_input
        if verdict.status == "ok":
            record.files |= outcome.files
        for source, read in zip(record.sources, inputs, strict=False):
            source.row["input_hash"] = self._watch.input_hash([read])
        if outputs and verdict.status == "ok":
            record.row["output"] = str(outputs[0].path.parent)
            for source, kept in zip(record.sources or [record], by_source, strict=True):
                source.row["output"] = str(kept[0].path)
        return record

    def _run_and_check(
        self, spec: RunSpec, job: Job, inputs: Sequence[Input], stop: Callable[[], bool]
    ) -> tuple[Outcome, Verdict]:
        """A changed input explains any other failure, so it is the verdict in their place."""
        read = [path for source in inputs for path in source.paths]
        if change := self._watch.before_run(read):
            return Outcome(), Verdict("failed", change)
        outcome = self._start(spec, benchmark_of(spec), job, stop, "")
        verdict = judge(outcome, spec, quotes_log=benchmark_of(spec).is_classic)
        if outcome.summary:
            _add_facts_of_tables(outcome.summary, inputs)
        if (summary := outcome.summary) and spec.test_result:
            threads = max(summary["threads_seen"], 1)
            for each in zip(spec.parts(), inputs, summary["sources"] or [summary], strict=True):
                if verdict.status == "ok":
                    verdict = self._check(*each, threads, stop)
        if verdict.status != "interrupted" and (change := self._watch.after_run(read)):
            self._references.clear()  # A reference run may have read the changed file.
            return outcome, Verdict("failed", change)
        return outcome, verdict

    def _start(
        self, spec: RunSpec, benchmark: Benchmark, job: Job, stop: Callable[[], bool], doing: str
    ) -> Outcome:
        def on_progress(progress: Progress) -> None:
            self._observer.advance(_share_done(spec, progress), doing + _pace(progress))

        request = RunRequest(spec, benchmark, job, stop, on_progress, self._observer.echo)
        try:
            return backend_of(benchmark).run(request)
        except OSError as error:
            if not spec.executor or error.filename != spec.executor[0]:
                raise
            cause = describe(error)
            raise UsageError(f"-executor: cannot run {error.filename}: {cause}.") from None

    def _check(
        self, spec: RunSpec, source: Input, summary: Summary, threads: int, stop: Callable[[], bool]
    ) -> Verdict:
        """Compares the digest of one source's output with that of a reference run."""
        reference = reference_spec(spec, summary["items"] + summary["warmup_items"])
        key, whose = (
            repr((reference, bool(spec.transport))),
            f"{spec.source}: " if spec.source else "",
        )
        if key not in self._references:
            # One thread does the work of all, and checks it as well.
            reference = reference._replace(
                timeout_s=spec.timeout_s and spec.timeout_s * 2 * threads
            )
            benchmark = registry().reference_of(spec.app)
            job = make_job(reference, benchmark, self._files, [source])
            job["streams"][0]["checking"] = True
            if spec.transport:
                job["digests_lines"] = True
            with (
                known_answers(spec, job["streams"][0]) as judge_answers,
                sql_oracle(reference, job, self._observer) as judge_by_sql,
            ):
                outcome = self._start(reference, benchmark, job, stop, "checking: ")
                verdict = judge(outcome, reference)
                if verdict.status == "ok":
                    verdict = judge_answers()
                if verdict.status == "ok":
                    verdict = judge_by_sql()
            if verdict.status != "ok" or not outcome.summary:
                return Verdict(verdict.status, f"{whose}in the reference run: {verdict.error}")
            self._references[key] = outcome.summary["digest"], verdict.check
        right, check = self._references[key]
        if (found := summary["digest"]) != right:
            digests = f"digest is {found:016x}, and the sequential run's is {right:016x}"
            advice = _HOW_TO_SEE_DIFFERENCES.format(spec.app) * bool(spec.transport)
            return Verdict("wrong_output", f"{whose}the output's {digests}{advice}")
        return Verdict("ok", check=check)

    def code_of(self, benchmark: Benchmark) -> Row:
        """The builds and the libraries that a run of the benchmark loads."""
        hashes = [self._files[target].stem for target in (NATIVE, *benchmark.plugins)]
        return {"libraries": library_versions(benchmark.libraries), "build": hashes}

    def _provenance(self, benchmark: Benchmark, outcome: Outcome) -> Row:
        machine = self._machine | self.code_of(benchmark) | {"clock": None}
        if own := own_builds(benchmark.plugins):
            machine["own_builds"] = own
        if ending := outcome.ending:  # An executor may have narrowed the allowed CPUs.
            machine |= {"clock": ending["clock"], "allowed_cpus": ending["allowed_cpus"]}
        return machine | outcome.machine


def _add_facts_of_tables(summary: Summary, inputs: Sequence[Input]) -> None:
    for own, source in zip(summary["sources"] or [summary], inputs, strict=True):
        if events := source.events:
            own["skipped_rows"], own["lateness_needed"] = (
                events.skipped_rows,
                events.lateness_needed,
            )
            own["warnings"] += events.warnings


def _outputs(part: RunSpec, job: StreamJob, run_id: str) -> list[Output]:
    """The files that one source writes. Their paths are added to the source's job."""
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
