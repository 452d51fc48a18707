"""Campaigns on this machine: their order, resuming, changes and failures."""

import os
import re
from pathlib import Path

import pytest
from campaigns import good_runs, is_each_once, sleeping, write
from fake_backend import ends_well
from matplotlib.figure import Figure
from support import run_ok

import spbench
from spbench._experiments.campaign.forecast import Forecast, in_words

WORDS = """repeat: 2
runs:
- {bench: wordcount_sequential, input: in.txt, param: {window: 10, slide: 10}}
- {bench: synthetic_sequential}
"""


@pytest.fixture(autouse=True)
def _no_plots_are_drawn(monkeypatch):
    """Every campaign writes a report, whose plots test_plots.py checks."""
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)


def test_it_runs_in_the_planned_order_and_then_only_what_is_new(cli):
    sleeping(2, 1, 2, 3)
    planned = [
        (row["params"], row["repetition"]) for row in cli("campaign c.yaml -print -json").rows
    ]
    assert not Path("results").exists()
    first = cli("campaign c.yaml")
    assert first.code == 0
    assert [(row["params"], row["repetition"]) for row in good_runs()] == planned
    assert "s left] synthetic_sequential" in first.err
    assert re.findall(r"sleep_us=(\d)", first.out) == ["1", "2", "3"]
    assert [each[-1] for each, _ in planned[:3]] != ["1", "2", "3"]
    assert re.findall(r"sleep_us=(\d)", Path("results/c.html").read_text())[:3] == ["1", "2", "3"]
    assert len(spbench.load("results/runs.csv")) == 6
    assert cli("campaign c.yaml -json").rows == []

    sleeping(3, 1, 2, 4)
    assert cli("campaign c.yaml -print").out.count("(done)") == 4
    assert len(cli("campaign c.yaml -json").rows) == 5
    assert is_each_once(11)
    assert list(spbench.summarize(spbench.campaign("c.yaml"), "throughput").runs) == [3, 3, 3]


def test_only_what_failed_is_tried_again(cli):
    entry = "runs:\n- {bench: synthetic_sequential, items: 1, param: {sleep_us: [0, 2500000]}}\n"
    write(f"timeout: 1.5\n{entry}")
    result = cli("campaign c.yaml -json")
    assert (result.code, sorted(row["status"] for row in result.rows)) == (1, ["ok", "timeout"])
    assert "1 of 2 runs are done" in result.err
    write(entry)
    result = cli("campaign c.yaml -json")
    assert (result.code, [row["params"] for row in result.rows]) == (0, ["sleep_us=2500000"])


def test_a_changed_input_is_never_mixed_unnoticed(cli):
    write("one two", "in.txt")
    write(WORDS)
    spbench.campaign("c.yaml")
    write("one two", "in.txt")
    assert cli("campaign c.yaml -json").rows == []

    write("one one", "in.txt")
    cli("campaign c.yaml").refused("the input of wordcount_sequential", "-changed redo")
    again = cli("campaign c.yaml -changed redo -json").rows
    assert [(row["results"], row["revision"]) for row in again] == [(1, 2), (1, 2)]
    assert list(spbench.summarize(spbench.load(), "throughput").runs) == [2, 2, 2]
    assert sorted(spbench.campaign("c.yaml").results) == [1, 1, 1000, 1000]

    write("one two", "in.txt")
    assert sorted(spbench.campaign("c.yaml").results) == [2, 2, 1000, 1000]
    assert len(good_runs()) == 6

    write("a b c", "in.txt")
    write(WORDS.replace("repeat: 2", "repeat: 3"))
    kept = [row for row in cli("campaign c.yaml -changed keep -json").rows if row["results"] == 3]
    assert ["campaign_changed" in row["warnings"] for row in kept] == [True]
    assert sorted(spbench.summarize(spbench.load(app="wordcount"), "throughput").runs) == [2, 3]

    cli("campaign c.yaml").refused("the input of wordcount_sequential")
    assert "are pooled" in cli("campaign c.yaml -changed keep").err
    again = cli("campaign c.yaml -changed redo -json").rows
    assert [(row["results"], row["revision"]) for row in again] == [(3, 3)] * 3


def test_a_check_that_is_added_later_is_made():
    entry = "runs:\n- {bench: synthetic_sequential, items: 1}"
    for top, verified in (("", False), ("test-result: yes\n", True)):
        write(top + entry)
        assert list(spbench.campaign("c.yaml").verified) == [verified]
    spbench.campaign("c.yaml")
    assert len(good_runs()) == 2


def test_other_allowed_cpus_are_other_hardware():
    if len(allowed := os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    sleeping(1, 1)
    spbench.campaign("c.yaml")
    os.sched_setaffinity(0, {min(allowed)})
    try:
        with pytest.raises(spbench.UsageError, match="the hardware of"):
            spbench.campaign("c.yaml")
    finally:
        os.sched_setaffinity(0, allowed)


def test_intervals_of_the_monitor_are_not_pooled():
    write("runs:\n- {bench: synthetic_sequential, items: 1, monitor: [~, 1, 5]}")
    assert list(spbench.summarize(spbench.campaign("c.yaml"), "throughput").runs) == [1, 1, 1]


def test_an_input_that_changes_midway_stops_it(cli, backend):
    write("one two", "in.txt")
    write("repeat: 50\nruns:\n- {bench: wordcount_sequential, input: in.txt, duration: 0.2}")
    write("one one one", "new.txt")
    # The first run only tries the input out.
    backend.script = [ends_well, ends_well, lambda _: Path("new.txt").replace("in.txt")]
    result = cli("campaign c.yaml")
    assert list(spbench.load().status) == ["ok", "failed"]
    assert (result.code, "has changed since the campaign began" in result.err) == (2, True)
    assert "in.txt was changed. Put it back" in result.err


def test_a_changed_build_is_noticed_even_for_other_settings(cli):
    source = Path(cli("new -ppi mine -from synthetic_sequential").out.strip())
    write("runs:\n- {bench: synthetic_mine, items: 1}")
    assert cli("campaign c.yaml").code == 0
    source.write_text(source.read_text() + '\n[[gnu::used]] static const char kMore[] = "x";\n')
    write("runs:\n- {bench: synthetic_mine, items: 2}")
    cli("campaign c.yaml").refused("the build of synthetic_mine")


def test_each_file_of_an_axis_is_the_one_that_is_read():
    write("good day\n", "posts.txt")
    for name, value in (("a.txt", 1), ("b.txt", -2)):
        write(f"good\t{value}\n", name)
    write("runs:\n- {bench: tweets_sequential, input: posts.txt, param: {lexicon: [a.txt, b.txt]}}")
    alone = [
        run_ok("tweets_sequential", input="posts.txt", param={"lexicon": name})["digest"]
        for name in ("a.txt", "b.txt")
    ]
    assert list(spbench.campaign("c.yaml").sort_values("params").digest) == alone
    assert alone[0] != alone[1]


def test_time_left_follows_each_configuration():
    forecast = Forecast()
    forecast.expect("aaabbc")
    assert forecast.seconds() is None
    forecast.took("a", 10)
    assert forecast.seconds() == 50
    forecast.took("b", 2)
    assert forecast.seconds() == (2 * 10) + 2 + 6
    assert [in_words(x) for x in (59, 3000, 9000, 400_000)] == [
        "59 s",
        "50 min",
        "2.5 h",
        "4.6 days",
    ]
