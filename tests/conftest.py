import os
import tempfile
from pathlib import Path

import pytest
from commands import Cli
from hypothesis import settings
from hypothesis.configuration import set_hypothesis_home_dir

# Hypothesis takes seconds to make its table of Unicode, so the table is kept between runs.
set_hypothesis_home_dir(Path(__file__).parents[1] / ".hypothesis")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_MIRROR = os.environ.get("SPBENCH_INPUT_MIRROR", "")
MIRROR = Path(_MIRROR).absolute() if _MIRROR and Path(_MIRROR).is_dir() else None

# A worker takes a whole file at a time. These files start first, so that no long one ends alone.
LONGEST_FILES = (
    "compat/test_released_own.py",
    "integration/test_manual_commands.py",
    "integration/test_own.py",
    "integration/test_classic.py",
    "integration/test_cluster.py",
    "integration/test_programs.py",
    "integration/test_kafka.py",
    "integration/test_ppis.py",
    "integration/test_build.py",
    "unit/test_figure_layout.py",
    "unit/test_plots.py",
)


def pytest_collection_modifyitems(items):
    places = {Path(__file__).parent / name: place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path, len(places)))


@pytest.fixture(scope="session", autouse=True)
def _own_temporary_folder(tmp_path_factory):
    """Campaigns take a lock in this folder, and those of other workers must not wait for it."""
    folder = str(tmp_path_factory.mktemp("tmp"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", folder)
        patch.setattr(tempfile, "tempdir", folder)
        yield


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test has an empty current folder, and a mirror, so that none reaches the internet."""
    monkeypatch.setenv("SPBENCH_INPUT_MIRROR", str(MIRROR or tmp_path / "no-mirror"))
    monkeypatch.setenv("SPBENCH_POWERCAP", str(tmp_path / "no-energy-counters"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("OMPI_MCA_oob_tcp_if_include", "lo")
    monkeypatch.setenv("OMPI_MCA_btl_tcp_if_include", "lo")
    monkeypatch.setenv("OMPI_MCA_btl", "self,vader")
    monkeypatch.setenv("OMPI_MCA_pml", "ob1")  # Otherwise each run first looks for a fabric.
    for name in ("SPBENCH_RESULTS", "SPBENCH_HOME", "SPBENCH_HOST", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capfd):
    command = Cli(capfd)
    yield command
    command.kill_leftovers()


@pytest.fixture
def mirror():
    if MIRROR is None:
        pytest.skip("needs real inputs: set SPBENCH_INPUT_MIRROR to a folder")
    return MIRROR
