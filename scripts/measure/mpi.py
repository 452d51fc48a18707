"""Measures the PPI `mpi`. Run it with nothing else running:

    .venv/bin/python scripts/measure/mpi.py [NAME ...]

It takes under 3 minutes, and exits with 1 on a miss. All ranks are on this machine.
"""

import os
import sys
from collections.abc import Iterator
from statistics import median

from figures import Figure, in_turn, ratio_of, report, row, throughput

_LOOPBACK = {
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
}
_BATCH_SIZES = {1: (1, 10, 100, 1000), 100: (1, 10, 100), 2000: (1, 10)}  # by an item's work_us
_ROUNDS = 3


def bzip2() -> Iterator[Figure]:
    options = {"input": "small", "items": 42, "in_memory": True, "nthreads": 2}
    rates = in_turn(
        7,
        tbb=throughput("bzip2_tbb_farm", **options),
        mpi=throughput("bzip2_mpi", **options),
        tcp=throughput("bzip2_mpi", **options, param={"transport": "tcp"}),
    )
    yield ratio_of("bzip2, 2 worker ranks against tbb_farm", rates["mpi"], rates["tbb"], 0.9)
    yield ratio_of("The same over TCP", rates["tcp"], rates["tbb"])


def batches() -> Iterator[Figure]:
    """With tbb_farm beside each, since it is the same farm with no messages to pay for."""
    for work_us, sizes in _BATCH_SIZES.items():
        for size in sizes:
            options = {"nthreads": 2, "batch": size, "duration": 0.7, "warmup": 0.1}
            work = {"work_us": work_us}
            runs = [
                row("synthetic_mpi", **options, param=work | {"transport": "tcp"})
                for _ in range(_ROUNDS)
            ]
            rate, mean_ms, p99_ms = (
                median(each[column] for each in runs)
                for column in ("throughput", "latency_mean_ms", "latency_p99_ms")
            )
            threads = row("synthetic_tbb_farm", **options, param=work)["throughput"]
            yield Figure(
                f"Items of {work_us:,} us in batches of {size:,}, over TCP",
                f"{rate:,.0f} items/s ({rate / threads:.2f} of tbb_farm), latency {mean_ms:.3g} ms "
                f"(p99 {p99_ms:.3g} ms)",
            )


def idle() -> Iterator[Figure]:
    options = {"nthreads": 2, "frequency": 20, "duration": 2}
    for wait in ("block", "spin"):
        found = row("synthetic_mpi", **options, wait=wait)
        yield Figure(
            f"3 ranks at 20 items/s, -wait {wait}",
            f"{found['cpu_percent']:.1f}% of a core, p50 latency {found['latency_p50_ms']:.3g} ms",
        )


if __name__ == "__main__":
    os.environ.update(_LOOPBACK)
    sys.exit(report(bzip2, batches, idle))
