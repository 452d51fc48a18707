"""Intervals cover the truth, in the hardest cases of scripts/measure/intervals.py, or are empty."""

import numpy as np
import pytest
from fake_backend import histogram
from intervals import Case, histogram_of, mean_coverage, percentile_coverage, ratio_coverage
from runs import store

import spbench


@pytest.mark.parametrize(
    "case",
    [
        Case("steady", "some slower", 3, 48),
        Case("queue", "30% apart", 5, 48),
        Case("Pareto", "alike", 10, 48),
    ],
    ids=str,
)
def test_the_interval_of_a_mean_covers_the_truth(case):
    assert min(each.covered for each in mean_coverage(case, 600).values()) >= 0.93


@pytest.mark.parametrize(
    ("case", "percent", "widest"),
    [
        (Case("steady", "some slower", 5, 100), 99, 1.5),  # The runs differ more than their items.
        (Case("steady", "30% apart", 5, 100), 1, 5),
        (Case("steady", "alike", 10, 200), 50, 0.02),  # The bucket's width is the largest error.
        (Case("two modes", "alike", 3, 48), 90, 20),
        (Case("queue", "5% apart", 3, 400), 99, 10),
    ],
    ids=str,
)
def test_the_interval_of_a_percentile_covers_the_truth(case, percent, widest):
    found = percentile_coverage(case, (percent,), 200)[percent]
    assert found.covered >= 0.93
    assert found.width < widest


@pytest.mark.parametrize(
    ("runs", "paired"), [((10, 10), False), ((20, 5), False), ((10, 10), True)]
)
def test_the_interval_of_a_ratio_covers_the_truth_when_one_side_is_noisier(runs, paired):
    assert 0.88 <= ratio_coverage("normal", runs, 4, paired, 600).covered <= 0.96


def test_the_simulation_has_the_harnesss_buckets():
    times_ms = np.random.default_rng(1).lognormal(-5, 3, 500)
    found = histogram_of(times_ms)
    buckets = np.array([found.least_ns, found.greatest_ns, found.counts]).T.tolist()
    assert buckets == histogram(int(each * 1e6) for each in times_ms)["buckets"]


@pytest.mark.parametrize(
    ("runs", "items", "given"), [(3, 48, False), (3, 122, False), (3, 123, True), (2, 999, False)]
)
def test_a_p99_has_an_interval_only_with_three_runs_and_368_items(runs, items, given):
    for slowest_ms in (376, 311, 255)[:runs]:
        store(latency_ms=np.linspace(100, slowest_ms, items))
    (line,) = spbench.summarize(metric="p99").itertuples()
    assert np.isnan([line.low, line.high]).tolist() == [not given] * 2
    assert (line.high > 376) == given
    assert ("range" in spbench.export(format="github-action", metric="p99")) == given


def test_equal_figures_give_no_interval_and_a_plot_then_has_no_bar():
    for nthreads in (1, 1, 1, 2):
        store(nthreads=nthreads)
    assert spbench.summarize(metric="throughput")[["low", "high"]].isna().all(axis=None)
    assert not spbench.plot(metric="throughput", output="plot.svg").collections


def test_three_runs_give_a_ratio_no_interval():
    for number in range(3):
        store(label="a", throughput=100.0 + number)
        store(label="b", throughput=200.0 + number)
    (line,) = spbench.compare("a", "b", metric="throughput").itertuples()
    assert (line.ratio, np.isnan(line.low)) == (pytest.approx(2, abs=0.02), True)


def test_the_interval_of_a_ratio_of_percentiles_allows_for_the_buckets_width():
    for label, time_ms in (("a", 1.0486), ("b", 1.0567)) * 5:  # These are the ends of one bucket.
        store(label=label, latency_p99_ms=histogram([1, int(time_ms * 1e6), 10**9])["p50_ns"] / 1e6)
    (line,) = spbench.compare("a", "b", metric="p99").itertuples()
    assert line.low < line.ratio == 1 < 1.0567 / 1.0486 < line.high < 1.01
