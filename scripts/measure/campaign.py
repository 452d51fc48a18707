"""Measures what a campaign costs. Run it with nothing else running:

    .venv/bin/python scripts/measure/campaign.py [NAME ...]

It takes about three minutes, and exits with 1 on a miss.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figures import LAUNCHER, Figure, report, wall_s
from loopback import LoopbackCluster


def _campaign_s(entry: str, repeat: int, *flags: object) -> float:
    """The whole command, with its report."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "c.yaml")).write_text(f"repeat: {repeat}\nruns:\n- {{{entry}}}\n")
        return wall_s(LAUNCHER, "campaign", file, "-results", folder, *flags)


def _cost(where: str, *flags: object) -> Figure:
    _, few, many = (
        _campaign_s("bench: synthetic_sequential, items: 1", n, *flags) for n in (1, 5, 45)
    )
    each_s = (many - few) / 40
    return Figure(f"A run of one item, {where}", f"{each_s:.3f} s", "0.5 s", each_s < 0.5)


def cost() -> Iterator[Figure]:
    yield _cost("here")
    with tempfile.TemporaryDirectory() as folder, LoopbackCluster(Path(folder)) as cluster:
        cluster.add("a")
        yield _cost("on a cluster", "-cluster", cluster.address)


def planning() -> Iterator[Figure]:
    farms, ten = "bench: [synthetic_threads_farm, synthetic_tbb_farm]", list(range(1, 11))
    swept = f"{farms}, nthreads: 1:50, batch: {ten}, frequency: {ten}"
    apart = f"bench: synthetic_threads_farm, param: {{work_us: {ten}}}, " + ", ".join(
        f"{flag}: {ten}" for flag in ("batch", "queue", "frequency", "seed")
    )
    names = ("work_us", "sleep_us", "stages", "fail_at")
    axes = ", ".join(f"{name}: {ten}" for name in names)
    params = f"bench: synthetic_threads_farm, param: {{{axes}, jitter: {[x / 20 for x in ten]}}}"
    for name, entry, repeat in (
        ("10,000 configurations", swept, 10),
        ("five axes", apart, 1),
        ("five parameters", params, 1),
    ):
        took_s = _campaign_s(entry, repeat, "-print")
        yield Figure(f"Planning 100,000 runs of {name}", f"{took_s:.1f} s", "5 s", took_s < 5)


def workers() -> Iterator[Figure]:
    sleeps = [2_000_000 + each for each in range(4)]
    entry = f"bench: synthetic_sequential, items: 1, param: {{sleep_us: {sleeps}}}"
    with tempfile.TemporaryDirectory() as folder, LoopbackCluster(Path(folder)) as cluster:
        times_s = []
        for host in "ab":
            cluster.add(host)
            times_s.append(_campaign_s(entry, 5, "-cluster", cluster.address))
    one, two = times_s
    measured = f"{two / one:.2f}: {two:.1f} against {one:.1f} s"
    yield Figure("20 runs of 2 s, two workers against one", measured, "0.6", two <= 0.6 * one)


if __name__ == "__main__":
    sys.exit(report(cost, planning, workers))
