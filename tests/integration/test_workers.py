"""-workers on the real harness."""

import csv
import re
import shlex
import sys
from pathlib import Path

import pytest
from support import expected_lines, needing, new, run, run_ok

import spbench

ABLE = [
    needing(f"synthetic_{name}", f"synthetic_{name}")
    for name in ("threads_pipe-farm", "omp_pipe-farm", "ff_pipe-farm", "ff_a2a_pipe-farm")
]
# This PPI gives each operator `COUNT` replicas, and takes them in turn on one thread.
IN_TURN = """
#include <spbench/ppi.hpp>
static void run(spb::Stream& stream) {
  const spb::Settings& settings = stream.settings();
  for (auto& op : stream.operators()) (void)op.replica(COUNT - 1);
  while (auto batch = stream.next()) {
    for (auto& op : stream.operators()) op.replica(batch.sequence() % COUNT)(*batch);
    stream.finish(batch);
  }
}
SPB_PPI(ppi) { ppi.chain("stages", run); }
"""


def replicas(row):
    with Path(row["run_dir"], "operators.csv").open() as file:
        return [int(each["replicas"]) for each in csv.DictReader(file)][1:-1]


@pytest.mark.parametrize("bench", ABLE)
@pytest.mark.parametrize(
    ("workers", "expected"),
    [
        ("Stage1=5,Stage2=1,Stage5=4", [5, 1, 2, 1, 4]),
        ("Stage1=1,Stage2=7,Stage3=3,Stage4=1", [1, 7, 3, 1, 2]),
    ],
)
def test_uneven_workers_give_the_sequential_output(bench, workers, expected):
    param = {"stages": 5, "serial": 4, "sleep_us": 100, "jitter": 1}
    options = {"latency_monitor": True, "test_result": True, "output": "out.txt", "items": 300}
    row = run_ok(bench, workers=workers, nthreads=2, param=param, **options)
    assert replicas(row) == expected
    assert Path("out.txt").read_text().splitlines() == expected_lines(300, 5, serial=[4])
    # Under FastFlow, each of the three later farms has an emitter thread.
    assert row["threads_seen"] == sum(expected) + 2 + 3 * (bench == "synthetic_ff_pipe-farm")


@pytest.mark.parametrize("bench", ABLE)
def test_a_failure_ends_a_run_with_uneven_workers(bench):
    param = {"stages": 3, "fail_at": 50, "fail_stage": 2}
    (row,) = run(bench, workers="Stage1=4,Stage3=3", param=param)
    assert (row["status"], "failing at item 50" in row["error"]) == ("failed", True)


def test_a_serial_operator_is_refused_and_gets_no_share(cli):
    line = "exec -bench synthetic_threads_pipe-farm -param stages=3 -param serial=2 -items 9"
    cli(f"{line} -workers Stage2=2").refused("runs Stage2 as a serial operator")
    # The run's slowest stage stays the same unless the machine stalls for whole seconds.
    (row,) = cli(f"{line} -param sleep_us=0,0,50000 -workers auto -nthreads 3 -json").rows
    assert (row["status"], row["workers"]) == ("ok", "Stage1=1,Stage3=2")


@pytest.mark.parametrize(
    "bench",
    [
        needing(f"protocol_{x}_pipe-farm", f"protocol_{x}_pipe-farm")
        for x in ("threads", "omp", "ff")
    ],
)
def test_a_keyed_operator_is_divided_among_its_own_workers(bench):
    for count in (1, 3):
        options = {"nthreads": 2, "batch_size": 8, "test_result": True, "latency_monitor": True}
        assert replicas(run_ok(bench, workers={"Identify": count}, **options)) == [count]


@pytest.mark.usefixtures("quick_builds")
def test_a_ppi_that_declares_workers_is_held_to_them(cli):
    source = new(cli, "new -ppi mine")
    source.with_name("benchmark.yaml").write_text("patterns: [stages]\nworkers: [stages]\n")
    options = {"nthreads": 2, "param": {"stages": 2}, "items": 20}
    source.write_text(IN_TURN.replace("COUNT", "settings.workers_of(op.name())"))
    assert run_ok("synthetic_mine", workers="Stage2=3", test_result=True, **options)["verified"]
    source.write_text(IN_TURN.replace("COUNT", "settings.nthreads"))
    for count in (1, 3):
        (row,) = run("synthetic_mine", workers={"Stage2": count}, **options)
        assert (row["status"], row["throughput"]) == ("wrong_output", None)
        assert f"made 2 of the operator Stage2 in place of {count}" in row["error"]


def test_each_checkout_of_a_pair_finds_its_split_once():
    for name in ("old", "new"):
        Path(name).mkdir()
        script = f'echo "$@" >> {name}.log; exec {shlex.quote(sys.executable)} -m spbench "$@"'
        Path(name, "spbench").write_text(f"#!/bin/sh\n{script}\n")
        Path(name, "spbench").chmod(0o755)
    param = {"stages": 2, "sleep_us": "0,50000"}
    options = {"bench": "synthetic_threads_pipe-farm", "nthreads": 3, "items": 4, "param": param}
    spbench.compare("old", "new", paired=True, repeat=2, workers="auto", **options)
    assert list(spbench.load()["workers"]) == ["Stage1=1,Stage2=2"] * 4
    asked = re.findall(r"-workers=(\S+)", Path("new.log").read_text())
    assert asked == ["auto", "auto", "Stage1=1,Stage2=2"]  # The first command only prints the plan.
