"""Tables in LaTeX and in Markdown."""

import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from pictures import store_runs
from runs import disturbed, store

import spbench

HOSTILE = r"\input{x} 5% #1 a_b^c ~ & $ <b>|</b> [x] *y* --z"
needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex and pdftotext",
)


def markdown_rows(**options):
    """The cells as a CommonMark parser reads them, with bold text in angle brackets."""
    rows, marks = [], {"strong_open": "<", "strong_close": ">"}
    for token in MarkdownIt().enable("table").parse(spbench.export(None, "markdown", **options)):
        if token.type in ("tr_open", "paragraph_open"):
            rows.append([])
        elif token.type == "inline":
            assert not {"html_inline", "link_open"} & {x.type for x in token.children}
            rows[-1].append("".join(marks.get(x.type, x.content) for x in token.children))
    return rows


def typeset(table, packages="booktabs"):
    """The text of the PDF, and pdflatex's log."""
    start = (
        f"\\documentclass{{article}}\\usepackage{{{packages}}}\\usepackage[margin=2cm]{{geometry}}"
    )
    Path("paper.tex").write_text(f"{start}\\begin{{document}}\n{table}\n\\end{{document}}\n")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"],
        capture_output=True,
        errors="replace",
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout
    return subprocess.check_output(
        ["pdftotext", "-layout", "paper.pdf", "-"], text=True
    ), done.stdout


def test_the_best_is_bold_and_the_intervals_are_those_of_summarize():
    for rate in (10.0, 10.2, 10.4):
        store(
            throughput=rate,
            latency_ms=[1],
            ppi="sequential",
            pattern="sequential",
            benchmark="demo_sequential",
        )
        store(throughput=2 * rate, latency_ms=[3], nthreads=2)
    low, high = spbench.summarize(metric="throughput").iloc[1][["low", "high"]]
    headings, first, second, (caption,) = markdown_rows(names={"tbb": "oneTBB"})
    assert headings == [
        "Benchmark",
        "Runs",
        "Throughput (items/s)",
        "Speed-up",
        "Latency, p99 (ms)",
    ]
    assert (first[0], first[3:]) == ("sequential", ["1.00", "<1.00>"])
    assert second[:3] == ["oneTBB", "3", f"<20.4> [{low:.1f}, {high:.1f}]"]
    assert second[3].startswith("<2.00> [")
    assert "Baseline: demo_sequential." in caption


def test_only_runs_at_one_rate_compete_and_one_that_fell_behind_never_wins():
    store(frequency=10.0, response_ms=[5], **disturbed(20))
    store(frequency=10.0, response_ms=[6], ppi="omp", throughput=101.0)
    store(frequency=90.0, response_ms=[9])
    store(frequency=90.0, response_ms=[8], ppi="omp", warnings="rate_not_sustained")
    *rows, (caption,) = markdown_rows()
    assert sorted((x[1], x[0], *x[3:]) for x in rows[1:]) == [
        ("10", "omp_farm", "101", "6.00"),
        ("10", "tbb_farm†", "100", "<5.00>"),
        ("90", "omp_farm‡", "100", "8.00"),
        ("90", "tbb_farm", "100", "<9.00>"),
    ]
    assert "‡: the rate was not sustained" in caption


def test_shares_of_different_rates_do_not_compete_and_renamed_patterns_stay_apart():
    store(frequency=50.0, relative_rate="50%", response_ms=[1])
    store(frequency=90.0, relative_rate="50%", response_ms=[2], pattern="pipe-farm", backlog_end=3)
    _, *rows, _ = markdown_rows(names={"tbb": "oneTBB"})
    assert [(x[0], x[-1]) for x in rows] == [("oneTBB farm", "1.00"), ("oneTBB pipe-farm", ">2.00")]


@needs_latex
def test_a_wide_table_shrinks_with_graphicx():
    store(response_ms=[1])
    times = [
        f"{kind}_{x}_ms" for kind in ("latency", "response") for x in ("min", "p50", "p99", "max")
    ]
    table = spbench.export(None, "latex", metric=times)
    assert ["Overfull" in typeset(table, x)[1] for x in ("booktabs", "booktabs,graphicx")] == [
        True,
        False,
    ]


def test_a_label_stays_text_in_markdown():
    store(label=HOSTILE)
    store(label="other")
    rows = markdown_rows(title=HOSTILE)
    assert (rows[1][1], rows[-1][0][: len(HOSTILE)]) == (HOSTILE, HOSTILE)


@needs_latex
def test_a_label_stays_text_in_latex():
    store(label="[a] 5% #1 & $ <b> --z")
    store(label="café 日", throughput=200.0)
    with pytest.warns(UserWarning, match="pdflatex cannot set"):
        text, _ = typeset(spbench.export(None, "latex", title=HOSTILE + "\"'`"))
    for words in ("\\input{x} 5% #1", "[a] 5% #1 & $ <b> --z", "<U+65E5>"):
        assert words in text


@needs_latex
@pytest.mark.parametrize("metric", [None, "throughput"])
@pytest.mark.parametrize("long_labels", [False, True])
def test_a_whole_campaign_compiles_and_fits_the_page(metric, long_labels):
    store_runs(lines=4, apps=2, long_labels=long_labels, repeat=2)
    runs = spbench.load(frequency=None, latency_monitor=False)
    text, log = typeset(spbench.export(runs, "latex", metric=metric))
    assert text.count("farm") == len(spbench.summarize(runs, "throughput")) - 2
    assert "Overfull" not in log
    assert "too large" not in log


def test_bencher_is_the_first_version_and_leads_to_the_default_one(cli):
    store()
    old, named = cli("export -format bencher"), cli("export -format bencher-v1")
    assert (old.out, named.err) == (named.out, "")
    assert "-format bencher-v0" in old.err
    cli("export -title x").refused("for latex and markdown")
    cli("export -format latex -metric energy_j").refused("did not measure")


@needs_latex
def test_each_table_has_a_label_of_its_own():
    for app in ("a", "b"):
        store(app=app, benchmark=f"{app}_tbb_farm")
    tables = spbench.export(None, "latex", title="Two farms, 5%") + spbench.export(None, "latex")
    refs = r"See \ref{tab:two-farms-5}, \ref{tab:two-farms-5-2}, \ref{tab:a} and \ref{tab:b}."
    typeset(tables + refs)  # The first pass only records the labels.
    assert "See 1, 2, 3 and 4." in typeset(tables + refs)[0]
