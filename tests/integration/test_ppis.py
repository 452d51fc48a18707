"""Every PPI and pattern, on the synthetic application, against its formula."""

import json
import os
from functools import partial
from pathlib import Path

import pytest
from support import (
    PARALLEL_PPIS,
    PPIS,
    expected_lines,
    needing,
    run,
    run_ok,
    run_to_timeout,
    stored,
)

import spbench

A2A = "synthetic_ff_a2a_pipe-farm"
POOLED = ("tbb", "taskflow")  # -nthreads is all of their threads


def each_pattern(ppi, make_runs=run, **options):
    rows = make_runs(None, app="synthetic", ppi=ppi, **options)
    assert len({row["pattern"] for row in rows}) == {"sequential": 2, "ff": 5, "taskflow": 3}.get(
        ppi, 4
    )
    return rows


@pytest.mark.parametrize("ppi", PPIS)
@pytest.mark.parametrize(
    ("stages", "serial", "batch"), [(0, (), 1), (3, (), 3), (5, (1, 4), 2), (4, (2, 3, 4), 1)]
)
def test_output_is_the_formulas_in_order(ppi, stages, serial, batch):
    params = {"stages": stages, "jitter": 1, "sleep_us": 100 if stages else 0}
    params |= {"serial": serial} if serial else {}
    rows = each_pattern(
        ppi, param=params, items=200, batch=batch, nthreads=3, output="out/", test=True
    )
    for row in rows:
        assert row["status"] == "ok", row["error"]
        assert Path(row["output"]).read_text().splitlines() == expected_lines(200, stages, serial)
        assert (row["items"], row["batches"]) == (200, -(-200 // batch))


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_an_unordered_sink_gets_items_as_they_come_and_keeps_its_digest(ppi):
    params = {"ordered": False, "sleep_us": 2000, "jitter": 1}
    row = run_ok(f"synthetic_{ppi}_farm", param=params, items=60, nthreads=4, output="o", test=True)
    lines = Path("o").read_text().splitlines()
    assert lines != expected_lines(60, 1)
    assert sorted(lines) == sorted(expected_lines(60, 1))
    assert row["verified"]


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
@pytest.mark.parametrize("stage", [0, 1, 2, 3])
def test_an_exception_anywhere_ends_an_endless_run(ppi, stage):
    params = {"stages": 2, "fail_at": 70, "fail_stage": stage}
    place = ["the source", "the operator Stage1", "the operator Stage2", "the sink"][stage]
    for row in each_pattern(ppi, param=params, items=10**14, nthreads=2):
        assert row["status"] == "failed"
        assert row["error"] == f"{place} threw an exception: failing at item 70, as fail_at asks"
        assert row["throughput"] is None


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_a_batch_is_not_held_while_the_source_waits_for_the_next(ppi):
    # The second item is due long after the timeout, so the first is out only if it did not wait.
    options = {"frequency": 0.001, "items": 2, "param": "stages=2"}
    for row in each_pattern(ppi, partial(run_to_timeout, items_out=1), **options):
        assert row["status"] == "timeout"
        trace = Path(row["run_dir"], "trace.csv").read_text().splitlines()[1:]
        assert sum(int(line.split(",")[1]) for line in trace) == 1, row["benchmark"]


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_nthreads_bounds_the_calls_that_a_farm_makes_at_once(ppi):
    # A sleep is never short, so this holds on any machine, however slow.
    row = run_ok(
        f"synthetic_{ppi}_farm", param="sleep_us=10000", items=30, nthreads=3, latency_monitor=True
    )
    assert row["elapsed_s"] >= 30 * 0.01 / 3
    assert row["threads_seen"] == (3 if ppi in POOLED else 5)
    operator = Path(row["run_dir"], "operators.csv").read_text().splitlines()[2]
    assert operator.startswith("Stage1,3,30,30,")


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_all_threads_exist_before_the_clock_starts(ppi):
    row = run_ok(f"synthetic_{ppi}_farm", nthreads=48, items=1)
    assert row["threads_seen"] == (48 if ppi in POOLED else 50)
    for percent in (row["cpu_percent"], *spbench.trace(row)["cpu_percent"]):
        assert percent <= 100.001 * len(os.sched_getaffinity(0))


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_one_slow_item_neither_loses_the_others_nor_piles_them_up(ppi):
    options = {"items": 60_000, "nthreads": 2, "queue": 32, "test": True}
    for row in each_pattern(ppi, param={"stall_us": 400_000, "stall_at": 5}, **options):
        assert (row["status"], row["items"]) == ("ok", 60_000), row["error"]
        assert row["latency_max_ms"] >= 400
        buckets = json.loads(Path(row["run_dir"], "histograms.json").read_text())["latency"][
            "buckets"
        ]
        assert sum(count for least_ns, _, count in buckets if least_ns > 3e8) < 1000


@pytest.mark.parametrize(
    "bench", ["synthetic_threads_pipe-farm", needing(A2A, A2A)], ids=["threads", "ff"]
)
@pytest.mark.parametrize("param", [{}, {"stages": 3, "serial": 1, "sleep_us": "0,0,5000"}])
def test_an_all_to_all_holds_batches_in_proportion_to_its_workers(bench, param):
    workers, param = 16, {"stages": 2, "sleep_us": "0,5000", "ordered": False} | param
    row = run_ok(bench, nthreads=workers, items=2000, param=param, test=True)
    # By Little's law this is the mean number of batches in flight, however fast the machine is.
    in_flight = row["throughput"] * row["latency_mean_ms"] / 1000
    assert in_flight <= 6 * workers + 8  # The queues between the farms alone have 256 places.


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_long_queues_and_pinning_lose_nothing(ppi):
    for row in each_pattern(
        ppi, items=30_000, queue=2048, pin=True, nthreads=2, param="stages=2", test=True
    ):
        assert (row["status"], row["items"]) == ("ok", 30_000), row["error"]


@pytest.mark.parametrize("ppi", [each for each in PARALLEL_PPIS if each.values[0] not in POOLED])
def test_spinning_loses_nothing(ppi):
    assert (
        run_ok(f"synthetic_{ppi}_farm", items=40, queue=64, wait="spin", test=True)["items"] == 40
    )


@pytest.mark.parametrize("ppi", PPIS)
def test_pinning_stays_within_the_allowed_cpus(ppi, cli):
    cpu = max(os.sched_getaffinity(0))
    line = (
        f"exec -app synthetic -bench *_farm,*sequential -ppi {ppi} -pin -frequency 10 -duration 99"
    )
    process = cli.start(line, "-nthreads", 2, "-executor", f"taskset -c {cpu}")
    threads = cli.running_child(process).threads()
    assert {frozenset(os.sched_getaffinity(each.id)) for each in threads} == {frozenset([cpu])}


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_pinning_spreads_the_threads(ppi, cli):
    process = cli.start(
        f"exec -bench synthetic_{ppi}_farm -pin -nthreads 2 -frequency 10 -duration 99"
    )
    masks = [os.sched_getaffinity(each.id) for each in cli.running_child(process).threads()]
    assert len({min(mask) for mask in masks if len(mask) == 1}) >= 2


def test_a_farm_with_nothing_to_replicate_runs_once_and_records_1():
    (row,) = run("synthetic_threads_farm", nthreads="2:4", param="stages=0")
    assert (row["nthreads"], row["threads_seen"]) == (1, 2)
    assert stored(row["run_dir"])["spec"]["nthreads"] == 2


@pytest.mark.parametrize("name", [needing("synthetic_taskflow_farm", "synthetic_taskflow_farm")])
def test_taskflow_refuses_more_lines_than_it_can_make(cli, name):
    cli(f"exec -bench {name} -nthreads 2 -queue {2**20}").refused("Use a shorter -queue")


def test_a_smaller_openmp_team_is_an_error_and_not_a_hang(monkeypatch):
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")
    (row,) = run("synthetic_omp_farm")
    assert row["status"] == "failed"
    assert "OMP_THREAD_LIMIT" in row["error"]
