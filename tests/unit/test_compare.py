"""The gate: matching, verdicts and exit codes, and the paired mode."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from runs import store
from support import SEQUENTIAL

import spbench


def side(label, scale=1.0, runs=6, spread=0.002, **columns):
    for number in range(runs):
        time_ms = scale * (1 + spread * number)
        store(**{"label": label, "throughput": 100 / time_ms, "latency_ms": [time_ms]} | columns)


def verdicts(base="a", candidate="b", **options):
    return list(spbench.compare(base, candidate, **options)["verdict"])


@pytest.mark.parametrize(
    ("candidate", "flags", "verdict", "code"),
    [
        ({"scale": 1.2}, "", "worse", 3),
        ({"scale": 0.8}, "", "better", 0),
        ({"scale": 1.03}, "", "same", 0),  # significant, but too small to matter
        ({"scale": 1.03}, "-threshold 1%", "worse", 3),
        ({"scale": 2, "runs": 1}, "", "inconclusive", 4),  # large, but no evidence
        ({"scale": 0.9, "spread": 0.05}, "-allow-inconclusive", "inconclusive", 0),
    ],
)
def test_verdicts_and_exit_codes(cli, candidate, flags, verdict, code):
    side("a")
    side("b", **candidate)
    result = cli(f"compare a b -json {flags}")
    throughput, p99 = result.rows
    assert (result.code, throughput["verdict"], p99["verdict"]) == (code, verdict, verdict)
    assert (throughput["metric"], p99["metric"]) == ("throughput", "latency_p99_ms")
    assert throughput["ratio"] * p99["ratio"] == pytest.approx(1, abs=1e-4)
    assert bool(p99["more_runs"]) == (verdict == "inconclusive")
    if "spread" not in candidate:
        assert p99["ratio"] == pytest.approx(candidate["scale"], rel=0.006)


def test_the_correction_for_many_comparisons():
    for nthreads in (1, 2):  # four runs a side give p = 2 / 70 at best
        side("a", runs=4, nthreads=nthreads)
        side("b", 1.5, runs=4, nthreads=nthreads)
    assert verdicts(metric="throughput", where={"nthreads": 1}) == ["worse"]
    table = spbench.compare("a", "b", metric="throughput")
    assert list(table["verdict"]) == ["inconclusive"] * 2
    assert (table["p_value"][0], table["more_runs"][0]) == (pytest.approx(2 * 2 / 70), 1)


def test_a_candidate_that_failed_or_is_missing_is_a_regression(cli):
    for nthreads in (1, 2, 3):
        side("a", nthreads=nthreads)
    side("b")
    store(label="b", status="timeout", error="too slow")
    store(label="b", nthreads=2, status="interrupted")
    side("b", nthreads=4)
    result = cli("compare a b -json -allow-inconclusive")
    assert (result.code, [row["verdict"] for row in result.rows]) == (
        3,
        ["failed", "missing", "missing", "new"],
    )
    assert "1 of the candidate's 7 runs did not end well: too slow" in result.rows[0]["note"]
    result = cli("compare a bb")
    assert result.code == 3
    assert "Did you mean b?" in result.out


def test_a_base_that_failed_is_no_evidence():
    store(label="a", status="failed")
    side("b")
    assert verdicts() == ["inconclusive"]


def test_folders_and_frames_are_sides_too():
    side(None, results="one")
    side("x", 1.2, results="two")
    assert verdicts("one", "two") == verdicts(Path("one"), spbench.load("two")) == ["worse"] * 2


def test_the_labels_in_a_folder_are_pooled_only_if_asked():
    side(None, results="one")
    side("old", results="two")
    side("new", 1.2, results="two")
    assert verdicts("one", "two", metric="throughput") == ["same", "worse"]
    assert list(spbench.compare("one", "two", ignore="label")["candidate_runs"]) == [12, 12]


def test_ignoring_a_column_takes_along_what_follows_from_it():
    side("a", ppi="threads", queue=1)
    side("b", 1.2, ppi="tbb", queue=10)
    side("b", ppi="omp", queue=1)
    table = spbench.compare("a", "b", metric="throughput")
    assert list(table["verdict"]) == ["missing", "new", "new"]
    assert "add -ignore ppi" in table["note"][0]
    assert verdicts(metric="throughput", ignore="ppi") == ["worse", "same"]
    with pytest.raises(spbench.UsageError, match="matches 2 configurations of the base"):
        verdicts("b", "a", ignore="ppi")


def test_a_paced_run_is_judged_by_its_response_time():
    side("a", frequency=80.0, relative_rate="80%", response_ms=[5])
    side("b", frequency=81.0, relative_rate="80%", response_ms=[50], backlog_end=9)
    line = spbench.compare("a", "b").iloc[1]
    assert (line["metric"], line["verdict"], line["ratio"]) == (
        "response_p99_ms",
        "worse",
        pytest.approx(10),
    )
    assert "lower bounds" in line["note"]


def test_it_says_when_the_machines_differ_and_prefers_the_same_one():
    side("a")
    side("b", machine_id="00000000000b")
    with pytest.warns(UserWarning, match="machines differ: 00000000000a against 00000000000b"):
        assert verdicts() == ["same"] * 2
    side("a", 2, machine_id="00000000000b")
    assert verdicts() == ["better"] * 2


def test_markdown_keeps_labels_and_paths_as_text(cli):
    odd = "<b>a|b</b> *x* _y_ `z` [l](u) &amp; ~~s~~ \\"
    side(odd, input=odd)
    side("b", 1.2, input=odd)
    result = cli("compare -markdown", odd, "b")
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(result.out)
    inline = [child for token in tokens for child in token.children or []]
    assert {each.type for each in inline} == {"text", "strong_open", "strong_close"}
    assert sum(each.content.count(odd) for each in inline) == 3
    assert sum(each.type == "td_open" for each in tokens) == 2 * 8
    assert result.out.startswith("### Regression: 2 worse")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("aa b", "Did you mean a?"),
        ("a a", "on both sides"),
        ("a b -metric speed", "no such metric"),
        ("a b -metric energy_j", "did not measure"),
        ("a b -ignore throughput", "no such column"),
        ("a b -threshold -1", "must be from 0"),
        ("a b -repeat 3", "needs -paired"),
        ("a b c", "'c' belongs to no flag"),
        ("a", "CANDIDATE"),
        ("a b -json -markdown", "both want standard output"),
        (f"-paired {SEQUENTIAL} {SEQUENTIAL} -frequency 50%", "one rate"),
        (f"-paired {SEQUENTIAL} synthetic_*_farm", "must be one"),
        (f"-paired {SEQUENTIAL} nothing", "no such benchmark"),
    ],
)
def test_bad_usage(cli, line, words):
    side("a")
    side("b")
    cli(f"compare {line}").refused(words)


def test_paired_benchmarks_take_turns_to_go_first():
    options = {"items": 5, "param": {"sleep_us": 100}, "candidate_param": {"sleep_us": 20_000}}
    assert (
        verdicts(
            SEQUENTIAL,
            "synthetic_threads_farm",
            paired=True,
            repeat=2,
            nthreads=[1, 2],
            label="x",
            **options,
        )
        == ["inconclusive"] * 4
    )
    runs = spbench.load()
    assert "".join(label[2] for label in runs["label"]) == "bcbccbcb"
    assert list(runs.query("label == 'x:candidate'")["nthreads"]) == [1, 2, 1, 2]
    assert set(zip(runs["ppi"], runs["params"], strict=True)) == {
        ("sequential", "sleep_us=100"),
        ("threads", "sleep_us=20000"),
    }
