"""From what perf recorded of a run to the files of its profile, and the warnings about them."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from spbench._execution.profiling import flame_graph
from spbench._execution.profiling.perf import PerfRecord
from spbench._execution.profiling.perf_stream import PerfStream, Sample
from spbench._execution.profiling.permission import how_to_allow
from spbench._execution.profiling.stacks import to_folded, unwind
from spbench._model.run_spec import RunSpec
from spbench._model.warnings import NO_PROFILE, PROFILE_INCOMPLETE, RunWarning
from spbench._results import layout
from spbench._util.errors import SpbenchError
from spbench._util.hardware import allowed_cpus

_FULL_RATE_HZ = 499  # The rate is not round, so that it does not keep in step with paced arrivals.
_WORKERS_AT_FULL_RATE = 4
_FEW_SAMPLES = 100
_LOST_SHARE = 0.02


class ProfiledSpan(TypedDict):
    """What the harness says of a profiled run. The times are on CLOCK_MONOTONIC."""

    from_ns: int
    to_ns: int
    process: int
    helper_threads: list[int]


class Profile(NamedTuple):
    files: dict[str, bytes]
    warnings: list[RunWarning]


def sampling_rate_hz(spec: RunSpec) -> int:
    """The samples for a second of CPU time. With many workers, perf could not copy them all."""
    cpus = len(allowed_cpus())
    workers = cpus if spec.workers else min(spec.nthreads, cpus)
    return _FULL_RATE_HZ // math.ceil(workers / _WORKERS_AT_FULL_RATE) | 1


def samples_of(span: ProfiledSpan, stream: PerfStream) -> list[Sample]:
    """The samples that the pipeline's threads and child processes had within the span."""
    processes = {span["process"]}
    for process, parent in stream.parents.items():
        if parent in processes:
            processes.add(process)
    return [
        each
        for each in stream.samples()
        if span["from_ns"] <= each.time_ns <= span["to_ns"]
        and each.process in processes
        and each.thread not in span["helper_threads"]
    ]


def make_profile(spec: RunSpec, span: ProfiledSpan, cpu_s: float, perf: PerfRecord) -> Profile:
    """`cpu_s` is the pipeline's CPU time in the span."""
    samples = samples_of(span, perf.stream)
    try:
        _check_recording(span, perf)
        if not samples:
            raise SpbenchError(
                f"perf took no sample. It takes one for each {1000 / perf.rate_hz:.2g} ms that a "
                f"thread computes, and the measured span had {1000 * cpu_s:.2g} ms of CPU time in "
                "all. Raise -items or -duration. Time spent asleep is never sampled"
            )
        stacks = unwind(perf.stream.with_only(samples))
    except SpbenchError as error:
        return Profile({}, [NO_PROFILE(why=error)])
    span_s = (span["to_ns"] - span["from_ns"]) / 1e9
    notes = [
        f"{stacks.total():,} samples of {cpu_s:.3g} s of CPU time, in a measured span of "
        f"{span_s:.3g} s. Point at a box for its full name and its share.",
        f"perf's own process used another {perf.cpu_s:.2f} s of CPU time."
        + " Time in the kernel is left out." * (not perf.stream.has_kernel),
    ]
    title = f"{spec.benchmark}, nthreads {spec.nthreads}"
    files = {
        layout.FLAME_GRAPH_FILE: flame_graph.draw(stacks, title, notes),
        layout.STACKS_FILE: to_folded(stacks),
    }
    return Profile(files, [PROFILE_INCOMPLETE(why=x) for x in _gaps(stacks.total(), perf.stream)])


def _check_recording(span: ProfiledSpan, perf: PerfRecord) -> None:
    if perf.failure:
        raise SpbenchError(f"perf ended during the run ({perf.failure})")
    if span["process"] != perf.process and span["process"] not in perf.stream.parents:
        raise SpbenchError(
            "the executor started the run where perf could not follow it, such as on another host, "
            "in a container or as another user. Start spbench itself there"
        )
    if perf.stream.overflowed:
        raise SpbenchError(
            "the run started too many processes or libraries to keep track of. Shorten it"
        )


def _gaps(samples: int, stream: PerfStream) -> Iterator[str]:
    if samples < _FEW_SAMPLES:
        count = f"{samples} samples" if samples > 1 else "1 sample"
        yield f"has only {count}, so its shares are rough. Raise -items or -duration."
    if stream.lost > _LOST_SHARE * stream.seen:
        share = f"{stream.lost / (stream.lost + stream.seen):.0%}"
        yield f"lacks {share} of the samples, as perf was too slow. Leave it a free core."
    if not stream.has_kernel:
        yield f"leaves out the time in the kernel. {how_to_allow(1)}"
