"""The results that each release stored give the same tables and exports. No C++ is built."""

import shutil

import observe
import pytest
from released import assert_columns_kept, assert_kept, cases, each_release, read

import spbench

# The intervals of this release covered the truth too seldom. tests/unit/test_intervals.py has ours.
WRONG_INTERVALS = "release-30a2833"
INTERVAL_KEYS = ("low", "high", "range", "lower_value", "upper_value")


def without_wrong_intervals(release, value):
    if release.name != WRONG_INTERVALS or not isinstance(value, list | dict):
        return value
    if isinstance(value, list):
        return [without_wrong_intervals(release, each) for each in value]
    kept = (key for key in value if key not in INTERVAL_KEYS)
    return {key: without_wrong_intervals(release, value[key]) for key in kept}


def released_rows(release, table):
    columns = read(release / "columns.json")[table]
    return [dict(zip(columns, x, strict=True)) for x in read(release / f"tables/{table}.json")]


@pytest.mark.parametrize(("release", "table"), cases("columns.json"))
def test_a_table_has_the_same_columns_and_values(release, table):
    frame = observe.TABLES[table](release)
    assert_columns_kept(
        read(release / "columns.json")[table],
        observe.columns(frame),
        only_at_end=table in ("load", "trace"),  # These are also the columns of stored CSV files.
    )
    expected = without_wrong_intervals(release, released_rows(release, table))
    assert_kept(expected, observe.rows_of(frame, release))


@each_release
def test_runs_csv_loads_without_the_folders(release, tmp_path):
    shutil.copy(release / "results/runs.csv", tmp_path)
    expected = released_rows(release, "load-runs-csv")
    assert_kept(expected, observe.rows_of(spbench.load(tmp_path), release))


@each_release
@pytest.mark.parametrize("name", observe.FORMATS)
def test_an_export_is_the_same(release, name):
    if name == "classic":
        expected = observe.files_in(release / "log")
    else:
        expected = read(release / f"exports/{name}.json")
    both = without_wrong_intervals(release, [expected, observe.export(release, name)])
    assert_kept(*both, name not in observe.FIXED_FORMATS)


@each_release
def test_the_report_has_every_benchmark_and_every_failure(release):
    runs = spbench.load(release / "results")
    # Each label adds a section of plots, and plots are slow to draw.
    chosen = runs[(runs["status"] != "ok") | runs["label"].isin(["wave", "sources", "own"])]
    page = spbench.report(chosen, "report.html").read_text()
    words = {*chosen["benchmark"], *chosen["status"], *chosen["host"], "own_warning", "<img"}
    assert [each for each in words if each not in page] == []


@each_release
@pytest.mark.parametrize(
    ("label", "kind", "metric"),
    [
        ("scaling", "scaling", "throughput"),
        ("sustain", "rate", "response_p99_ms"),
        ("auto", "trace", "throughput"),
        ("before", "spectrum", "latency"),
        ("operators, café", "operators", None),
    ],
)
def test_a_plot_draws_the_stored_runs(release, label, kind, metric, tmp_path):
    runs = spbench.load(release / "results", label=label)
    axes = spbench.plot(runs, kind, metric=metric, output="plot.svg")
    assert axes.has_data()
    assert "<svg" in (tmp_path / "plot.svg").read_text()
