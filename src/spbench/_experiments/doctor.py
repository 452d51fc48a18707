"""What on this machine will disturb a measurement."""

import os
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from spbench._catalog.built_in import built_in
from spbench._catalog.registry import build
from spbench._catalog.selection import select
from spbench._execution.backends.native import CHILD
from spbench._experiments.sweep import measure
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._toolchain.cmake_input import NATIVE
from spbench._toolchain.libraries import why_unavailable
from spbench._util import hardware
from spbench._util.errors import SpbenchError


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "unknown"]
    value: float | str | bool | None
    detail: str


def _finding(
    check: str, value: float | str | bool | None, good: bool, fact: str, advice: str
) -> Finding:
    if value is None:
        return Finding(check, "unknown", None, "The kernel does not say, as in a virtual machine.")
    return Finding(check, "ok" if good else "warning", value, fact if good else f"{fact} {advice}")


def _energy(root: Path) -> Finding:
    folder = Path(os.environ.get("SPBENCH_POWERCAP") or root / "sys/class/powercap")
    counters = sorted(folder.glob("intel-rapl:*/energy_uj"))
    if not counters:
        return Finding(
            "energy", "unknown", None, "There are no RAPL counters, as in a virtual machine."
        )
    return _finding(
        "energy",
        readable := all(os.access(each, os.R_OK) for each in counters),
        readable,
        f"RAPL's counters {'can' if readable else 'cannot'} be read.",
        f"Root allows it with `chmod a+r {folder}/intel-rapl:*/energy_uj`.",
    )


def examine_machine(root: Path = hardware.ROOT) -> list[Finding]:
    cores = len(hardware.allowed_cpus())
    governor, turbo, smt = hardware.governor(root), hardware.turbo(root), hardware.smt(root)
    load, quota = hardware.load(root), hardware.cpu_quota(root)
    return [
        Finding("cores", "ok", cores, f"{cores} allowed, of {hardware.cpu_model()}."),
        _finding(
            "governor",
            governor,
            governor == "performance",
            f"{governor}.",
            "The clock rate follows the load. Run `cpupower frequency-set -g performance`.",
        ),
        _finding(
            "turbo",
            turbo,
            not turbo,
            "On." if turbo else "Off.",
            "Speed depends on heat and on how many cores are busy. Turn it off, or use -repeat.",
        ),
        _finding(
            "smt",
            smt,
            not smt,
            "On." if smt else "Off.",
            "Two threads may share a core, so speed-up bends before nthreads reaches the CPUs.",
        ),
        _finding(
            "load",
            load,
            (load or 0) <= max(0.5, 0.1 * cores),
            f"{load} over the last minute.",
            "Other work competes for the cores, or just did. Wait for it to end.",
        ),
        _energy(root),
        Finding("cpu_quota", "ok", None, "None.")
        if quota is None
        else _finding(
            "cpu_quota",
            quota,
            quota >= cores,
            f"{quota:g} cores' worth of time.",
            "With more busy threads than that, the kernel pauses them all at times.",
        ),
    ]


def _measure(**options: object) -> Row:
    row = measure({"bench": built_in().roles.self_check, **options}).row
    if row["status"] != "ok":
        raise SpbenchError(f"a run of {row['benchmark']} failed: {row['error']}")
    return row


def clock_gettime_ns(observer: Observer) -> float:
    module = build((), observer)[NATIVE]
    return float(subprocess.run([*CHILD, "clock", module], capture_output=True, check=True).stdout)


def _cost_across_threads(observer: Observer) -> Finding:
    check, name = "harness_cost_threads", built_in().roles.self_check_threads
    if hardware.usable_cores() == 1:
        return Finding(check, "unknown", None, "Not measured: it needs two cores.")
    build(select([name]), observer)
    observer.begin("Measuring the harness across two threads")
    empty = {"bench": name, "param": "stages=0", "wait": "spin", "duration": 0.1}
    long_ns, short_ns = (
        statistics.median(1e9 / _measure(**empty, queue=queue)["throughput"] for _ in range(3))
        for queue in (2048, 1)
    )
    observer.end("done")
    return _finding(
        check,
        long_ns,
        long_ns <= 200,
        f"{long_ns:.0f} ns a batch between two spinning threads with a queue of 2,048, and "
        f"{short_ns:.0f} ns with a queue of 1.",
        "The cores are far apart, or busy. Use batches for items that take less than some "
        "microseconds.",
    )


def examine_harness(observer: Observer) -> list[Finding]:
    """Measures the harness's cost and its pacing with real runs, which are not stored."""
    (benchmark,) = select([built_in().roles.self_check])
    if reason := why_unavailable(benchmark):
        return [Finding("harness_cost", "unknown", None, f"Not measured: {reason}")]
    build([benchmark], observer)
    observer.begin("Measuring the harness")
    clock_ns = clock_gettime_ns(observer)
    cost_ns = statistics.median(1e9 / _measure(duration=0.2)["throughput"] for _ in range(3))
    paced = _measure(frequency=1000, items=1001)
    observer.end("done")
    error = 100 * (1 / paced["elapsed_s"] - 1)  # The last item is due after exactly 1 s.
    median_us, tail_us = (1000 * paced[f"response_{name}_ms"] for name in ("p50", "p99"))
    noisy = "The machine is busy, or slow to wake a thread."
    return [
        _finding(
            "harness_cost",
            cost_ns,
            cost_ns <= 4 * clock_ns and clock_ns < 100,
            f"{cost_ns:.0f} ns a batch, where clock_gettime takes {clock_ns:.0f} ns.",
            "Use batches for items that take less than some microseconds.",
        ),
        _cost_across_threads(observer),
        _finding(
            "pacing_error",
            error,
            abs(error) <= 0.5,
            f"The rate was {error:+.4f}% off at 1,000 items/s.",
            noisy,
        ),
        _finding(
            "pacing_lateness",
            tail_us,
            tail_us <= 200,
            f"Items came {median_us:.1f} us late at the median, and {tail_us:.1f} us at p99.",
            noisy,
        ),
        _finding(
            "pacing_cpu",
            paced["cpu_percent"],
            paced["cpu_percent"] < 10,
            f"{paced['cpu_percent']:.1f}% of a core at 1,000 items/s.",
            "That much is in the CPU figures of paced runs.",
        ),
    ]
