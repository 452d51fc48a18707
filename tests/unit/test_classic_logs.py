"""SPBench's log files, written and read."""

import statistics
from pathlib import Path

import pandas as pd
import pytest
from support import run, run_ok

import spbench

HEADER = (
    "Time;Benchmark;Latency;Throughput;Exec. time;Max lat.;Min lat.;Input;N threads;Batch size;"
    "Batch int.;Frequency;Freq. patt."
)
OLD = f"""{HEADER}
02/03/23 14:05:06;lane_tbb_farm;12.5;80.25;9.5;30.0;0.0;small;4;5;0.0;20.0;0.0
02/03/23 14:05:06;my_own;0.0;7.0;1.5;0.0;0.0;test;1;1;250.0;0.0;wave,10,5,50
"""


def dat(name):
    return pd.read_csv(f"log/{name}.dat", sep=" ")


def test_export_writes_the_four_files(cli):
    options = {"items": 60, "frequency": 600, "batch_size": 3, "monitor": 20, "repeat": 2}
    rows = run(
        "synthetic_threads_farm",
        nthreads="1:2",
        latency_monitor=True,
        param={"stages": 2},
        **options,
    )
    run("synthetic_sequential", param={"fail_at": 1})
    assert len(cli("export -format classic -json").rows) == 5

    assert Path("log/general_log.csv").read_text().splitlines()[0] == HEADER
    log = pd.read_csv("log/general_log.csv", sep=";")
    assert list(log.Latency) == pytest.approx([row["latency_mean_ms"] for row in rows])
    assert list(log.iloc[1, 7:]) == ["test", 2, 3, 0, 200, 0]

    last = rows[-1]
    monitoring = dat("synthetic_threads_farm_monitoring_2nth")
    assert " ".join(monitoring) == (
        "Timestamp CPU_usage Mem_usage Avg_thr Inst_thr Avg_lat Inst_lat Tgt_freq Batch_size"
    )
    assert monitoring.Avg_thr.iloc[-1] == pytest.approx(last["throughput"])
    assert monitoring.Avg_lat.iloc[-1] == pytest.approx(last["latency_mean_ms"])

    latency = dat("synthetic_threads_farm_latency")
    assert (list(latency), len(latency)) == (["Source", "Stage1", "Stage2", "Sink"], 20)
    assert list(latency.mean()) == pytest.approx(list(spbench.operators(last).batch_mean_ms))

    sweep, twos = dat("synthetic_threads_farm_1-2"), [row["throughput"] for row in rows[1::2]]
    assert list(sweep.Thread) == [1, 2]
    assert sweep.Average_throughput[1] == pytest.approx(statistics.mean(twos))
    assert sweep.Std_dev_throughput[1] == pytest.approx(statistics.stdev(twos))

    again = spbench.load("log")
    assert list(again.throughput) == pytest.approx([row["throughput"] for row in rows])
    assert (set(again.frequency), set(again.batch_size)) == ({600}, {3})


def test_export_loses_no_old_log_and_pools_nothing():
    Path("log").mkdir()
    Path("log/general_log.csv").write_text(OLD)
    Path("log/synthetic_sequential_monitoring_1nth.dat").write_text("old")
    run_ok(items=10)
    run_ok(items=20)
    for _ in range(2):
        with pytest.warns(UserWarning, match="2 configurations"):
            spbench.export(None, "classic", output="log")
    text = Path("log/general_log.csv").read_text()
    assert (text.startswith(OLD), text.count("\n")) == (True, 5)
    assert [each.read_text() for each in Path("log").glob("*~")] == ["old"]
    assert not Path("log/synthetic_sequential_1.dat").exists()


@pytest.mark.parametrize(
    "text", [OLD, "\ufeff" + OLD.replace("\n", "\r\n"), OLD.replace("\n0", f"\n{HEADER}\n0")]
)
def test_load_reads_an_old_log_in_our_units(text):
    Path("old.csv").write_text(text)
    runs = spbench.load("old.csv")
    one, other = runs.to_dict("records")
    assert one["started_at"].to_pydatetime().astimezone().timetuple()[:6] == (2023, 3, 2, 14, 5, 6)
    keys = ("app", "ppi", "pattern", "nthreads", "latency_mean_ms", "frequency", "arrival")
    assert [one[key] for key in keys] == ["lane", "tbb", "farm", 4, 12.5, 100, "closed"]
    assert pd.isna([one["latency_min_ms"], one["latency_p99_ms"], other["latency_mean_ms"]]).all()
    assert (other["batch_interval_s"], other["freq_pattern"]) == (0.25, "wave,10,5,50")
    assert other["warnings"] == "frequency_counts_batches"
    assert list(spbench.summarize(runs, "throughput").value) == [80.25, 7]


def test_an_old_log_can_be_plotted_and_reported():
    lines = [f"02/03/23 14:05:06;my_own;9;{n * 7};1;0;0;test;{n};1;0;0;0.0" for n in (1, 2, 4)]
    Path("old.csv").write_text("\n".join([HEADER, *lines]))
    axes = spbench.plot("old.csv", metric="throughput", output="old.png")
    assert [7, 14, 28] in [list(line.get_ydata()) for line in axes.lines]
    assert "my_own" in spbench.report("old.csv").read_text()


def test_a_damaged_old_log_is_refused():
    Path("old.csv").write_text(OLD.replace("80.25", "fast"))
    with pytest.raises(spbench.UsageError, match="Line 2: throughput 'fast'"):
        spbench.load("old.csv")
