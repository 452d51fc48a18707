"""Figures across runs, against NumPy and SciPy on the items themselves."""

import numpy as np
import pytest
from runs import store
from scipy import stats

import spbench


def test_a_mean_leaves_out_failed_runs_and_has_students_interval_widened_on_the_slow_side():
    figures = [99.90, 100.0, 100.04, 100.11]
    for each in figures:
        store(throughput=each, elapsed_s=each, cpu_percent=each)
    store(throughput=1.0, status="timeout")
    table = spbench.summarize(metric="throughput,elapsed_s,cpu_percent", confidence=0.9)
    assert (list(table["value"]), list(table["runs"])) == (pytest.approx([100.0125] * 3), [4] * 3)
    half = stats.t.ppf(0.95, 3) * stats.sem(figures)
    # The Cornish-Fisher term is 2 (2 t² + 1) / (6 √4), which is 0.855 t at t = 2.353.
    near, far = pytest.approx(half, rel=0.002), pytest.approx(1.855 * half, rel=0.002)
    assert list(table["value"] - table["low"]) == [far, near, far]
    assert list(table["high"] - table["value"]) == [near, far, far]


def test_percentiles_are_those_of_all_items_and_not_a_mean_of_percentiles():
    random = np.random.default_rng(1)
    times = [
        random.lognormal(0, 0.5, 3000),
        random.lognormal(3, 0.2, 20),
        random.lognormal(0, 1, 500),
    ]
    for each in times:
        store(latency_ms=each)
    together = np.concatenate(times)
    table = spbench.percentiles(percentiles=[0, 50, 99, 99.9, 100])
    assert list(table["percentile"]) == [0, 50, 99, 99.9, 100]
    for line in table.itertuples():
        assert line.value == pytest.approx(
            np.percentile(together, line.percentile, method="inverted_cdf"), rel=0.004
        )
        assert (line.low <= line.value <= line.high) == (line.percentile in (50, 99))
        assert (line.items, line.metric) == (3520, "latency_ms")
    summary = spbench.summarize(metric="latency_p99_ms,latency_max_ms").set_index("metric")["value"]
    assert summary["latency_p99_ms"] == pytest.approx(np.percentile(together, 99), rel=0.02)
    assert summary["latency_p99_ms"] < 0.8 * spbench.load()["latency_p99_ms"].mean()
    assert summary["latency_max_ms"] == together.max()


@pytest.mark.parametrize(
    "other",
    [
        {"nthreads": 2},
        {"label": "b"},
        {"machine_id": "00000000000b"},
        {"item_limit": 5},
        {"executor": "perf stat"},
    ],
)
def test_different_runs_are_pooled_only_if_asked(other):
    store(throughput=10.0, seed=1)
    store(throughput=20.0, seed=2)
    store(throughput=60.0, **other)
    summary = spbench.summarize(metric="throughput")
    assert (list(summary["value"]), summary["configuration"].nunique()) == ([15, 60], 2)
    assert summary["low"].isna().tolist() == [False, True]
    assert list(spbench.summarize(metric="throughput", by="ppi")["value"]) == [30]


def test_what_cannot_be_summarized_is_refused():
    store(status="failed")
    with pytest.raises(spbench.UsageError, match="none of the 1 runs"):
        spbench.summarize()
    store()
    for options, words in (
        ({"metric": "latency"}, "no such metric"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"by": "x"}, "no such column"),
    ):
        with pytest.raises(spbench.UsageError, match=words):
            spbench.summarize(**options)


@pytest.mark.parametrize("with_file", [True, False])
def test_runs_that_timed_nothing_are_summarised_without_a_complaint(with_file):
    for rate in (10.0, 10.0, 20.0):
        folder = store(latency_ms=None, frequency=rate)
        if not with_file:
            (folder / "histograms.json").unlink()
    assert not any(spbench.summarize().metric.str.startswith("latency"))
    assert spbench.percentiles().empty
    assert "<img" in spbench.report(spbench.load(), "alone.html").read_text()
    store(frequency=10.0)
    (line,) = spbench.percentiles(percentiles=100).itertuples()
    assert (line.value, line.runs) == (3, 1)
    assert "spectrum" in spbench.report(spbench.load(), "mixed.html").read_text()


def test_runs_that_read_different_contents_are_never_pooled_silently():
    name = "demo_tbb_farm input=test nthreads=1"
    store(throughput=10.0)
    store(throughput=20.0, input_hash="aaaa")
    (line,) = spbench.summarize(metric="throughput").itertuples()
    assert (line.configuration, line.value, line.input_hash) == (name, 15, "aaaa")
    store(throughput=60.0, input_hash="bbbb")
    table = spbench.summarize(metric="throughput")
    expected = {name: 10, f"{name} input_hash=aaaa": 20, f"{name} input_hash=bbbb": 60}
    assert dict(zip(table["configuration"], table["value"], strict=True)) == expected
    with pytest.warns(UserWarning, match="different contents: aaaa, bbbb"):
        assert list(spbench.summarize(metric="throughput", by="ppi")["value"]) == [30]
    assert len(spbench.summarize(metric="throughput", by="ppi,input_hash")) == 3


def test_a_percentile_counts_only_the_items_that_were_timed():
    for _ in range(3):
        store(latency_ms=range(1, 101), items=10_000)
    (line,) = spbench.percentiles(percentiles=99).itertuples()
    assert (line.items, line.value, np.isnan(line.low)) == (300, pytest.approx(99, rel=0.004), True)


def test_runs_that_divided_keys_are_not_pooled_with_those_that_did_not():
    store(throughput=100.0)
    store(throughput=180.0, routes_keys=True)
    table = spbench.summarize(metric="throughput")
    assert list(table["value"]) == [100, 180]
    assert [x.endswith(" routes_keys") for x in table["configuration"]] == [False, True]
