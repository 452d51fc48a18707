"""Loading runs: filters, damage, and files that a spreadsheet saved."""

import csv
import io
import json
import os
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from runs import store
from support import run_ok

import spbench


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"label": "a*, b"}, [1]),
        ({"label": None}, [2, 3]),
        ({"nthreads": [1, "3"]}, [1, 3]),
        ({"nthreads": lambda n: n > 1, "bench": "*_tbb_*"}, [2]),
        ({"batch_size": "auto", "in_memory": "yes"}, [2]),
        ({"frequency": "2.50"}, [3]),
        ({"warnings": "oversubscribed"}, [3]),
        ({"params": ""}, [1, 2]),
        ({"label": "a"}, []),
    ],
)
def test_filters(filters, expected):
    store(nthreads=1, label="a*, b")
    store(nthreads=2, batch_size="auto", in_memory=True)
    store(
        nthreads=3,
        ppi="omp",
        frequency=2.5,
        params="x=1",
        warnings="spin_oversubscribed oversubscribed",
    )
    assert list(spbench.load(**filters)["nthreads"]) == expected


def test_a_filter_that_cannot_be_meant_is_refused():
    store()
    with pytest.raises(spbench.UsageError, match="Did you mean nthreads"):
        spbench.load(threads=2)
    with pytest.raises(spbench.UsageError, match="nthreads=two"):
        spbench.load(nthreads="two")


def test_traces_and_operators_are_tidy():
    first = store(operators={"A": 1.5, "B": 2}, label="x")
    store(trace=[{"time_s": 0.5, "items": 7}], nthreads=2)
    traces = spbench.traces()
    assert traces.groupby("nthreads")["items"].sum().to_dict() == {1: 200, 2: 7}
    assert (traces["items"].dtype, traces["power_w"].dtype) == ("Int64", "float64")
    table = spbench.operators()[["run_id", "label", "operator", "item_mean_ms"]]
    assert table.to_numpy().tolist() == [[first.name, "x", "A", 1.5], [first.name, "x", "B", 2]]


def edit(folder, old, new):
    text = (folder / "run.json").read_text()
    assert old in text
    (folder / "run.json").write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (
            lambda run: edit(run, '"throughput": 100.0', '"throughput": "fast"'),
            "summary.throughput",
        ),
        (lambda run: edit(run, '"throughput": 100.0', '"throughput": NaN'), "it has NaN"),
        (lambda run: edit(run, '"ok"', '"fine"'), "summary.status"),
        (lambda run: edit(run, "2030-01-01T", "2030-13-01T"), "started_at"),
        (lambda run: [each.unlink() for each in run.iterdir()], "run.json is missing"),
        (
            lambda run: os.utime(run.rename(run.with_name(".spbench-0a.part")), (0, 0)),
            "never written to its end",
        ),
    ],
)
def test_a_damaged_run_is_named_and_the_rest_load(damage, words):
    damage(store())
    good = store()
    with pytest.warns(UserWarning, match=words):
        assert list(spbench.load()["run_id"]) == [good.name]


def test_a_copied_run_is_not_a_repetition():
    shutil.copytree(store(), "results/copy")
    with pytest.warns(UserWarning, match="twice"):
        runs = spbench.load()
    with pytest.warns(UserWarning, match="twice"):
        assert set(spbench.summarize(pd.concat([runs, runs]))["runs"]) == {1}
    with pytest.raises(spbench.UsageError, match="lacks the column params"):
        spbench.summarize(runs.drop(columns="params"))


@pytest.mark.parametrize(
    "contents",
    ["", '{"latency": {"count": 2, "min_ns": 1, "max_ns": 1, "buckets": []}, "response": null}'],
)
def test_a_damaged_histogram_leaves_its_run_out_of_a_percentile(contents):
    (store(latency_ms=[50]) / "histograms.json").write_text(contents)
    store(latency_ms=[2])
    with pytest.warns(UserWarning, match="histograms.json is damaged"):
        summary = spbench.summarize(metric="p99")
    assert summary[["value", "runs"]].to_numpy().tolist() == [[2, 1]]


def test_a_newer_format_is_refused_whatever_its_shape(cli):
    (store() / "run.json").write_text('{"format": 2, "rows": []}')
    for line in ("plot", "report", "export", "compare a b"):
        cli(line).refused("format 2", "Upgrade")


def test_a_path_that_is_not_utf8_goes_through_every_output():
    store(input=os.fsdecode(b"/data/caf\xe9"))
    assert json.loads(spbench.export(format="json"))[0]["input"] == os.fsdecode(b"/data/caf\xe9")
    assert "caf\\udce9" in spbench.report().read_text()


def respelled(text, delimiter=",", mark=".", header=str):
    names, *lines = csv.reader(io.StringIO(text))
    lines = [
        [
            cell.replace(".", mark) if re.fullmatch(r"\d+\.\d+(e-\d+)?", cell) else cell
            for cell in line
        ]
        for line in lines
    ]
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows([map(header, names), *lines])
    return saved.getvalue()


SPREADSHEETS = {
    "semicolons": lambda text: respelled(text, ";"),
    "decimal commas": lambda text: respelled(text, ";", ","),
    "quoted decimal commas": lambda text: respelled(text, ",", ","),
    "spaces": lambda text: respelled(text, "|").replace("|", "| "),
    "tabs and a BOM": lambda text: "\ufeff" + respelled(text, "\t"),
    "a title and blank rows": lambda text: (
        "My runs;;\n\n" + respelled(text, ";").replace("\r\n", "\r\n;;\r\n\r\n")
    ),
    "capitals": lambda text: (
        respelled(text, header=str.upper).replace("False", "FALSE").replace(",ok,", ",OK,")
    ),
}


@pytest.mark.parametrize("save", SPREADSHEETS.values(), ids=list(SPREADSHEETS))
def test_files_that_a_spreadsheet_saved_load_the_same(save):
    folder = Path(run_ok(items=30, frequency=2500.5, label="=1+1; 'é', NA")["run_dir"])
    runs, trace = spbench.load(), spbench.trace(folder)
    for file in (Path("results/runs.csv"), folder / "trace.csv"):
        file.write_text(save(file.read_text()), newline="")
    pd.testing.assert_frame_equal(spbench.load("results/runs.csv"), runs)
    pd.testing.assert_frame_equal(spbench.trace(folder), trace)


HEADER = "run_id;status;benchmark;items;throughput;elapsed_s;started_at\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEADER + "a;ok;b;1;1.234.567;1;", "Line 2: throughput '1.234.567'.*thousands"),
        (HEADER + "a;ok;b;1;1.234;0,5;", "both 1.234 .* and 0,5"),
        (HEADER + "a;ok;b;1.000;1;1;", "items '1.000'.*thousands"),
        (HEADER + "a;ok;b;1;12 ms;1;", "not a plain number"),
        (HEADER + "a;ok;b;1;1;1;01/02/2030 10:00", "the day, the month or the year first"),
        (HEADER + "a;ok;b;1", "4 values, not 7"),
        (HEADER + "Total;;;5;;;", "Line 2: it has no status"),
        (HEADER + "a;fine;b;1;1;1;", "no such status"),
        (HEADER.replace("status", "state"), "column status"),
        (HEADER.replace("items", "status"), "status twice"),
        (HEADER + "é;ok;b;1;1;1;", "not UTF-8"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(text, words):
    Path("saved.csv").write_text(text, "cp1252")
    with pytest.raises(spbench.UsageError, match=words):
        spbench.load("saved.csv")


@pytest.mark.parametrize("label", ["=1+1", "+1", "-x", "@a", " =1", "'=1", "'plain", "001", "NA"])
def test_a_label_is_no_formula_and_comes_back_as_it_was(label):
    store(label=label)
    (cells,) = csv.DictReader(io.StringIO(spbench.export(output="out.csv")))
    assert cells["label"].lstrip()[0] not in "=+-@"
    assert spbench.load("out.csv")["label"][0] == label


def test_a_frame_saved_before_a_column_existed_is_still_summarised():
    store()
    runs = spbench.load()
    older = runs.loc[:, :"monitor_ms"]
    assert "sample" not in older
    pd.testing.assert_frame_equal(spbench.summarize(older), spbench.summarize(runs))


def test_remarks_beside_the_table_and_a_repeated_header_are_passed_over():
    header = "run_id;status ;benchmark;items;#items;;\n"
    Path("saved.csv").write_text(f"{header}a;ok;b;1;9;;my remark\n{header}c;ok;b;2;9;;\n")
    assert list(spbench.load("saved.csv")["items"]) == [1, 2]
