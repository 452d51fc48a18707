"""Panels, looks, the heat map, the trade-off and the flags that fit a figure to a paper."""

import shutil
import subprocess
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from runs import disturbed, store

import spbench


def figure_of(kind=None, runs=None, **options):
    return np.ravel(spbench.plot(runs, kind, output="a.svg", **options))[0].figure


def lines_of(axes):
    return {line.get_label(): line for line in axes.get_lines() if line.get_label()[0] != "_"}


def legend_of(figure):
    (legend,) = filter(None, (axes.get_legend() for axes in figure.axes))
    return [text.get_text() for text in legend.get_texts()]


def look(line):
    return line.get_color(), line.get_marker()


def scaling(**columns):
    rate = columns.pop("throughput", 10.0)
    for nthreads in (1, 2):
        store(nthreads=nthreads, throughput=rate * nthreads, threads_seen=None, **columns)


def test_each_application_has_its_own_panel_and_scale_and_all_share_a_legend():
    scaling(app="slow")
    scaling(app="fast", throughput=1000.0)
    figure = figure_of(metric="throughput")
    assert {x.get_title(): x.get_ylim()[1] for x in figure.axes} == pytest.approx(
        {"fast": 2200, "slow": 22}
    )
    assert legend_of(figure) == ["tbb_farm"]
    (together,) = figure_of(metric="throughput", panels="none").axes
    assert list(lines_of(together)) == ["slow_tbb_farm", "fast_tbb_farm"]
    given = Figure().subplots(1, 2)
    spbench.plot(metric="throughput", ax=given)
    assert [len(lines_of(axes)) for axes in given] == [1, 1]


@pytest.mark.parametrize(
    ("column", "values", "panels"),
    [
        ("machine_id", ["00000000000a", "00000000000b"], None),
        ("input", ["large", "test"], None),
        ("batch_size", [2, 16], "batch-size"),
    ],
)
def test_other_panels(column, values, panels):
    for value in reversed(values):
        scaling(**{column: value})
    figure = figure_of("scaling", metric="throughput", panels=panels)
    assert [axes.get_title() for axes in figure.axes] == [f"{column}={x}" for x in values]


def test_panels_of_one_application_are_named_and_share_their_scale():
    scaling()
    scaling(ppi="omp", throughput=30.0)
    panels = figure_of(metric="throughput", panels="ppi").axes
    assert {x.get_title(): x.get_ylim()[1] for x in panels} == pytest.approx({"omp": 66, "tbb": 66})


def test_a_users_ppi_has_one_look_in_every_figure_and_a_dash_one_meaning():
    for ppi in ("omp", "mine", "yours"):
        for wait in ("spin", "block"):
            scaling(ppi=ppi, wait=wait)
    lines = lines_of(figure_of().axes[0])
    (alone,) = lines_of(figure_of(runs=spbench.load(ppi="yours", wait="spin")).axes[0]).values()
    assert look(alone) == look(lines["demo_yours_farm, wait=spin"])
    assert len(set(map(look, lines.values()))) == 3
    assert {(name.split("=")[1], x.get_linestyle()) for name, x in lines.items()} == {
        ("block", "-"),
        ("spin", ":"),
    }


def test_twelve_labels_of_one_ppi_differ_in_colour_and_in_marker():
    for number in range(12):
        store(ppi="sequential", pattern="sequential", label=str(number))
    colours, markers = zip(
        *map(look, lines_of(figure_of("spectrum").axes[0]).values()), strict=True
    )
    assert len(set(colours)) == len(set(markers)) == 12


def test_error_bars_at_one_x_stand_side_by_side_and_sequential_is_a_level():
    for rate in (10.0, 11.0):
        scaling(throughput=rate)
        scaling(throughput=rate, ppi="omp")
    store(ppi="sequential", pattern="sequential", benchmark="demo_sequential", throughput=9.0)
    axes = figure_of(metric="throughput").axes[0]
    places = [
        x.get_transform().transform(bar)[0, 0] for x in axes.collections for bar in x.get_segments()
    ]
    assert len(set(places)) == 4
    level = lines_of(axes)["demo_sequential"]
    ends = level.get_transform().transform(level.get_xydata())[[0, -1], 0]
    assert (set(level.get_ydata()), list(ends)) == ({9}, pytest.approx(list(axes.bbox.intervalx)))


def test_a_spectrums_axis_ends_with_its_data():
    store(latency_ms=range(1, 101))
    axes = figure_of("spectrum").axes[0]
    assert 100 <= axes.get_xlim()[1] < 120
    assert [x.get_text() for x in axes.get_xticklabels()] == ["0", "50", "90", "99"]


def test_the_tradeoff_follows_the_offered_rate_and_shows_the_achieved_one():
    for offered, achieved, ms in ((120.0, 90.0, 400), (50.0, 50.0, 2), (100.0, 99.0, 8)):
        store(frequency=offered, throughput=achieved, response_ms=[ms])
    (line,) = lines_of(figure_of("tradeoff").axes[0]).values()
    assert line.get_xydata().tolist() == [[50, 2], [99, 8], [90, 400]]


def test_a_heat_map_has_each_cell_in_order_and_shows_holes_and_doubts():
    for nthreads, size in ((16, 1), (2, 1), (2, "auto"), (16, 8), (2, 8)):
        doubt = disturbed(20) if size == "auto" else {}
        store(
            nthreads=nthreads, batch_size=size, throughput=nthreads + 10.0 * len(str(size)), **doubt
        )
    store(ppi="sequential", pattern="sequential")
    figure = figure_of("heatmap")
    axes, _ = figure.axes
    assert axes.collections[0].get_array().tolist() == [[12, 26], [12, 26], [42, None]]
    assert [x.get_text() for x in axes.get_yticklabels()] == ["1", "8", "auto"]
    assert (axes.get_xlabel(), legend_of(figure)) == ("nthreads", ["no figure"])
    assert "42.0†" in [x.get_text() for x in axes.texts]


def test_a_heat_map_over_ppis_and_a_parameter_with_its_default():
    spbench.run(
        ["synthetic_tbb_farm", "synthetic_threads_farm"],
        param=[{"work_us": 500}, {"work_us": 500, "stages": 2}],
    )
    axes, _ = figure_of(x="ppi", y="stages").axes
    assert [x.get_text() for x in axes.get_yticklabels()] == ["1", "2"]
    assert axes.collections[0].get_array().tolist() == [pytest.approx([x, x]) for x in (2000, 1000)]


def test_a_heat_maps_sides_and_values_take_new_names():
    for ppi in ("tbb", "omp"):
        scaling(ppi=ppi)
    names = {"tbb": "oneTBB", "nthreads": "Workers", "nthreads=1": "one"}
    axes, _ = figure_of(x="ppi", y="nthreads", names=names).axes
    assert [x.get_text() for x in axes.get_xticklabels()] == ["omp", "oneTBB"]
    assert [x.get_text() for x in axes.get_yticklabels()] == ["one", "2"]
    assert axes.get_ylabel() == "Workers"


def test_notes_that_are_left_out_are_printed(cli):
    scaling()
    store(ppi="sequential", pattern="sequential", benchmark="demo_sequential", threads_seen=None)
    note = "Baseline: demo_sequential."
    assert note not in cli("plot -kind speedup -output with.svg").err
    assert note in cli("plot -kind speedup -no-notes -output without.svg").err
    assert [note in Path(x).read_text() for x in ("with.svg", "without.svg")] == [True, False]


@pytest.mark.parametrize(("other", "is_named"), [(64, True), (None, True), (8, False)])
def test_a_queue_that_all_runs_share_is_in_every_title(other, is_named):
    scaling(queue=64)
    scaling(ppi="omp", queue=other)
    assert ("queue=64" in figure_of().get_suptitle()) == is_named
    assert ("queue=64" in spbench.export(None, "markdown")) == is_named


def test_size_title_names_and_style():
    scaling(wait="spin")
    scaling(ppi="omp")
    Path("mine.mplstyle").write_text("axes.facecolor: red\ntext.usetex: True\n")
    before = dict(mpl.rcParams)
    names = {"tbb": "$oneTBB_x$", "wait=spin": "w=s", "wait=block": ""}
    figure = figure_of(size=(5, 4), title="A $title$", names=names, style="mine.mplstyle")
    assert (*figure.get_size_inches(), figure.get_suptitle()) == (5, 4, "A $title$")
    assert legend_of(figure) == ["$oneTBB_x$, w=s", "demo_omp_farm"]
    assert figure.axes[0].get_facecolor() == (1, 0, 0, 1)
    assert dict(mpl.rcParams) == before


def test_a_missing_glyph_and_an_unused_name_give_one_notice_each(cli):
    scaling(label="日本語")
    scaling(label="中文")
    result = cli("plot -output a.pdf -names tb=x")
    assert result.err.splitlines() == [
        "Warning: -names tb=x: nothing here has that name. Did you mean tbb?",
        "Warning: The font DejaVu Sans lacks 日本語中文, so the figure has code points in their "
        "place. Choose a font that has them with -style, or other words with -names and -title.",
    ]


@pytest.mark.skipif(not shutil.which("pdffonts"), reason="needs pdffonts")
def test_a_pdf_embeds_truetype_fonts_whatever_the_style_says():
    scaling()
    spbench.plot(output="a.pdf", style={"pdf.fonttype": 3, "pdf.use14corefonts": True})
    fonts = subprocess.check_output(["pdffonts", "a.pdf"], text=True).splitlines()[2:]
    assert fonts
    assert all("TrueType" in each and each.split()[-5] == "yes" for each in fonts)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plot -kind heatmap", "these vary only nthreads"),
        ("plot -x nthreads -y nthreads", "Give two settings"),
        ("plot -x nthread", "Did you mean nthreads?"),
        ("plot -kind scaling -x queue", "sides of a heat map"),
        ("plot -kind tradeoff", "spbench sustain -bench demo_tbb_farm"),
        ("plot -size 3", "WIDTHxHEIGHT"),
        ("plot -size 1.5x1.5 -metric throughput,cpu_s,elapsed_s,cpu_percent,p99", "do not fit"),
        ("plot -style ggplt", "Did you mean ggplot?"),
        ("plot -names tbb", "OLD=NEW"),
        ("plot -panels throughput", "no setting or parameter"),
    ],
)
def test_bad_usage(cli, line, words):
    scaling()
    cli(line).refused(words)
