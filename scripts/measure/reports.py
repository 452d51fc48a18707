"""Measures a large report and `import spbench`. Run it with nothing else running:

    .venv/bin/python scripts/measure/reports.py [NAME ...]

It takes about three minutes, needs git for the release's source, and exits with 1 on a miss.
"""

import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from figures import LAUNCHER, Figure, in_turn, report, wall_s

import spbench

_RUNS = 20_000
_RELEASE = "30a2833"
_PPIS = ("tbb", "threads", "omp", "ff")
# Each case has this many applications, thread counts and batch sizes, under four PPIs.
_CASES = {"a study": (3, 8, 4), "few repetitions": (5, 25, 8), "one sweep": (1, 3, 1)}


def _copies(first: Path, results: Path, shape: tuple[int, int, int]) -> int:
    """Copies a real run, with other settings and speeds. Returns the number of configurations."""
    described, random = json.loads((first / "run.json").read_text()), np.random.default_rng(0)
    settings = list(itertools.product(range(shape[0]), range(shape[1]), range(shape[2]), _PPIS))
    for number, (app, threads, batch, ppi) in zip(range(_RUNS), itertools.cycle(settings)):
        folder = results / f"{first.name}-{number:06}"
        shutil.copytree(first, folder)
        described["summary"] |= {
            **{"run_id": folder.name, "app": f"app{app}", "benchmark": f"app{app}_{ppi}_farm"},
            **{"ppi": ppi, "nthreads": threads + 1, "batch_size": 4**batch},
            "throughput": (threads + 1) * random.normal(1000, 20),
        }
        (folder / "run.json").write_text(json.dumps(described, indent=1))
    return len(settings)


def _read_all(results: Path) -> float:
    return wall_s("find", results, "-name", "*.json", "-exec", "cat", "{}", "+")


def large() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        made = spbench.run(
            "synthetic_tbb_farm",
            param={"work_us": 100, "jitter": 1},
            nthreads=2,
            duration=1,
            results=folder,
        )
        first = Path(made["run_dir"][0])
        buckets = len(json.loads((first / "histograms.json").read_text())["latency"]["buckets"])
        for name, shape in _CASES.items():
            count = _copies(first, results := Path(folder, "copies"), shape)
            whole = partial(wall_s, LAUNCHER, "report", "-results", results)
            found = in_turn(3, report=whole, files=partial(_read_all, results))
            report_s, files_s = map(median, found.values())
            what = f"{_RUNS:,} runs of {count:,} configurations ({name}), {buckets} buckets each"
            measured = f"{report_s:.1f} s, where cat takes {files_s:.1f} s for their JSON files"
            yield Figure(f"A report of {what}", measured, "under 10 s", report_s < 10)
            shutil.rmtree(results)


def _import_ms(source: Path) -> float:
    code = "import time; t = time.perf_counter(); import spbench; print(time.perf_counter() - t)"
    return 1000 * float(subprocess.check_output([sys.executable, "-c", code], cwd=source))


def importing() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", _RELEASE, "src"], cwd=LAUNCHER.parent)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        sources = {"now": LAUNCHER.parent / "src", "release": Path(folder, "src")}
        subprocess.run([sys.executable, "-m", "compileall", "-q", *sources.values()], check=True)
        found = in_turn(21, **{name: partial(_import_ms, x) for name, x in sources.items()})
    now_ms, release_ms = map(median, found.values())
    measured = f"{now_ms:.1f} ms, against the release's {release_ms:.1f}"
    yield Figure("import spbench", measured, "no slower", now_ms <= release_ms)


if __name__ == "__main__":
    sys.exit(report(large, importing))
