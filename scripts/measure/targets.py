"""Measures the harness, bzip2 and the image applications. Run it with nothing else running:

    .venv/bin/python scripts/measure/targets.py [NAME ...]

It needs pbzip2, OpenCV and the real inputs, takes about 15 minutes, and exits with 1 on a miss.
"""

import filecmp
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
from figures import LAUNCHER, Figure, near, report, row, wall_s

from spbench._catalog.inputs import input_class, prepare_input
from spbench._experiments.doctor import clock_gettime_ns
from spbench._experiments.sweep import measure
from spbench._model.observer import Observer


def cost() -> Iterator[Figure]:
    pairs = [(1e9 / row(items=5e6)["throughput"], clock_gettime_ns(Observer())) for _ in range(21)]
    ratio = median(item / clock for item, clock in pairs)
    item_ns, clock_ns = (median(each) for each in zip(*pairs, strict=True))
    measured = f"{ratio:.2f} calls ({item_ns:.1f} ns against {clock_ns:.1f} ns)"
    yield Figure("Harness cost per item", measured, "at most 2 clock_gettime calls", ratio <= 2)


def memory() -> Iterator[Figure]:
    few, many = (row(items=items)["peak_rss_mb"] for items in (1e6, 1e8))
    measured = f"{many - few:+.1f} MB ({many:.1f} against {few:.1f})"
    yield Figure("Peak memory, 100 M items against 1 M", measured, "within 5 MB", many - few <= 5)


def rate() -> Iterator[Figure]:
    errors = {}
    for frequency in (1e3, 1e4, 1e5, 1e6, 5e6):
        for batch in (1, 7, 1000, 100_000, "auto"):
            found = row(frequency=frequency, items=frequency + 1, batch_size=batch)
            errors[frequency, batch] = abs(found["throughput"] / frequency - 1)
    (frequency, batch), worst = max(errors.items(), key=lambda each: each[1])
    measured = f"{worst:.3%} at worst ({frequency:,.0f} items/s, batch size {batch})"
    yield Figure("Achieved rate", measured, "within 0.5%", worst <= 0.005)


def patterns() -> Iterator[Figure]:
    period = 2
    shapes: dict[str, Callable[[float], float]] = {  # from 0 to 1, as the paper defines them
        "wave": lambda t: (1 + math.sin(2 * math.pi * t / period)) / 2,
        "binary": lambda t: float(t % period >= period / 2),
        "increasing": lambda t: min(t / period, 1),
        "decreasing": lambda t: max(1 - t / period, 0),
        "spike": lambda t: max((t % period) / period - 0.9, 0) / 0.1,
    }
    used = []
    for low, high in ((20, 200), (1000, 100_000)):
        for name, shape in shapes.items():
            options = {"freq_pattern": (name, period, low, high), "duration": 2 * period}
            for line in measure({"bench": "synthetic_sequential", **options}).trace[: 8 * period]:
                times = line["time_s"] - (np.arange(5000) + 0.5) * 0.25 / 5000
                due = 0.25 * (low + (high - low) * float(np.mean([shape(t) for t in times])))
                used.append((abs(line["items"] - due), max(2, 0.02 * due)))
    off, allowed = max(used, key=lambda each: each[0] / each[1])
    measured = f"{off:.1f} items where {allowed:.0f} are allowed, at worst of {len(used)} intervals"
    yield Figure("Patterns against their integrals", measured, "2%, or 2 items", off <= allowed)


def pacing_cpu() -> Iterator[Figure]:
    percent = median(row(frequency=1000, duration=2)["cpu_percent"] for _ in range(5))
    yield Figure("CPU for pacing at 1,000 items/s", f"{percent:.1f}%", "under 10%", percent < 10)


def queueing() -> Iterator[Figure]:
    poisson = {"frequency": 1000, "arrival": "poisson", "items": 10_000, "param": "work_us=500"}
    mean_ms = median(row(seed=seed, **poisson)["response_mean_ms"] for seed in range(3))
    theory_ms = 0.5 + 0.5 * 0.5 / (2 * (1 - 0.5))  # S + load S / 2 (1 - load)
    yield near("Mean response, Poisson, load 0.5", mean_ms, theory_ms, 0.10)

    items = 5000
    overload = {"frequency": 2000, "items": items, "param": "work_us=1000"}
    mean_ms = median(row(**overload)["response_mean_ms"] for _ in range(3))
    theory_ms = sum((n + 1) * 1.0 - n * 0.5 for n in range(items)) / items
    yield near("Mean response at twice the sustainable rate", mean_ms, theory_ms, 0.05)


def bzip2() -> Iterator[Figure]:
    source = prepare_input(input_class("bzip2", "large"), Observer()) or Path()
    megabytes = source.stat().st_size / 1e6
    speeds = []
    with tempfile.TemporaryDirectory() as folder:
        link, ours = Path(folder, "input"), Path(folder, "ours.bz2")
        link.symlink_to(source)
        for _ in range(5):  # both read the file, and write one
            found = row("bzip2_tbb_farm", input="large", nthreads=2, output=ours)
            theirs_s = wall_s("pbzip2", "-9", "-p2", "-k", "-f", link)
            speeds.append((megabytes / found["elapsed_s"], megabytes / theirs_s))
        same = filecmp.cmp(ours, link.with_suffix(".bz2"), shallow=False)
    ratio = median(mine / theirs for mine, theirs in speeds)
    mine, theirs = (median(each) for each in zip(*speeds, strict=True))
    measured = (
        f"{ratio:.2f} ({mine:.1f} against {theirs:.1f} MB/s), {'same' if same else 'other'} bytes"
    )
    yield Figure("bzip2_tbb_farm against pbzip2", measured, "0.97 or more", same and ratio >= 0.97)


def commands() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        one_item = ["exec", "-bench", "synthetic_sequential", "-items", "1", "-results", folder]
        for words, limit_s in ((["--help"], 0.2), (["compile"], 0.5), (one_item, 0.7)):
            wall_s(LAUNCHER, *words)
            took_s = median(wall_s(LAUNCHER, *words) for _ in range(15))
            yield Figure(
                f"spbench {words[0]}", f"{took_s:.2f} s", f"{limit_s} s", took_s <= limit_s
            )


def scaling() -> Iterator[Figure]:
    for app, given in (("lane", "large"), ("person", "medium"), ("ferret", "large")):
        options = {"input": given, "in_memory": True}
        pairs = [
            (row(f"{app}_sequential", **options), row(f"{app}_tbb_farm", nthreads=2, **options))
            for _ in range(7)
        ]
        ratios = [two["throughput"] / one["throughput"] for one, two in pairs]
        rate = median(one["throughput"] for one, _ in pairs)
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        measured = f"{median(ratios):.2f} times {rate:.3g} items/s ({spread})"
        yield Figure(f"{app}_tbb_farm on 2 threads", measured, "1.8", median(ratios) >= 1.8)


def streaming() -> Iterator[Figure]:
    classes = {"lane": ("small", "huge"), "person": ("medium", "huge"), "ferret": ("large", "huge")}
    for app, names in classes.items():
        param = {"top_k": 10} if app == "ferret" else {}
        row(f"{app}_sequential", input=names[0], items=1)  # which builds ferret's index
        counts = (300, 3000) if app == "lane" else (None, None)
        short, long = (
            row(f"{app}_sequential", input=name, items=count, param=param)
            for name, count in zip(names, counts, strict=True)
        )
        growth = long["peak_rss_mb"] - short["peak_rss_mb"]
        measured = f"{growth:+.1f} MB, from {short['peak_rss_mb']:.0f} MB"
        name = f"Peak memory of {app}, {long['items']} items against {short['items']}"
        yield Figure(name, measured, "within 5 MB", growth <= 5)
        measured = f"{long['threads_seen']} thread, {long['cpu_percent']:.1f}% CPU"
        yield Figure(f"{app}_sequential", measured, "1 thread", long["threads_seen"] == 1)


if __name__ == "__main__":
    groups = (
        cost,
        memory,
        rate,
        patterns,
        pacing_cpu,
        queueing,
        bzip2,
        commands,
        scaling,
        streaming,
    )
    sys.exit(report(*groups))
