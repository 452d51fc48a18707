"""Unit tests run on the fake backend. They build nothing, and need no C++ library."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from builds import new_cache
from fake_backend import FakeBackend

from spbench._execution.backends.choice import BACKENDS
from spbench._toolchain.library_list import known_libraries


@pytest.fixture(autouse=True)
def backend(monkeypatch):
    fake = FakeBackend()
    for name in BACKENDS:
        monkeypatch.setitem(BACKENDS, name, fake)
    return fake


@pytest.fixture(scope="session")
def _unit_environment(tmp_path_factory):
    """Empty files make every library available, whatever this machine has."""
    prefix = tmp_path_factory.mktemp("libraries")
    for library in known_libraries().values():
        files = [f"include/{library.subfolders[0]}/{library.header}"]
        files += [f"lib/lib{name}.so" for name in library.link]
        files += [f"bin/{library.program}"] if library.program else []
        for file in (prefix / each for each in files):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(0o755)
    (prefix / "include/ndpi/ndpi_define.h").write_text("NDPI_MAJOR 4\nNDPI_MINOR 2\n")
    cache = new_cache(tmp_path_factory.mktemp("unit-cache"), sharing=["prefix"])
    return {"CMAKE_PREFIX_PATH": str(prefix), "SPBENCH_CACHE": str(cache)}


@pytest.fixture(autouse=True)
def _nothing_slow(_unit_environment, monkeypatch):
    for name, value in _unit_environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("spbench._execution.oracle.find_spec", lambda _: None)
    start = subprocess.Popen.__init__

    def checked_start(process, args, *more, **options):
        words = [os.fsdecode(each) for each in args]
        if Path(words[0]).name in ("cmake", "ninja", "spbench") or (
            Path(words[0]).name.startswith("python") and "spbench" in " ".join(words[1:])
        ):
            pytest.fail(f"a unit test started {words}. Move it to tests/integration.")
        start(process, args, *more, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", checked_start)
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("a unit test must not sleep"))
