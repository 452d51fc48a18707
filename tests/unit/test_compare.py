"""The gate: matching, verdicts and exit codes, and the paired mode."""

from pathlib import Path

import pytest
from fake_backend import disturbs, ends_well
from markdown_it import MarkdownIt
from runs import disturbed, store
from support import SEQUENTIAL

import spbench
from spbench._analysis.verdicts import Match, judge
from spbench._model.columns import RUN_COLUMNS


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


UNSURE = "inconclusive"


@pytest.mark.parametrize(
    ("base", "scale", "candidate", "expected"),
    [
        (0, 1 / 0.19, 85, [UNSURE, UNSURE]),
        (85, 0.19, 0, [UNSURE, UNSURE]),
        (30, 1, 0, [UNSURE, UNSURE]),  # The base's loss may hide a regression.
        (0, 1, 30, [UNSURE, UNSURE]),
        (30, 1.2, 30, [UNSURE, UNSURE]),  # Runs that are not paired met different disturbances.
        (0, 3, 10, ["worse", UNSURE]),  # A small disturbance can make a tail many times as long.
        (10, 1 / 3, 0, ["better", UNSURE]),
        (50, 1.2, 0, ["worse", "worse"]),  # The slower side was the quiet one.
        (0, 0.8, 50, ["better", "better"]),
        (4, 1, 1, ["same", "same"]),
    ],
)
def test_a_verdict_stands_only_if_disturbance_cannot_explain_it(base, scale, candidate, expected):
    side("a", **disturbed(base))
    side("b", scale, **disturbed(candidate))
    table = spbench.compare("a", "b")
    assert list(table["verdict"]) == expected
    assert ["disturbed" in (x or "") for x in table["note"]] == [x == UNSURE for x in expected]
    assert table["more_runs"].isna().all()


@pytest.mark.parametrize(("scale", "verdict"), [(1, "same"), (1.2, "worse")])
def test_one_disturbed_run_among_many_leaves_the_verdict(scale, verdict):
    side("a", runs=10)
    side("b", scale, runs=9)
    side("b", 5, runs=1, **disturbed(80))
    assert verdicts() == [verdict] * 2


def test_a_disturbance_may_lower_the_cpu_share():
    side("a", cpu_percent=100.0)
    side("b", cpu_percent=50.0, **disturbed(50))
    assert verdicts(metric="cpu_percent") == [UNSURE]


@pytest.mark.parametrize("flag", ["", "-markdown"])
def test_the_table_marks_disturbed_runs_and_gives_the_cause(cli, flag):
    side("a", runs=3)
    side("b", 5, runs=3, stopped_s=3.0, **disturbed(85))
    result = cli(f"compare a b {flag}")
    assert (result.code, result.out.count("3, 3 (3 disturbed)")) == (4, 2)
    assert "used up to 170% of a core, and a run was stopped for 3 s" in result.out
    assert "would settle it" not in result.out


@pytest.mark.parametrize(
    ("base", "candidate", "slowdown", "verdict"),
    [
        ([50, 52, 48], [52, 48, 50], 1, "same"),
        ([80, 85, 82], [82, 80, 85], 1.2, "worse"),
        ([0], [30], 1.4, UNSURE),
        ([30], [0], 1, UNSURE),
        ([82], [85], 1.2, UNSURE),  # What is left to the two sides differs by just that factor.
        ([82], [85], 2, "worse"),
    ],
)
def test_pairs_get_a_verdict_if_they_are_disturbed_alike(
    backend, base, candidate, slowdown, verdict
):
    for number in range(9):
        percents = base[number % len(base)], candidate[number % len(candidate)]
        steps = [
            disturbs(percent, factor) if percent else ends_well
            for percent, factor in zip(percents, (1, slowdown), strict=True)
        ]
        backend.script += steps[:: -1 if number % 2 else 1]
    options = {"paired": True, "repeat": 9, "items": 5, "metric": "throughput"}
    assert verdicts(SEQUENTIAL, SEQUENTIAL, **options) == [verdict]


def paired_line(base, candidate):
    usual = dict.fromkeys(RUN_COLUMNS) | {"status": "ok"}
    sides = ([usual | each for each in side] for side in (base, candidate))
    (line,) = judge([Match("pairs", *sides, paired=True)], ["throughput"], 0.05)
    return line


def test_pairs_stay_in_step_when_some_are_redone():
    """The machine's speed doubles from pair to pair, so one step out would hide the slowdown."""
    base = [{"throughput": 2.0**number} for number in range(7)]
    candidate = [{"throughput": 0.8 * 2**number} for number in range(7)]
    base.insert(2, {"throughput": 4.0, "redone": True})
    candidate.insert(2, {"throughput": 0.1, "redone": True} | disturbed(97))
    line = paired_line(base, candidate)
    assert (line["verdict"], line["low"]) == ("worse", pytest.approx(0.8))
    assert (line["base_runs"], line["candidate_disturbed_runs"]) == (7, 0)
    assert line["note"] == "2 redone runs are left out"


def test_redone_runs_are_no_evidence():
    side("a")
    side("b", 5, redone=True, **disturbed(80))
    for sides, verdict in (("ab", "missing"), ("ba", UNSURE)):
        (line,) = spbench.compare(*sides).itertuples()
        assert (line.verdict, "redone" in line.note) == (verdict, True)
    side("b")
    assert verdicts() == ["same"] * 2


def test_inputs_with_different_contents_are_compared_only_if_asked(cli):
    side("a", input_hash="aaaa")
    side("b", 2, input_hash="bbbb")
    side("old", 2)
    result = cli("compare a b")
    assert result.code == 4
    assert "aaaa against bbbb" in result.out
    for ignore in ("input_hash", "input"):
        assert verdicts(ignore=ignore) == ["worse"] * 2
    assert (verdicts("a", "old"), verdicts("old", "b")) == (["worse"] * 2, ["same"] * 2)
    side("a", 2, input_hash="bbbb")
    assert verdicts() == ["same"] * 2
    cli("compare a old").refused("differ in input_hash")


def test_pairs_that_read_different_contents_are_compared_only_if_asked(cli):
    base, candidate = ([{"throughput": 1.0, "input_hash": each}] * 7 for each in "ab")
    assert "-ignore input_hash" in paired_line(base, candidate)["note"]
    line = f"compare -paired {SEQUENTIAL} {SEQUENTIAL} -items 1 -repeat 7 -ignore"
    assert cli(line, "input_hash").code == 0
    cli(line, "input").refused("does not go with -paired")
