"""The farm of MPI ranks. conftest.py keeps Open MPI on loopback."""

import csv
import json
import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import expected_lines, is_gone, needing, run, run_ok, run_to_timeout, stored, wait_for

import spbench
from spbench._execution.backends.mpi import launcher

pytestmark = list(needing("synthetic_mpi").marks)
MPI = "synthetic_mpi"
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none"
BUSY_FOR_EVER = f"exec -bench {MPI} -nthreads 2 -param sleep_us=1e9 -output out -json"


def table(row, name):
    with Path(row["run_dir"], name).open() as file:
        return list(csv.DictReader(file))


def _written(folder):
    """The contents of each output by its suffix. A table's lines may come in any order."""
    return {
        file.suffix: sorted(file.read_text().splitlines())
        if file.suffix == ".csv"
        else file.read_bytes()
        for file in Path(folder).iterdir()
    }


def running_ranks(process):
    """By number, once rank 0 has reported."""

    def find():
        assert process.poll() is None, process.communicate()
        found = {}
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error, KeyError):
                found[int(child.environ()["OMPI_COMM_WORLD_RANK"])] = child
        started = len(found) == 3 and found[0].num_threads() >= found[1].num_threads() + 4
        return [found[number] for number in range(3)] if started else None

    return wait_for(find)


@pytest.mark.parametrize(
    ("app", "options", "suffixes"),
    [
        ("bzip2", {"items": 5, "batch": 2}, {".out"}),
        ("bzip2", {"items": 5, "d": True, "in_memory": True, "param": "transport=tcp"}, {".out"}),
        ("lane", {"items": 12, "batch": 5, "in_memory": True}, {".mp4"}),
        ("person", {"items": 3}, {".mp4", ".csv"}),
        ("ferret", {"items": 11, "batch": 3}, {".csv"}),
    ],
)
def test_every_application_has_the_sequential_output(app, options, suffixes):
    ours = run_ok(f"{app}_mpi", nthreads=2, output="mpi/", **options)
    theirs = run_ok(f"{app}_sequential", output="sequential/", **options | {"param": None})
    assert (ours["items"], ours["digest"]) == (options["items"], theirs["digest"])
    written = [_written(each) for each in ("mpi", "sequential")]
    assert written[0] == written[1]
    assert written[0].keys() == suffixes
    assert all(len(each) > 1 for each in written[0].values())


@pytest.mark.parametrize(
    ("stages", "serial", "options"),
    [
        (0, (), {"batch": 1}),
        (3, (), {"batch": 7, "queue": 4, "param": {"transport": "tcp"}}),
        (5, (1, 4), {"batch": 2, "wait": "spin"}),
    ],
)
def test_output_is_the_formulas_in_order(stages, serial, options):
    params = {"stages": stages, "jitter": 1, "sleep_us": 100 if stages else 0}
    params |= ({"serial": serial} if serial else {}) | options.get("param", {})
    row = run_ok(MPI, **options | {"param": params}, items=60, nthreads=2, output="out")
    assert Path("out").read_text().splitlines() == expected_lines(60, stages, serial)
    assert row["batches"] == -(-60 // options["batch"])


def test_transport_tcp_overrides_the_environment(monkeypatch):
    monkeypatch.setenv("OMPI_MCA_btl", "self")  # by which no rank can reach another
    assert run_ok(MPI, items=3, param="transport=tcp")["items"] == 3


def test_figures_are_those_of_all_ranks_over_the_measured_span():
    options = {"items": 40, "frequency": 50, "warmup": 0.4, "latency_monitor": True}
    row = run_ok(MPI, nthreads=2, param="work_us=10000", **options)
    ranks = stored(row["run_dir"])["machine"]["ranks"]
    assert [rank["threads_seen"] for rank in ranks] == [3, 1, 1]
    assert (row["nthreads"], row["threads_seen"], row["items"]) == (2, 5, 20)
    assert row["peak_rss_mb"] == pytest.approx(sum(rank["peak_rss_mb"] for rank in ranks))
    assert row["cpu_s"] == pytest.approx(sum(rank["cpu_s"] for rank in ranks))
    # The measured items take 0.2 s of CPU, and so do the warm-up's. Under load, some of the former
    # are done before the warm-up has drained.
    assert 0.1 < ranks[1]["cpu_s"] + ranks[2]["cpu_s"] < 0.38
    assert {(line["cpu_percent"], line["rss_mb"]) for line in table(row, "trace.csv")} == {("", "")}
    stage = table(row, "operators.csv")[1]
    assert (stage["operator"], stage["replicas"], stage["items"]) == ("Stage1", "2", "20")
    assert float(stage["batch_min_ms"]) >= 9.9
    assert spbench.trace(row)["items"].sum() == 40


def test_a_result_is_not_held_while_the_source_waits_and_a_timeout_ends_the_run():
    (row,) = run_to_timeout(MPI, 1, frequency=0.001, items=2)
    assert row["status"] == "timeout"
    assert sum(int(line["items"]) for line in table(row, "trace.csv")) == 1


@pytest.mark.parametrize(
    ("stage", "place"), [(0, "the source"), (1, "on rank 1, the operator Stage1"), (2, "the sink")]
)
def test_an_exception_anywhere_ends_an_endless_run(stage, place):
    (row,) = run(MPI, param={"fail_at": 70, "fail_stage": stage}, items=10**14)
    assert (row["status"], row["throughput"]) == ("failed", None)
    assert row["error"] == f"{place} threw an exception: failing at item 70, as fail_at asks"


@pytest.mark.parametrize("number", [0, 2])
def test_a_dead_rank_fails_the_run(cli, number):
    process = cli.start(BUSY_FOR_EVER)
    ranks = running_ranks(process)
    ranks[number].kill()
    result = cli.finish(process)
    assert (result.code, result.rows[0]["status"]) == (1, "failed")
    assert result.rows[0]["error"].startswith(f"rank {number}, on ")
    wait_for(lambda: all(map(is_gone, ranks)))


@pytest.mark.parametrize(
    ("victim", "sent", "code"),
    [
        ("spbench", signal.SIGINT, 130),
        ("spbench", signal.SIGKILL, -9),
        ("mpirun", signal.SIGKILL, 1),
    ],
)
def test_no_rank_outlives_the_command(cli, victim, sent, code, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_btl", "self,tcp")  # a killed mpirun leaves shared memory behind
    process = cli.start(BUSY_FOR_EVER)
    ranks = running_ranks(process)
    mpirun = ranks[0].parent()
    os.kill(process.pid if victim == "spbench" else mpirun.pid, sent)
    assert cli.finish(process).code == code
    wait_for(lambda: all(map(is_gone, [*ranks, mpirun])))
    assert {each.name for each in Path().iterdir()} <= {"results"}


def test_an_executor_may_be_the_launcher(cli):
    Path("srun").write_text(f'#!/bin/sh\necho "$1 $2 $3" >asked\nshift\nexec {MPIRUN} "$@"\n')
    Path("srun").chmod(0o755)
    assert run_ok(MPI, nthreads=2, items=5, executor="./srun --mpi=pmix")["threads_seen"] == 5
    assert Path("asked").read_text() == "--mpi=pmix -n 3\n"
    cli(f"exec -bench {MPI} -executor", f"env N={{ranks}} {MPIRUN} -n 1").refused("needs 2 ranks")


def test_any_other_executor_goes_before_mpirun():
    cpu = max(os.sched_getaffinity(0))
    row = run_ok(MPI, items=5, executor=f"taskset -c {cpu}")
    ranks = stored(row["run_dir"])["machine"]["ranks"]
    assert [rank["allowed_cpus"] for rank in ranks] == [[cpu], [cpu]]
    assert launcher(["start", "--tasks={ranks}"], 4) == ["start", "--tasks=4"]


def test_an_application_of_the_users_opts_in(cli, quick_builds):
    assert cli("new-app -app logs").code == 0
    (source,) = Path().glob("spbench-own/*/logs/logs.cpp")
    with source.with_name("app.yaml").open("a") as described:
        described.write("serialises: true\n")
    calls = "".join(
        f"void pack_{x}(const Item& item, spb::Packer& out) const override {{out.list(item.text);}}"
        f"void unpack_{x}(Item& item, spb::Unpacker& in) const override {{in.list(item.text);}}"
        for x in ("input", "result")
    )
    text = source.read_text().replace("spb::Chain {", f"spb::SerialisingChain<Item> {{{calls}")
    source.write_text(f"#include <spbench/serialise.hpp>\n{text}")
    assert run_ok("logs_mpi", nthreads=2, batch=7, items=50, test=True)["verified"]


def test_a_campaign_runs_it(cli):
    entry = {"bench": MPI, "items": 5, "nthreads": [1, 2]}
    Path("ranks.yaml").write_text(json.dumps({"name": "ranks", "runs": [entry]}))
    rows = cli("campaign ranks.yaml -json").rows
    assert sorted((row["status"], row["threads_seen"]) for row in rows) == [("ok", 4), ("ok", 5)]
