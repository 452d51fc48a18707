"""What options mean, and which are refused."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SEQUENTIAL

import spbench
from spbench._model.run_spec import RunSpec
from spbench._model.time_pattern import TimePattern
from spbench._planning.options import EXEC, parse_options
from spbench._planning.planner import make_plan


def plan(bench=SEQUENTIAL, **options):
    return make_plan(parse_options({"bench": bench, **options}))


@pytest.mark.parametrize(
    ("given", "counts"),
    [
        ("4", [4]),
        ("1:4", [1, 2, 3, 4]),
        ("4:2", [4, 3, 2]),
        ("1:2:8", [1, 2, 4, 6, 8]),
        ("1:2:7", [1, 2, 4, 6]),
        ("3:2:8", [3, 5, 7]),
        ("8:2:1", [8, 6, 4, 2, 1]),
        ("1, 3,5,3", [1, 3, 5]),
        ("1:2,8", [1, 2, 8]),
        (2, [2]),
        (range(1, 4), [1, 2, 3]),
    ],
)
def test_thread_counts(given, counts):
    assert [spec.nthreads for spec in plan("synthetic_threads_farm", nthreads=given)] == counts


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("2", 2), ("100ms", 0.1), ("250 us", 0.00025), ("1.5min", 90), (1e-3, 1e-3)],
)
def test_times_take_units(given, seconds):
    assert parse_options({"batch_interval": given})["batch_interval"] == seconds


def test_monitor_is_in_milliseconds_unless_it_has_a_unit():
    assert [parse_options({"monitor": each})["monitor"] for each in ("50", "2s")] == [50, 2000]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-nthreads 0", "from 1 to 1,024"),
        ("-nthreads 1:99999999999", "from 1 to 1,024"),
        ("-nthreads 1:0:4", "1:2:8"),
        ("-nthreads 1:2:3:4", "1:2:8"),
        ("-items -5", "from 1 to"),
        ("-items 2.5", "whole number"),
        ("-items 1e999", "from 1 to"),
        ("-frequency nan", "not a finite number"),
        ("-frequency inf", "not a finite number"),
        ("-frequency 0", "from 0.000001 to"),
        ("-frequency 1,5", "decimal point"),
        ("-batch-size 1e12", "10,000,000"),
        ("-batch-size auto:0", "auto:CAP"),
        ("-batch-interval 3days", "days is not a unit"),
        ("-repeat 1000000", "100,000"),
        ("-duration 0", "from 0.000001"),
        ("-monitor 0", "from 1"),
        ("-queue 0", "from 1"),
        ("-arrival poison", "Did you mean poisson?"),
        ("-arrival closed", "needs a rate"),
        ("-wait yield", "block, spin, backoff2"),
        (
            "-freq-pattern wave,10,50,5",
            "min (50) is above max (5). The form is name,period,min,max.",
        ),
        ("-freq-pattern wav,10,5,50", "Did you mean wave?"),
        ("-freq-pattern wave,10,5", "and has 2"),
        ("-freq-pattern wave,0,5,50", "period (0)"),
        ("-freq-pattern wave,1,nan,50", "min (nan)"),
        ("-freq-pattern wave,1,0,0", "max is 0"),
        ("-freq-pattern wave,1,5,50,10", "only spike"),
        ("-freq-pattern spike,1,5,50,101", "spike% (101)"),
        ("-batch-pattern wave,1,0,5", "min (0)"),
        ("-frequency 5 -freq-pattern wave,1,1,2", "Give one"),
        ("-batch-size 5 -batch-pattern wave,1,1,2", "Give one"),
        ("-batch-size auto -batch-interval 1", "never waits"),
        ("-duration 1 -warmup 1", "nothing would be measured"),
        ("-items 10 -frequency 100 -warmup 1", "nothing would be measured"),
        ("-param work=5", "Did you mean work_us?"),
        ("-param stages", "KEY=VALUE"),
        ("-param stages=-1", "from 0 to 1,024"),
        ("-param work_us=1,nan", "not a finite number"),
        ("-param ordered=maybe", "true or false"),
        ("-queue 4", "has no queues"),
        ("-wait spin", "no such policy"),
        ("-d yes", "nothing to decompress"),
        ("-input smal", "Did you mean small?"),
        ("-executor no-such-program", "no command no-such-program"),
        ("-ppi tbb", "left out by"),
        ("-app bzip", "Did you mean bzip2?"),
        ("-nthread 2", "Did you mean nthreads?"),
    ],
)
def test_bad_values_are_refused_with_their_cause(line, words):
    parts = shlex.split(line)
    options = {
        name[1:].replace("-", "_"): value
        for name, value in zip(parts[::2], parts[1::2], strict=True)
    }
    with pytest.raises(spbench.UsageError) as raised:
        plan(**options)
    assert words in str(raised.value)


_ANYTHING = st.one_of(
    st.text(max_size=12),
    st.text("0123456789.,:-+ems=", max_size=12),
    st.floats(),
    st.integers(),
    st.lists(st.one_of(st.integers(), st.just("wave"), st.floats()), max_size=5),
)


@given(st.sampled_from(EXEC), _ANYTHING)
def test_any_value_is_parsed_or_refused_by_name(flag, value):
    try:
        outcome = parse_options({flag.key: value})[flag.key]
    except spbench.UsageError as error:
        outcome = str(error)
        assert outcome.startswith(f"-{flag.names[0]} ")
    assert outcome is not None


def test_repetitions_are_interleaved_and_a_sweep_has_one_run_with_nothing_to_replicate():
    specs = plan(
        [SEQUENTIAL, "synthetic_threads_pipeline", "synthetic_threads_farm"],
        nthreads="2,3",
        repeat=2,
    )
    one_round = [("sequential", 1), ("pipeline", 1), ("farm", 2), ("farm", 3)]
    assert [(spec.pattern, spec.nthreads) for spec in specs] == one_round * 2
    assert [spec.repetition for spec in specs] == [1] * 4 + [2] * 4


def test_a_glob_skips_with_a_notice_what_a_name_refuses():
    found = plan("synthetic_[st]*", wait="spin")
    assert {spec.ppi for spec in found} == {"threads"}
    assert [SEQUENTIAL in notice for notice in found.notices] == [True, False, False]
    with pytest.raises(spbench.UsageError, match="tbb PPI has no such policy"):
        plan(["synthetic_threads_*", "synthetic_tbb_farm"], wait="spin")


def test_too_many_runs_are_refused_at_once():
    with pytest.raises(spbench.UsageError, match="102,400,000 runs"):
        plan("synthetic_threads_farm", nthreads="1:1024", repeat=100_000)


def test_a_spec_survives_serialising():
    (spec,) = plan(
        freq_patt="spike,2,0,9,25%", batch="auto", param={"work_us": [1.5]}, executor="env 'A=b c'"
    )
    assert str(spec.freq_pattern) == "spike,2,0,9,25"
    assert spec.executor == ("env", "A=b c")
    stored = json.loads(json.dumps(spec.to_json()))
    pattern, executor = TimePattern(**stored["freq_pattern"]), tuple(stored["executor"])
    assert (
        RunSpec(
            **stored
            | {"freq_pattern": pattern, "executor": executor}
            | dict.fromkeys(("user_args", "sources", "pin_cpus", "program"), ())
        )
        == spec
    )
