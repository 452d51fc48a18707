"""Measures the figures of `sustain`, `compare`, loading and plotting in docs/performance.md:

    .venv/bin/python benchmarks/answers.py [NAME ...]

Run it with nothing else running. It takes about six minutes, and exits with 1 on a miss.
"""

import csv
import json
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
from figures import LAUNCHER, Figure, report, wall_s

import spbench
from spbench._analysis.verdicts import Match, judge
from spbench._ui.comparison import overall

SEQUENTIAL = "synthetic_sequential"


def simulate_gate(slowdown: float, paired: bool, drift: float, trials: int) -> dict[str, float]:
    """The share of each outcome, for 10 runs a side whose throughput and p99 each have 3% of noise.

    From the first of the 20 runs to the last, the machine slows steadily by `drift`.
    """
    random, outcomes = np.random.default_rng(1), Counter[str]()
    order = [0, 1, 1, 0] * 5 if paired else [0] * 10 + [1] * 10
    usual = {"status": "ok", "response_p99_ms": None, "machine_id": ""}
    for _ in range(trials):
        match = Match("simulated", [], [], paired)
        for place, side in enumerate(order):
            times = (1 + drift * place / 19) * slowdown**side * random.normal(1, 0.03, 2)
            row = usual | {"throughput": 1 / times[0], "latency_p99_ms": times[1]}
            (match.base, match.candidate)[side].append(row)
        outcomes[overall(judge([match], ("throughput", "p99"), 0.05))] += 1
    return {name: outcomes[name] / trials for name in ("regression", "inconclusive", "pass")}


def simulation() -> Iterator[Figure]:
    for name, paired, drift in (("Unpaired", False, 0), ("Paired, with 30% of drift", True, 0.3)):
        equal, slower = (simulate_gate(each, paired, drift, 10_000) for each in (1, 1.1))
        measured = f"{equal['regression']:.2%}, with {equal['inconclusive']:.0%} inconclusive"
        yield Figure(f"{name}: false alarms", measured, "at most 1%", equal["regression"] <= 0.01)
        found = slower["regression"]
        yield Figure(f"{name}: 10% slowdowns found", f"{found:.2%}", "95% or more", found >= 0.95)
    fooled = simulate_gate(1, False, 0.3, 1000)["regression"]
    yield Figure("Unpaired, with that drift: false alarms", f"{fooled:.0%}")


def gate() -> Iterator[Figure]:
    for work_us, wanted in ((1000, "pass"), (1200, "regression")):
        outcomes = Counter[str]()
        for _ in range(5):
            with tempfile.TemporaryDirectory() as folder:
                options = {"items": 300, "repeat": 10, "results": folder}
                spbench.run(SEQUENTIAL, param={"work_us": 1000}, label="base", **options)
                spbench.run(SEQUENTIAL, param={"work_us": work_us}, label="candidate", **options)
                table = spbench.compare("base", "candidate", ignore="params", results=folder)
            outcomes[overall([{"verdict": each} for each in table["verdict"]])] += 1
        yield Figure(
            f"work_us={work_us} against 1000", str(dict(outcomes)), wanted, outcomes[wanted] == 5
        )


def sustain() -> Iterator[Figure]:
    rates, times_s = [], []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            found = spbench.sustain(SEQUENTIAL, param={"work_us": 1000}, results=folder)
            times_s.append(time.perf_counter() - start)
        rates.append(found["sustainable_rate"][0])
    measured = (
        f"{min(rates):g} to {max(rates):g} items/s, in {min(times_s):.0f} to {max(times_s):.0f} s"
    )
    holds = min(rates) >= 950 and max(rates) <= 1000 and max(times_s) <= 30
    yield Figure("sustain with 1 ms of work", measured, "950 to 1,000, within 30 s", holds)


def _median_s(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(3))


def loading() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        first = Path(spbench.run(SEQUENTIAL, frequency=1e4, results=f"{folder}/one")["run_dir"][0])
        described, times_s = json.loads((first / "run.json").read_text()), {}
        for number in range(100_000):
            described["summary"]["run_id"] = name = f"{first.name}-{number:06}"
            (copy := Path(folder, "many", name)).mkdir(parents=True)
            (copy / "run.json").write_text(json.dumps(described, indent=1))
            if number + 1 in (10_000, 100_000):
                times_s[number + 1] = _median_s(lambda: spbench.load(f"{folder}/many"))
        shutil.rmtree(f"{folder}/many")
    yield Figure(
        "Loading 10,000 runs", f"{times_s[10_000]:.2f} s", "under 2 s", times_s[10_000] < 2
    )
    ratio = times_s[100_000] / times_s[10_000]
    yield Figure(
        "Loading 100,000",
        f"{times_s[100_000]:.1f} s, {ratio:.1f} times that",
        "about 10 times",
        ratio < 13,
    )


def plotting() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        options = {"freq_pattern": "wave,2,100,900", "arrival": "poisson", "duration": 5}
        made = spbench.run(SEQUENTIAL, param={"work_us": 1000}, results=folder, **options)
        file = Path(made["run_dir"][0], "trace.csv")
        header, *lines = csv.reader(file.read_text().splitlines())
        with file.open("w", newline="") as hour:
            csv.writer(hour).writerows(
                [header, *([(n + 1) / 4, *lines[n % 20][1:]] for n in range(14_400))]
            )
        took_s = median(wall_s(LAUNCHER, "plot", "-results", folder) for _ in range(5))
    yield Figure("spbench plot, of an hour's trace", f"{took_s:.2f} s", "under 3 s", took_s < 3)


if __name__ == "__main__":
    sys.exit(report(sustain, simulation, gate, loading, plotting))
