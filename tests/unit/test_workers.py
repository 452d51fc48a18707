"""-workers: its text, what refuses it, and the split that `auto` makes."""

import itertools
import pickle
from pathlib import Path

import pytest
from campaigns import good_runs, write
from classic_benchmarks import CHECKOUT
from fake_backend import disturbs, ends_well, fails, histogram, reports
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from support import new, own_warnings, run, run_ok, stored

import spbench
from spbench._execution.session import Session
from spbench._model import workers
from spbench._model.observer import Observer
from spbench._planning.options import parse_options
from spbench._planning.planner import make_plan

PIPE_FARM = "synthetic_threads_pipe-farm"
EXEC = f"exec -bench {PIPE_FARM} -items 20 -param stages=3"
UNEVEN = {"stages": 4, "sleep_us": "1000,1000,2000,12000"}
BY_COST = "Stage1=1,Stage2=1,Stage3=2,Stage4=12"


@pytest.fixture
def made(backend, monkeypatch):
    """The request of every run that the backend makes, stored or not."""
    requests, original = [], backend.run
    monkeypatch.setattr(backend, "run", lambda each: requests.append(each) or original(each))
    return requests


def timings(made):
    return [each for each in made if each.spec.ppi == "sequential"]


def nothing_is_stored():
    return not list(Path().glob("results/*/run.json"))


def operator_is(place, **changes):
    """A step of a script that changes what a run reports of one operator."""
    return lambda outcome: outcome.summary["stages"][place].update(changes)


@pytest.mark.parametrize(
    "value",
    [
        "Stage2=3,Stage10=1",
        " Stage10 = 01 , Stage2=3",
        "Source=1,Stage10=1,Sink=1,Stage2=3",
        {"Stage10": 1, "Stage2": "3"},
    ],
)
def test_every_spelling_gives_one_column(value):
    assert run_ok(PIPE_FARM, workers=value, param={"stages": 10})["workers"] == "Stage2=3,Stage10=1"


@given(st.lists(st.integers(0, 50), min_size=1, max_size=4), st.integers(0, 7))
def test_no_split_has_a_quicker_slowest_stage(costs, spare):
    total = len(costs) + spare
    counts = list(workers.share(total, {str(i): x for i, x in enumerate(costs)}).values())

    def slowest(split):
        return max(cost / count for cost, count in zip(costs, split, strict=True))

    every = itertools.product(range(1, spare + 2), repeat=len(costs))
    assert (sum(counts), min(counts) >= 1) == (total, True)
    assert slowest(counts) == min(slowest(each) for each in every if sum(each) == total)


def test_stages_that_cost_nothing_share_evenly():
    assert workers.share(7, dict.fromkeys("ABC", 0)) == {"A": 3, "B": 2, "C": 2}


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("Stag2=2", "synthetic has no operator Stag2. Did you mean Stage2?"),
        ("stage3=2", "Did you mean Stage3?"),
        ("Rank=2", "Choose from: Stage1, Stage2, Stage3."),
        ("Stage1=0", "the number for Stage1: it must be from 1 to 1,024"),
        ("Stage1=1025", "from 1 to 1,024"),
        ("Stage1=1.5", "whole number"),
        ("Stage1=", "not a finite number"),
        ("Stage1=2,Stage1=2", "Stage1 is given twice"),
        ("Source=2", "the source always has one worker"),
        ("Sink=3", "the sink always has one worker"),
        ("=2", "is not an operator's name"),
        *((junk, "The form is") for junk in ("4", "", "Stage1=2,", "auto,Stage1=2", "A=1=2")),
    ],
)
def test_a_bad_value_is_refused_before_any_run_is_stored(cli, value, words):
    cli(f"{EXEC} -workers", value).refused(words)
    assert nothing_is_stored()


def test_a_fault_in_a_later_configuration_is_found_before_the_first_run(cli):
    cli(f"{EXEC} -workers auto -nthreads 8,2").refused("3 farms", "Give -nthreads 3 or more")
    many = f"exec -bench {PIPE_FARM} -items 1 -param stages=9 -workers Stage1=2 -nthreads 1,1024"
    cli(many).refused("8,194 threads", "8,192")
    assert nothing_is_stored()


def test_a_serial_operator_takes_only_one_worker(cli, backend):
    backend.script = [operator_is(2, replicas=1)]
    cli(f"{EXEC} -workers Stage2=2").refused("runs Stage2 as a serial operator")
    assert nothing_is_stored()
    backend.script = [operator_is(2, replicas=1)]
    assert cli(f"{EXEC} -workers Stage2=1").code == 0


@pytest.mark.parametrize(
    ("bench", "words"),
    [
        ("synthetic_threads_farm", "a farm for each operator"),
        ("synthetic_ff_farm-pipe", "threads_pipe-farm, omp_pipe-farm, ff_pipe-farm, ff_a2a_pipe"),
        ("synthetic_omp_pipeline", "a farm for each operator"),
        *(
            (f"synthetic_{name}", f"the {name.split('_')[0]} PPI has no workers that belong to one")
            for name in ("tbb_pipe-farm", "taskflow_pipe-farm", "mpi", "sequential")
        ),
        ("ysb_threads_key-farm", "ysb is a query"),
        ("wordcount_epochs", "wordcount is a query"),
    ],
)
def test_a_benchmark_without_a_farm_for_each_operator_refuses(cli, bench, words):
    cli(f"exec -bench {bench} -workers auto -nthreads 4").refused("-workers", words)


def test_a_classic_benchmark_refuses(cli):
    assert cli("import", CHECKOUT).code == 0
    cli("exec -bench ferret_copied_items -workers Rank=2").refused("is a classic benchmark")


def test_a_glob_skips_those_that_refuse(cli):
    result = cli("exec -bench synthetic_* -workers Stage1=2 -json")
    assert {row["benchmark"].removeprefix("synthetic_") for row in result.rows} == {
        *("threads_pipe-farm", "omp_pipe-farm", "ff_pipe-farm", "ff_a2a_pipe-farm")
    }
    assert "Skipping synthetic_tbb_farm" in result.err


def test_nthreads_that_no_operator_keeps_is_reported(cli):
    named = f"{EXEC} -workers Stage1=1,Stage2=2"
    assert "-nthreads changes nothing" in cli(f"{named},Stage3=3 -nthreads 4").err
    assert "changes nothing" not in cli(f"{named} -nthreads 4").err
    assert "changes nothing" not in cli(f"{named},Stage3=3 -nthreads 6").err


def test_auto_times_a_workload_once_and_stores_the_split(cli, made):
    result = cli(
        "exec -bench synthetic_threads_pipe-farm,synthetic_omp_pipe-farm -items 20 -repeat 2 -json",
        *("-workers", "auto", "-nthreads", "4,16", "-param", "stages=4"),
        *("-param", f"sleep_us={UNEVEN['sleep_us']}"),
    )
    assert {(row["nthreads"], row["workers"]) for row in result.rows} == {
        (4, "Stage1=1,Stage2=1,Stage3=1,Stage4=1"),
        (16, BY_COST),
    }
    assert result.err.count(f"-workers auto with -nthreads 16 is {BY_COST}") == 1
    assert len(timings(made)) == 1
    assert len(spbench.load()) == 8
    assert stored(result.rows[-1]["run_dir"])["spec"]["workers"] == BY_COST
    assert made[-1].job["streams"][0]["workers"] == BY_COST


def test_the_stored_split_repeats_the_run_and_other_splits_stay_apart():
    for value in ("auto", BY_COST, "Stage4=13", None):
        run_ok(PIPE_FARM, workers=value, nthreads=16, param=UNEVEN, items=20)
    assert sorted(spbench.summarize(spbench.load(), "throughput")["runs"]) == [1, 1, 2]


def test_auto_gives_a_serial_operator_no_share(backend):
    backend.script = [operator_is(4, replicas=1)]
    row = run_ok(PIPE_FARM, workers="auto", nthreads=8, param=UNEVEN, items=20)
    assert row["workers"] == "Stage1=2,Stage2=2,Stage3=4"


def test_one_slow_call_does_not_move_the_split(backend):
    stalled = operator_is(1, per_batch=histogram([10**9] + [10**6] * 19))
    backend.script = [ends_well, stalled]
    row = run_ok(PIPE_FARM, workers="auto", nthreads=16, param=UNEVEN, items=20)
    assert row["workers"] == BY_COST


def test_slow_items_are_timed_for_longer_and_in_the_runs_own_batches(made):
    param = {"stages": 2, "sleep_us": "100000,300000"}
    row = run_ok(PIPE_FARM, workers="auto", nthreads=4, param=param, batch_size=2, items=40)
    assert row["workers"] == "Stage1=1,Stage2=3"
    last = timings(made)[-1].spec
    assert (len(timings(made)), last.batch_size, last.items) == (2, 2, 16)


def test_auto_times_a_benchmarks_own_copy_of_the_operators(cli, made):
    new(cli, f"edit-op -benchmark {PIPE_FARM} -operator Stage")
    run_ok(PIPE_FARM, workers="auto", nthreads=16, param=UNEVEN, items=20)
    assert Path(timings(made)[0].job["application"]).name.startswith(f"ops_{PIPE_FARM}")


def test_a_disturbed_timing_is_reported(cli, backend):
    backend.script = [ends_well, disturbs(40)]
    assert "may not find the best split" in cli(f"{EXEC} -workers auto -nthreads 4").err


def test_auto_refuses_operators_that_it_cannot_share_among(cli, backend):
    cli(f"exec -bench {PIPE_FARM} -param stages=0 -workers auto").refused("nothing to share")
    for name in ("Stage1", "a,b", "Sink"):
        backend.script = [operator_is(2, name=name)]
        cli(f"{EXEC} -workers auto -nthreads 4").refused("a name of its own")


def test_a_failed_timing_fails_its_run_and_not_the_next(backend):
    backend.script = [ends_well, fails("no luck")]
    first, second = run(PIPE_FARM, workers="auto", nthreads=16, param=UNEVEN, items=20, repeat=2)
    assert (first["benchmark"], first["status"], first["nthreads"]) == (PIPE_FARM, "failed", 16)
    assert first["error"] == "in timing the operators for -workers: no luck"
    assert (second["status"], second["workers"]) == ("ok", BY_COST)


def test_a_relative_rate_and_its_base_have_one_split(made):
    run_ok(PIPE_FARM, workers="auto", nthreads=16, param=UNEVEN, frequency="50%", duration=1)
    assert [each.spec.workers for each in made[-2:]] == [BY_COST] * 2


def test_sustain_reports_the_split(made):
    found = spbench.sustain(PIPE_FARM, workers="auto", nthreads=16, param=UNEVEN, duration=0.5)
    assert list(found["workers"]) == [BY_COST]
    assert set(spbench.load()["workers"]) == {BY_COST}
    assert len(timings(made)) == 1


def test_both_sides_of_a_pair_get_one_split(made):
    options = {"workers": "auto", "nthreads": 16, "param": UNEVEN, "items": 20, "repeat": 2}
    spbench.compare(PIPE_FARM, "synthetic_omp_pipe-farm", paired=True, **options)
    assert list(spbench.load()["workers"]) == [BY_COST] * 4
    assert len(timings(made)) == 1


def test_a_session_keeps_its_costs_when_a_cluster_pickles_it(made):
    options = {"bench": PIPE_FARM, "workers": "auto", "nthreads": 16, "param": UNEVEN, "items": 20}
    plan = make_plan(parse_options(options))
    session = Session(plan, None, Observer())
    for _ in range(2):
        assert session.measure(plan.configurations[0]).row["workers"] == BY_COST
        session = pickle.loads(pickle.dumps(session))
    assert len(timings(made)) == 1


def campaign(value, repeat=1):
    param = "{stages: 4, sleep_us: '1000,1000,2000,12000'}"
    entry = f"{{bench: {PIPE_FARM}, items: 20, nthreads: 16, param: {param}, workers: {value}}}"
    write(f"repeat: {repeat}\nruns:\n- {entry}\n")


def test_a_campaign_sweeps_workers(cli):
    campaign("[~, auto, 'Stage2=2,Stage1=3', {Stage1: 3, Stage2: 2}, Stage4=5]")
    assert cli("campaign c.yaml").code == 0
    assert sorted(row["workers"] or "" for row in good_runs()) == [
        *("", BY_COST, "Stage1=3,Stage2=2", "Stage4=5")
    ]


def test_a_campaign_with_an_unknown_operator_stores_nothing(cli):
    campaign("[Stage1=2, Stage7=2]")
    cli("campaign c.yaml").refused("no operator Stage7")
    assert nothing_is_stored()


def test_a_resumed_campaign_keeps_its_split(cli, made):
    for repeat in (1, 3):
        campaign("auto", repeat)
        assert cli("campaign c.yaml").code == 0
    assert [row["workers"] for row in good_runs()] == [BY_COST] * 3
    assert len(timings(made)) == 1


def test_warnings_count_the_workers_of_the_widest_stage(backend):
    options = {"workers": "Stage1=12", "items": 13, "param": {"stages": 2}}
    backend.script = [ends_well, reports(total_workers=13, most_workers=12, fewest_workers=1)]
    row = run_ok(PIPE_FARM, **options)
    messages = {each["code"]: each["message"] for each in own_warnings(row)}
    assert "12 workers" in messages["few_items_per_worker"]


def test_a_copy_of_a_ppi_declares_the_patterns_that_it_has(cli):
    new(cli, f"new -ppi mine -from {PIPE_FARM}")
    new(cli, "new -ppi whole -from threads")
    new(cli, "new -ppi part -from synthetic_whole_farm")
    new(cli, "new -ppi short")
    for bench in ("synthetic_mine", "synthetic_whole_pipe-farm"):
        assert run_ok(bench, workers="Stage1=2")["workers"] == "Stage1=2"
    for bench in ("synthetic_whole_farm", "synthetic_part", "synthetic_short"):
        cli(f"exec -bench {bench} -workers Stage1=2").refused("add `workers: [farm]`")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("patterns: [farm]\nworkers: [fram]", "Did you mean farm?"),
        ("patterns: [pipeline]\nworkers: [pipeline]", "replicates nothing"),
        ("patterns: [farm]\nworkers: [farm]\nnsources: true", "a chain with one source"),
    ],
)
def test_a_wrong_declaration_is_reported_with_its_line(cli, keys, words):
    new(cli, "new -ppi mine").with_name("benchmark.yaml").write_text(keys)
    cli("exec -bench synthetic_mine").refused("benchmark.yaml, line 2", words)


@pytest.mark.filterwarnings("ignore:-workers auto")
def test_the_splits_of_auto_make_one_line_of_scaling():
    param = {"stages": 2, "sleep_us": "1000,3000"}
    runs = spbench.run("synthetic_threads_pipe-farm", param=param, workers="auto", nthreads=[4, 8])
    assert runs.workers.nunique() == 2
    axes = spbench.plot(runs, "scaling", ax=Figure().subplots())
    assert len(axes.get_legend().get_texts()) == 1
