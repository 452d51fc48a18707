"""Our queries on other programs, and our engines as programs."""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from programs import SPBENCH, measured, measured_ok, script
from support import ROOT, run_ok

import spbench
from spbench._catalog.registry import registry

EXAMPLES = ROOT / "examples/programs"


def test_records_are_the_querys_input():
    records = spbench.records("ysb", items=5000, param={"event_rate": 200})
    views = records[records["action"] == 0]
    counts = Counter(zip(views["time"] // 10_000 * 10_000, views["ad"] % 100, strict=True))
    run_ok("ysb_sequential", items=5000, param={"event_rate": 200}, output="out.txt")
    assert sorted(Path("out.txt").read_text().split()[1:]) == sorted(
        f"{start},{start + 10_000},{campaign},{n}" for (start, campaign), n in counts.items()
    )


@pytest.mark.parametrize(
    ("command", "transport"),
    [
        (["awk", "-f", EXAMPLES / "ysb.awk"], "pipe"),
        ([sys.executable, EXAMPLES / "ysb.py"], "pipe"),
        ([sys.executable, EXAMPLES / "ysb.py"], "tcp"),
    ],
)
def test_the_examples_of_a_query_give_its_results(command, transport):
    options = {"items": 9000, "param": {"event_rate": 200}, "batch_size": 50, "test_result": True}
    row = measured_ok(list(map(str, command)), app="ysb", transport=transport, **options)
    assert 400 < row["results"] <= 500  # There are five windows, and a hundred campaigns.
    assert row["latency_mean_ms"] > 0


def test_a_querys_wrong_result_is_found():
    Path("wrong.awk").write_text((EXAMPLES / "ysb.awk").read_text().replace("$7 == 0", "$7 == 1"))
    row = measured("awk -f wrong.awk", app="ysb", items=5000, test_result=True)
    assert row["status"] == "wrong_output"
    other = measured("awk -f wrong.awk", app="ysb", items=5000, param={"window": 4000})
    assert "windows are 4000 ms long" in other["error"]
    assert "window's start and end" in measured("sed s/^/x/", app="ysb", items=5)["error"]


def test_a_result_is_timed_from_the_record_that_closes_its_window():
    # The windows are 0.2 s of the run apart, and each result is written one window too late.
    program = script("""
        for line in sys.stdin:
            at = int(line.split(",")[0])
            if at % 10_000 == 0 and at >= 20_000:
                print(f"{at - 20_000},{at - 10_000},0,1")
    """)
    row = measured_ok(program, app="ysb", param={"event_rate": 1}, frequency=50, items=41)
    assert row["results"] == 3
    assert row["response_mean_ms"] >= 200


QUERIES = [name for name, each in registry().applications.items() if each.query]


@pytest.mark.parametrize("app", QUERIES)
def test_a_served_query_gives_the_sequential_results(app, mirror):
    serve = [*SPBENCH, "serve", "-bench", f"{app}_sequential"]
    row = measured_ok(serve, app=app, ready="^Ready", batch_size=100, test_result=True)
    assert row["results"] > 0


@pytest.mark.parametrize("bench", ["ysb_epochs", "ysb_threads_key-farm"])
def test_a_parallel_engine_is_served_over_a_socket(bench):
    serve = [*SPBENCH, "serve", "-bench", bench, "-nthreads", "{nthreads}"]
    options = {"items": 20_000, "param": {"event_rate": 500}, "batch_size": 64, "nthreads": 2}
    row = measured_ok(
        serve, app="ysb", transport="tcp", ready="^Ready", test_result=True, **options
    )
    assert (row["results"], row["nthreads"]) == (400, 2)


def test_a_served_query_answers_before_its_input_ends_and_refuses_nonsense(cli):
    process = cli.start("serve -bench ysb_sequential", stdin=subprocess.PIPE)
    process.stdin.write("5,1,1,207,1,0,0\n10000,1,1,3,1,0,1\n")
    process.stdin.flush()
    assert process.stdout.readline() == "0,10000,7,1\n"
    process.stdin.write("10001,one\n")
    result = cli.finish(process)
    assert (result.code, "10001,one" in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    "engine",
    [
        "sequential",
        "epochs",
        "epochs -nthreads 3",
        "epochs -param priority=false",
        "epochs -param in_order=true",
        "threads_key-farm -nthreads 2",
    ],
)
def test_a_served_query_answers_when_its_input_goes_quiet_and_counts_late_lines(cli, engine):
    process = cli.start(f"serve -bench ysb_{engine}", stdin=subprocess.PIPE)
    for window in (0, 10_000):
        process.stdin.write(f"{window + 5},1,1,207,1,0,0\n{window + 10_000},1,1,3,1,0,1\n")
        process.stdin.flush()
        assert process.stdout.readline() == f"{window},{window + 10_000},7,1\n"
    process.stdin.write("19999,1,1,207,1,0,0\n")
    result = cli.finish(process)
    assert (result.code, result.out) == (0, "")
    assert "1 of 5 records came late" in result.err


@pytest.mark.parametrize(("peer", "tool"), [("flink", "mvn"), ("timely", "cargo")])
def test_a_peer_names_the_tool_that_is_missing(cli, peer, tool):
    shutil.copytree(
        ROOT / "examples/nexmark/spbench-own/benchmarks" / peer,
        f"spbench-own/benchmarks/{peer}",
        ignore=shutil.ignore_patterns("target"),
    )
    file = Path(f"spbench-own/benchmarks/{peer}/benchmark.yaml")
    file.write_text(file.read_text().replace(f"build: {tool}", f"build: absent-{tool}"))
    cli(f"exec -bench {peer}").refused(f"absent-{tool} is not on PATH")
