"""Campaigns of real runs, which are interrupted, overlap or read a bad file."""

import signal
from pathlib import Path

import pytest
from campaigns import good_runs, is_each_once, sleeping, write
from support import wait_for


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_lost_or_done_twice(cli, how):
    sleeping(3, 300_000, 300_001)
    process = cli.start("campaign c.yaml")
    before = wait_for(lambda: len(rows := good_runs()) >= 2 and rows)
    process.send_signal(how)
    assert cli.finish(process).code == (130 if how == signal.SIGINT else -9)
    assert len(good_runs()) < 6
    assert cli("campaign c.yaml").code == 0
    assert is_each_once(6)
    assert good_runs()[: len(before)] == before


def test_one_command_at_a_time(cli):
    sleeping(1, 60_000_000)
    cli.running_child(cli.start("campaign c.yaml"))
    cli("campaign c.yaml").refused("another command is running c")


def test_a_bad_file_is_found_before_the_first_run(cli):
    Path("in.csv").write_text("time,key,value\n1,a,2\nsoon,a,3\n")
    write("runs:\n- bench: synthetic_sequential\n- {bench: aggregate_sequential, input: in.csv}\n")
    cli("campaign c.yaml").refused("line 3")
    assert good_runs() == []
