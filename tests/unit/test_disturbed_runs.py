"""How tables, plots, the report and exports mark disturbed runs, and leave out redone ones."""

import json
import re
from pathlib import Path

import pytest
from fake_backend import disturbs, ends_well
from hdrh.histogram import HdrHistogram
from hdrh.log import HistogramLogReader
from matplotlib.figure import Figure
from runs import disturbed, store
from support import SEQUENTIAL

import spbench
from spbench._analysis.plots.trace import _disturbed_spans
from spbench._model.record import Record
from spbench._model.warnings import DISTURBED
from spbench._ui.campaign_report import print_summary
from spbench._ui.run_report import RunReport
from spbench._ui.run_warnings import RunWarnings

LEFT_OUT = "1 redone run is left out"


@pytest.fixture
def _one_of_each():
    store(throughput=100.0, latency_ms=[1], operators={"A": 1})
    store(throughput=60.0, latency_ms=[3], operators={"A": 3}, **disturbed(40))
    store(throughput=5.0, latency_ms=[900], operators={"A": 900}, redone=True, **disturbed(95))


def rows():
    return json.loads(spbench.export(format="json"))


def drawn(kind, **options):
    axes = spbench.plot(None, kind, ax=Figure().subplots(), **options)
    return axes, [text.get_text() for text in axes.get_legend().get_texts()]


def test_exec_marks_the_rows_and_warns_once(cli, backend):
    backend.script = [disturbs(20), ends_well, disturbs(70)]
    result = cli(f"exec -bench {SEQUENTIAL} -items 1000 -repeat 3")
    table = [line.split()[-1] for line in result.out.splitlines() if SEQUENTIAL in line]
    assert table == ["20%", "12.0", "70%"]
    (warning,) = (line for line in result.err.splitlines() if "[disturbed]" in line)
    assert re.search("2 runs were disturbed.*cost it 70%", warning)
    assert "disturbed" not in cli(f"exec -bench {SEQUENTIAL}").out


@pytest.mark.usefixtures("_one_of_each")
def test_a_redone_run_is_listed_and_counted_and_is_no_cause_for_a_warning(capsys):
    first, _, redone = rows()
    report, record = RunReport(quiet=False, as_json=False), Record(redone)
    record.set_warnings(DISTURBED(percent=95, causes="a test"))
    report.recorded(record)
    report.recorded(Record(first))
    report.conclude()
    out, err = capsys.readouterr()
    assert ("95%, redone" in out, "1 run was redone" in err, "Warning" in err) == (
        True,
        True,
        False,
    )


@pytest.mark.usefixtures("_one_of_each")
def test_summaries_count_the_disturbed_and_leave_out_the_redone(capsys):
    with pytest.warns(UserWarning, match=LEFT_OUT):
        (line,) = spbench.summarize(metric="throughput").itertuples()
    assert (line.value, line.runs, line.disturbed_runs) == (80, 2, 1)
    with pytest.warns(UserWarning, match=LEFT_OUT):
        assert list(spbench.percentiles(percentiles=100)["value"]) == [3]
    with pytest.warns(UserWarning, match=LEFT_OUT):
        assert list(spbench.operators()["item_mean_ms"]) == [1, 3]
    assert list(spbench.traces()["redone"].fillna(False)) == [False] * 4 + [True] * 2
    print_summary(rows(), RunWarnings([]))
    assert re.search(rf"(?s)2 \(1 disturbed\) +80\.0 .*{LEFT_OUT}", capsys.readouterr().out)


def test_a_configuration_with_only_redone_runs_is_named(cli):
    store(nthreads=2, redone=True, **disturbed(50))
    gone = "That leaves no run of demo_tbb_farm input=test nthreads=2."
    cli("export -format github-action").refused(gone)
    store()
    assert gone in cli("export -format github-action").err
    assert gone in cli("plot -metric throughput -output plot.svg").err
    assert gone in spbench.report().read_text()


@pytest.mark.usefixtures("_one_of_each")
def test_plots_mark_the_disturbed_and_leave_out_the_redone():
    store(nthreads=2, throughput=200.0, operators={"A": 1})
    with pytest.warns(UserWarning, match=LEFT_OUT):
        scaling, spectrum, operators = map(drawn, ("scaling", "spectrum", "operators"))
    rings = [x.get_xydata().tolist() for x in scaling[0].get_lines() if x.get_gid() == "disturbed"]
    assert (rings, scaling[1][-1]) == ([[[1, 80]]], "has disturbed runs")
    mark = " (1 of 2 runs disturbed)"
    assert spectrum[1] == [f"demo_tbb_farm, nthreads=1{mark}", "demo_tbb_farm, nthreads=2"]
    assert max(spectrum[0].get_lines()[0].get_ydata()) <= 3
    assert (operators[1], operators[0].patches[0].get_width()) == (spectrum[1], 2)


@pytest.mark.parametrize(
    ("run", "spans"), [(disturbed(30), [[1, 3], [4, 5]]), ({}, [[4, 5]])], ids=["disturbed", "not"]
)
def test_a_trace_shades_the_disturbed_intervals(run, spans):
    trace = [
        {"time_s": time_s, "items": 1, "throughput": 1, "other_cpu_percent": others}
        for time_s, others in enumerate([2, 150, 180, 8, 0, 0], 1)
    ]
    trace[4]["stopped_s"] = 0.5
    store(trace=trace, **run)
    panels = spbench.plot(output="trace.svg")
    for axes in panels:
        (shades,) = axes.collections
        assert [x.get_extents().intervalx.tolist() for x in shades.get_paths()] == spans
    others = [x.get_lines()[0].get_ydata()[2] for x in panels if "Others'" in x.get_ylabel()]
    assert others == [180] * bool(run)


@pytest.mark.usefixtures("_one_of_each")
def test_the_report_marks_both():
    page = spbench.report().read_text()
    for words in ("disturbed 1 of the runs", LEFT_OUT, ">disturbed (1 of 2)</a>", ">80.0<"):
        assert words in page
    assert (page.count(">disturbed</td>"), page.count(">redone</small>")) == (2, 1)


@pytest.mark.usefixtures("_one_of_each")
def test_exports_mark_the_disturbed_or_say_that_they_cannot(cli):
    def export(name):
        result = cli(f"export -format {name} -output {name}")
        assert result.err.count(LEFT_OUT) == 1
        return result.err

    assert "cannot mark" not in "".join(map(export, ("github-action", "gbench", "hlog")))
    for name in ("bencher-v1", "bencher-v0", "classic"):
        assert f"1 of the 2 runs, which -format {name} cannot mark" in export(name)
    (entry,) = json.loads(Path("github-action").read_text())
    assert (entry["value"], entry["extra"]) == (80, "runs: 2, disturbed: 1")
    labels = [x.get("label") for x in json.loads(Path("gbench").read_text())["benchmarks"]]
    assert labels == [None, "disturbed"]
    assert "disturbed" in Path("hlog").read_text().splitlines()[-2]
    reader = HistogramLogReader("hlog", HdrHistogram(1, 2**56, 2))
    assert [bool(reader.get_next_interval_histogram()) for _ in range(3)] == [True, True, False]
    reader.close()
    assert [row["redone"] for row in rows()] == [None, None, True]


def test_a_row_of_a_fine_trace_stands_for_the_empty_rows_before_it():
    empty = dict.fromkeys(("steal_percent", "throttled_percent", "stopped_s"))
    shares = [None, None, 90, None, None, 0]
    trace = [empty | {"time_s": n + 1, "other_cpu_percent": x} for n, x in enumerate(shares)]
    assert _disturbed_spans({"warnings": "disturbed", "other_cpu_percent": 45}, trace) == [(0, 3)]
