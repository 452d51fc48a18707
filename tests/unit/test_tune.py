"""`tune` on the fake backend, where a worker does 1,000 items a second and hand-offs are free."""

import json
import shlex
import signal

import pytest
from fake_backend import disturbs, ends_well, fails, reports
from support import SEQUENTIAL

import spbench
from spbench._planning.command_line import exec_line
from spbench._planning.options import parse_options
from spbench._planning.planner import make_plan

FARM = "synthetic_threads_farm"
WORK = "-param sleep_us=1000 -duration 0.3"
TUNE = f"tune -bench {FARM} {WORK}"
ONE = "-batch-size 1 -queue 4 -wait block"


def test_the_fewest_threads_that_hold_the_rate_are_chosen_and_confirmed(cli):
    result = cli(f"{TUNE} -frequency 2500 -max-p99 5 -nthreads 1:8 -json")
    *runs, chosen = result.rows
    assert (result.code, chosen["meets_goal"], chosen["nthreads"]) == (0, True, 3)
    assert chosen["response_p99_ms"] <= 5
    stored = spbench.load(label="tune")
    assert sorted(stored.run_id) == sorted(row["run_id"] for row in runs)
    assert chosen["probes"] == len(runs) <= chosen["configurations"] / 4
    fresh = [row for row in runs if not row["latency_monitor"]]
    assert [(row["nthreads"], row["repetition"]) for row in fresh] == [(3, 1), (3, 2)]
    assert chosen["run_id"] in {row["run_id"] for row in fresh}


def test_with_no_rate_the_fastest_is_chosen():
    found = spbench.tune(FARM, param={"sleep_us": 1000}, duration=0.2, nthreads=[1, 2, 6])
    (row,) = found.itertuples()
    assert (row.meets_goal, row.nthreads) == (True, 6)
    assert row.throughput == pytest.approx(6000)


def test_the_printed_line_makes_the_chosen_configuration(cli):
    result = cli(f"tune -bench {FARM} -frequency 100 -repeat 3 -in-memory", "-label", "it's $x")
    program, *words = shlex.split(result.out.splitlines()[-1])
    assert (program, words[0]) == ("spbench", "exec")
    assert cli("", *words).code == 0
    runs = spbench.load(latency_monitor=False)
    assert (len(runs), len(spbench.summarize(runs, metric="throughput"))) == (4, 1)


@pytest.mark.parametrize(
    "options",
    [
        {"param": {"work_us": [1, 2.5], "stages": 2, "ordered": False}, "batch_size": "auto:8"},
        {"freq_pattern": ("spike", 1, 0, 9, 25), "arrival": "poisson", "batch_interval": "1us"},
        {"executor": ["env", "A=b c'"], "pin_cpus": [1, 0], "label": "-x; rm", "pin": False},
        {"input": "small", "nthreads": 3, "frequency": 1e-5, "items": 10**15, "test": True},
    ],
)
def test_any_options_survive_being_written_as_a_line(cli, options):
    parsed = parse_options({"bench": FARM, **options})
    (row,) = cli("", *shlex.split(exec_line(parsed))[1:], "-print", "-json").rows
    (spec,) = make_plan(parsed)
    assert row["spec"] == json.loads(json.dumps(spec.to_json()))


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("-frequency 5000", ["fell behind", "1,999 items/s", "Stage1", "-nthreads ends at 2"]),
        ("-frequency 500 -max-p99 0.5", ["1.00 ms, against 0.5 ms", "in the stages themselves"]),
    ],
)
def test_a_goal_that_cannot_be_met_names_the_obstacle(cli, goal, words):
    result = cli(f"{TUNE} {goal} -nthreads 1,2 -json")
    nearest = result.rows[-1]
    assert (result.code, nearest["meets_goal"]) == (1, False)
    assert f"Error: {FARM}: {nearest['obstacle']}" in result.err
    assert all(each in nearest["obstacle"] for each in words), nearest["obstacle"]
    assert "spbench exec" not in cli(f"{TUNE} {goal} -nthreads 1,2").out


def test_python_warns_of_a_goal_that_cannot_be_met():
    with pytest.warns(UserWarning, match="fell behind"):
        found = spbench.tune(SEQUENTIAL, frequency=20_000, duration=0.1)
    assert list(found.meets_goal) == [False]


def test_a_single_value_fixes_its_setting(cli):
    rows = cli(f"{TUNE} -nthreads 1:4 -batch-size 2 -queue 3 -wait backoff2 -json").rows
    assert {(x["batch_size"], x["queue"], x["wait"]) for x in rows} == {(2, 3, "backoff2")}


def test_the_usual_ranges_are_what_each_benchmark_honours(cli, monkeypatch):
    monkeypatch.setattr("spbench._experiments.tune.tasks.usable_cores", lambda: 4)
    names = f"{SEQUENTIAL},synthetic_tbb_farm,synthetic_threads_pipeline,bzip2_threads_farm"
    found = {
        row["benchmark"]: row["ranges"] for row in cli(f"tune -bench {names} -print -json").rows
    }
    sizes, queues = "-batch-size 1,4,16,64,256,1024", "-queue 1,4,16,64,256"
    assert found == {
        SEQUENTIAL: sizes,
        "synthetic_tbb_farm": f"-nthreads 1:4 {sizes} {queues}",
        "synthetic_threads_pipeline": f"{sizes} {queues} -wait block,spin",
        "bzip2_threads_farm": f"-nthreads 1:4 -batch-size 1,4,8 {queues} -wait block,spin",
    }
    line = f"tune -bench {SEQUENTIAL} -frequency 9 -batch-pattern wave,1,1,2 -print"
    assert cli(line).out == f"{SEQUENTIAL}: the cheapest of 1 configuration\n"


def test_the_best_of_several_benchmarks_is_last_and_one_that_misses_is_no_error(cli):
    result = cli(f"tune -bench {FARM},{SEQUENTIAL} {WORK} -frequency 1500 -nthreads 1:3 -json")
    chosen = [(row["benchmark"], row["meets_goal"]) for row in result.rows if "meets_goal" in row]
    assert (result.code, chosen) == (0, [(SEQUENTIAL, False), (FARM, True)])
    assert f"Warning: {SEQUENTIAL}: no setting" in result.err
    last = cli(f"tune -bench {SEQUENTIAL},{FARM} {WORK} -frequency 500 -json").rows[-1]
    assert last["benchmark"] == SEQUENTIAL


def test_a_list_of_another_setting_is_a_search_for_each():
    options = {"param": {"sleep_us": 1000}, "duration": 0.3, "nthreads": "1:4", "batch_size": 1}
    assert list(spbench.tune(FARM, frequency=[500, 2500], **options).nthreads) == [1, 3]


def test_a_pipeline_with_nothing_to_replicate_is_not_given_more_threads(cli, backend):
    backend.script = [reports(replicable=False)]
    rows = cli(f"{TUNE} -nthreads 1:8 {ONE} -json").rows
    assert (len(rows), "-nthreads 1 " in rows[-1]["command"]) == (4, True)


def test_a_query_and_a_varying_rate_are_tuned(cli):
    line = "tune -bench ysb_threads_key-farm -freq-pattern wave,3,100,300 -max-p99 50 -json"
    chosen = cli(line).rows[-1]
    assert (chosen["meets_goal"], chosen["duration_s"], chosen["nthreads"]) == (True, 3, 1)


def test_probes_are_lengthened_for_slow_items_and_low_rates(cli):
    slow = cli(f"tune -bench {SEQUENTIAL} -param sleep_us=100000 -json").rows[-1]
    rare = cli(f"tune -bench {SEQUENTIAL} -frequency 5 -json").rows[-1]
    assert (slow["duration_s"], rare["duration_s"]) == (10, 20)


def test_a_size_that_leaves_too_few_batches_is_skipped_aloud(cli):
    result = cli(f"{TUNE} -frequency 500 -batch-size 1,64 -json")
    assert "Skipping -batch-size 64: a probe would have fewer than 20 batches" in result.err
    assert {row["batch_size"] for row in result.rows} == {1}


def test_a_winner_that_a_fresh_run_refutes_is_replaced(cli, backend):
    backend.script = [ends_well, ends_well, reports(lag_end_s=1.0)]
    chosen = cli(f"{TUNE} -frequency 500 -nthreads 1,2 {ONE} -json").rows[-1]
    assert (chosen["meets_goal"], chosen["nthreads"]) == (True, 2)


def test_an_overload_too_slight_for_the_backlog_to_show_does_not_hold(cli):
    line = f"{TUNE} -frequency 1010 -nthreads 1,2 -batch-size 15 -queue 4 -wait block -json"
    first, *_, chosen = cli(line).rows
    assert (first["nthreads"], "rate_not_sustained" in first["warnings"]) == (1, False)
    assert chosen["nthreads"] == 2


def test_runs_of_one_configuration_that_disagree_get_a_warning(cli, backend):
    backend.script = [ends_well, reports(elapsed_s=0.6)]
    assert "gave from 500 to 1,000 items/s" in cli(f"{TUNE} -nthreads 1 {ONE}").err


def test_a_failed_probe_is_ruled_out_and_a_benchmark_that_always_fails_is_an_error(cli, backend):
    backend.script = [fails("no memory")]
    result = cli(f"{TUNE} -frequency 500 -nthreads 1,2 {ONE} -json")
    assert (result.code, result.rows[-1]["nthreads"]) == (0, 2)
    assert "1 of 4 probes did not end well" in result.err
    result = cli(f"{TUNE} -param fail_at=3 -json")
    assert (result.code, len(result.rows), result.rows[-1]["meets_goal"]) == (1, 4, False)
    assert "as fail_at asks" in result.err


def test_wrong_output_ends_the_search(cli, backend):
    backend.script = [ends_well, ends_well, reports(digest=1)]
    result = cli(f"{TUNE} -test-result -nthreads 1:4 -json")
    assert (result.code, result.rows[-1]["status"], len(result.rows)) == (1, "wrong_output", 3)


def test_disturbed_probes_are_counted_or_redone(cli, backend):
    line = f"{TUNE} -nthreads 1 {ONE} -json"
    backend.script = [disturbs(30)]
    result = cli(line)
    assert result.rows[-1]["disturbed_probes"] == 1
    assert "1 of 3 probes were disturbed" in result.err
    backend.script = [disturbs(30)]
    rows = cli(line, "-redo-disturbed", 1).rows
    assert (rows[0]["redone"], rows[-1]["disturbed_probes"]) == (True, 0)


def test_ctrl_c_keeps_the_probes_and_names_the_best_so_far(cli, backend):
    backend.script = [ends_well, lambda _: signal.raise_signal(signal.SIGINT)]
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = cli(f"{TUNE} -nthreads 1:8")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (result.code, result.out, len(spbench.load())) == (130, "", 2)
    assert "not confirmed: spbench exec" in result.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-max-p99 5", "needs a rate"),
        ("-frequency 80%", "in items per second"),
        ("-freq-pattern wave,1,10%,90%", "in items per second"),
        ("-frequency 1,5", "decimal point"),
        ("-frequency 100 -arrival closed", "sustains any rate"),
        ("-frequency 100 -max-output-delay 5", "no watermarks"),
        ("-frequency 10 -duration 1", "only 10 batches"),
        ("-items 10", "too short to judge"),
        ("-batch-size 1,000", "thousands separator"),
        ("-queue 1,16", "has no queues"),
        ("-wait block,spin", "no such policy"),
        ("-source name=a", "one source"),
    ],
)
def test_bad_input_is_refused(cli, flags, words):
    cli(f"tune -bench {SEQUENTIAL} {flags}").refused(words)
