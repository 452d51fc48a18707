"""Integration tests run the real harness. Each worker has a copy of the built-in builds."""

from pathlib import Path

import pytest
from builds import copy_of_cache
from support import compile_built_in


@pytest.fixture(scope="session")
def _workers_cache(tmp_path_factory):
    """A build holds its folder's lock, for which the runs of other workers would have to wait."""
    compile_built_in()
    return copy_of_cache(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _own_build_folder(_workers_cache, monkeypatch):
    monkeypatch.setenv("SPBENCH_CACHE", str(_workers_cache))


@pytest.fixture
def quick_builds():
    """The user's own code is built without optimisation."""
    Path("spbench-own").mkdir()
    Path("spbench-own/config.yaml").write_text("flags: -O0\n")
