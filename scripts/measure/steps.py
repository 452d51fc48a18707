"""Measures chains of typed steps. Run it with nothing else running:

    .venv/bin/python scripts/measure/steps.py [NAME ...]

It takes about 3 minutes, and exits with 1 on a miss.
"""

import os
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, in_turn, ratio_of, report, throughput

from spbench._catalog.authoring.create import new_application
from spbench._catalog.selection import select
from spbench._toolchain.libraries import why_unavailable


def builder() -> Iterator[Figure]:
    """The template of `new-app -steps`, against the same work written against Chain."""
    home, draw = Path(os.environ["SPBENCH_HOME"]), random.Random(17)
    by_hand = "spbench-own/apps/orders_by_hand"
    shutil.copytree(Path(__file__).parent / by_hand, home / by_hand)
    new_application("orders", (), {}, "chain")
    lines = (f"c{draw.randrange(50)} {draw.randrange(1500)}\n" for _ in range(200_000))
    (file := home / "orders.txt").write_text("".join(lines))
    for ending, size in (("sequential", 1), ("sequential", 256), ("threads_farm", 256)):
        options = {"input": file, "in_memory": True, "batch_size": size, "nthreads": 2}
        rates = in_turn(
            41,
            built=throughput(f"orders_{ending}", duration=0.15, **options),
            by_hand=throughput(f"orders_by_hand_{ending}", duration=0.15, **options),
        )
        yield ratio_of(f"{ending}, batches of {size}", rates["built"], rates["by_hand"], 0.95)


def keys() -> Iterator[Figure]:
    """`spike` with 54 sensors and 20 us of work for an item, on two threads against one."""
    for benchmark in select(["spike_*_farm"]):
        if why_unavailable(benchmark) or not benchmark.adapter.routes_keys:
            continue
        for settings in ({}, {"batch_size": 64, "queue": 16}):
            options = {"param": {"work_us": 20}, "duration": 0.5, **settings}
            rates = in_turn(
                5,
                two=throughput(benchmark.name, nthreads=2, **options),
                one=throughput(benchmark.name, nthreads=1, **options),
            )
            name = f"{benchmark.name} {settings or 'with the defaults'}"
            yield ratio_of(name, rates["two"], rates["one"], 1.7)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPBENCH_HOME"] = folder
        sys.exit(report(builder, keys))
