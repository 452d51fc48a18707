"""Measures the epoch engine. Run it with nothing else running:

    .venv/bin/python scripts/measure/epochs.py [NAME ...]

It takes about 15 minutes, and exits with 1 on a miss. SPBENCH_BOOK names a text for `wordcount`,
in place of the Wikipedia dump. SPBENCH_LARGE_TEXT names one of 150 MB or more, which `unlooped`
reads once.
"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from figures import Figure, in_turn, program, ratio_of, report, row, throughput

from spbench._catalog.inputs import input_class, prepare_input
from spbench._model.observer import Observer

# Each lasts about a second on two threads, and closes several windows.
_RUNS: dict[str, dict[str, Any]] = {
    "grep": {"input": "large", "in_memory": True, "items": 8_000_000},
    "wordcount": {"input": "small", "in_memory": True, "items": 5_000_000},
    "join": {"input": "medium", "items": 20_000_000},
    "distinct": {"input": "large", "items": 50_000_000},
    "netmon": {"input": "large"},
    "tweets": {"input": "medium", "in_memory": True, "items": 3_000_000},
}


def _rate(app: str, nthreads: int = 2, **param: object) -> partial[float]:
    # In so short a run, the flush of 30 overlapping windows would be most of the work.
    tumbling = {"window": 1000} if app == "wordcount" else {}
    return throughput(f"{app}_epochs", **_RUNS[app], nthreads=nthreads, param=tumbling | param)


def _megabytes(bench: str, **options: object) -> float:
    found = row(bench, nthreads=2, **options)
    return float(found["bytes_in"] / found["elapsed_s"] / 1e6)


def wordcount() -> Iterator[Figure]:
    dump = input_class("wordcount", "small")
    text = Path(os.environ.get("SPBENCH_BOOK") or str(prepare_input(dump, Observer())))
    options = {"input": str(text), "in_memory": True, "items": 10_000_000}
    ours = {
        str(ms): partial(_megabytes, "wordcount_epochs", **options, param={"window": ms})
        for ms in (1000, 30_000)
    }
    with program("plain_wordcount.cpp") as plain:
        passes = 1 + 200_000_000 // text.stat().st_size
        rates = in_turn(5, plain=lambda: plain(text, passes) / 1e6, **ours)
    yield ratio_of("wordcount in MB/s, against the plain loop", rates["1000"], rates["plain"], 1.2)
    yield ratio_of("Windows of 30 s against 1 s", rates["30000"], rates["1000"], 0.5)


def unlooped() -> Iterator[Figure]:
    if not (text := os.environ.get("SPBENCH_LARGE_TEXT")):
        yield Figure("wordcount on a large text", "not measured without SPBENCH_LARGE_TEXT")
        return
    ours = {
        str(ms): partial(
            _megabytes, "wordcount_epochs", input=text, in_memory=True, param={"window": ms}
        )
        for ms in (1000, 30_000)
    }
    with program("plain_wordcount.cpp") as plain:
        rates = in_turn(3, plain=lambda: plain(text, 1) / 1e6, **ours)
    for ms in ours:
        name = f"wordcount on a large text in MB/s, windows of {ms} ms, against the plain loop"
        yield ratio_of(name, rates[ms], rates["plain"])
    yield ratio_of("The same, windows of 30 s against 1 s", rates["30000"], rates["1000"], 0.35)


def grep() -> Iterator[Figure]:
    for pattern in ("America", r"\d{4}-\d\d-\d\d", r"[A-Z][a-z]+ing\b"):
        rate = median(
            _megabytes("grep_epochs", **_RUNS["grep"], param={"pattern": pattern}) for _ in range(3)
        )
        yield Figure(f"grep for {pattern}", f"{rate:,.0f} MB/s", "4,000 MB/s", rate >= 4000)


def scaling() -> Iterator[Figure]:
    for app in _RUNS:
        rates = in_turn(7, one=_rate(app, 1), two=_rate(app))
        yield ratio_of(f"{app}, 2 threads against 1", rates["two"], rates["one"], 1.7)


def _against_usual(name: str, rounds: int, least: float, **param: object) -> Iterator[Figure]:
    for app in _RUNS:
        rates = in_turn(rounds, usual=_rate(app), other=_rate(app, 2, **param))
        yield ratio_of(f"{app}, {name}", rates["other"], rates["usual"], least)


def early() -> Iterator[Figure]:
    return _against_usual("40% early", 11, 0.93, early=0.4)


def short() -> Iterator[Figure]:
    return _against_usual("epochs of 10,000", 5, 0.8, epoch_records=10_000)


def in_order() -> Iterator[Figure]:
    return _against_usual("in order", 5, 0, in_order=True)


def delay() -> Iterator[Figure]:
    for app in ("grep", "netmon"):
        options = _RUNS[app] | {"nthreads": 2, "items": None, "duration": 4}
        for share, priority in ((0.5, True), (0.9, True), (0.9, False), (1.5, True)):
            rate = share * _rate(app, priority=priority)()
            rows = [
                row(f"{app}_epochs", **options, frequency=rate, param={"priority": priority})
                for _ in range(3)
            ]
            delay_ms, response_ms = (
                median(each[f"{kind}_p99_ms"] for each in rows)
                for kind in ("output_delay", "response")
            )
            name = f"{app} at {share:.0%} of capacity, priority={priority}"
            measured = f"p99 output delay {delay_ms:.2f} ms, p99 response time {response_ms:.2f} ms"
            target = "an output delay of 50 ms" if share == 0.5 else None
            yield Figure(name, measured, target, not target or delay_ms < 50)


def engines() -> Iterator[Figure]:
    runs = _RUNS | {"ysb": {"input": "medium"}, "aggregate": {"input": "medium"}}
    for app, options in runs.items():
        if app == "join":
            continue
        pattern = "win-mapreduce" if app in ("distinct", "tweets") else "key-farm"
        same = options | {"nthreads": 2, "batch": "auto"}
        rates = in_turn(
            3,
            epochs=throughput(f"{app}_epochs", **same),
            pattern=throughput(f"{app}_tbb_{pattern}", **same, param={"sources": 2}),
        )
        yield ratio_of(f"{app}, epochs against tbb_{pattern}", rates["epochs"], rates["pattern"])


def memory() -> Iterator[Figure]:
    for app in ("join", "distinct", "netmon"):
        short, long = (
            row(f"{app}_epochs", input="medium", nthreads=2, items=n)["peak_rss_mb"]
            for n in (10**7, 10**8)
        )
        measured = f"{short:.0f} and {long:.0f} MB"
        yield Figure(f"Peak memory of {app}, 10 M and 100 M", measured, "flat", long < 1.2 * short)


if __name__ == "__main__":
    sys.exit(
        report(wordcount, unlooped, grep, scaling, early, short, in_order, delay, engines, memory)
    )
