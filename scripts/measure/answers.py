"""Measures `sustain`, `compare`, loading and plotting:

    .venv/bin/python scripts/measure/answers.py [NAME ...]

Run it with nothing else running. It takes about ten minutes, and exits with 1 on a miss.
"""

import csv
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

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


def _real_outcome(base_us: int, candidate_us: int, paired: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = {"items": 300, "repeat": 10, "results": folder}
        base, candidate = ({"work_us": each} for each in (base_us, candidate_us))
        if paired:
            table = spbench.compare(
                SEQUENTIAL,
                SEQUENTIAL,
                paired=True,
                param=base,
                candidate_param=candidate,
                **options,
            )
        else:
            sides = [spbench.run(SEQUENTIAL, param=each, **options) for each in (base, candidate)]
            table = spbench.compare(*sides, ignore="params")
    return overall([{"verdict": each} for each in table["verdict"]])


def gate() -> Iterator[Figure]:
    for base_us, candidate_us, wanted in (
        (1000, 1000, "pass"),
        (1000, 1200, "regression"),
        (100, 100, None),
    ):
        for paired in (False, True):
            outcomes = Counter(_real_outcome(base_us, candidate_us, paired) for _ in range(5))
            name = f"work_us={candidate_us} against {base_us}{', paired' * paired}"
            yield Figure(name, str(dict(outcomes)), wanted, wanted is None or outcomes[wanted] == 5)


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


def _loading_s(folder: Path) -> float:
    start = time.perf_counter()
    spbench.load(folder)
    return time.perf_counter() - start


def loading() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        first = Path(spbench.run(SEQUENTIAL, frequency=1e4, results=folder)["run_dir"][0])
        described = json.loads((first / "run.json").read_text())
        sizes = {Path(folder, str(count)): count for count in (10_000, 100_000)}
        for results, count in sizes.items():
            for number in range(count):
                described["summary"]["run_id"] = name = f"{first.name}-{number:06}"
                (results / name).mkdir(parents=True)
                (results / name / "run.json").write_text(json.dumps(described, indent=1))
        pairs = [[_loading_s(results) for results in sizes] for _ in range(7)]
    few_s, many_s = map(median, zip(*pairs, strict=True))
    ratio = median(many / few for few, many in pairs)
    yield Figure("Loading 10,000 runs", f"{few_s:.2f} s", "under 2 s", few_s < 2)
    yield Figure(
        "Loading 100,000", f"{many_s:.1f} s, {ratio:.1f} times that", "about 10 times", ratio < 13
    )


def plotting() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        made = spbench.run(
            SEQUENTIAL,
            param={"work_us": 1000},
            results=folder,
            freq_pattern="wave,2,100,900",
            arrival="poisson",
            duration=5,
        )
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
