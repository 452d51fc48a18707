"""Measures users' own and imported benchmarks, and `pace`. Run it with nothing else running:

    .venv/bin/python scripts/measure/own.py [NAME ...]

It needs OpenCV and the real inputs, takes about 15 minutes, and exits with 1 on a miss.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from figures import LAUNCHER, Figure, report, row, wall_s

from spbench._catalog.authoring.importer import import_classic
from spbench._catalog.selection import one_benchmark
from spbench._experiments.sweep import measure
from spbench._toolchain.libraries import why_unavailable

_ROOT = LAUNCHER.parent
# Each classic source, its built-in equivalent, and about a second of work.
_PAIRS = (
    ("bzip2_my_seq", "bzip2_sequential", "medium", 12),
    ("bzip2_old_tbb", "bzip2_tbb_farm", "medium", 24),
    ("ferret_copied_items", "ferret_threads_farm", "medium", 64),
    ("person_tasks", "person_omp_farm", "small", 20),
    ("lane_my_ff", "lane_ff_farm", "small", 375),
)


def _first_result_s(name: str, ppi: str) -> float:
    making = wall_s(LAUNCHER, "new", "-benchmark", name, "-app", "bzip2", "-ppi", ppi)
    return making + wall_s(LAUNCHER, "exec", "-bench", name)


def first_result() -> Iterator[Figure]:
    wall_s(LAUNCHER, "exec", "-bench", "bzip2_sequential")
    for ppi in ("threads", "tbb"):
        took_s = median(_first_result_s(f"{ppi}_{number}", ppi) for number in range(5))
        yield Figure(f"From new to a result, {ppi}", f"{took_s:.1f} s", "15 s", took_s < 15)
    cold = []
    for number in range(3):
        with tempfile.TemporaryDirectory() as cache:
            os.environ["SPBENCH_CACHE"] = cache
            cold.append(_first_result_s(f"cold_{number}", "tbb"))
            del os.environ["SPBENCH_CACHE"]
    took_s = median(cold)
    yield Figure("The same with nothing built yet", f"{took_s:.1f} s", "15 s", took_s < 15)


def classic() -> Iterator[Figure]:
    import_classic(str(_ROOT / "tests/classic"), None, "")
    for name, built_in, given, items in _PAIRS:
        if why_unavailable(one_benchmark(name)):
            continue
        options = {"input": given, "items": items, "nthreads": 2, "in_memory": True}
        ratios, same = [], True
        for number in range(21):
            order = (name, built_in) if number % 2 else (built_in, name)
            rows = {each: row(each, **options) for each in order}
            ratios.append(rows[name]["throughput"] / rows[built_in]["throughput"])
            same &= rows[name]["digest"] == rows[built_in]["digest"]
        ratio, spread = median(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}"
        measured = f"{ratio:.3f} ({spread}), {'the same' if same else 'another'} digest"
        yield Figure(f"{name} against {built_in}", measured, "0.97", same and ratio >= 0.97)


def _paced_counts(file: Path) -> list[tuple[float, int]]:
    """When each read from `pace` ended, and the lines so far."""
    command = [str(LAUNCHER), "pace", "-frequency", "100000"]
    seen, lines = [], 0
    with (
        file.open("rb") as source,
        subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE) as pace,
    ):
        while pace.stdout and (chunk := os.read(pace.stdout.fileno(), 1 << 20)):
            lines += chunk.count(b"\n")
            seen.append((time.perf_counter(), lines))
    return seen


def pace() -> Iterator[Figure]:
    file = Path(os.environ["SPBENCH_HOME"], "lines")
    file.write_bytes((b"x" * 99 + b"\n") * 500_001)
    whole, seconds = [], []
    for _ in range(5):
        seen = _paced_counts(file)
        (start, first), (end, last) = seen[0], seen[-1]
        whole.append(abs((last - first) / (end - start) / 1e5 - 1))
        by_then = [max(lines for at, lines in seen if at <= start + n) for n in range(6)]
        seconds += [abs((by_then[n + 1] - by_then[n]) / 1e5 - 1) for n in range(5)]
    measured = f"{max(whole):.3%} at worst over 5 s, and {max(seconds):.2%} in any one second"
    yield Figure("pace at 100,000 lines/s", measured, "within 1%", max(whole) <= 0.01)


def adaptive() -> Iterator[Figure]:
    home, os.environ["SPBENCH_HOME"] = os.environ["SPBENCH_HOME"], str(_ROOT / "examples/adaptive")
    wave = {"freq_pattern": "wave,4,1000,9000", "duration": 8}
    for bench, more in (("synthetic_adaptive", {}), ("synthetic_sequential", {"batch_size": 100})):
        trace = measure({"bench": bench, **wave, **more}).trace[1:32]
        means = [line["latency_mean_ms"] for line in trace]
        yield Figure(f"Latency of {bench} under a wave", f"{min(means):.1f} to {max(means):.1f} ms")
    os.environ["SPBENCH_HOME"] = home


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"SPBENCH_HOME": folder, "SPBENCH_RESULTS": f"{folder}/results"}
        sys.exit(report(first_result, classic, pace, adaptive))
