"""Measures NEXMark, here and on other engines. Run it with nothing else running:

    .venv/bin/python scripts/measure/nexmark.py [NAME ...]

It exits with 1 on a miss. `peers` runs examples/nexmark/engines.yaml, which needs Java 17, Maven
and cargo, and takes a quarter of an hour. The rest takes two.
"""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean, median

import pandas as pd
from figures import LAUNCHER, Figure, in_turn, report, row, throughput

import spbench

_QUERIES = (0, 1, 2, 3, 5, 7, 8, 9, 11)


def speed() -> Iterator[Figure]:
    for query in _QUERIES:
        run = partial(throughput, "nexmark_epochs", items=8e6, param={"query": query})
        rates = in_turn(3, one=run(nthreads=1), two=run(nthreads=2))
        one, two = (median(each) / 1e6 for each in rates.values())
        yield Figure(
            f"Query {query}", f"{one:.1f} M events/s on one thread, and {two:.1f} M on two"
        )


def memory() -> Iterator[Figure]:
    for query in _QUERIES:
        short, long = (
            row("nexmark_epochs", nthreads=2, items=items, param={"query": query})["peak_rss_mb"]
            for items in (2e6, 2e7)
        )
        name, measured = f"Query {query}, 2 M and 20 M events", f"{short:.0f} and {long:.0f} MB"
        yield Figure(name, measured, None if query == 3 else "flat", query == 3 or long < short + 5)


def _summary(runs: pd.DataFrame) -> dict[str, float]:
    """The figures of one engine's runs of one query. Rates are in millions a second."""
    unpaced = runs[runs["frequency"].isna()].iloc[0]
    held = runs[~runs["warnings"].fillna("").str.contains("rate_not_sustained")]
    return {
        "unpaced": unpaced["throughput"] / 1e6,
        "sustained": held["frequency"].fillna(0).max() / 1e6,
        "per_cpu": unpaced["items"] / unpaced["cpu_s"] / 1e6,
        "p99_ms": runs.sort_values("frequency").iloc[0]["response_p99_ms"],
        "mb": unpaced["peak_rss_mb"],
    }


def peers() -> Iterator[Figure]:
    folder = LAUNCHER.parent / "examples/nexmark"
    results = tempfile.mkdtemp(prefix="spbench-nexmark-")  # It stays, in case a run fails.
    with contextlib.chdir(folder):
        runs = spbench.campaign("engines.yaml", results=results)
    if (runs["status"] != "ok").any():
        raise spbench.SpbenchError(f"{results}: {runs['error'].dropna().iloc[0]}")
    shutil.rmtree(results)
    queries = runs["params"].str.extract(r"query=(\d+)")[0].fillna(5).astype(int)
    found = {key: _summary(each) for key, each in runs.groupby([runs["ppi"], queries])}
    for (engine, query), each in found.items():
        yield Figure(f"{engine} {query}", ", ".join(f"{x} {y:.3g}" for x, y in each.items()))
    for peer, least in (("flink", 10), ("timely", 1.5)):
        pairs = [(found["served", query], x) for (name, query), x in found.items() if name == peer]
        ratios = [ours["per_cpu"] / theirs["per_cpu"] for ours, theirs in pairs]
        mean = geometric_mean(ratios)
        name = f"Events for each CPU-second, against {peer}"
        yield Figure(name, f"{mean:.2f}", str(least), mean >= least)
        yield Figure(f"{name}, at worst", f"{min(ratios):.2f}", "1", min(ratios) >= 1)
        higher = sum(ours["p99_ms"] > theirs["p99_ms"] for ours, theirs in pairs)
        yield Figure(f"Queries with a higher p99 than {peer}", str(higher), "0", not higher)


if __name__ == "__main__":
    sys.exit(report(speed, memory, peers))
