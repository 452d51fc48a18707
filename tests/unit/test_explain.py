"""The command `explain`, its pictures and its timeline, on the fake backend."""

import json
from collections import Counter
from pathlib import Path

import pytest
from fake_backend import ends_well, fails, reports
from matplotlib.figure import Figure

import spbench

FARM = "synthetic_threads_farm"
PARAM = {"stages": 2, "sleep_us": "1000,3000"}
EXPLAIN = f"explain -bench {FARM} -param stages=2 -param sleep_us=1000,3000 -items 200"


def test_one_object_for_each_run(cli):
    result = cli(f"{EXPLAIN} -nthreads 1,2 -repeat 2 -json -cores 4,1000")
    assert result.code == 0
    assert [x["run_id"] for x in result.rows] == list(spbench.load().run_id)
    one, two = result.rows[:2]
    assert (two["benchmark"], two["bottleneck"], two["difference"]) == (FARM, "Stage2", None)
    assert two["stages"][2] == {
        **{"stage": "Stage2", "workers": 2, "busy": pytest.approx(0.75), "serial": False},
        **{"service_ms": pytest.approx(3), "wait_ms": 0, "waiting": 0, "no_core_ms": 0},
    }
    assert [x["throughput_bound"] for x in two["bounds"]] == pytest.approx([1000, 250_000])
    assert one["difference"]["ratio"] == pytest.approx(2)
    assert all("bound" not in x.read_text() for x in Path("results").glob("*/stages.json"))


def test_the_text_has_the_table_the_parts_the_bound_and_the_sentence(cli):
    out = cli(f"{EXPLAIN} -frequency 100").out
    words = [line.split() for line in out.splitlines()]
    assert ["Stage2", "1", "30%", "3.00", "0", "0", "0.00"] in words
    assert ["Stage2", "3.00", "75%", "#" * 30] in words
    assert "Upper bound, not measured: 2,000 items/s on 8 workers, 4,000 on 16," in out.replace(
        "\n", " "
    )
    assert "The arrivals are the limit" in out


@pytest.mark.parametrize("words", ["", "results", "-stored -bench synthetic_*", "-label a"])
def test_stored_runs_give_the_same_answer(cli, words):
    (made,) = cli(f"{EXPLAIN} -label a -json").rows
    spbench.run(FARM, label="a")
    result = cli(f"explain -json {words}")
    assert result.rows == [made]
    assert "not timed are left out: 1" in result.err
    assert len(spbench.load()) == 2


def test_in_python():
    found = spbench.explain(FARM, param=PARAM, items=200, nthreads=[1, 2], cores=[4])
    assert list(found.bottleneck) == ["Stage2"] * 2
    assert [each["stage"] for each in found.stages[0]] == ["Source", "Stage1", "Stage2", "Sink"]
    runs = spbench.load()
    assert spbench.explain(runs, cores=4).equals(found)
    for one in (runs.iloc[1], runs.run_dir[1], Path(runs.run_dir[1])):
        assert list(spbench.explain(one).run_id) == [runs.run_id[1]]
    assert len(spbench.explain()) == len(spbench.explain("results")) == 2


def test_a_run_with_timed_operators_has_the_data():
    runs = spbench.run(FARM, param=PARAM, latency_monitor=True)
    assert list(spbench.explain(runs).bottleneck) == ["Stage2"]


def test_a_run_that_is_too_short(cli):
    result = cli(f"explain -bench {FARM} -items 3 -json")
    assert (result.code, result.rows[0]["bottleneck"]) == (1, None)
    assert "Error: The run is too short to judge: it has 3 of the 10 batches" in result.err
    with pytest.warns(UserWarning, match="too short to judge"):
        assert spbench.explain(FARM, items=3).bottleneck[0] is None


def test_one_short_pass_is_made_again_for_longer(cli):
    result = cli(f"explain -bench {FARM} -batch-size 200 -param sleep_us=1000 -json")
    assert (result.code, [x["bottleneck"] for x in result.rows]) == (0, ["Stage1"])
    assert "it will now loop for 4 s" in result.err  # Twenty batches take that long.


def test_a_failed_run_does_not_stop_the_others(cli, backend):
    backend.script = [fails("it broke"), ends_well]
    result = cli(f"{EXPLAIN} -nthreads 1,2 -json")
    assert (result.code, len(result.rows), "it broke" in result.err) == (1, 1, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("explain", ["none of the 2 runs has the times of its stages", "-latency-monitor"]),
        ("explain -nthreads 2", ["-nthreads is a setting of new runs", "-bench"]),
        (f"explain -stored -bench {FARM} -queue 4", ["-where queue=VALUE"]),
        (f"explain -bench {FARM} -where queue=1", ["-stored"]),
        ("explain results -results results", ["Give one"]),
        ("explain nowhere", ["nowhere"]),
        (f"explain {FARM}", [f"-bench {FARM}"]),
        (f"explain -bench {FARM} -cores 0", ["-cores 0"]),
        (f"explain -bench {FARM} -timeline t.txt", ["must end in .json"]),
        (f"explain -bench {FARM} -timeline results/runs.csv/t.json", ["is not a folder"]),
        (f"exec -bench {FARM} -timeline t.txt", ["must end in .json"]),
        ("plot -kind breakdown", ["times of its stages"]),
        ("plot -kind timeline", ["times of its stages"]),
    ],
)
def test_refusals_make_no_run(cli, line, words):
    spbench.run(FARM, repeat=2)
    cli(line).refused(*words)
    assert len(spbench.load()) == 2


def test_the_timeline_never_replaces_a_runs_file(cli):
    folder = spbench.run(FARM, latency_monitor=True).run_dir[0]
    cli("explain -timeline", Path(folder, "run.json")).refused("would be overwritten")


@pytest.mark.parametrize("damage", ["", "[]", '{"stages": 3}'])
def test_a_damaged_file_is_named(cli, damage):
    bad, good = spbench.run(FARM, latency_monitor=True, repeat=2).run_dir
    Path(bad, "stages.json").write_text(damage)
    result = cli("explain -json")
    assert [x["run_dir"] for x in result.rows] == [good]
    assert "stages.json is damaged" in result.err


@pytest.mark.parametrize("command", ["explain", "exec"])
def test_the_timeline_has_threads_calls_and_flows(cli, command):
    line = EXPLAIN.replace("explain", command)
    assert cli(f"{line} -nthreads 2 -timeline out/t.json").code == 0
    events = json.loads(Path("out/t.json").read_text())["traceEvents"]
    titles = [x["args"]["name"] for x in events if x["name"] == "thread_name"]
    assert [each.partition(": ")[2] for each in titles] == [
        "Source",
        *["Stage1, Stage2"] * 2,
        "Sink",
    ]
    phases = Counter(each["ph"] for each in events)
    assert [phases[x] for x in "Xstfbe"] == [800, 200, 400, 200, 100, 100]
    calls = {(x["tid"], x["ts"]): x for x in events if x["ph"] == "X"}
    assert {x["dur"] for x in calls.values() if x["name"] == "Stage2"} == {3000}
    assert all((x["tid"], x["ts"]) in calls for x in events if x["ph"] in "stf")


def test_the_stacked_bar_has_each_part_at_its_length():
    spbench.run(FARM, param=PARAM, items=100, frequency=500, nthreads=[1, 2], latency_monitor=True)
    axes = spbench.plot(None, "breakdown", ax=Figure().subplots())
    bars = [(x.get_center()[1], x.get_x(), x.get_width()) for x in axes.patches if x.get_width()]
    # With one worker, item n waits 2n ms in the backlog.
    expected = [(0, 0, 99), (0, 99, 1), (0, 100, 3), (1, 0, 1), (1, 1, 3)]
    scales = {0: 100 / 103, 1: 100 / 4}
    assert bars == [pytest.approx((y, scales[y] * x, scales[y] * n)) for y, x, n in expected]
    assert [x.get_text() for x in axes.get_legend().get_texts()] == ["backlog", "Stage1", "Stage2"]
    assert axes.get_xlabel() == "Share of the mean response time (%)"


def test_the_chart_of_batches_has_a_row_for_each_thread():
    spbench.run(FARM, param=PARAM, items=100, nthreads=2, latency_monitor=True)
    axes = spbench.plot(None, "timeline", ax=Figure().subplots())
    assert len(axes.get_yticklabels()) == 4
    widths = {round(x.get_extents().width, 6) for x in axes.collections[1].get_paths()}
    assert widths == {1, 3}


def test_the_report_has_the_sentence_and_both_pictures():
    spbench.run(FARM, param=PARAM, items=100, latency_monitor=True)
    page = spbench.report().read_text()
    for words in (
        "Stage2 is the bottleneck",
        "Where the time of an item goes",
        "Batches by thread",
    ):
        assert words in page


def test_the_backlog_that_was_never_read_counts_as_waiting():
    # At twice the capacity, the backlog grows evenly from 0 to 1,000 items.
    found = spbench.explain(FARM, param={"sleep_us": 1000}, frequency=2000, duration=1)
    assert found.stages[0][0]["waiting"] == pytest.approx(500, rel=0.01)


def test_load_on_cores_that_a_quota_leaves_unused_takes_none_of_the_runs(backend, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(32)))
    monkeypatch.setattr("spbench._util.hardware.cpu_quota", lambda: 2.0)
    backend.script = [reports(other_cpu_percent=300.0), reports(other_cpu_percent=3100.0)]
    found = spbench.explain(FARM, param={"work_us": 1000}, nthreads=2, repeat=2)
    assert list(found.bottleneck) == ["Stage1", "cpu"]


def test_calls_that_take_no_time_get_no_guess(cli):
    result = cli(f"explain -bench {FARM} -param stages=0 -items 1000 -json")
    assert (result.code, result.rows[0]["bottleneck"]) == (1, None)


def test_run_writes_a_timeline():
    assert spbench.run(FARM, items=5, timeline=Path("t.json")).latency_monitor[0]
    assert len(json.loads(Path("t.json").read_text())["traceEvents"]) > 15
