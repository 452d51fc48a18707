"""The results folder, and the Python API over it."""

import csv
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import SEQUENTIAL, run, run_ok

import spbench


def index_rows():
    with Path("results/runs.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_run_and_load_give_the_same_typed_frame(capsys):
    made = spbench.run("synthetic_threads_farm", nthreads=[1, 2], items=100, warmup=0, batch_size=4)
    pd.testing.assert_frame_equal(made, spbench.load("results"))
    assert list(made["nthreads"]) == [1, 2]
    assert (made["batch_size"].dtype, made["response_mean_ms"].dtype) == ("Int64", "float64")
    assert str(made["started_at"].dt.tz) == "UTC"
    assert capsys.readouterr() == ("", "")


def test_a_trace_is_in_reach_of_each_run_even_after_a_move():
    run(items=40)
    shutil.move("results", "elsewhere")
    runs = spbench.load("elsewhere")
    for handle in (runs, runs.iloc[0], next(runs.itertuples()), runs["run_dir"][0]):
        assert spbench.trace(handle)["items"].sum() == 40
    assert len(spbench.load(runs["run_dir"][0])) == 1
    with pytest.raises(spbench.UsageError, match="2 runs"):
        spbench.trace(pd.concat([runs, runs]))


def test_the_results_folder_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("SPBENCH_RESULTS", "deep/er")
    assert Path(run_ok()["run_dir"]).parent == Path("deep/er").absolute()
    assert len(spbench.load()) == 1


def test_a_failed_run_is_a_row_and_a_warning():
    with pytest.warns(UserWarning, match="failing at item 3"):
        runs = spbench.run(SEQUENTIAL, params={"fail_at": 3})
    assert runs["status"][0] == "failed"
    assert runs[["throughput", "latency_mean_ms", "items"]].isna().all().all()


def test_print_returns_the_plan_and_stores_nothing():
    plan = spbench.run(app="bzip2", ppi="threads", print=True, repeat=2)
    assert list(plan["repetition"]) == [1] * 4 + [2] * 4
    assert not Path("results").exists()


def test_runs_csv_is_rebuilt_from_the_folders():
    first = run_ok()
    Path("results/runs.csv").unlink()
    second = run_ok()
    assert [row["run_id"] for row in index_rows()] == [first["run_id"], second["run_id"]]


def test_a_runs_csv_that_was_edited_is_set_aside_and_not_lost():
    run_ok()
    edited = "my notes\n" + Path("results/runs.csv").read_text().replace(",", ";")
    Path("results/runs.csv").write_text(edited)
    run_ok()
    assert len(index_rows()) == 2
    assert [each.read_text() for each in Path("results").glob("runs.before-*.csv")] == [edited]


@pytest.mark.parametrize(
    "contents", ["", '{"format": 1, "sum', "[]", '{"format": 1, "summary": {}}']
)
def test_a_damaged_run_is_reported_and_the_rest_load(contents):
    bad, good = run(repeat=2)
    Path(bad["run_dir"], "run.json").write_text(contents)
    Path("results/plots").mkdir()
    with pytest.warns(UserWarning, match=bad["run_id"]):
        assert list(spbench.load()["run_id"]) == [good["run_id"]]


def test_a_newer_format_is_refused():
    file = Path(run_ok()["run_dir"], "run.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 2}))
    with pytest.raises(spbench.UsageError, match="format 2"):
        spbench.load()


def test_an_empty_folder_has_no_runs_and_a_missing_one_is_an_error():
    assert spbench.load(".").shape[0] == 0
    with pytest.raises(spbench.UsageError, match="nowhere"):
        spbench.load("nowhere")


def test_the_public_surface():
    public = {name for name in dir(spbench) if not name.startswith("_")}
    assert public == {
        *("run", "sustain", "compare", "plot", "report", "export", "SpbenchError", "UsageError"),
        *("load", "trace", "traces", "operators", "summarize", "percentiles", "sources", "paced"),
        *("switches", "campaign", "history", "explain", "tune", "benchmarks", "records", "serve"),
    }
    assert all(getattr(spbench, name).__name__ == name for name in public)


def test_a_trace_that_was_cut_short_is_not_read_as_empty_values():
    file = Path(run_ok()["run_dir"], "trace.csv")
    file.write_text(file.read_text()[:-30])
    with pytest.raises(spbench.UsageError, match=r"Line 2: it has \d+ values, not 17"):
        spbench.trace(file.parent)
