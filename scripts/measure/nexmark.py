"""Measures the figures of docs/nexmark.md. Run it with nothing else running:

    .venv/bin/python scripts/measure/nexmark.py [NAME ...]

It takes about two minutes, and exits with 1 on a miss.
"""

import sys
from collections.abc import Iterator
from functools import partial
from statistics import median

from figures import Figure, in_turn, report, row, throughput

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


if __name__ == "__main__":
    sys.exit(report(speed, memory))
