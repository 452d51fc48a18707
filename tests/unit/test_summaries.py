"""Figures across runs, against NumPy and SciPy on the items themselves."""

import numpy as np
import pytest
from runs import store
from scipy import stats

import spbench
from spbench._analysis.estimates import percentile_of
from spbench._analysis.histogram import Histogram


def test_a_mean_has_students_interval_and_leaves_out_failed_runs():
    rates = [90.0, 100.0, 104.0, 111.0]
    for rate in rates:
        store(throughput=rate)
    store(throughput=1.0, status="timeout")
    (line,) = spbench.summarize(metric="throughput", confidence=0.9).itertuples()
    expected = stats.ttest_1samp(rates, 0).confidence_interval(0.9)
    assert (line.value, line.low, line.high, line.runs) == pytest.approx((101.25, *expected, 4))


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
        assert line.low <= line.value <= line.high
        assert (line.items, line.metric) == (3520, "latency_ms")
    summary = spbench.summarize(metric="latency_p99_ms,latency_max_ms").set_index("metric")["value"]
    assert summary["latency_p99_ms"] == pytest.approx(np.percentile(together, 99), rel=0.02)
    assert summary["latency_p99_ms"] < 0.8 * spbench.load()["latency_p99_ms"].mean()
    assert summary["latency_max_ms"] == together.max()


def test_the_interval_of_a_percentile_covers_the_truth():
    """Each run has a speed of its own, so its items are not independent."""
    random, covered = np.random.default_rng(2), 0
    truth_ms = np.exp(stats.norm.ppf(0.99) * np.hypot(0.5, 0.1))
    for _ in range(300):
        runs = []
        for speed in random.normal(0, 0.1, 10):
            times, counts = np.unique(
                (1e6 * random.lognormal(speed, 0.5, 1000)).astype(np.int64), return_counts=True
            )
            runs.append(Histogram(times, times, counts, times[0], times[-1]))
        estimate = percentile_of(runs, 99)
        covered += estimate.low <= truth_ms <= estimate.high
    assert 0.9 <= covered / 300 <= 0.99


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
