"""Measures how well spbench measures other programs. Run it with nothing else running:

    .venv/bin/python scripts/measure/programs.py [NAME ...]

It needs GNU time and gawk, takes about 4 minutes, and exits with 1 on a miss.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

from figures import Figure, in_turn, near, program, report, row, wall_s

from spbench._experiments.transport_floors import CAT_OVER_TCP

_ID = r"id=(\d+)"
# The program is busy for 1 ms with each line, its reading and writing included. It stalls for 2 s
# at the line whose number it is given.
_WORKER = """
import os, sys, time
from time import perf_counter as now
number, rest, stall = 0, b"", int(sys.argv[1])
free = now()
while data := os.read(0, 65536):
    *lines, rest = (rest + data).split(b"\\n")
    start = now()
    free = start if start - free > 50e-6 else free
    for line in lines:
        free += 2 if number == stall else 0.001
        number += 1
        while now() < free:
            pass
        os.write(1, line + b"\\n")
"""


def _run(command: object, transport: str = "pipe", **options: object) -> dict[str, Any]:
    return row(f"lines_program_{transport}", program=command, **options)


def _worker(stall_at: int = -1) -> list[str]:
    return [sys.executable, "-Sc", _WORKER, str(stall_at)]


def throughput() -> Iterator[Figure]:
    cases: dict[str, dict[str, Any]] = {
        "a pipe, in batches of 1,000": {"batch_size": 1000},
        "a pipe, in batches of 1,000, by id": {"batch_size": 1000, "match": _ID},
        "a socket, in batches of 1,000": {"batch_size": 1000, "transport": "tcp"},
        "a pipe, one at a time": {},
        "a socket, one at a time": {"transport": "tcp"},
    }
    for number, (name, options) in enumerate(cases.items()):
        command = CAT_OVER_TCP if "transport" in options else "cat"
        rate = median(_run(command, duration=1, **options)["throughput"] for _ in range(3))
        target = None if number else "5 M"
        yield Figure(
            f"cat over {name}", f"{rate / 1e6:.2f} M lines/s", target, rate >= 5e6 or not target
        )
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        log.write_text("".join(f"{n:>99}\n" for n in range(3_000_000)))
        found = in_turn(
            5,
            ours=lambda: _run("cat", input=log, batch_size=1000)["throughput"],
            shell=lambda: 3e6 / wall_s("sh", "-c", 'cat "$0" | cat | wc -l', log),
        )
    ours, shell = (median(each) / 1e6 for each in found.values())
    measured = f"{ours:.2f} M lines/s, against {shell:.2f} M for cat | cat | wc -l"
    yield Figure("cat over a pipe, 100-byte lines of a file", measured, "5 M", ours >= 5)


def round_trip() -> Iterator[Figure]:
    with program("round_trip.cpp") as by_hand:
        found = in_turn(
            5,
            ours=lambda: 1000 * _run("cat", frequency=10_000, duration=2)["response_p50_ms"],
            by_hand=by_hand,
        )
    ours, theirs = map(median, found.values())
    measured = f"{ours - theirs:+.1f} us ({ours:.1f} against {theirs:.1f})"
    yield Figure("Median round trip at 10,000 lines/s", measured, "under 30 us", ours - theirs < 30)


def queueing() -> Iterator[Figure]:
    poisson: dict[str, Any] = {"frequency": 500, "arrival": "poisson", "items": 5000}
    mean_ms = mean(_run(_worker(), seed=seed, **poisson)["response_mean_ms"] for seed in range(3))
    yield near("Mean response, Poisson, load 0.5", mean_ms, 1 + 0.5 / (2 * (1 - 0.5)), 0.05)
    items = 5000
    mean_ms = _run(_worker(), frequency=2000, items=items)["response_mean_ms"]
    theory_ms = sum((n + 1) * 1.0 - n * 0.5 for n in range(items)) / items
    yield near("Mean response at twice the sustainable rate", mean_ms, theory_ms, 0.02)
    longest_ms = _run(_worker(100), frequency=200, items=800)["response_max_ms"]
    yield near("Longest response with a stall of 2 s", longest_ms, 2000, 0.01)


def cpu() -> Iterator[Figure]:
    """GNU time starts the program, so both see the very same processes."""
    work = "gawk '{ for (i = 0; i < 200; i++) s += i; print }' | gzip -1 | gzip -d"
    with tempfile.NamedTemporaryFile("r") as times:
        timed = ["/usr/bin/time", "-f", "%U %S", "-o", times.name, "sh", "-c", work]
        found = _run(timed, items=400_000, batch_size=100)
        theirs_s = sum(map(float, times.read().split()))
    ours_s = found["cpu_percent"] / 100 * found["elapsed_s"]
    yield near("CPU time of four processes, against GNU time", 1000 * ours_s, 1000 * theirs_s, 0.03)


def memory() -> Iterator[Figure]:
    """The program reports the peak of its parent, which is the harness's process."""
    for name, command, match in (("order", "cat", "order"), ("id", "grep ,99.$", _ID)):
        peaks = []
        for items in (5e6, 1e8):
            with tempfile.NamedTemporaryFile("r") as status:
                words = ["sh", "-c", f'{command}; grep VmHWM /proc/$PPID/status >"$0"', status.name]
                _run(words, match=match, items=items, batch_size=1000)
                peaks.append(int(status.read().split()[1]) * 1024 / 1e6)
        few, many = peaks
        measured = f"{many - few:+.1f} MB ({many:.1f} against {few:.1f})"
        title = f"The harness's memory, 100 M lines against 5 M, {command}, by {name}"
        yield Figure(title, measured, "within 5 MB", many - few <= 5)


if __name__ == "__main__":
    sys.exit(report(throughput, round_trip, queueing, cpu, memory))
