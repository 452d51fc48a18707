"""Notes and added columns as the metric of summaries, plots, exports and comparisons."""

import json
from pathlib import Path

import numpy as np
import pytest
from fake_backend import reports
from runs import disturbed, store
from scipy import stats
from support import SEQUENTIAL

import spbench
from spbench._analysis.intervals import signed_mean_interval

NOISE = np.array([0, 0.3, -0.2, 0.1, -0.1, 0.2])


def noted(values, name="x", **columns):
    for value in values:
        file = store(**columns) / "run.json"
        notes = {} if value is None else {name: float(value)}
        file.write_text(json.dumps(json.loads(file.read_text()) | {"notes": notes}))


def judged(base, candidate, metric="note_x", **of_candidate):
    noted(base, label="a")
    noted(candidate, label="b", **of_candidate)
    return spbench.compare("a", "b", metric=metric).iloc[0]


def test_runs_with_different_notes_are_one_configuration():
    noted([-1, 0, -5])
    noted([None], ppi="omp")
    (line,) = spbench.summarize(metric="note_x").itertuples()
    assert (line.metric, line.value, line.runs) == ("note_x", -2, 3)
    low, high = stats.ttest_1samp([-1, 0, -5], 0).confidence_interval()
    assert line.low < low < high < line.high


@pytest.mark.parametrize("runs", [3, 10])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_interval_covers_the_mean_of_a_figure_skewed_either_way(runs, sign):
    samples = sign * (np.random.default_rng(1).exponential(size=(2000, runs)) - 1)
    intervals = [signed_mean_interval(each, 0.95) for each in samples.tolist()]
    assert np.mean([low <= 0 <= high for low, high in intervals]) >= 0.94


def test_an_added_column_is_a_metric():
    for throughput in (100.0, 300.0):
        store(throughput=throughput)
    runs = spbench.load().assign(per_cpu=lambda x: x.throughput / x.cpu_percent)
    assert list(spbench.summarize(runs, "per_cpu")["value"]) == [4]
    assert [bar.get_width() for bar in spbench.plot(runs, metric="per_cpu").patches] == [4]
    (entry,) = json.loads(spbench.export(runs, "github-action", metric="per_cpu"))
    assert entry["value"] == 4
    (measures,) = json.loads(spbench.export(runs, "bencher-v0", metric="per_cpu")).values()
    assert measures["per-cpu"]["value"] == 4
    entries = json.loads(spbench.export(runs, "gbench", metric="per_cpu"))["benchmarks"]
    assert [each["per_cpu"] for each in entries] == [2, 6]


@pytest.mark.parametrize(
    "use",
    [
        lambda runs, metric: spbench.summarize(runs, metric),
        lambda runs, metric: spbench.plot(runs, "bars", metric=metric),
        lambda runs, metric: spbench.export(runs, "bencher", metric=metric),
    ],
)
@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("note_hit", "none of these runs has that note. Did you mean note_hits?"),
        ("hits", "no such metric. Did you mean note_hits?"),
        ("note_hits:up", "must be :higher or :lower"),
        ("note_hits:higher,note_hits:lower", "is given too"),
        ("throughput:lower", "higher is always better"),
        ("words", "has 'a', which is not a finite number"),
        ("flag", "has True, which is not"),
        ("endless", "has inf, which is not"),
        ("nothing", "empty in every run"),
        ("half", "empty in 1 of the 2 runs"),
    ],
)
def test_a_bad_metric_is_refused(use, metric, message):
    noted([1, 2], "hits")
    added = {"words": "a", "flag": True, "endless": np.inf, "nothing": np.nan, "half": [1, None]}
    with pytest.raises(spbench.UsageError) as error:
        use(spbench.load().assign(**added), metric)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("name", "metric", "message"),
    [
        ("gbench", "real_time", "has a key of that name"),
        ("bencher", "note_a-b,note_a_b", "two of these metrics"),
        ("github-action", "throughput,note_a_b", "NAME:higher"),
    ],
)
def test_an_export_never_mixes_two_figures(name, metric, message):
    store()
    runs = spbench.load().assign(**{"real_time": 1, "note_a-b": 2, "note_a_b": 3})
    with pytest.raises(spbench.UsageError, match=message):
        spbench.export(runs, name, metric=metric)


@pytest.mark.parametrize("values", [(-5, -1), (-5, 3), (0, 0), (0, 1, 900)])
@pytest.mark.parametrize("kind", [None, "bars"])
def test_a_plot_shows_zero_and_negative_values(values, kind):
    for nthreads, value in enumerate(values, 1):
        noted([value], "$\\frac$", nthreads=nthreads)
    axes = spbench.plot(kind=kind, metric="note_$\\frac$", output="plot.svg")
    axis = axes.xaxis if kind else axes.yaxis
    drawn = [bar.get_width() for bar in axes.patches] if kind else axes.lines[0].get_ydata()
    low, high = axis.get_view_interval()
    assert tuple(drawn) == values
    assert low <= min(values) <= max(values) < high
    assert (axis.get_scale(), axis.get_label_text()) == ("linear", "note_$\\frac$")


def test_the_plot_command_chooses_bars_for_a_note(cli):
    noted([1, 2])
    assert json.loads(cli("plot -metric note_x -json").out)["kind"] == "bars"
    assert "one value of it" in cli("plot -metric note_x -kind trace").err


def test_the_report_has_whole_notes_as_text():
    noted([1234, 1234], "<script>")
    noted([1, None], "partial", ppi="omp")
    page = Path(spbench.report()).read_text()
    assert "note_&lt;script&gt;" in page
    assert "1,234" in page
    assert "note_partial" not in page


@pytest.mark.parametrize(
    ("direction", "verdict"), [("", "worse"), (":lower", "worse"), (":higher", "better")]
)
def test_lower_is_better_unless_the_metric_says_otherwise(direction, verdict):
    line = judged(100 + NOISE, 2 * (100 + NOISE), f"note_x{direction}")
    assert (line["metric"], line["verdict"]) == ("note_x", verdict)
    assert line["ratio"] == pytest.approx(2)
    assert ("taken as better" in str(line["note"])) == (not direction)


@pytest.mark.parametrize(
    ("base", "candidate", "verdict", "difference"),
    [
        ([0] * 6, [0] * 6, "same", "+0 (+0 to +0)"),
        ([0] * 6, [3] * 6, "worse", "+3 (+3 to +3)"),
        ([3] * 6, [0] * 6, "better", "-3"),
        (NOISE - 100, NOISE - 50, "worse", "+50"),
        (NOISE - 100, NOISE - 200, "better", "-100"),
        (NOISE - 100, NOISE - 99, "same", "+1"),
        (NOISE, NOISE, "inconclusive", "+0"),
        ([0] * 2, [0] * 2, "inconclusive", "+0"),
    ],
)
def test_figures_without_a_ratio_are_judged_by_differences(base, candidate, verdict, difference):
    line = judged(base, candidate)
    assert line["verdict"] == verdict
    assert line[["ratio", "low", "high"]].isna().all()
    assert f"Its difference is {difference}" in line["note"]


def test_the_p_value_of_a_difference_is_mann_whitneys():
    base, candidate = NOISE, NOISE + 0.25
    expected = stats.mannwhitneyu(base, candidate, method="exact").pvalue
    assert judged(base, candidate)["p_value"] == pytest.approx(expected)


@pytest.mark.parametrize("level", [100, -100])
@pytest.mark.parametrize(("noise", "verdict"), [(NOISE, "inconclusive"), (0 * NOISE, "worse")])
def test_a_disturbance_could_explain_only_a_figure_that_varies(level, noise, verdict):
    assert judged(level + noise, level + 50 + noise, **disturbed(10))["verdict"] == verdict


def test_a_note_that_some_runs_lack_is_never_a_pass(cli):
    noted([1] * 6, label="a")
    noted([1, None] * 3, label="b")
    result = cli("compare a b -metric note_x")
    assert result.code == 4
    assert "note_x is empty in 3 of the candidate's 6 runs" in result.out
    assert "Did you mean note_x?" in cli("compare a b -metric throughput,note_y").err


def test_paired_runs_are_judged_by_a_note(backend, cli):
    # The base goes first in every other pair.
    backend.script += [reports(notes={"lost": each}) for each in [0, 2, 2, 0] * 5]
    command = f"compare -paired {SEQUENTIAL} synthetic_threads_farm -items 20 -markdown"
    assert "| note_lost | **worse** | 0 | 2.00 | - |" in cli(f"{command} -metric note_lost").out


def test_two_frames_are_judged_by_an_added_column():
    noted(100 + NOISE, label="a")
    noted(50 + NOISE, label="b")
    runs = spbench.load().assign(score=lambda x: x.note_x * 2, words="a")
    sides = runs[runs.label == "a"], runs[runs.label == "b"]
    (line,) = spbench.compare(*sides, metric="score:higher").itertuples()
    assert (line.verdict, line.ratio) == ("worse", pytest.approx(0.5, rel=0.01))
    for metric, message in (("scor", "Did you mean score"), ("words", "not a finite number")):
        with pytest.raises(spbench.UsageError, match=message):
            spbench.compare(*sides, metric=metric)
