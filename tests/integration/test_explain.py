"""`explain` on real runs. Stages sleep, so that the answers hold on a busy machine."""

import csv
import json
from itertools import pairwise
from pathlib import Path

import pytest
from support import PARALLEL_PPIS, needing, run_ok

import spbench

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def explained(bench, **options):
    """The explanation of a run, whose parts are checked against the run's own mean."""
    row = run_ok(bench, latency_monitor=True, **options)
    found = spbench.explain(row["run_dir"]).iloc[0]
    whole_ms = row[f"{found.split_of}_mean_ms"]
    assert sum(each["ms"] for each in found.parts) == pytest.approx(whole_ms, rel=1e-3)
    assert min(each["ms"] for each in found.parts) >= 0
    return found, {each["stage"]: each for each in found.stages}


def part_ms(found, kind):
    return sum(each["ms"] for each in found.parts if each["kind"] == kind)


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
@pytest.mark.parametrize("pattern", ["farm", "pipeline", "pipe-farm"])
def test_a_slow_stage_is_named(ppi, pattern):
    param = {"stages": 3, "sleep_us": "500,20000,500"}
    found, stages = explained(f"synthetic_{ppi}_{pattern}", nthreads=2, items=16, param=param)
    assert found.bottleneck == "Stage2"
    assert list(stages) == ["Source", "Stage1", "Stage2", "Stage3", "Sink"]
    assert stages["Stage2"]["workers"] == (1 if pattern == "pipeline" else 2)
    assert stages["Stage2"]["service_ms"] >= 20


@pytest.mark.parametrize(
    "bench", ["synthetic_sequential", needing("synthetic_mpi", "synthetic_mpi")]
)
def test_the_serial_share_and_the_bound(bench):
    param = {"stages": 2, "sleep_us": "10000,30000", "serial": 1}
    found, stages = explained(bench, items=12, param=param)
    assert (found.bottleneck, found.serial_part) == ("Stage2", "Stage1")
    assert found.serial_share == pytest.approx(0.25, abs=0.05)
    assert 70 < found.bounds[-1]["throughput_bound"] <= 100
    assert (stages["Stage1"]["serial"], stages["Stage2"]["serial"]) == (True, False)


def test_a_full_queue_holds_as_many_batches_as_it_is_long():
    options = {"queue": 8, "duration": 1, "warmup": 0.2, "param": {"sleep_us": 4000}}
    _, stages = explained("synthetic_threads_pipeline", **options)
    # The source holds one more batch, for which it waits to get a place.
    assert stages["Stage1"]["waiting"] == pytest.approx(9, abs=1.5)


def test_arrivals_and_fill():
    found, _ = explained("synthetic_threads_farm", frequency=200, batch_size=5, items=100)
    assert (found.bottleneck, found.split_of) == ("arrivals", "response")
    assert part_ms(found, "fill") + part_ms(found, "backlog") >= 10


def test_a_stall_makes_later_batches_wait_for_order_and_is_on_the_timeline():
    param = {"stall_us": 300_000, "stall_at": 20_000}
    found, _ = explained("synthetic_threads_farm", nthreads=2, queue=16, items=40_000, param=param)
    assert part_ms(found, "reorder") * 40_000 > 10 * 300
    with Path(found.run_dir, "timeline.csv").open() as file:
        calls = list(csv.DictReader(file))
    assert len(calls) == 10_000 + 100 * 3
    stalled = [x for x in calls if x["slowest"] and x["batch"] == "20000"]
    assert float(stalled[1]["end_ms"]) - float(stalled[1]["start_ms"]) >= 300


def test_workers_that_share_one_cpu_have_time_without_a_core():
    options = {"nthreads": 4, "items": 40, "param": {"work_us": 10_000}}
    found, stages = explained("synthetic_threads_farm", executor="taskset -c 0", **options)
    if stages["Stage1"]["no_core_ms"] is None:
        pytest.skip("this kernel does not count waits for a core")
    assert found.bottleneck == "cpu"
    assert stages["Stage1"]["service_ms"] - stages["Stage1"]["no_core_ms"] == pytest.approx(10, 0.2)


def test_several_sources():
    sources = [{"frequency": 100}, {"frequency": 50}]
    found, stages = explained(
        "synthetic_seq_ns", source=sources, duration=0.3, param={"sleep_us": 500}
    )
    assert (found.split_of, stages["Source"]["workers"]) == ("response", 2)


@pytest.mark.parametrize("bench", [needing("protocol_threads_farm", "protocol_threads_farm")])
def test_a_keyed_operator(bench):
    _, stages = explained(bench, nthreads=3, batch_size=16)
    assert (stages["Identify"]["workers"], stages["Identify"]["serial"]) == (3, False)


@pytest.mark.parametrize(
    ("bench", "param", "parts"),
    [
        ("ysb_sequential", {}, "Prepare Emitter Window Collector"),
        ("ysb_threads_key-farm", {"sources": 2}, "Prepare Routing Emitter Window Collector"),
        ("ysb_threads_win-farm", {"unit": "items"}, "Prepare Emitter Window Collector"),
        needing("ysb_tbb_pane-farm", "ysb_tbb_pane-farm", {}, "Prepare PLQ WLQ Emitter2"),
        needing("ysb_ff_win-mapreduce", "ysb_ff_win-mapreduce", {}, "Prepare MAP REDUCE"),
        ("ysb_epochs", {"epoch_records": 5000}, "Prepare Window Merge Sort Lock"),
        ("ysb_epochs", {"unit": "items"}, "Prepare Window Lock"),
        ("join_epochs", {"epoch_records": 5000}, "Prepare Join3 Lock"),
        ("join_sequential", {}, "Ingress Prepare Join3"),
    ],
)
@pytest.mark.parametrize("frequency", [None, 500_000])
def test_queries(bench, param, parts, frequency):
    param = param | ({"window": 20, "slide": 10} if "ysb" in bench else {"within_ms": 5})
    options = {"nthreads": 2, "batch_size": 100, "items": 60_000, "frequency": frequency}
    found, stages = explained(bench, param=param, test_result=True, **options)
    assert {"Source", *parts.split(), "Sink"} <= set(stages)
    served = {each["stage"] for each in found.parts if each["kind"] == "service"}
    assert len(served) >= 3
    assert not {"Ingress", "Emitter", "Lock"} & set(spbench.operators(found.run_dir).operator)


def test_a_costly_window_function_is_named():
    param = {"window": 20, "count_work": 3000}
    found, _ = explained("ysb_sequential", batch_size=100, items=60_000, param=param)
    assert found.bottleneck in ("Window", "cpu")
    assert max(found.stages, key=lambda each: each["busy"])["stage"] == "Window"


@pytest.mark.parametrize(
    "bench",
    ["synthetic_threads_pipe-farm", "ysb_epochs", needing("synthetic_mpi", "synthetic_mpi")],
)
def test_no_two_calls_of_a_thread_overlap_in_the_timeline(cli, bench):
    assert cli(f"exec -bench {bench} -nthreads 2 -queue 4 -items 1000 -timeline t.json").code == 0
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    calls = sorted((x["tid"], x["ts"], x["dur"]) for x in events if x["ph"] == "X")
    assert len(calls) > 10
    for (thread, start, length), (next_thread, next_start, _) in pairwise(calls):
        assert thread != next_thread or start + length <= next_start + 0.002


def test_the_flush_adds_no_wait_to_a_query():
    options = {
        "batch_size": 100,
        "items": 1000,
        "frequency": 2000,
        "param": {"window": 1, "event_rate": 1000},
    }
    _, stages = explained("ysb_sequential", **options)
    # The flush would add the 50 ms between two batches to the waits of ten.
    assert stages["Emitter"]["wait_ms"] + stages["Window"]["wait_ms"] < 4
