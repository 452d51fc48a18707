"""Checks `explain` against planted bottlenecks and queueing theory, and measures what it costs.

    .venv/bin/python scripts/measure/explain.py [NAME ...]

Run it with nothing else running. It takes about 10 minutes, and exits with 1 on a miss. The
variable SEED chooses other planted pipelines.
"""

import os
import random
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from statistics import fmean, median
from typing import Any

from figures import Figure, in_turn, ratio_of, report, row, throughput

from spbench._analysis.explain.explanation import Explanation, explain
from spbench._catalog.selection import select
from spbench._experiments.sweep import measure
from spbench._model.registry import Benchmark
from spbench._toolchain.libraries import why_unavailable

CORES = len(os.sched_getaffinity(0))
PLANTED = ("stage", "Source", "Sink", "runtime", "cpu", "arrivals")
PIPELINES = 300


def explained(bench: str, **options: object) -> Explanation:
    record = measure({"bench": bench, "latency_monitor": True, **options})
    if record.row["status"] != "ok":
        sys.exit(f"{bench} {options}: {record.row['error']}")
    return explain(record.row, record.stages)


def available(pattern: str) -> list[Benchmark]:
    return [each for each in select([pattern]) if not (why_unavailable(each) or each.nsources)]


def plant(kind: str, benchmark: Benchmark, draw: random.Random) -> tuple[str, dict[str, Any]]:
    """The right answer, and the options of a pipeline in which nothing else comes close."""
    stages, cost_us = draw.randint(1, 5), round(300 * 10 ** draw.random())
    sleeps, slow = draw.random() < 0.5, draw.randrange(stages)
    workers = draw.choice((1, 2, 3, 4, 8) if sleeps else range(1, CORES + 1))
    if kind == "cpu":
        sleeps, workers = False, CORES * draw.choice((2, 3, 4))
        stages = stages if benchmark.replicates else workers
    # The other stages together cost from a tenth to a half of the planted one.
    costs_us = [cost_us * draw.uniform(0.1, 0.5) / stages for _ in range(stages)]
    param: dict[str, object] = {"stages": stages, "jitter": draw.choice((0, 0, 0.3))}
    options: dict[str, Any] = {"nthreads": workers, "batch_size": draw.choice((1, 1, 2, 4))}
    if benchmark.adapter.queue and kind != "runtime":
        options["queue"] = draw.choice((None, None, 4, 16))
    if kind in ("stage", "arrivals"):
        costs_us[slow] = cost_us
        if is_serial := draw.random() < 0.25:
            param["serial"] = slow + 1
    if kind in ("Source", "Sink"):
        param[f"{kind.lower()}_us"] = cost_us
    elif kind == "cpu":
        costs_us = [cost_us * draw.uniform(0.8, 1.2) / 2 for _ in costs_us]
    elif kind == "runtime":
        costs_us, sleeps, options["batch_size"] = [0] * stages, False, 1
    elif kind == "arrivals":
        sharing = workers if benchmark.replicates and not is_serial else 1
        options["frequency"] = round(draw.uniform(0.15, 0.7) * sharing * 1e6 / sum(costs_us))
        options["arrival"] = draw.choice(("fixed", "poisson"))
    param["sleep_us" if sleeps else "work_us"] = ",".join(f"{each:.0f}" for each in costs_us)
    options |= {"param": param, "duration": max(0.5, 120e-6 * cost_us * options["batch_size"])}
    return f"Stage{slow + 1}" if kind == "stage" else kind, options


def planted() -> Iterator[Figure]:
    """Every kind of bottleneck under every benchmark that can have it, in turn."""
    draw, errors = random.Random(int(os.environ.get("SEED", "16"))), []
    pairs = [
        (kind, each)
        for each in available("synthetic_*")
        for kind in PLANTED
        if kind != "cpu" or each.pattern != "sequential"
    ]
    right: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    for number in range(PIPELINES):
        kind, benchmark = pairs[number % len(pairs)]
        answer, options = plant(kind, benchmark, draw)
        found = explained(benchmark.name, seed=number, **options)
        tried[kind] += 1
        right[kind] += found.bottleneck == answer
        errors.append(_error_of_sum(found))
        if found.bottleneck != answer:
            yield Figure(f"  {benchmark.name} {options}", f"{found.summary} Planted: {answer}")
    kinds = ", ".join(f"{kind} {right[kind]} of {tried[kind]}" for kind in PLANTED)
    measured = f"{right.total()} of {PIPELINES} under {len({x for _, x in pairs})} benchmarks"
    yield Figure("Named rightly", f"{measured} ({kinds})", "95%", right.total() >= 0.95 * PIPELINES)
    yield Figure("The parts' sum, at worst", f"{max(errors):.4%} off", "2%", max(errors) <= 0.02)


def _error_of_sum(found: Explanation) -> float:
    whole_ms = found.row[f"{found.split_of}_mean_ms"]
    return float(abs(sum(each.ms for each in found.parts) / whole_ms - 1))


def queries() -> Iterator[Figure]:
    errors = []
    for benchmark in (*available("ysb_*"), *available("wordcount_*")):
        for frequency in (None, 500_000):
            param = {"window": 100, "slide": 20}
            if spacing := benchmark.adapter.watermark_param:
                param[spacing] = 5000
            options = {"nthreads": 2, "batch_size": 100, "duration": 0.5, "frequency": frequency}
            errors.append(_error_of_sum(explained(benchmark.name, param=param, **options)))
    name = f"The parts' sum in {len(errors)} runs of queries, at worst"
    yield Figure(name, f"{max(errors):.4%} off", "2%", max(errors) <= 0.02)


def queueing() -> Iterator[Figure]:
    """Poisson arrivals at one stage of 1 ms, whose queue is long enough to hold all that waits."""
    for bench, queue in (("synthetic_threads_pipeline", 4096), ("synthetic_sequential", None)):
        for load in (0.5, 0.7):
            options = {"frequency": 1000 * load, "arrival": "poisson", "duration": 15}
            runs = [
                explained(bench, queue=queue, param={"work_us": 1000}, seed=seed, **options)
                for seed in (1, 2, 3)
            ]
            theory_ms = load / (2 * (1 - load))
            for name, theory in (("wait_ms", theory_ms), ("waiting", load * theory_ms)):
                value = fmean(sum(getattr(x, name) for x in run.stages[:2]) for run in runs)
                measured = f"{value:.3f} against M/D/1's {theory:.3f}"
                holds = abs(value / theory - 1) <= 0.1
                yield Figure(f"{bench} at a load of {load}, {name}", measured, "10%", holds)


def cost() -> Iterator[Figure]:
    """Items of 10 us, with the stages timed and without."""
    for bench, options in (
        ("synthetic_sequential", {"param": {"work_us": 10}}),
        ("synthetic_sequential", {"param": {"stages": 4, "work_us": 2.5}}),
        ("synthetic_tbb_farm", {"param": {"work_us": 10}, "nthreads": CORES}),
        ("synthetic_tbb_farm", {"param": {"stages": 4, "work_us": 2.5}, "nthreads": CORES}),
        ("synthetic_threads_farm", {"param": {"work_us": 10}, "nthreads": CORES}),
        ("synthetic_threads_farm", {"param": {"work_us": 10}, "nthreads": CORES, "queue": 64}),
    ):
        rates = in_turn(
            7,
            timed=throughput(bench, latency_monitor=True, duration=1, **options),
            plain=throughput(bench, duration=1, **options),
        )
        yield ratio_of(f"{bench} {options}", rates["timed"], rates["plain"], 0.97)


def profiling() -> Iterator[Figure]:
    """What -counters and -profile cost, for work with few context switches and with many."""
    for bench, work_us in (("synthetic_tbb_farm", 100), ("synthetic_threads_farm", 20)):
        run = partial(throughput, bench, nthreads=CORES, param={"work_us": work_us}, duration=1)
        rates = in_turn(5, plain=run(), counters=run(counters=True), profile=run(profile=True))
        for flag in ("counters", "profile"):
            yield ratio_of(f"{bench} with -{flag}", rates[flag], rates["plain"])


def memory() -> Iterator[Figure]:
    for bench, items in (("synthetic_tbb_farm", 10**6), ("ysb_epochs", 10**7)):
        options = {"latency_monitor": True, "nthreads": 2}
        short, long = (row(bench, items=n, **options)["peak_rss_mb"] for n in (items, 10 * items))
        measured = f"{short:.1f} MB for {items:,} items, and {long:.1f} MB for ten times as many"
        yield Figure(bench, measured, "flat", long < 1.1 * short)


def bound() -> Iterator[Figure]:
    """The bound from a run with 2 workers, against what more workers then reach."""
    for bench in ("synthetic_threads_farm", "synthetic_tbb_farm"):
        for name, param in (
            ("no serial stage", {"stages": 2, "sleep_us": "5000,15000"}),
            ("a serial share of 4%", {"stages": 2, "sleep_us": "1000,24000", "serial": 1}),
        ):
            found = explained(bench, nthreads=2, param=param, duration=2)
            for workers in (8, 32, 64):
                options = {"nthreads": workers, "param": param, "duration": 3, "warmup": 1}
                reached = median(row(bench, **options)["throughput"] for _ in range(3))
                most = found.bound(workers) or 0
                measured = f"{most:,.0f} against {reached:,.0f} items/s, {most / reached:.3f}"
                holds = abs(most / reached - 1) <= 0.1
                yield Figure(f"{bench}, {name}, {workers} workers", measured, "10%", holds)


def ferret() -> Iterator[Figure]:
    for workers in (1, CORES):
        names = {
            each.name: explained(each.name, input="small", nthreads=workers).bottleneck
            for each in available("ferret_*")
        }
        others = {name: found for name, found in names.items() if found != "Rank"}
        measured = (
            f"Rank under {len(names) - len(others)} of {len(names)} benchmarks {others or ''}"
        )
        yield Figure(f"ferret, nthreads {workers}", measured.strip(), "Rank", not others)


if __name__ == "__main__":
    sys.exit(report(planted, queries, queueing, cost, profiling, memory, bound, ferret))
