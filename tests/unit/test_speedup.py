"""Speed-up and efficiency: their values, their intervals and the choice of their baseline."""

import shlex

import numpy as np
import pytest
from matplotlib.figure import Figure
from runs import disturbed, store

import spbench
from spbench._analysis.intervals import mean_interval, ratio_interval


def sequential(throughput, **columns):
    names = {"ppi": "sequential", "pattern": "sequential"}
    store(
        benchmark=f"{columns.get('app', 'demo')}_sequential",
        throughput=throughput,
        **names,
        **columns,
    )


def values(metric="speedup", runs=None, **options):
    return spbench.summarize(runs, metric, **options)["value"].tolist()


def test_a_speedup_is_the_ratio_of_mean_throughputs_and_an_efficiency_is_that_for_a_worker():
    for rate in (9.0, 10.0, 11.0):
        sequential(rate)
        store(nthreads=4, throughput=3 * rate)
    store(pattern="pipeline", throughput=15.0)
    assert values() == pytest.approx([1, 3, 1.5])
    assert values("efficiency") == pytest.approx([1, 0.75])  # A pipeline has no nthreads.
    found = spbench.summarize(metric="speedup")
    assert set(found["baseline"]) == {"demo_sequential input=test"}
    assert found["low"].isna().tolist() == [True, False, True]
    own = spbench.summarize(metric="throughput").iloc[1]
    assert found["low"][1] < own["low"] / 10 < own["high"] / 10 < found["high"][1]


@pytest.mark.parametrize("runs", [2, 3, 10])
@pytest.mark.parametrize("skewed", [False, True])
def test_the_interval_covers_the_true_ratio(runs, skewed):
    random, covered = np.random.default_rng(runs), []
    for _ in range(1500):
        shape = (2, runs)
        noise = 1 - random.exponential(size=shape) if skewed else random.normal(size=shape)
        sides = np.array([[3], [1]]) * (1 + np.array([[0.03], [0.01]]) * noise)
        above, below = (
            (x.mean(), mean_interval(x.tolist(), 0.95, tail_below=True, tail_above=False))
            for x in sides
        )
        if ends := ratio_interval(*above, *below):
            covered.append(ends[0] <= 3 <= ends[1])
    assert len(covered) > 1400
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize(
    "other",
    [
        {"input": "large"},
        {"params": "size=2"},
        {"item_limit": 5},
        {"in_memory": True},
        {"machine_id": "00000000000b"},
        {"input_hash": "b"},
        {"frequency": 5.0},
        {"status": "failed"},
        {"own_operators": True},
        {"code_hash": "b", "source_commit": "b"},
    ],
)
def test_a_sequential_run_of_other_work_is_no_baseline(other):
    same = {"input_hash": "a", "code_hash": "a", "source_commit": "a"}
    sequential(10.0, **same | other)
    store(**same)
    with pytest.raises(spbench.UsageError, match="no sequential run has the same"):
        values(runs=spbench.load(ppi="tbb"))


def test_a_parameter_of_the_ppi_is_no_other_work():
    sequential(10.0, app="ysb")
    store(app="ysb", pattern="key-farm", params="fusion=1", throughput=20.0)
    assert values() == [1, 2]


def test_the_baseline_is_the_fastest_with_the_same_label_even_if_a_filter_left_it_out(cli):
    sequential(10.0, label="a")
    sequential(20.0, label="a", batch_size=8)
    sequential(50.0, label="b")
    store(label="a")
    store(label="c")
    assert values(runs=spbench.load(ppi="tbb")) == [5, 2]
    for chosen in ("-ppi tbb", "-where batch_size=1"):
        table = cli(f"export -format markdown -label a {chosen}").out
        assert "5.00" in table
        assert "Baseline: demo_sequential, batch_size=8." in table


def test_a_slowed_baseline_is_avoided_if_it_was_timed_and_named_if_it_was_disturbed():
    sequential(10.0, label="a", operators={"Work": 1})
    sequential(50.0, **disturbed(30))
    store(label="a")
    with pytest.warns(UserWarning, match="disturbed runs of the baseline"):
        assert values(runs=spbench.load(ppi="tbb")) == [2]
    assert "demo_sequential (disturbed)" in spbench.export(spbench.load(ppi="tbb"), "markdown")


@pytest.mark.parametrize(
    ("baseline", "expected"),
    [("nthreads=1", [1, 1.5, 1, 2]), ("omp", [0.5, 0.75, 1, 2]), ("demo_tbb*", [1, 1.5, 2, 4])],
)
def test_another_baseline(baseline, expected):
    for ppi, nthreads, rate in (("tbb", 1, 10), ("tbb", 2, 15), ("omp", 1, 20), ("omp", 2, 40)):
        store(ppi=ppi, nthreads=nthreads, throughput=float(rate))
    assert values(baseline=baseline) == expected


def test_the_command_in_the_message_makes_the_baseline(cli):
    cli("exec -bench synthetic_tbb_farm -nthreads 1,2 -items 200 -param work_us=500 -in-memory")
    refused = cli("plot -kind speedup")
    refused.refused("spbench exec -bench synthetic_sequential")
    assert cli("", *shlex.split(refused.err.splitlines()[-1])[1:]).code == 0
    assert values(runs=spbench.load(ppi="tbb")) == pytest.approx([1, 2])


def test_runs_without_a_baseline_are_named_and_the_others_are_shown():
    sequential(50.0)
    store()
    store(app="lane")
    with pytest.warns(UserWarning, match=r"(?s)as lane_tbb_farm.*-bench lane_sequential"):
        assert values() == [1, 2]


def test_the_plot_has_the_ideal_line_and_the_cores():
    sequential(10.0)
    for nthreads in (1, 4, 12):
        store(nthreads=nthreads, throughput=8.0 * nthreads)
    axes = spbench.plot(None, "speedup", ax=Figure().subplots())
    farm, ideal, cores = axes.get_lines()
    assert farm.get_xydata() == pytest.approx(np.array([[1, 0.8], [4, 3.2], [12, 9.6]]))
    assert list(ideal.get_xdata()) == list(ideal.get_ydata())
    assert list(cores.get_xdata()) == [8, 8]
    assert [x.get_text() for x in axes.get_legend().get_texts()][1:] == ["ideal", "8 cores"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plot -kind speedup -ppi sequential", "only the baseline"),
        ("plot -kind speedup -label paced", "needs unpaced runs"),
        ("plot -kind speedup -baseline nosuch", "-baseline nosuch: no such run"),
        ("plot -kind speedup -metric throughput", "Use -kind scaling"),
        ("plot -kind scaling -baseline tbb", "Add -metric speedup"),
        ("plot -kind trace -metric speedup", "one value"),
        ("compare paced unpaced -metric speedup", "Use -metric throughput"),
    ],
)
def test_bad_usage(cli, line, words):
    sequential(10.0)
    store(label="unpaced")
    store(label="paced", frequency=5.0)
    cli(line).refused(words)


def test_pooling_and_a_column_of_the_same_name_are_refused():
    sequential(10.0)
    store()
    store(nthreads=2)
    with pytest.raises(spbench.UsageError, match="no one speed-up"):
        values(by="ppi")
    with pytest.raises(spbench.UsageError, match="Rename it"):
        values(runs=spbench.load().assign(speedup=7.0))
