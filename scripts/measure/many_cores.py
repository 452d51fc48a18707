"""Measures how far the window engines could scale. Run it with nothing else running:

    .venv/bin/python scripts/measure/many_cores.py [NAME ...]

It takes about two minutes, and exits with 1 on a miss. SPBENCH_LARGE_TEXT names a text for `grep`
and `wordcount`, in place of copies of the Wikipedia dump.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures import Figure, in_turn, ratio_of, report, throughput

import spbench

_TEXT = {"input": os.environ.get("SPBENCH_LARGE_TEXT", "large"), "in_memory": True}
_RUNS: dict[str, dict[str, Any]] = {
    "ysb": {"duration": 0.5},
    "grep": _TEXT | {"duration": 0.5},
    "wordcount": _TEXT | {"items": 1_500_000},
    "netmon": {"duration": 0.5},
    "distinct": {"duration": 0.5},
}


def serial_shares() -> Iterator[Figure]:
    for app, options in _RUNS.items():
        pattern = "win-mapreduce" if app == "distinct" else "key-farm"
        for bench in (f"{app}_epochs", f"{app}_tbb_{pattern}", f"{app}_threads_{pattern}"):
            with tempfile.TemporaryDirectory() as results:
                found = spbench.explain(
                    bench, nthreads=2, batch_size="auto", repeat=3, results=results, **options
                )
            middle = found.sort_values("serial_share").iloc[1]
            measured = f"{middle['serial_share']:.1%} ({middle['serial_part']})"
            yield Figure(bench, measured, "under 3%", middle["serial_share"] < 0.03)


def sleeping() -> Iterator[Figure]:
    for step in ("map", "fold"):
        for engine in ("epochs", "tbb_key-farm", "threads_key-farm", "threads_win-mapreduce"):
            runs = {
                str(n): throughput(
                    f"sleeping_{engine}",
                    nthreads=n,
                    items=256 * n,
                    batch_size=1,
                    param={"sleeps_in": step, "event_rate": 4000},
                )
                for n in (1, 64)
            }
            rates = in_turn(1, **runs)
            name = f"{engine}, asleep in {step}, 64 threads against 1"
            yield ratio_of(name, rates["64"], rates["1"], 32)


if __name__ == "__main__":
    os.environ["SPBENCH_HOME"] = str(Path(__file__).parent)
    sys.exit(report(serial_shares, sleeping))
