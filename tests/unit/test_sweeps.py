"""Lists of values in one command: what they plan, what stays one value, and what is shown."""

import itertools

import numpy as np
import pytest
from support import SEQUENTIAL

import spbench
from spbench._planning.options import parse_options
from spbench._planning.planner import make_plan

FARM = "synthetic_threads_farm"


def plan(bench=FARM, **options):
    return make_plan(parse_options({"bench": bench, **options})).configurations


def table(result):
    """The words of each line of the table's body, and of its last line of headings."""
    lines = [line.split() for line in result.out.splitlines() if line.strip()]
    rule = next(place for place, words in enumerate(lines) if "─" in words[0])
    return lines[rule - 1], lines[rule + 1 :]


def test_comma_lists_make_every_combination(cli):
    rows = cli(f"exec -bench {FARM} -nthreads 1,2 -batch-size 1,4,auto -queue 1,16 -json").rows
    made = [(row["batch_size"], row["queue"], row["nthreads"]) for row in rows]
    assert made == list(itertools.product([1, 4, "auto"], [1, 16], [1, 2]))
    assert len(spbench.load()) == 12


@pytest.mark.parametrize(
    ("key", "members"),
    [
        ("batch_size", [1, "auto", "auto:8"]),
        ("queue", (2, 16)),
        ("wait", ["block", "spin"]),
        ("pin", [False, True]),
        ("frequency", [None, 100, "50%"]),
        ("frequency", np.array([1, 5])),
        ("seed", range(3)),
        ("items", [10, 20]),
        ("duration", ["100ms", 2]),
        ("label", ["a,b", "c"]),
        ("freq_pattern", ["wave,10,5,20", "spike,1,2,3,4"]),
        ("freq_pattern", [("wave", 10, 5, 20), None]),
        ("batch_pattern", [["wave", 1, 1, 4], "binary,1,1,4"]),
        ("param", [{"work_us": [1, 2], "stages": 2}, {"work_us": 3}, None]),
        ("param", [["stages=2", "work_us=1"], ["stages=3"]]),
        ("executor", [["env", "A=1"], ["env", "A=2"]]),
        ("executor", [None, "env A=1"]),
        ("pin_cpus", [[0], [0, 1]]),
        ("input", [["test"], ["small"]]),
        ("source", [[{"batch_size": 2}], [{"batch_size": 3}]]),
    ],
)
def test_a_list_plans_what_a_call_for_each_member_would(key, members):
    apart = [spec for each in members for spec in plan(**{key: each})]
    assert plan(**{key: members}) == apart
    assert len(apart) == len(members)


@pytest.mark.parametrize(
    ("key", "value", "text"),
    [
        ("freq_pattern", ("wave", 10, 5, 20), "wave,10,5,20"),
        ("freq_pattern", ["wave", "10,5,20"], "wave,10,5,20"),
        ("freq_pattern", ["wave", (10, 5, 20)], "wave,10,5,20"),
        ("batch_pattern", ["wave", 1, 1, 4], "wave,1,1,4"),
        ("executor", ["env", "A=1"], "env A=1"),
        ("pin_cpus", [0, 1], "0,1"),
        ("pin_cpus", [range(2), range(4, 6)], "0-1,4-5"),
        ("param", {"work_us": [1, 2]}, "work_us=1,2"),
        ("param", ["work_us=1,2"], "work_us=1,2"),
        ("batch_size", [4, 4], "4"),
    ],
)
def test_a_value_with_members_stays_one_value(key, value, text):
    (spec,) = plan(**{key: value})
    assert [spec] == plan(**{key: text})


def test_a_list_of_sources_is_one_run_and_a_setting_is_swept_in_all_of_them():
    specs = plan("synthetic_seq_ns", source=[{"name": "a"}, {"name": "b"}], batch_size="1,4")
    assert [[part.batch_size for part in spec.sources] for spec in specs] == [[1, 1], [4, 4]]


def test_the_commas_of_workers_are_no_list():
    bench, split = "synthetic_threads_pipe-farm", "Stage1=2,Stage2=3"
    assert [spec.workers for spec in plan(bench, workers=split)] == [split]
    assert [spec.workers for spec in plan(bench, workers=[split, "auto"])] == [split, "auto"]


def test_a_default_that_is_named_twice_is_run_once():
    assert [spec.queue for spec in plan(queue=[None, 1, 2])] == [1, 2]


@pytest.mark.parametrize(
    ("text", "sizes"),
    [("16,128", [16, 128]), ("1, 500", [1, 500]), ("1,10,100", [1, 10, 100]), ("500,1", [500, 1])],
)
def test_what_cannot_be_one_number_is_a_list(text, sizes):
    assert [spec.batch_size for spec in plan(batch_size=text)] == sizes


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-batch-size 1,000", "no thousands separator"),
        ("-batch-size 10,000", "no thousands separator"),
        ("-batch-size 4,1,024", "no thousands separator"),
        ("-queue 1,000,000", "no thousands separator"),
        ("-queue 16,384", "Write 16384 for one value, or '16, 384' for a list"),
        ("-batch-size 1,500", "Write 1500 for one value, or '1, 500' for a list"),
        ("-batch-size auto:1,500", "thousands separator"),
        ("-batch-size 1,,4", "is empty"),
        ("-batch-size 1,0", "-batch-size 0: "),
        ("-wait block,spinn", "Did you mean spin?"),
        ("-frequency 1,5", "decimal point"),
        ("-items 1,000", "no thousands separator"),
        ("-batch-size 1,auto -batch-interval 1", "never waits"),
    ],
)
def test_bad_lists_are_refused_before_any_run(cli, flags, words):
    cli(f"exec -bench {FARM} {flags}").refused(words)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"frequency": []}, "it is empty"),
        ({"repeat": [1, 2]}, "one number"),
        ({"seed": itertools.count()}, "more than 100,000"),
        ({"seed": range(2000), "items": range(1, 2000)}, "the limit is 1,000,000"),
        ({"frequency": [None, 5], "arrival": "poisson"}, "needs a rate"),
        ({"executor": ["env A=1", "env A=2"]}, "list of lists"),
    ],
)
def test_bad_lists_from_python_are_refused(options, words):
    with pytest.raises(spbench.UsageError, match=words):
        spbench.run(FARM, **options)


def test_a_glob_skips_only_the_values_that_a_benchmark_refuses():
    specs = plan("synthetic_t[hb]*s_farm,synthetic_tb?_farm", wait="block,spin")
    made = [(spec.ppi, spec.wait) for spec in specs]
    assert made == [("threads", "block"), ("threads", "spin"), ("tbb", "block")]
    with pytest.raises(spbench.UsageError, match="has no queues"):
        plan(SEQUENTIAL, queue=[None, 4])


def test_the_table_the_titles_and_the_warnings_name_what_differs(cli):
    result = cli(
        f"exec -bench {FARM} -batch-size 1,4 -queue 16 -items 100 -repeat 2 -frequency 1e6"
    )
    headings, lines = table(result)
    assert headings[:4] == ["benchmark", "(seen)", "batch_size", "items"]
    assert [words[3] for words in lines] == ["1", "1", "4", "4"]
    assert f"[4/4] {FARM}, nthreads 1, batch_size=4, repetition 2" in result.err
    names = (f"{FARM} with nthreads 1 (batch_size={size})" for size in (1, 4))
    assert f"Warning: [1] {'; '.join(names)}" in result.err


def test_defaults_that_differ_between_benchmarks_get_no_column(cli):
    headings, _ = table(cli(f"exec -bench {FARM},synthetic_tbb_farm,{SEQUENTIAL}"))
    assert "queue" not in headings


def test_a_failure_names_the_parameter_that_differs():
    sets = [{"stages": 2, "fail_at": 3}, {"stages": 2}]
    with pytest.warns(UserWarning, match=rf"{SEQUENTIAL} \(fail_at=3\): the operator"):
        assert list(spbench.run(SEQUENTIAL, param=sets).status) == ["failed", "ok"]


def test_print_shows_a_swept_setting_at_its_default_too(cli):
    lines = cli(f"exec -bench {FARM} -batch-size 1,4 -wait block,spin -print").out.splitlines()
    pairs = itertools.product(["block", "spin"], [1, 4])
    for line, (wait, size) in zip(lines, pairs, strict=True):
        assert {f"wait: {wait}", f"batch_size: {size}"} <= set(line.split("  "))


def test_a_parameter_with_nothing_to_replicate_does_not_skip_the_runs_of_another():
    runs = spbench.run(FARM, nthreads=[1, 2], param=[{"stages": 0}, {"stages": 1}])
    assert list(runs.nthreads) == [1, 1, 2]


def test_runs_that_write_different_output_cannot_share_a_file(tmp_path):
    with pytest.raises(spbench.UsageError, match="overwrite each other"):
        spbench.run(FARM, items=[10, 20], output=tmp_path / "out")
    with pytest.warns(UserWarning, match="is one file"):
        assert len(spbench.run(FARM, queue=[1, 2], output=tmp_path / "out")) == 2


def test_each_configuration_has_its_own_unpaced_rate():
    sets = [{"work_us": 1000}, {"work_us": 2000}]
    runs = spbench.run(SEQUENTIAL, param=sets, frequency=["50%", "25%"], duration=1)
    assert list(runs.frequency) == [500, 250, 250, 125]


def test_sustain_searches_each_member_of_a_list(cli):
    result = cli(f"sustain -bench {FARM} -param work_us=4000 -batch-size 1,2")
    headings, lines = table(result)
    assert (headings[2], [words[2] for words in lines]) == ("batch_size", ["1", "2"])
    rates = spbench.sustain(FARM, param={"work_us": 4000}, pin=[False, True])
    assert list(rates.pin) == [False, True]
    with pytest.raises(spbench.UsageError, match="closed waits"):
        spbench.sustain(FARM, arrival=["fixed", "closed"])


def test_paired_runs_refuse_a_list(cli):
    cli(f"compare -paired {FARM} {FARM} -queue 1,16").refused("only one value is taken here")
    for options in ({"label": ["a", "b"]}, {"param": [{}, {}]}, {"pin_cpus": [[0], [1]]}):
        with pytest.raises(spbench.UsageError, match="only one value is taken here"):
            spbench.compare(FARM, FARM, paired=True, **options)


def test_a_campaign_takes_the_comma_lists_of_exec(tmp_path):
    file = tmp_path / "lists.yaml"
    file.write_text(f"runs:\n  - bench: {FARM}\n    batch-size: 1,4\n    queue: [1, 500]\n")
    planned = spbench.campaign(file, print=True)
    made = sorted(zip(planned.batch_size, planned.queue, strict=True))
    assert made == [(1, 1), (1, 500), (4, 1), (4, 500)]
    file.write_text(f"runs:\n  - bench: {FARM}\n    batch-size: 1,000\n")
    with pytest.raises(spbench.UsageError, match=r"3.*thousands separator"):
        spbench.campaign(file, print=True)
