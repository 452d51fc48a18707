"""Crashes, hangs, interrupts, full disks and bad paths."""

import os
import signal
from pathlib import Path

import pytest
from support import SEQUENTIAL, is_gone, run, run_ok, wait_for

import spbench

ENDLESS = f"exec -bench {SEQUENTIAL} -json -frequency 0.1 -duration 9999 -monitor 50"
STUCK = "exec -bench synthetic_threads_farm -json -param sleep_us=9e9 -monitor 50"


@pytest.mark.parametrize("line", [ENDLESS, STUCK])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_partial_trace_and_leaves_no_child(cli, line, number):
    process = cli.start(line, "-repeat", 3, "-output", "out/")
    child = cli.running_child(process)
    process.send_signal(number)
    result = cli.finish(process)
    assert result.code == 130
    (row,) = result.rows
    assert (row["status"], row["throughput"]) == ("interrupted", None)
    assert len(spbench.trace(row)) >= 5
    assert is_gone(child)
    assert list(Path("out").iterdir()) == []


@pytest.mark.parametrize("executor", [[], ["-executor", "timeout 9999"]])
def test_killing_the_parent_ends_the_child(cli, executor):
    process = cli.start(STUCK, "-output", "out", *executor)
    child = cli.running_child(process)
    process.kill()
    cli.finish(process)
    wait_for(lambda: is_gone(child))
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("number", "words"), [(signal.SIGSEGV, "crashed with SIGSEGV"), (signal.SIGKILL, "SIGKILL")]
)
def test_a_crash_is_recorded_and_later_runs_go_on(cli, number, words):
    process = cli.start(f"exec -bench {SEQUENTIAL} -json -frequency 10 -duration 2 -repeat 2")
    cli.running_child(process).send_signal(number)
    result = cli.finish(process)
    assert result.code == 1
    assert [row["status"] for row in result.rows] == ["failed", "ok"]
    assert words in result.rows[0]["error"]
    assert words in result.err


def test_a_hang_times_out_and_later_runs_go_on(cli):
    result = cli(STUCK, "-timeout", 0.3, "-repeat", 2)
    assert result.code == 1
    assert [(row["status"], row["elapsed_s"]) for row in result.rows] == [("timeout", None)] * 2


def test_a_child_that_cannot_answer_is_killed(cli):
    process = cli.start(ENDLESS, "-timeout", 3)
    child = cli.running_child(process)
    child.suspend()
    assert cli.finish(process).rows[0]["status"] == "timeout"
    assert is_gone(child)


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_full_disk_under_the_output(in_memory):
    (row,) = run("bzip2_threads_farm", items=1, output="/dev/full", in_memory=in_memory)
    assert row["status"] == "failed"
    assert "No space left on device" in row["error"]
    assert Path("/dev/full").is_char_device()


@pytest.mark.parametrize(
    ("executor", "words"),
    [
        ("false", "exited with code 1"),
        ("true", "exited with code 0 and no result"),
        ("""sh -c '"$@"; exit 7' sh""", "exited with code 7 after the run"),
        ("""sh -c '"$@" </dev/null' sh""", "An executor must pass that on"),
    ],
)
def test_an_executor_that_fails_is_no_result(executor, words):
    (row,) = run(executor=executor)
    assert row["status"] == "failed"
    assert words in row["error"]


def test_an_executors_output_goes_to_the_log(cli):
    result = cli(
        f"exec -bench {SEQUENTIAL} -json -executor", """sh -c 'printf hi; "$@"; echo ho >&2' sh"""
    )
    (row,) = result.rows
    assert row["status"] == "ok"
    assert Path(row["run_dir"], "log.txt").read_text() == "hiho\n"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("-warmup 99", "Shorten -warmup"),
        ("-frequency 1000 -duration 0.2 -warmup 0.1 -param sleep_us=9000", "not sustained"),
    ],
)
def test_a_run_that_ends_in_its_warm_up_says_why_and_later_runs_go_on(cli, line, advice):
    result = cli(f"exec -bench {SEQUENTIAL} -repeat 2 -json {line}")
    assert result.code == 1
    assert [(row["status"], row["throughput"]) for row in result.rows] == [("failed", None)] * 2
    assert "within the warm-up" in result.err
    assert advice in result.err


def test_an_input_can_be_a_redirected_file(cli):
    Path("data").write_text("text")
    with Path("data").open() as file:
        (row,) = cli.as_subprocess(
            "exec -bench bzip2_sequential -input /dev/stdin -json", stdin=file
        ).rows
    assert row["bytes_in"] == 4


def test_odd_paths_are_just_paths():
    odd = Path("""d'é "x" $(touch pwned); *""")
    odd.mkdir()
    source = odd / os.fsdecode(b"-in \xff")
    source.write_text("text")
    row = run_ok(
        "bzip2_sequential", input=source, output=odd / "ü t", results=odd / "r ß", label='a,"b" é'
    )
    assert (odd / "ü t").read_bytes().startswith(b"BZh9")
    assert spbench.load(odd / "r ß")["label"][0] == 'a,"b" é'
    assert row["input"] == str(source.absolute())
    assert list(Path().iterdir()) == [odd]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"-bench {SEQUENTIAL} -frequency 10 -warmup 200", "due within the warm-up"),
        (f"-bench {SEQUENTIAL} -freq-pattern decreasing,1,0,10", "would never end"),
        (f"-bench {SEQUENTIAL} -param stages=2 -param work_us=1,2,3", "3 values, but stages is 2"),
        (f"-bench {SEQUENTIAL} -param serial=2", "no stage 2"),
        (f"-bench {SEQUENTIAL} -param stages=0 -param work_us=5", "no stage to spend"),
        ("-bench synthetic_threads_pipe-farm -param stages=99 -nthreads 99", "fewer threads"),
    ],
)
def test_what_only_the_harness_can_judge_is_refused_and_stores_nothing(cli, line, words):
    cli(f"exec {line}").refused(words)
    assert list(Path().iterdir()) == []
