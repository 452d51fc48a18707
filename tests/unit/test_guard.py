"""A unit test that builds, starts spbench or sleeps fails."""

import time

import pytest
from support import SEQUENTIAL


def test_a_build_is_stopped(cli):
    with pytest.raises(pytest.fail.Exception, match="cmake"):
        cli(f"compile -bench {SEQUENTIAL}")


def test_a_process_of_spbench_is_stopped(cli):
    with pytest.raises(pytest.fail.Exception, match="Move it"):
        cli.start("version")


def test_a_sleep_is_stopped():
    with pytest.raises(pytest.fail.Exception, match="must not sleep"):
        time.sleep(0.001)
