"""Wait policies, `-wait auto`, energy, and the paper's ring and video filter."""

import os
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from media import film, frames_of
from support import PARALLEL_PPIS, codes, run, run_ok, run_to_timeout, stored

import spbench
from spbench._util.hardware import physical_cores

PAIR = {"bench": "synthetic_threads_pipeline", "queue": 2048}
two_cpus = pytest.mark.skipif(physical_cores() < 2, reason="needs two physical cores")


@pytest.fixture
def hundred_watts(tmp_path, monkeypatch):
    """Two sockets of 50 W, whose counters wrap every 0.6 s."""
    zones, over = [tmp_path / f"powercap/intel-rapl:{n}" for n in (0, 1)], threading.Event()

    def tick():
        for zone in zones:
            (zone / "next").write_text(str(int(time.monotonic() * 50e6) % 30_000_000))
            (zone / "next").replace(zone / "energy_uj")

    def count():
        while not over.wait(0.002):
            tick()

    for number, zone in enumerate(zones):
        zone.mkdir(parents=True)
        (zone / "name").write_text(f"package-{number}\n")
        (zone / "max_energy_range_uj").write_text("30000000\n")
    tick()
    monkeypatch.setenv("SPBENCH_POWERCAP", str(zones[0].parent))
    (counter := threading.Thread(target=count)).start()
    yield
    over.set()
    counter.join()


@pytest.fixture
def costs_file(cli):
    """The file in which `-wait auto` keeps the measured cost of blocking. It starts out absent."""
    library = Path(cli(f"compile -bench {PAIR['bench']} -json").rows[0]["libraries"][1])
    file = library.parents[1] / "cache" / library.stem / f"costs-{os.uname().nodename}.txt"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    yield file
    file.unlink(missing_ok=True)


@pytest.fixture
def costly_blocking(costs_file):
    """On a busy machine the measured cost is near zero, and spinning would never be tried."""
    costs_file.write_text("5000 5000\n")


@pytest.mark.parametrize("wait", ["backoff2", "backoff3", "auto"])
def test_each_policy_loses_nothing(wait):
    for row in run(None, app="ring", ppi="threads", wait=wait, queue=64, nthreads=2, test=True):
        assert (row["status"], row["items"], row["wait"]) == ("ok", 1000, wait), row["error"]


@pytest.mark.usefixtures("hundred_watts")
def test_energy_is_the_counters_across_wraps_and_sockets(cli):
    row = run_ok(frequency=100, duration=3, warmup=1, monitor=100)
    assert row["energy_j"] == pytest.approx(100 * row["elapsed_s"], rel=0.1)
    assert row["energy_per_item_j"] == pytest.approx(row["energy_j"] / 200)
    assert spbench.trace(row)["power_w"].median() == pytest.approx(100, rel=0.1)
    assert "Power" in [axes.get_ylabel().split()[0] for axes in spbench.plot(row).flat]
    (finding,) = (each for each in cli("doctor -json").rows if each["check"] == "energy")
    assert finding["status"] == "ok"


def test_without_counters_energy_is_empty():
    row = run_ok()
    assert (row["energy_j"], row["energy_per_item_j"], row["switches"]) == (None, None, None)
    assert spbench.trace(row)["power_w"].isna().all()


@two_cpus
def test_auto_measures_the_cost_of_blocking_and_keeps_it(costs_file):
    # A consumer that gets no core never sleeps, which gives 0, and the next run measures again.
    rows = (run_ok(**PAIR, wait="auto", param="stages=0") for _ in range(20))
    assert any(stored(row["run_dir"])["notes"]["blocking_push_us"] > 0 for row in rows)
    assert costs_file.exists()


@two_cpus
@pytest.mark.usefixtures("costly_blocking")
def test_auto_spins_under_load_blocks_without_and_records_each_switch():
    rate = {"freq_pattern": "binary,1,100,1000000000", "arrival": "closed", "duration": 2.4}
    row = run_ok(**PAIR, **rate, wait="auto", param={"stages": 0, "interval_ms": 2})
    assert "auto_uses_cpu_time" in row["warnings"]
    assert stored(row["run_dir"])["notes"]["blocking_push_us"] == pytest.approx(5)
    assert row["threads_seen"] == 2
    switches = spbench.switches(row)
    assert len(switches) == row["switches"] >= 2
    assert set(switches["queue"]) == {"Source>Sink"}
    assert list(switches["wait"]) == ["spin", "block"] * (len(switches) // 2)
    marks = {line.get_gid(): line.get_xdata() for line in spbench.plot(row).flat[0].lines}
    for wait, made in switches.groupby("wait"):
        assert list(marks[f"switches to {wait}"]) == list(made["time_s"])


@two_cpus
@pytest.mark.usefixtures("hundred_watts", "costly_blocking")
def test_a_power_cap_that_is_already_reached_allows_no_spinning():
    options = {"wait": "auto", "duration": 1.2, "monitor": 100}
    low, high = (
        run_ok(**PAIR, **options, param={"stages": 0, "power_cap_w": watts, "interval_ms": 200})
        for watts in (10, 1000)
    )
    assert (low["switches"], high["switches"] > 0) == (0, True)
    assert "auto_uses_cpu_time" not in high["warnings"]


def test_auto_stays_blocking_with_more_threads_than_cores():
    one = f"taskset -c {min(os.sched_getaffinity(0))}"
    row = run_ok(**PAIR, wait="auto", param="stages=0", duration=0.3, executor=one)
    assert (row["switches"], codes(row)[0]) == (0, "auto_stays_blocking")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("-param power_cap_w=50", "is for -wait auto"),
        ("-wait auto -param power_cap_w=50", "cpu_cap_percent"),
        ("-wait auto -param cpu_cap_percent=50 -param power_per_percent=1", "Give one"),
    ],
)
def test_a_rule_that_cannot_be_followed_is_refused(cli, more, words):
    cli(f"exec -bench synthetic_threads_pipeline -quiet {more}").refused(words)


@pytest.mark.parametrize("stages", [0, 1, 3])
def test_a_rings_source_is_also_its_sink(stages):
    row = run_ok(
        "ring_threads_ring",
        param={"stages": stages, "work_us": stages},
        test=True,
        items=5000,
        queue=8,
    )
    assert (row["threads_seen"], row["nthreads"]) == (stages + 1, 1)


def test_a_ring_does_not_hold_an_item_while_its_source_waits():
    (row,) = run_to_timeout("ring_threads_ring", 1, frequency=0.001, items=2)
    assert (row["status"], spbench.trace(row)["items"].sum()) == ("timeout", 1)


def test_a_ring_does_not_hold_a_batch_while_the_next_fills():
    # Three items are due at once, and the fourth never in time.
    options = {
        "freq_pattern": "decreasing,0.2,0.0001,25",
        "batch": 2,
        "param": {"sleep_us": 50_000},
    }
    (row,) = run_to_timeout("ring_threads_ring", 2, items=4, **options)
    assert (row["status"], spbench.trace(row)["items"].sum()) == ("timeout", 2)


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_videofilter_gives_each_frames_luma_in_order(ppi):
    given = film("in.mkv", size="64x64", frames=30)
    run_ok(f"videofilter_{ppi}_farm", input=given, nthreads=3, output="out.mkv", test=True)
    luma = frames_of(given) @ [0.114, 0.587, 0.299]
    assert np.abs(frames_of("out.mkv") - luma[..., None]).max() < 0.6


def test_videofilters_own_frames_are_small():
    run_ok("videofilter_sequential", output="out.mkv")
    assert frames_of(Path("out.mkv")).shape == (75, 64, 64, 3)
