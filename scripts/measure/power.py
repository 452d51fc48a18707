"""Measures the queues and their wait policies. Run it with nothing else running:

    .venv/bin/python scripts/measure/power.py [NAME ...]

It takes about six minutes, and exits with 1 on a miss. `bare` races FastFlow if that is found.
"""

import sys
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any

from figures import Figure, in_turn, program, ratio_of, report, row

from spbench._experiments.sweep import measure
from spbench._toolchain.compiler import find_compiler
from spbench._toolchain.libraries import find_library
from spbench._toolchain.library_list import known_libraries

_PAIR = {"bench": "synthetic_threads_pipeline", "param": {"stages": 0}, "queue": 2048}
_POLICIES = ("spin", "block", "backoff2", "backoff3", "auto")
# Ours, the baseline, the capacity, the items of each, and the least ratio.
_RACES = (
    ("spin", "ff-spin", 2048, 50_000_000, 30_000_000, 1),
    ("spin", "ff-buffer", 2048, 50_000_000, 50_000_000, 1),
    ("block", "mutex", 2048, 15_000_000, 2_000_000, 3),
    ("block", "mutex", 1, 30_000, 30_000, 0),
    ("block", "ff-block", 1, 30_000, 1_500, 20),
)


def _rounds(
    count: int, waits: tuple[str, ...], **options: object
) -> dict[str, list[dict[str, Any]]]:
    rounds = [[row(**(_PAIR | options), wait=wait) for wait in waits] for _ in range(count)]
    return {wait: [each[place] for each in rounds] for place, wait in enumerate(waits)}


def _middle(rows: list[dict[str, Any]], column: str) -> float:
    return float(median(each[column] for each in rows))


def bare() -> Iterator[Figure]:
    fastflow = find_library(known_libraries()["fastflow"], find_compiler())
    with program("channel.cpp", *(fastflow.options if fastflow else ())) as rate:
        for ours, other, capacity, items, others_items, least in _RACES:
            if fastflow or not other.startswith("ff"):
                rates = in_turn(
                    11,
                    ours=partial(rate, ours, capacity, items),
                    other=partial(rate, other, capacity, others_items),
                )
                yield ratio_of(
                    f"{ours} against {other}, {capacity} places",
                    rates["ours"],
                    rates["other"],
                    least,
                )


def idle() -> Iterator[Figure]:
    rows = _rounds(3, ("block", "auto"), frequency=1, duration=4)
    for wait, each in rows.items():
        cpu = _middle(each, "cpu_percent")
        yield Figure(f"CPU of {wait} at 1 item/s", f"{cpu:.2f}%", "under 1%", cpu < 1)
    rows = _rounds(5, ("block", "auto"), frequency=100, duration=2)
    more = _middle(rows["auto"], "cpu_percent") - _middle(rows["block"], "cpu_percent")
    yield Figure("CPU of auto above block at 100 items/s", f"{more:+.2f}%", "5%", more <= 5)


def unpaced() -> Iterator[Figure]:
    for queue in (2048, 1):
        rows = _rounds(11, ("spin", "block", "auto"), duration=2, queue=queue)
        rates = [[each["throughput"] for each in rounds] for rounds in rows.values()]
        better = max(rates[:2], key=median)
        ratio = median(auto / other for auto, other in zip(rates[2], better, strict=True))
        shown = ", ".join(f"{wait} {_middle(rows[wait], 'throughput'):,.0f}" for wait in rows)
        yield Figure(
            f"auto against the better, queue {queue}",
            f"{ratio:.3f} ({shown})",
            "0.95",
            ratio >= 0.95,
        )


def follows() -> Iterator[Figure]:
    # Each has a high rate that blocking cannot keep up with. The first leaves no backlog behind.
    for queue, high, arrival in ((2048, 10**9, "closed"), (1, 400_000, "fixed")):
        rate = {"freq_pattern": f"binary,2,100,{high}", "arrival": arrival, "duration": 21}
        switches = measure({**_PAIR, **rate, "wait": "auto", "queue": queue}).switches
        delays_ms = []
        for change in range(1, 21):  # the last switch of each half period is the one that stays
            made = [each for each in switches if change <= each["time_s"] < change + 1]
            right = made and made[-1]["wait"] == ("spin" if change % 2 else "block")
            delays_ms.append(1000 * (made[-1]["time_s"] - change) if right else float("inf"))
        measured = f"{median(delays_ms):.0f} ms, and {max(delays_ms):.0f} at worst"
        measured += f", with {len(switches)} switches"
        yield Figure(
            f"Following 20 changes, queue {queue}", measured, "250 ms", max(delays_ms) <= 250
        )


def policies() -> Iterator[Figure]:
    for rate in (100, 10_000, 100_000, 1_000_000):
        for wait, rows in _rounds(3, _POLICIES, frequency=rate, duration=1.5).items():
            mean_us, median_us = (1000 * _middle(rows, f"latency_{x}_ms") for x in ("mean", "p50"))
            measured = f"median {median_us:.1f} us, mean {mean_us:.1f} us"
            measured += f", CPU {_middle(rows, 'cpu_percent'):.1f}%"
            yield Figure(f"{wait} at {rate:,} items/s", measured)


if __name__ == "__main__":
    sys.exit(report(bare, idle, unpaced, follows, policies))
