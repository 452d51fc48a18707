"""What each kind of plot draws, read back from its axes, and the report."""

import base64
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from runs import store

import spbench

ODD = "$\\nosuch{ <script>alert(1)</script> & $"


def drawn(kind=None, **options):
    axes = Figure().subplots()
    assert spbench.plot(None, kind, ax=axes, **options) is axes
    return axes, {line.get_label(): line for line in axes.get_lines() if line.get_label()[0] != "_"}


def legend_of(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ({}, {}, "trace"),
        ({}, {"nthreads": 2}, "scaling"),
        ({}, {"batch_size": 8}, "batches"),
        ({"frequency": 5.0, "response_ms": [1]}, {"frequency": 9.0, "response_ms": [2]}, "rate"),
        ({}, {"ppi": "omp"}, "spectrum"),
        ({}, {"operators": {"A": 1}}, "operators"),
        ({"freq_pattern": "wave,1,1,9"}, {"freq_pattern": "wave,1,1,9", "nthreads": 2}, "trace"),
    ],
)
def test_the_kind_follows_from_the_runs_and_a_label_stays_text(cli, first, second, kind):
    store(**first, label=ODD)
    store(**second, label=ODD)
    result = cli("plot -json")
    assert (result.rows, result.err) == (
        [{"path": f"{Path.cwd()}/results/{kind}.png", "kind": kind}],
        "",
    )
    assert Path(result.rows[0]["path"]).read_bytes().startswith(b"\x89PNG")


def test_scaling_has_means_intervals_and_the_threads_that_were_used():
    for nthreads in range(1, 7):
        for noise in (-1, 0, 1):
            store(
                nthreads=nthreads,
                ppi="threads",
                threads_seen=nthreads + 2,
                throughput=10.0 * nthreads + noise,
            )
    store(ppi="sequential", pattern="sequential", benchmark="demo_sequential", throughput=9.0)
    axes, lines = drawn()
    assert lines["demo_threads_farm"].get_xydata().tolist() == [[n, 10 * n] for n in range(1, 7)]
    first = spbench.summarize(metric="throughput").iloc[0]
    assert axes.collections[0].get_segments()[0] == pytest.approx(
        np.array([[1, first["low"]], [1, first["high"]]])
    )
    assert legend_of(axes) == ["demo_threads_farm [n + 2]", "demo_sequential [1]"]
    assert (axes.get_ylabel(), axes.get_ylim()[0]) == ("Throughput (items/s)", 0)


def test_a_very_long_bar_does_not_flatten_the_lines():
    for nthreads, rate in ((1, 10.0), (1, 30.0), (2, 40.0)):
        store(nthreads=nthreads, throughput=rate)
    axes, _ = drawn()
    assert axes.collections[0].get_segments()[0][1][1] > axes.get_ylim()[1] == 120


def test_a_ppi_keeps_its_colour_and_lines_say_how_they_differ():
    store(ppi="omp")
    store(ppi="tbb", queue=10)
    store(ppi="tbb", queue=10, batch_size=4)
    _, lines = drawn("spectrum")
    omp, tbb, batched = lines.values()
    assert list(lines) == [
        "demo_omp_farm, batch_size=1",
        "demo_tbb_farm, batch_size=1",
        "demo_tbb_farm, batch_size=4",
    ]
    assert (
        omp.get_color()
        != tbb.get_color()
        == batched.get_color()
        == drawn("batches")[1]["demo_tbb_farm"].get_color()
    )
    assert omp.get_marker() != tbb.get_marker() == batched.get_marker()
    assert omp.get_linestyle() == tbb.get_linestyle() != batched.get_linestyle()


def test_lines_say_when_one_input_had_different_contents():
    store(nthreads=1, input_hash="aaaa")
    store(nthreads=2, input_hash="bbbb")
    store(ppi="omp", input_hash="bbbb")
    assert list(drawn("scaling")[1]) == [
        "demo_tbb_farm, input_hash=aaaa",
        "demo_tbb_farm, input_hash=bbbb",
        "demo_omp_farm, input_hash=bbbb",
    ]


def test_the_spectrum_reaches_as_far_as_the_items_do():
    for part in (0, 1):
        store(latency_ms=np.arange(1 + part, 20_001, 2) / 100)
    store(ppi="omp", latency_ms=range(1, 101))
    many, few = drawn("spectrum")[1].values()
    xs, ys = many.get_data()
    assert (xs[-1], few.get_xdata()[-1]) == pytest.approx((10_000, 100))
    assert ys[1:] == pytest.approx(200 * (1 - 1 / xs[1:]), rel=0.005)


def test_the_trace_has_the_papers_panels_and_a_dashed_target():
    points = [(1, 10), (2, 30), (2.01, 900)]
    trace = [{"time_s": t, "items": 1, "throughput": y, "target_frequency": 20} for t, y in points]
    store(trace=trace, backlog_max=0)
    panels = spbench.plot(output="trace.svg")
    assert [axes.get_ylabel().split("\n")[0] for axes in panels] == [
        "Throughput",
        "Mean latency",
        "Mean response",
        "Batch size",
        "CPU",
        "Memory",
    ]
    measured, target = panels[0].get_lines()
    assert measured.get_xydata().tolist() == [[0.5, 10], [1.5, 30]]  # and not the last sliver
    assert (target.get_linestyle(), list(target.get_ydata())) == ("--", [20, 20])


def test_rates_that_were_not_sustained_are_marked():
    for rate in (49.0, 51.0):
        store(frequency=rate, relative_rate="50%", response_ms=[2])
    store(frequency=120.0, response_ms=[400], warnings="rate_not_sustained")
    store()
    axes, lines = drawn("rate")
    assert lines["demo_tbb_farm"].get_xydata().tolist() == [[50, 2], [120, 400]]
    assert [
        line.get_xdata()[0] for line in axes.get_lines() if line.get_markerfacecolor() == "white"
    ] == [120]
    assert (axes.get_yscale(), legend_of(axes)[-1]) == ("log", "rate not sustained")


def test_operators_are_bars_in_their_order():
    for ms in (1, 3):
        store(operators={"Source": ms, "$B$": 5, "Sink": 0.5})
    axes, _ = drawn()
    assert [bar.get_width() for bar in axes.patches] == [2, 5, 0.5]
    assert [each.get_text() for each in axes.get_yticklabels()] == ["Source", "$B$", "Sink"]


def test_too_many_lines_are_said_to_be_left_out():
    for number in range(14):
        store(label=str(number))
    with pytest.warns(UserWarning, match="latest 12 of 14"):
        spbench.plot(output="many.PDF")
    assert Path("many.PDF").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plot -kind scale", "Did you mean scaling?"),
        ("plot -kind rate", "needs runs with -frequency"),
        ("plot -kind operators", "-latency-monitor"),
        ("plot -kind scaling -metric energy_j", "did not measure"),
        ("plot -metric cpu", "no such panel"),
        ("plot -output a.jpg", ".png, .svg or .pdf"),
        ("plot -label wav", "Did you mean wave?"),
        ("plot -where nthreads", "COLUMN=VALUE"),
        ("report -results .", "has no runs"),
        ("report -output results", "cannot be written"),
    ],
)
def test_bad_usage(cli, line, words):
    store(label="wave")
    cli(line).refused(words)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_file_with_everything_as_text(cli):
    for nthreads, rate in ((1, 1230.0), (1, 1240.0), (2, 2000.0)):
        store(nthreads=nthreads, throughput=rate, label=ODD, warnings="oversubscribed")
    store(status="failed", error="<b>broke</b>")
    (row,) = cli("report -json -title", ODD).rows
    page = Page(Path(row["path"]).read_text())
    assert [tag for tag, _ in page.tags if tag in ("script", "b")] == ["script"]
    links = [
        value for _, found in page.tags for key, value in found.items() if key in ("src", "href")
    ]
    assert links
    assert all(link.startswith(("data:", "#")) for link in links)
    pictures = [
        base64.b64decode(found["src"].split(",")[1]) for tag, found in page.tags if tag == "img"
    ]
    assert [b"<svg" in each for each in pictures] == [True] * 3  # scaling, spectrum and trace
    for words in (
        f"label {ODD}",
        "1,235",
        "1,044 \u2013 1,302",
        "<b>broke</b>",
        "About oversubscribed.",
        "A <fast> one",
    ):
        assert words in page.text
