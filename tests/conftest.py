import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import Cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_MIRROR = os.environ.get("SPBENCH_INPUT_MIRROR", "")
MIRROR = Path(_MIRROR).absolute() if _MIRROR and Path(_MIRROR).is_dir() else None


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test has an empty current folder, and a mirror, so that none reaches the internet."""
    monkeypatch.setenv("SPBENCH_INPUT_MIRROR", str(MIRROR or tmp_path / "no-mirror"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("OMPI_MCA_oob_tcp_if_include", "lo")
    monkeypatch.setenv("OMPI_MCA_btl_tcp_if_include", "lo")
    monkeypatch.setenv("OMPI_MCA_btl", "self,vader")
    monkeypatch.setenv("OMPI_MCA_pml", "ob1")  # or each run spends time on finding no fabric
    monkeypatch.delenv("SPBENCH_RESULTS", raising=False)
    monkeypatch.delenv("SPBENCH_HOME", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    command = Cli()
    yield command
    command.kill_leftovers()


@pytest.fixture
def mirror():
    if MIRROR is None:
        pytest.skip("needs real inputs: set SPBENCH_INPUT_MIRROR to a folder")
    return MIRROR
