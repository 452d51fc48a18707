"""Measures what the number of workers, and their split, change. Run it with nothing else running:

    .venv/bin/python scripts/measure/workers.py [NAME ...]

Stages sleep in place of working, so a small machine can run 128 workers. It takes about 8 minutes,
and exits with 1 on a miss.
"""

import sys
from collections.abc import Iterator
from statistics import median

from figures import Figure, in_turn, ratio_of, report, row, throughput

from spbench._catalog.selection import select
from spbench._toolchain.libraries import why_unavailable

_WORKERS = (8, 32, 64, 65, 128)


def _sweep(**param: object) -> Iterator[Figure]:
    for benchmark in select(["synthetic_*"]):
        if not benchmark.replicates or why_unavailable(benchmark):
            continue
        # Starting a rank takes far longer, and far more memory, than starting a thread.
        counts = _WORKERS if benchmark.adapter.backend == "native" else _WORKERS[:2]
        rows = [
            row(benchmark.name, nthreads=workers, param=param, duration=1.5, warmup=0.7)
            for workers in counts
        ]
        times_ms = [each["latency_mean_ms"] for each in rows]
        rates = [each["throughput"] / each["nthreads"] for each in rows]
        spread = max(times_ms) / min(times_ms)
        measured = (
            f"{', '.join(f'{x:.0f}' for x in times_ms)} ms with {counts} workers ({spread:.2f} "
            f"times), at {', '.join(f'{x:.0f}' for x in rates)} items/s for each"
        )
        holds = spread <= 1.5 and max(rates) <= 1.5 * min(rates)
        yield Figure(benchmark.name, measured, "both within 1.5 times", holds)


def slow_last() -> Iterator[Figure]:
    """The queues between two stages fill only if the second is the slower."""
    return _sweep(stages=2, sleep_us="0,10000")


def uneven() -> Iterator[Figure]:
    return _sweep(stages=2, sleep_us="5000,10000", jitter=1)


def arrivals() -> Iterator[Figure]:
    """Poisson arrivals at 87.5% of the capacity, of items that take from 0 to 20 ms."""
    for workers in (1, 8):
        for benchmark in select([f"synthetic_{ppi}_farm" for ppi in ("tbb", "ff", "threads")]):
            if why_unavailable(benchmark):
                continue
            load = {"frequency": 87.5 * workers, "arrival": "poisson", "duration": 5}
            param = {"sleep_us": 10_000, "jitter": 1}
            rows = [
                row(benchmark.name, nthreads=workers, param=param, seed=seed, **load)
                for seed in range(3)
            ]
            latency_ms, response_ms = (
                median(each[f"{kind}_mean_ms"] for each in rows) for kind in ("latency", "response")
            )
            measured = f"latency {latency_ms:.1f} ms, response time {response_ms:.1f} ms"
            yield Figure(f"{benchmark.name}, {workers} workers", measured)


def ferret_arrivals() -> Iterator[Figure]:
    """Two workers for each stage, and 30 Poisson arrivals a second."""
    load = {"nthreads": 2, "frequency": 30, "arrival": "poisson", "items": 300, "in_memory": True}
    for benchmark in select([f"ferret_{ppi}_pipe-farm" for ppi in ("tbb", "ff")]):
        if not why_unavailable(benchmark):
            rows = [row(benchmark.name, input="small", seed=seed, **load) for seed in range(3)]
            response_ms = median(each["response_mean_ms"] for each in rows)
            yield Figure(benchmark.name, f"response time {response_ms:.1f} ms")


def split() -> Iterator[Figure]:
    """Sixteen workers for stages of 1, 1, 2 and 12 ms: shared by -workers auto, and evenly."""
    param = {"stages": 4, "sleep_us": "1000,1000,2000,12000"}
    common = {"param": param, "duration": 2.5, "warmup": 0.5}
    for benchmark in select(["synthetic_*"]):
        if benchmark.pattern in benchmark.adapter.workers and not why_unavailable(benchmark):
            rates = in_turn(
                3,
                auto=throughput(benchmark.name, workers="auto", nthreads=16, **common),
                even=throughput(benchmark.name, nthreads=4, **common),
            )
            yield ratio_of(f"{benchmark.name}, auto to even", rates["auto"], rates["even"], 2.5)


if __name__ == "__main__":
    sys.exit(report(slow_last, uneven, arrivals, ferret_arrivals, split))
