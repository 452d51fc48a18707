"""Building, on a wheel installed in a folder with an awkward name. It shares one build."""

import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
from builds import write_reusing_compiler
from support import ROOT, is_gone, stored, wait_for

BENCH = "-bench bzip2_sequential"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    home = tmp_path_factory.mktemp("wheel") / "l'été (1)"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
    subprocess.run(build, cwd=ROOT, capture_output=True, check=True)
    (wheel,) = home.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(home / "site")
    write_reusing_compiler(home.parent / "c++", "native", "spb_harness")
    return home


@pytest.fixture
def package(installed, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed / "site"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(installed / "cache"))
    monkeypatch.setenv("CXX", str(installed.parent / "c++"))
    monkeypatch.setenv("CXXFLAGS", "-O0")  # for a quicker build
    monkeypatch.delenv("SPBENCH_CACHE", raising=False)
    return installed / "site" / "spbench"


@pytest.fixture
def source(package):
    file = package / "_data/csrc/ppis/sequential/chain.cpp"
    original = file.read_text()
    yield file
    file.write_text(original)


def compilers_of(process):
    children = psutil.Process(process.pid).children(recursive=True)
    return children if len(children) >= 4 else None


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_build_that_is_cut_short_leaves_no_compiler_running(cli, package, number, code):
    assert cli.as_subprocess("clean").code == 0
    process = cli.start(f"compile {BENCH}")
    assert process.stderr.readline().startswith("Building")
    compilers = wait_for(lambda: compilers_of(process))
    process.send_signal(number)
    assert cli.finish(process).code == code
    wait_for(lambda: all(map(is_gone, compilers)))


def test_two_commands_build_at_once_and_run_from_an_empty_folder(cli, package, installed):
    both = [cli.start(f"exec {BENCH} -items 1 -test -json") for _ in range(2)]
    assert [cli.finish(process).rows[0]["status"] for process in both] == ["ok", "ok"]
    assert [each.name for each in Path().iterdir()] == ["results"]
    assert {each.name for each in (installed / "cache/spbench").iterdir()} == {"build", "inputs"}
    assert not list(package.rglob("*.so"))
    assert "Building" not in cli.as_subprocess(f"compile {BENCH}").err


def test_new_and_new_app_work_from_the_package(cli, package):
    assert (
        cli.as_subprocess("new -ppi mine").code == cli.as_subprocess("new-app -app logs").code == 0
    )
    assert cli.as_subprocess("exec -bench logs_mine -nthreads 2 -json").rows[0]["status"] == "ok"
    assert "Building" not in cli.as_subprocess("compile -bench logs_mine").err


def test_exec_builds_what_is_stale_and_a_ppi_that_drops_a_batch_is_caught(cli, source):
    (before,) = cli.as_subprocess(f"compile {BENCH} -json").rows
    lossy = source.read_text().replace(
        "stream.finish(batch);", "if (batch.sequence() != 1) stream.finish(batch);"
    )
    source.write_text(lossy)
    result = cli.as_subprocess(f"exec {BENCH} -items 2 -json")
    assert (result.code, result.rows[0]["status"]) == (1, "wrong_output")
    assert "2 went in and 1 came out" in result.err
    # A campaign notices a changed build by these names.
    _, application, ppi = stored(result.rows[0]["run_dir"])["machine"]["build"]
    assert [Path(each).stem in (application, ppi) for each in before["libraries"]] == [True, False]


def test_a_compile_error_shows_its_line(cli, source):
    source.write_text("\n\nnot C++")
    result = cli.as_subprocess(f"compile {BENCH}")
    assert result.code == 1
    assert "sequential/chain.cpp:3" in result.err


def test_clean_removes_builds_and_nothing_else(cli, package, installed):
    assert cli.as_subprocess(f"exec {BENCH} -items 1").code == 0
    assert cli.as_subprocess(f"clean {BENCH}").code == 0
    assert "Building" in cli.as_subprocess(f"compile {BENCH}").err
    assert cli.as_subprocess("clean").code == 0
    assert not list((installed / "cache").rglob("*.so"))
    assert Path("results/runs.csv").exists()
    assert (installed / "cache/spbench/inputs/bzip2/test").exists()
