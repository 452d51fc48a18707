"""Flags reach the harness, and its records come back whole. No test here needs a fast machine."""

import csv
import json
import math
from pathlib import Path

import pytest
from support import run_ok

import spbench


@pytest.mark.parametrize(
    ("pattern", "rates"),
    [
        ("binary,0.4,100,300", [100, 100, 300, 300, 100]),
        ("increasing,0.4,100,500", [150, 250, 350, 450, 500]),
        ("decreasing,0.4,100,500", [450, 350, 250, 150, 100]),
        ("spike,0.4,100,500,50", [100, 100, 200, 400, 100]),
        ("wave,0.4,100,500", [300 + sign * 400 / math.pi for sign in (1, 1, -1, -1, 1)]),
    ],
)
def test_the_trace_has_each_patterns_mean_rate(pattern, rates):
    row = run_ok(freq_pattern=pattern, duration=0.5, monitor=100)
    trace = spbench.trace(row)
    assert list(trace["time_s"][:5]) == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert list(trace["target_frequency"][:5]) == pytest.approx(rates)
    assert row["items"] + row["backlog_end"] == math.ceil(sum(rates) / 10)
    assert trace["items"].sum() == row["items"]


@pytest.mark.parametrize(
    ("options", "batches"),
    [
        ({"batch_size": 7}, 15),
        ({"batch_size": 1000}, 1),
        ({"batch_size": "auto:30"}, 4),
        ({"batch_interval": "10ms", "frequency": 1000}, 10),
        ({"batch_interval": "10ms", "frequency": 1000, "batch_size": 4}, 25),
        ({"batch_pattern": "binary,9999,20,50"}, 5),
    ],
)
def test_batches(options, batches):
    assert run_ok(items=100, **options)["batches"] == batches


def test_what_was_not_measured_is_empty():
    """conftest.py points SPBENCH_POWERCAP at a folder with no energy counters."""
    unpaced, closed = run_ok(), run_ok(frequency=5000, arrival="closed", items=20)
    for row in (unpaced, closed):
        empty = ("response_mean_ms", "response_p99_ms", "backlog_max", "energy_j", "late_records")
        assert [row[name] for name in empty] == [None] * 5
        assert spbench.trace(row)[["backlog", "response_mean_ms", "power_w"]].isna().all().all()
    assert closed["elapsed_s"] >= 19 / 5000
    assert spbench.trace(unpaced)["target_frequency"].isna().all()


def test_overload_is_in_the_response_time_and_is_said():
    row = run_ok(frequency=4000, items=400, param="sleep_us=1000")
    assert row["response_mean_ms"] >= sum(n + 1 - n / 4 for n in range(400)) / 400
    assert row["response_mean_ms"] > 20 * row["latency_mean_ms"]
    assert "rate_not_sustained" in row["warnings"].split()
    assert row["backlog_max"] >= 299


def test_overload_hidden_in_long_queues_is_said_too():
    row = run_ok(
        "synthetic_threads_farm", frequency=4000, items=400, queue=1000, param="sleep_us=1000"
    )
    assert "rate_not_sustained" in row["warnings"].split()


def test_a_backlog_at_the_end_makes_response_time_a_lower_bound(cli):
    result = cli(
        "exec -bench synthetic_sequential -frequency 1000 -duration 0.3 -param sleep_us=5000"
    )
    (row,) = spbench.load().itertuples()
    assert row.items + row.backlog_end == 300
    assert "only a lower bound" in result.err
    assert "not sustained" in result.err
    assert ">" in result.out


def test_warm_up_leaves_items_out_by_due_time():
    row = run_ok(frequency=1000, items=300, warmup=0.1, batch=7, test=True)
    assert (row["items"], row["warmup_items"], row["bytes_in"]) == (200, 100, 1600)
    assert spbench.trace(row)["items"].sum() == 300


def test_a_seed_fixes_poisson_arrivals():
    def batches(seed):
        return run_ok(
            frequency=1e5, arrival="poisson", items=5000, batch_interval="20us", seed=seed
        )["batches"]

    assert batches(1) == batches(1) != batches(2)


def test_cpu_time_is_the_runs_own_and_right_from_the_first_interval():
    busy = run_ok(items=150, param="work_us=2000", monitor=100)
    assert 0.24 <= busy["cpu_s"] <= busy["elapsed_s"] + 0.001
    trace = spbench.trace(busy)
    lengths = trace["time_s"].diff().fillna(0.1)
    assert (trace["cpu_percent"] * lengths).sum() / 100 == pytest.approx(busy["cpu_s"], abs=0.005)
    assert trace["cpu_percent"][0] * 0.001 >= 0.5 * trace["items"][0] * 0.002
    assert run_ok(items=3, param="sleep_us=100000")["cpu_s"] < 0.03


def test_peak_memory_is_the_childs_own_and_does_not_grow_with_items():
    ballast = bytearray(b"x") * 300_000_000  # which getrusage would hand down to the child
    few, many = (run_ok(items=items)["peak_rss_mb"] for items in (10_000, 5_000_000))
    assert few < len(ballast) / 1e6 / 5
    assert many - few < 5


def test_the_histograms_are_those_of_the_summary():
    row = run_ok(frequency=20_000, items=2000, batch=10, param="work_us=5")
    histograms = json.loads(Path(row["run_dir"], "histograms.json").read_text())
    assert list(histograms) == ["latency", "response"]
    for kind, histogram in histograms.items():
        values = [
            (low + high) / 2e6 for low, high, count in histogram["buckets"] for _ in range(count)
        ]
        assert len(values) == histogram["count"] == 2000
        assert histogram["sum_ns"] / 2000 / 1e6 == row[f"{kind}_mean_ms"]
        assert values[1979] == pytest.approx(row[f"{kind}_p99_ms"], rel=0.005)
    assert row["throughput"] == 2000 / row["elapsed_s"]


def test_each_operator_is_timed_on_request():
    row = run_ok(items=20, batch=2, param=["stages=2", "sleep_us=0,3000"], latency_monitor=True)
    with Path(row["run_dir"], "operators.csv").open() as file:
        stages = {each["operator"]: each for each in csv.DictReader(file)}
    assert list(stages) == ["Source", "Stage1", "Stage2", "Sink"]
    assert float(stages["Stage2"]["item_mean_ms"]) >= 3
    assert float(stages["Stage2"]["batch_min_ms"]) >= 6
    assert not Path(run_ok()["run_dir"], "operators.csv").exists()
