"""Measures what the harness costs across threads. Run it with nothing else running:

    .venv/bin/python scripts/measure/harness.py [NAME ...]

It needs x86-64 and oneTBB, takes about 2 minutes, and exits with 1 on a miss.
"""

import sys
from collections.abc import Iterator
from functools import partial
from statistics import median

from figures import Figure, in_turn, program, ratio_of, report, row, throughput

from spbench._experiments.doctor import clock_gettime_ns
from spbench._model.observer import Observer

_ROUNDS = 15
_two_threads = partial(
    throughput,
    "synthetic_threads_pipeline",
    param="stages=0",
    queue=2048,
    wait="spin",
    duration=0.5,
)


def ring() -> Iterator[Figure]:
    with program("bare.cpp", "-pthread", "-ltbb") as bare:
        for kind, sample, least in (("stamped-ring", 1, 0.6), ("ring", 64, 0.5)):
            rings = {str(pauses): partial(bare, kind, 8_000_000, pauses) for pauses in (1, 16, 64)}
            rates = in_turn(_ROUNDS, ours=_two_threads(sample=sample), **rings)
            name = f"threads with -sample {sample}, against the {kind}"
            yield ratio_of(f"{name} with one pause between polls", rates["ours"], rates["1"], least)
            best = max(rings, key=lambda pauses: median(rates[pauses]))
            yield ratio_of(f"{name} at its best ({best})", rates["ours"], rates[best], least)


def tbb() -> Iterator[Figure]:
    with program("bare.cpp", "-pthread", "-ltbb") as bare:
        farm = partial(throughput, "synthetic_tbb_farm", nthreads=2, duration=0.5)
        rates = in_turn(
            _ROUNDS,
            ours=farm(),
            bare=partial(bare, "tbb-farm", 1_000_000, 0),
            sampled=farm(sample=64),
        )
    yield ratio_of("oneTBB's farm, against the bare library", rates["ours"], rates["bare"], 0.85)
    yield ratio_of("The same with -sample 64", rates["sampled"], rates["bare"])


def paced() -> Iterator[Figure]:
    rates: dict[str, dict[str, object]] = {
        "fixed": {"frequency": 1e9},
        "poisson": {"frequency": 1e9, "arrival": "poisson"},
        "wave": {"freq_pattern": "wave,1,5e8,1e9"},
    }
    for name, rate in rates.items():
        pairs = [
            (1e9 / row(items=5e6, **rate)["throughput"], clock_gettime_ns(Observer()))
            for _ in range(_ROUNDS)
        ]
        calls = median(item / clock for item, clock in pairs)
        item_ns, clock_ns = (median(each) for each in zip(*pairs, strict=True))
        measured = f"{calls:.2f} clock calls ({item_ns:.1f} ns against {clock_ns:.1f} ns)"
        target = "at most 2.5" if name == "fixed" else None
        yield Figure(f"A paced item, {name}", measured, target, not target or calls <= 2.5)


if __name__ == "__main__":
    sys.exit(report(ring, tbb, paced))
