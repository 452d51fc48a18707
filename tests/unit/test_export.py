"""Other tools' formats, by their descriptions and by HdrHistogram's own reader."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hdrh.histogram import HdrHistogram
from hdrh.log import HistogramLogReader
from runs import store
from support import run_ok

import spbench

NAME = "demo_tbb_farm input=test nthreads=1"


@pytest.fixture
def runs():
    store(throughput=90.0, latency_ms=[1, 1])
    store(throughput=110.0, latency_ms=[4, 4])
    store(nthreads=2, frequency=50.0, response_ms=[8])
    store(status="failed", throughput=None)


def exported(name, **options):
    return json.loads(spbench.export(format=name, **options), parse_constant=pytest.fail)


@pytest.mark.usefixtures("runs")
def test_csv_and_json_have_every_run_and_column(cli):
    Path("out.csv").write_text(cli("export").out)
    pd.testing.assert_frame_equal(spbench.load("out.csv"), spbench.load())
    rows = exported("json")
    assert rows == cli("export -json").rows
    assert [(row["status"], row["throughput"], row["energy_j"]) for row in rows[2:]] == [
        ("ok", 100, None),
        ("failed", None, None),
    ]


@pytest.mark.usefixtures("runs")
@pytest.mark.parametrize("source", ["only", "only/runs.csv"])
def test_an_export_never_replaces_its_source(cli, source):
    text = spbench.export(output="only/runs.csv")
    cli(f"export -results {source} -where nthreads=2 -output only/runs.csv").refused("overwritten")
    assert Path("only/runs.csv").read_text() == text


def test_json_has_the_row_that_was_stored():
    assert [run_ok(frequency=5000, items=9, batch="auto")] == exported("json")


@pytest.mark.usefixtures("runs")
def test_github_action_has_one_direction_and_nothing_that_is_missing():
    assert exported("github-action")[0] == {
        "name": f"{NAME}: throughput",
        "unit": "items/s",
        "value": 100,
        "range": "± 290",
        "extra": "runs: 2",
    }
    (entry,) = exported("github-action", metric="response_p99_ms")
    assert entry == {
        "name": "demo_tbb_farm input=test nthreads=2 frequency=50: response_p99_ms",
        "unit": "ms",
        "value": 8,
        "extra": "runs: 1",
    }


@pytest.mark.usefixtures("runs")
def test_both_versions_of_bencher():
    old = exported("bencher-v0")[NAME]
    assert old["throughput"] == {
        "value": 100,
        "lower_value": 0,
        "upper_value": pytest.approx(390.09, abs=0.01),
    }
    assert (old["latency-p99-ms"]["value"], "response-p99-ms" in old) == (4, False)
    first, second = exported("bencher")["demo_tbb_farm"]
    assert first == {"parameters": {"input": "test", "nthreads": 1}, "measures": old}
    assert second["measures"]["response-p99-ms"] == {"value": 8}


def test_bencher_keeps_apart_what_differs_within_eight_parameters():
    many = {
        "params": "a=1",
        "batch_size": 2,
        "frequency": 5.0,
        "arrival": "poisson",
        "queue": 3,
        "pin": True,
    }
    for label in ("x", "y"):
        store(**many, wait="spin", label=label)
    first, second = (each["parameters"] for each in exported("bencher")["demo_tbb_farm"])
    assert len(first) == len(second) == 8
    assert first != second
    assert (
        len(exported("bencher-v0"))
        == len({each["name"] for each in exported("github-action")})
        == 2
    )


@pytest.mark.usefixtures("runs")
def test_gbench_has_a_repetition_for_each_run():
    found = exported("gbench", metric="throughput,response_p99_ms")
    assert found["context"] | {"date": ""} == {
        "date": "",
        "host_name": "lab",
        "num_cpus": 8,
        "mhz_per_cpu": 3000,
        "caches": [],
        "json_schema_version": 1,
    }
    assert len(found["benchmarks"]) == 3
    assert found["benchmarks"][1] == {
        **{
            "name": NAME,
            "run_name": NAME,
            "run_type": "iteration",
            "repetitions": 2,
            "repetition_index": 1,
        },
        **{
            "threads": 1,
            "iterations": 2,
            "real_time": 1e9,
            "cpu_time": 5e8,
            "time_unit": "ns",
            "items_per_second": 110,
        },
    }


def test_hlog_is_read_back_by_hdrhistogram():
    times_ms = [*np.random.default_rng(1).lognormal(0, 2, 999), 7.2e6]  # the last is two hours
    store(latency_ms=times_ms, response_ms=[3], input="a, b")
    assert spbench.export(format="hlog", output="out.hlog").startswith(
        "#[Histogram log format version 1.3]"
    )
    reader = HistogramLogReader("out.hlog", HdrHistogram(1, 2**56, 2))
    latency, response, end = (reader.get_next_interval_histogram() for _ in range(3))
    reader.close()
    assert (latency.get_total_count(), response.get_total_count(), end) == (1000, 1, None)
    assert latency.get_tag() == "latency:demo_tbb_farm;input=a;b;nthreads=1"
    for percent in (50, 99, 100):
        expected = 1e6 * np.percentile(times_ms, percent, method="inverted_cdf")
        assert latency.get_value_at_percentile(percent) == pytest.approx(expected, rel=0.008)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-format xml", "no such format"),
        ("-format github-action -metric throughput,p99", "one direction"),
        ("-format bencher -metric energy_j", "did not measure"),
        ("-format csv -metric p99", "every column"),
        ("-format hlog -json", "Add -output"),
        ("-format gbench", "one machine"),
        ("-output results/runs.csv", "would be overwritten"),
    ],
)
def test_bad_usage(cli, line, words):
    store()
    store(machine_id="00000000000b")
    Path("results/runs.csv").write_text("precious")
    cli(f"export {line}").refused(words)


@pytest.mark.parametrize("name", ["github-action", "bencher", "bencher-v0", "gbench"])
def test_an_inputs_hash_changes_no_name_that_is_unique(name):
    store(input_hash="aaaa")
    store(input_hash="bbbb", nthreads=2)
    assert "input_hash" not in spbench.export(format=name)
    store(input_hash="bbbb")
    assert "aaaa" in spbench.export(format=name)


def test_a_running_mean_of_latency_passes_over_an_interval_that_timed_nothing():
    means = enumerate([2, None, 4], 1)
    store(trace=[{"time_s": time_s, "items": 5, "latency_mean_ms": ms} for time_s, ms in means])
    spbench.export(format="classic", output="log")
    table = pd.read_csv("log/demo_tbb_farm_monitoring_1nth.dat", sep=" ")
    assert list(table["Avg_lat"]) == [2, 2, 3]
