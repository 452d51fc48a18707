"""The tables and the warnings that `exec` and `campaign` print, and a campaign's figures."""

from pathlib import Path

import pytest
from campaigns import write
from support import SEQUENTIAL

FARM = "synthetic_threads_farm"
RATES = f"""name: c
short: {{items: 100}}
runs:
- {{bench: {SEQUENTIAL}, frequency: [500, 2000], items: 200, param: {{work_us: 1000}}, label: rate}}
- {{bench: [{FARM}, {SEQUENTIAL}], nthreads: [1, 2], items: 50, label: scaling}}
"""


def warnings_of(result):
    return [line for line in result.err.splitlines() if line.startswith("Warning")]


def test_exec_marks_the_row_that_fell_behind_and_numbers_its_warning(cli):
    result = cli(f"exec -bench {SEQUENTIAL} -frequency 2000 -items 200 -param work_us=1000")
    above, below, _, row = result.out.strip().splitlines()
    assert (above.split().count("response"), below.count("p99 ms")) == (2, 2)
    assert row.split()[-3:] == ["not", "sustained", "[1]"]
    (warning,) = warnings_of(result)  # Nothing is said of p99.9, which is not shown.
    assert warning.startswith(f"Warning: [1] {SEQUENTIAL}: The offered rate was not sustained")


def test_a_warning_with_other_numbers_in_each_run_is_one_line_that_names_them_all(cli):
    line = (
        f"exec -bench {SEQUENTIAL} -frequency 2000 -items 200 -param work_us=1000 -batch-size 1,2,4"
    )
    (numbered,) = warnings_of(cli(line))
    assert "the 3 configurations marked [1]. For " in numbered
    (named,) = warnings_of(cli(f"{line} -quiet"))
    assert all(f"(batch_size={size})" in named for size in (1, 2, 4))


@pytest.mark.parametrize(("items", "marks"), [(99, 2), (100, 0)])
def test_too_few_items_are_marked_on_the_p99_and_stay_in_the_stored_codes(cli, items, marks):
    result = cli(f"exec -bench {SEQUENTIAL} -items {items}")
    assert (result.out.count("*"), warnings_of(result)) == (marks, [])
    assert len(warnings_of(cli(f"exec -bench {SEQUENTIAL} -items {items} -quiet"))) == bool(marks)
    as_json = cli(f"exec -bench {SEQUENTIAL} -items {items} -json")
    assert (as_json.rows[0]["warnings"], len(warnings_of(as_json))) == ("too_few_items", 1)


def test_a_campaigns_table_has_the_p99_and_marks_rows(cli):
    write(RATES)
    out = cli("campaign c.yaml").out
    held, behind = (
        next(x for x in out.splitlines() if f"frequency={rate}" in x) for rate in (500, 2000)
    )
    # Item n is due after n / 2 ms and done after n + 1 ms, so the 198th takes 99.5 ms.
    assert behind.split()[-4:-1] == ["99.4", "not", "sustained"]
    assert held.split()[-1] == "1.00"
    assert "0.100*" in out


def test_a_campaign_makes_its_figures_and_says_which_it_could_not(cli):
    Path("sub").mkdir()
    Path("sub/paper.mplstyle").write_text("axes.facecolor: 123456\n")
    figures = """figures:
- {output: a.svg, label: scaling, kind: speedup, style: paper.mplstyle, names: {threads: Ours}}
- {output: b.md, where: {nthreads: 2, label: scaling}, baseline: scaling, metric: speedup}
- {output: c.png, kind: heatmap, label: rate}
"""
    write(RATES + figures, "sub/c.yaml")
    result = cli("campaign sub/c.yaml -short")
    folder = Path("results/c-short-figures")
    assert sorted(x.name for x in folder.iterdir()) == ["a.svg", "b.md"]
    assert all(x in (folder / "a.svg").read_text() for x in ("#123456", "Ours"))
    assert "| 2.00 |" in (folder / "b.md").read_text()
    assert result.code == 1
    assert "the figure c.png was not made: -kind heatmap needs" in result.err


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ("a.pdf", "must be a list"),
        ("[{kind: rate}]", "needs `output`"),
        ("[{output: ../a.pdf}]", "no folder"),
        ("[{output: a.pdf}, {output: a.pdf}]", "two figures"),
        ("[{output: a.pdf, kind: sped}]", "Did you mean speedup?"),
        ("[{output: a.pdf, sise: 1}]", "Did you mean size?"),
        ("[{output: a.pdf, metric: thruput}]", "Did you mean throughput?"),
        ("[{output: a.tex, size: 1}]", "no key size"),
        ("[{output: a.pdf, where: {thread: 1}}]", "no such column"),
    ],
)
def test_a_fault_in_a_figure_is_found_before_any_run(cli, figures, words):
    write(f"{RATES}figures: {figures}\n")
    cli("campaign c.yaml").refused("line 6", words)
    assert not Path("results").exists()
