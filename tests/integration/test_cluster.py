"""Campaigns on a real Dask scheduler and workers, on loopback."""

import asyncio
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

import pytest
from campaigns import good_runs, is_each_once, sleeping, write
from distributed import Client
from loopback import LoopbackCluster
from support import ROOT, run_ok, stored, wait_for

import spbench
from spbench._experiments.cluster.connection import connect


@pytest.fixture
def cluster(tmp_path_factory):
    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def hosts_by_work():
    found = {}
    for row in good_runs():
        found.setdefault(row["params"], set()).add(row["host"])
    return found


def test_each_host_has_one_run_at_a_time_and_whole_groups(cli, cluster):
    cluster.add("a", "a", "b")
    sleeping(3, 200_000, 200_001, 200_002, 200_003)
    result = cli("campaign c.yaml -cluster", cluster.address)
    assert result.code == 0, result.err
    assert is_each_once(12)
    assert [len(each) for each in hosts_by_work().values()] == [1] * 4
    for host in "ab":
        rows = [row for row in good_runs() if row["host"] == host]
        starts = [datetime.fromisoformat(row["started_at"]) for row in rows]
        assert min(b - a for a, b in pairwise(starts)) > timedelta(seconds=0.2)

    sleeping(4, 200_000, 200_001, 200_002, 200_003)
    assert len(spbench.campaign("c.yaml", cluster=cluster.file)) == 16
    assert is_each_once(16)
    assert [len(each) for each in hosts_by_work().values()] == [1] * 4


def test_slow_answers_that_share_a_transfer_all_arrive(cluster):
    def slow_down(dask_scheduler):
        gather = dask_scheduler.handlers["gather"]

        async def late(keys):
            await asyncio.sleep(0.5)
            return await gather(keys=keys)

        dask_scheduler.handlers["gather"] = late

    with Client(cluster.address, set_as_default=False) as client:
        client.run_on_scheduler(slow_down)
    cluster.add("a")
    names = [f"campaign-{number}" for number in range(12)]  # Dask merges transfers past the fifth
    with connect(cluster.address) as link, ThreadPoolExecutor(len(names)) as pool:
        (worker,) = link.refresh_workers()
        answers = pool.map(lambda name: link.call(worker, "describe", name), names)
        assert [Path(root).parent.name for _, _, root, _ in answers] == names


def test_a_lost_workers_runs_move_and_a_lost_command_goes_on(cli, cluster):
    first, _ = cluster.add("a", "b")
    sleeping(5, 300_000, 300_001)
    for how in (signal.SIGINT, signal.SIGKILL):
        before = len(good_runs())
        process = cli.start("campaign c.yaml -cluster", cluster.address)
        wait_for(lambda before=before: len(good_runs()) > before)
        process.send_signal(how)
        assert cli.finish(process).code == (130 if how == signal.SIGINT else -9)

    sleeping(8, 300_000, 300_001)
    before = good_runs()
    process = cli.start("campaign c.yaml -cluster", cluster.address)
    wait_for(lambda: any(row["host"] == "a" for row in good_runs()[len(before) :]))
    first.kill()
    result = cli.finish(process)
    assert (result.code, "move from a to b" in result.err) == (0, True), result.err
    assert is_each_once(16)
    assert "host_changed" in good_runs()[-1]["warnings"]


def test_runs_of_other_hardware_are_made_again_and_never_pooled(cli, cluster):
    sleeping(1, 1)
    (folder,) = spbench.campaign("c.yaml").run_dir
    run = json.loads((file := Path(folder, "run.json")).read_text())
    run["summary"] |= {"host": "gone", "machine_id": "other"}
    file.write_text(json.dumps(run))
    sleeping(2, 1)
    cli("campaign c.yaml").refused("the hardware of")
    cluster.add("a")
    assert len(cli("campaign c.yaml -json -cluster", cluster.address).rows) == 2
    assert sorted(spbench.summarize(spbench.load(), "throughput").runs) == [1, 2]


def test_a_host_gets_the_users_files_and_benchmarks(cli, cluster, quick_builds):
    Path("data").mkdir()
    Path("data/in.txt").write_bytes(b"some text " * 1_000_000)
    write("1\n3\n2\n", "data/rate.csv")
    assert (
        cli("new-input -id mine -app bzip2 -input-string", Path("data/in.txt").absolute()).code == 0
    )
    assert cli("import", ROOT / "tests/classic/benchmarks/bzip2/sequential").code == 0
    write("""runs:
- {bench: bzip2_my_seq, input: mine, items: 2}
- {bench: bzip2_sequential, input: data/in.txt, items: 2, freq-pattern: 'data/rate.csv,1,50,90'}
""")
    digest = run_ok("bzip2_sequential", input="data/in.txt", items=2, results="other")["digest"]
    process = cli.start("campaign c.yaml -json -cluster", cluster.address)
    assert "Waiting for a worker" in process.stderr.readline()
    cluster.add("a")
    result = cli.finish(process)
    assert [row["digest"] for row in result.rows] == [digest] * 2, result.err
    assert {row["input"] for row in result.rows} == {"mine", str(Path("data/in.txt").absolute())}
    machines = (stored(row["run_dir"])["machine"] for row in result.rows)
    (own_build,) = (each for x in machines for each in x.get("own_builds", {}).values())
    assert "/campaigns/" in own_build["files"]

    write("other", "data/in.txt")
    result = cli("campaign c.yaml -cluster", cluster.address)
    result.refused("the input of bzip2_my_seq, bzip2_sequential")


def test_a_scheduler_that_is_not_there_or_goes(cli, cluster):
    sleeping(100, 200_000)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        cli("campaign c.yaml -cluster", address).refused(address, "no Dask scheduler")
    cli("campaign c.yaml -cluster gone.json").refused("no such file")
    cluster.add("a")
    process = cli.start("campaign c.yaml -cluster", cluster.address)
    wait_for(good_runs)
    cluster.scheduler.kill()
    result = cli.finish(process)
    assert (result.code, "no longer answers" in result.err) == (1, True)


def executor(body):
    write(f'#!/bin/sh\n{body}\nexec "$@"\n', "through.sh")
    Path("through.sh").chmod(0o755)
    return "executor: ./through.sh\n"


def test_the_nannys_environment_reaches_no_run(cluster, monkeypatch):
    names = {"OMP_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_", "PYTHONHASHSEED", "THE_USERS_OWN"}
    for name in names:
        monkeypatch.setenv(name, "1")
    cluster.add("a")
    top = executor(f"env > {Path.cwd()}/seen")
    write(top + "runs:\n- {bench: synthetic_sequential, items: 1}")
    spbench.campaign("c.yaml", cluster=cluster.address)
    seen = {line.partition("=")[0] for line in Path("seen").read_text().splitlines()}
    assert seen & names == {"THE_USERS_OWN"}


def test_a_run_that_ends_its_agent_fails_and_many_end_the_campaign(cli, cluster):
    cluster.add("a")
    fatal = executor("kill -9 $PPID; exit")
    good = "- {bench: synthetic_sequential, items: 1, executor: ~}\n"
    write(f"{fatal}runs:\n{good}- {{bench: synthetic_sequential, items: 2}}")
    result = cli("campaign c.yaml -cluster", cluster.address)
    assert (result.code, "signal 9" in result.err, len(good_runs())) == (1, True, 1), result.err
    write(f"{fatal}runs:\n- {{bench: synthetic_sequential, items: [2, 3, 4, 5]}}")
    result = cli("campaign c.yaml -cluster", cluster.address)
    assert result.code == 1
    assert "Going on without" in result.err
    assert "no worker is left" in result.err


def test_ctrl_c_ends_it_though_a_worker_is_frozen(cli, cluster):
    (worker,) = cluster.add("a")
    sleeping(100, 200_000)
    process = cli.start("campaign c.yaml -cluster", cluster.address)
    wait_for(good_runs)
    worker.send_signal(signal.SIGSTOP)
    process.send_signal(signal.SIGINT)
    assert cli.finish(process).code == 130


def test_a_late_host_never_gets_another_input(cli, cluster):
    (first,) = cluster.add("a")
    write("one two", "in.txt")
    write("repeat: 500\nruns:\n- {bench: wordcount_sequential, input: in.txt}")
    process = cli.start("campaign c.yaml -cluster", cluster.address)
    wait_for(good_runs)
    write("one one one", "in.txt")
    first.kill()
    cluster.add("b")
    result = cli.finish(process)
    assert (result.code, "in.txt has changed" in result.err) == (1, True), result.err
    assert {row["host"] for row in good_runs()} == {"a"}


def test_a_build_for_debugging_is_the_same_on_every_host(cli, cluster):
    source = Path(cli("new -ppi mine -from synthetic_sequential").out.strip())
    source.write_text(source.read_text() + "\n[[gnu::used]] static const char kMe[] = __FILE__;\n")
    with source.with_name("benchmark.yaml").open("a") as file:
        file.write("\nflags: -g -O0\n")
    cluster.add("a", "b")
    write("runs:\n- {bench: synthetic_mine, items: 1, param: {sleep_us: [1, 2]}}")
    spbench.campaign("c.yaml", cluster=cluster.address)
    assert len(spbench.campaign("c.yaml")) == len(good_runs()) == 2
    assert len({row["fingerprint"] for row in good_runs()}) == 1
