"""Measures how well disturbed runs are told from quiet ones. Run it with nothing else running:

    .venv/bin/python scripts/measure/disturbance.py [NAME ...]

It takes about 5 minutes, and exits with 1 on a miss.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

from figures import Figure, report, row

from spbench._util import hardware

_CORES = len(hardware.allowed_cpus())
_WORK = {"param": "work_us=200", "nthreads": _CORES}
# These runs are limited by the CPU, so other programs can lower their throughput.
_BUSY_RUNS: dict[str, tuple[str, dict[str, Any]]] = {
    "sequential": ("synthetic_sequential", _WORK),
    "a oneTBB farm": ("synthetic_tbb_farm", _WORK),
    "a farm of threads": ("synthetic_threads_farm", _WORK),
    "bzip2": ("bzip2_tbb_farm", {"nthreads": _CORES, "in_memory": True}),
}
_OTHER_RUNS: dict[str, tuple[str, dict[str, Any]]] = {
    "paced": ("synthetic_threads_farm", {"frequency": 1000, "nthreads": _CORES}),
    "waking often": ("synthetic_threads_pipeline", {"param": "stages=0"}),
    "sleeping": ("synthetic_threads_farm", {"param": "sleep_us=1000", "nthreads": 32}),
}
# The program is busy for the first argument's share of every 23 ms.
_LOAD = """
import sys, time
share = float(sys.argv[1])
print(flush=True)
while True:
    end = time.perf_counter() + 0.023 * share
    while time.perf_counter() < end:
        pass
    time.sleep(0.023 * (1 - share))
"""


@contextmanager
def _beside(programs: int, share: float) -> Iterator[None]:
    command = [sys.executable, "-c", _LOAD, str(share)]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(programs)]
    try:
        for each in started:
            if each.stdout:
                each.stdout.readline()
        yield
    finally:
        for each in started:
            each.kill()
            each.communicate()


def _is_marked(found: dict[str, Any]) -> bool:
    return "disturbed" in found["warnings"].split()


def quiet() -> Iterator[Figure]:
    for duration_s, repeats in ((0.02, 10), (0.2, 10), (1, 5)):
        marked = {
            name: sum(_is_marked(row(bench, **x, duration=duration_s)) for _ in range(repeats))
            for name, (bench, x) in (_BUSY_RUNS | _OTHER_RUNS).items()
        }
        count, runs = sum(marked.values()), repeats * len(marked)
        which = "".join(f", {name}: {x}" for name, x in marked.items() if x)
        name = f"Quiet runs of {duration_s} s that are marked"
        yield Figure(name, f"{count} of {runs}{which}", "1 in 20", 20 * count <= runs)


def loaded() -> Iterator[Figure]:
    loads = [(1, 0.1), (1, 0.25), (1, 0.5), (1, 1), (_CORES, 0.25), (_CORES, 1), (3 * _CORES, 1)]
    for duration_s, repeats in ((0.2, 3), (1, 2)):
        losses: list[tuple[float, bool]] = []
        for bench, options in _BUSY_RUNS.values():
            alone = [row(bench, **options, duration=duration_s) for _ in range(5)]
            if alone[0]["items"] < 20:  # One item more or less would itself be a loss.
                continue
            usual = median(each["throughput"] for each in alone)
            for load in loads * repeats:
                with _beside(*load):
                    found = row(bench, **options, duration=duration_s)
                losses.append((1 - found["throughput"] / usual, _is_marked(found)))
        slowed = [marked for loss, marked in losses if loss >= 0.1]
        unmarked = [loss for loss, marked in losses if not marked] or [0]
        measured = (
            f"{sum(slowed)} of {len(slowed)}. Unmarked runs lost {median(unmarked):.1%} at the "
            f"median, and {max(unmarked):.1%} at most"
        )
        name = f"Runs of {duration_s} s that lost a tenth and are marked"
        yield Figure(name, measured, "all", bool(slowed) and all(slowed))


if __name__ == "__main__":
    sys.exit(report(quiet, loaded))
