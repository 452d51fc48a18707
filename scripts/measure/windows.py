"""Measures the window patterns. Run it with nothing else running:

    .venv/bin/python scripts/measure/windows.py [NAME ...]

It takes about four minutes, and exits with 1 on a miss.
"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from figures import Figure, in_turn, program, ratio_of, report, row, throughput

from spbench._catalog.selection import one_benchmark
from spbench._toolchain.libraries import why_unavailable

_YSB = {"input": "medium", "batch": 4096, "nthreads": 2}
_COUNTS = {"input": "medium", "batch": 1024, "nthreads": 2}


def _runtimes() -> list[str]:
    return [
        x
        for x in ("threads", "tbb", "ff")
        if not why_unavailable(one_benchmark(f"ysb_{x}_key-farm"))
    ]


def ysb() -> Iterator[Figure]:
    names = [f"{x}_{pattern}" for x in _runtimes() for pattern in ("key-farm", "win-mapreduce")]
    runs = {name: throughput(f"ysb_{name}", **_YSB, param={"sources": 2}) for name in names}
    names.append("epochs")
    runs["epochs"] = throughput("ysb_epochs", **_YSB)
    with program("plain_ysb.cpp") as plain:
        rates = in_turn(5, plain=plain, sequential=throughput("ysb_sequential", **_YSB), **runs)
    for name in ("sequential", *names):
        least = 1.2 if name == max(names, key=lambda x: median(rates[x])) else 0
        yield ratio_of(f"ysb_{name} against the plain loop", rates[name], rates["plain"], least)
    for name in names:
        yield ratio_of(f"ysb_{name} against ysb_sequential", rates[name], rates["sequential"])
    for runtime in _runtimes():
        farm = partial(throughput, f"ysb_{runtime}_key-farm", nthreads=2, duration=0.5)
        sequential = throughput("ysb_sequential", batch="auto", duration=0.5)
        rates = in_turn(5, sequential=sequential, batched=farm(batch="auto"), bare=farm())
        name, is_judged = f"ysb_{runtime}_key-farm with", runtime == "tbb"
        batched = f"{name} -batch-size auto, against ysb_sequential"
        yield ratio_of(batched, rates["batched"], rates["sequential"], 1.4 * is_judged)
        bare, target = median(rates["bare"]), "2.9 M/s" if is_judged else None
        yield Figure(f"{name} no batches", f"{bare:,.0f}/s", target, bare >= 2.9e6 * is_judged)


def counts() -> Iterator[Figure]:
    def sliding(bench: str, window: int, **more: int) -> partial[float]:
        return throughput(
            bench, **_COUNTS, param={"unit": "items", "window": window, "slide": 10, **more}
        )

    runs = {
        name: sliding(name, 1000, sources=2)
        for name in (f"{app}_{x}_key-farm" for app in ("sum", "aggregate") for x in _runtimes())
    }
    for name, rates in in_turn(9, **runs).items():
        judged = name.startswith("sum")  # aggregate does more than the target's work
        rate = median(rates)
        yield Figure(
            f"Count windows, {name}",
            f"{rate:,.0f}/s",
            "37 M/s" if judged else None,
            rate >= 37e6 or not judged,
        )
    rates_by = in_turn(
        3, **{str(x): sliding("aggregate_sequential", x, keys=1) for x in (100, 10_000, 1_000_000)}
    )
    for window in ("10000", "1000000"):
        yield ratio_of(f"A window of {window} against 100", rates_by[window], rates_by["100"])


def findings() -> Iterator[Figure]:
    skyline = {
        "items": 600_000,
        "input": "medium",
        "batch": 100,
        "nthreads": 2,
        "param": {"event_rate": 300_000},
    }
    rates = in_turn(
        3, **{x: throughput(f"skyline_threads_{x}-farm", **skyline) for x in ("pane", "win")}
    )
    yield ratio_of("skyline, pane-farm against win-farm", rates["pane"], rates["win"], 3)
    for pattern in ("key-farm", "win-mapreduce"):
        for work in (0, 200):
            one_key = _YSB | {
                "input": "small",
                "duration": 0.5,
                "param": {"campaigns": 1, "count_work": work, "sources": 2},
            }
            rates = in_turn(
                5,
                **{
                    str(n): throughput(f"ysb_threads_{pattern}", **one_key | {"nthreads": n})
                    for n in (1, 2)
                },
            )
            yield ratio_of(
                f"One key, count_work={work}, {pattern}, 2 workers against 1",
                rates["2"],
                rates["1"],
            )
    for runtime in _runtimes():
        timed = _YSB | {"duration": 0.5, "param": {"sources": 2}}
        rates = in_turn(
            3,
            **{
                str(n): throughput(f"ysb_{runtime}_key-farm", **timed | {"batch": n})
                for n in (1, 100, 4096)
            },
        )
        yield Figure(
            f"ysb under {runtime}, batches of 1, 100 and 4096",
            ", ".join(f"{median(x) / 1e6:.1f} M/s" for x in rates.values()),
        )


def batches() -> Iterator[Figure]:
    # A window has 1,010 records, so that batches of 1,000 meet its end at every offset.
    bench = "aggregate_threads_key-farm"
    query = {
        "nthreads": 2,
        "param": {"window": 10, "event_rate": 101_000},
    }

    def response_us(batch: object) -> float:
        return 1000 * float(
            row(bench, **query, batch=batch, frequency=100_000, duration=2)["response_mean_ms"]
        )

    times = in_turn(3, auto=partial(response_us, "auto"), fixed=partial(response_us, 1000))
    yield ratio_of(
        "Mean response in us, batches of 1,000 against auto", times["fixed"], times["auto"], 5
    )
    rates = in_turn(
        11, **{str(x): throughput(bench, **query, batch=x, duration=0.5) for x in ("auto", 1000)}
    )
    yield ratio_of("Unpaced, auto against batches of 1,000", rates["auto"], rates["1000"], 0.9)


def memory() -> Iterator[Figure]:
    for bench in ("ysb_threads_key-farm", "aggregate_threads_win-mapreduce"):
        short, long = (row(bench, **_YSB, items=n)["peak_rss_mb"] for n in (2 * 10**7, 2 * 10**8))
        yield Figure(
            f"Peak memory of {bench}, 20 M and 200 M items",
            f"{short:.0f} and {long:.0f} MB",
            "flat",
            long < short + 5,
        )


if __name__ == "__main__":
    os.environ["SPBENCH_HOME"] = str(Path(__file__).parent)
    sys.exit(report(ysb, counts, findings, batches, memory))
