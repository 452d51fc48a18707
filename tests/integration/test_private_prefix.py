"""`install` into the private prefix, against a stand-in for micromamba."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from builds import write_reusing_compiler
from support import ROOT, needing
from systems import add_program, fake_system

from spbench._catalog.selection import select
from spbench._toolchain.compiler import find_compiler
from spbench._toolchain.install import Installation
from spbench._toolchain.libraries import find_library, python_headers, runtime_links
from spbench._toolchain.library_list import known_libraries
from spbench._util.errors import SpbenchError

PREFIX = Path("cache/prefix", os.uname().machine)
REAL_PATH = os.environ["PATH"]
GREP = "-bench grep_sequential"


def add_conda(name="micromamba", path=REAL_PATH):
    words = shlex.join([sys.executable, str(ROOT / "tests/fake_conda.py"), str(Path.cwd())])
    return add_program(name, f'PATH={shlex.quote(path)} exec {words} "$@"')


def add_compiler(flags=""):
    add_program("g++", f'PATH={shlex.quote(REAL_PATH)} exec c++ {flags} "$@"')


def calls():
    return Path("conda-calls").read_text().splitlines()


def available(cli, environment, name):
    return cli(f"list -bench {name} -json", env=environment).rows[0]["available"]


@pytest.fixture
def machine(monkeypatch):
    """With apt-get and no compiler, for this process too."""
    environment = fake_system("apt-get")
    for name in os.environ.keys() - environment.keys():
        monkeypatch.delenv(name)
    for name in ("PATH", "SPBENCH_CACHE"):
        monkeypatch.setenv(name, environment[name])
    return environment


@pytest.fixture
def reusing(tmp_path_factory):
    """A compiler for tests of how the built-in plug-ins are linked."""
    file = tmp_path_factory.mktemp("compiler") / "c++"
    return write_reusing_compiler(file, "native", "spb_harness", "app_synthetic", "ppi_tbb")


def install(*names):
    Installation(select(names), private=True).carry_out(print)


@pytest.mark.parametrize("name", ["micromamba", "mamba", "conda"])
def test_it_takes_what_is_missing_from_conda_forge_alone(cli, machine, name):
    add_conda(name)
    assert cli(f"install -private {GREP} -print", env=machine).code == 0
    assert not Path("cache").exists()
    result = cli(f"install -private {GREP} -json", env=machine)
    assert result.code == 0, result.err
    assert (result.rows[-1]["package"], result.rows[-1]["source"]) == ("pcre2", "conda-forge")
    assert calls() == [
        f"create --yes --prefix {PREFIX.absolute()} --override-channels --channel conda-forge "
        "gxx=12 pcre2 libstdcxx _openmp_mutex=*=*_gnu"
    ]
    assert not Path("calls").exists()
    assert available(cli, machine, "grep_sequential")
    assert "nothing to install" in cli(f"install -private {GREP}", env=machine).err


def test_a_later_installation_adds_to_the_prefix_that_has_the_compiler(cli, machine):
    add_conda()
    install("grep_sequential")
    assert cli("install -bench synthetic_taskflow_farm", env=machine).code == 0
    assert {need.source for need in Installation(select(["bzip2_sequential"])).needs} == {
        "conda-forge"
    }
    assert calls()[-1].startswith("install ")
    assert " gxx=12 pcre2 taskflow=4 " in calls()[-1]


def test_a_shells_own_variable_may_name_the_program(cli, machine):
    environment = machine | {"MAMBA_EXE": str(add_conda("elsewhere"))}
    assert cli(f"install -private {GREP}", env=environment).code == 0
    assert len(calls()) == 1


@pytest.mark.parametrize(
    ("sudo", "program"),
    [
        (None, "micromamba"),
        ("echo 'Sorry, user u may not run sudo on h.' >&2; exit 1", "micromamba"),
        ("echo 'sudo: a password is required' >&2; exit 1", "sudo"),
        ("exit 0", "sudo"),
    ],
)
def test_a_user_who_may_not_be_root_gets_the_prefix(machine, monkeypatch, sudo, program):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    add_conda()
    Path("bin/sudo").unlink()
    if sudo:
        add_program("sudo", sudo)
    (command,) = Installation(select(["bzip2_sequential"])).commands()
    assert Path(command[0]).name == program


def test_without_any_conda_it_names_both_ways_forward(machine, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    Path("bin/sudo").unlink()
    with pytest.raises(
        SpbenchError, match=r"put micromamba.*as root: apt-get .* g\+\+ libbz2-dev$"
    ):
        Installation(select(["bzip2_sequential"])).commands()


def test_what_conda_forge_lacks_is_named_and_the_rest_is_installed(cli, machine):
    add_conda()
    result = cli("install -private -bench malware_sequential", env=machine)
    assert result.code == 0
    assert "nDPI 4.2 is left out, as conda-forge has no package of it" in result.err
    assert "libndpi-dev" not in result.err  # which conda-forge's compiler would not see
    assert " gxx=12 libpcap vectorscan " in calls()[0]


def test_a_package_that_fails_does_not_hold_back_the_others(cli, machine):
    add_conda()
    Path("conda-lacks").write_text("bzip2")
    result = cli("install -private -bench bzip2_sequential,grep_sequential", env=machine)
    assert result.code == 1
    assert "nothing provides bzip2" in result.err
    assert "Still unavailable:\n  libbz2: conda-forge did not bring it" in result.err
    assert (PREFIX / "include/pcre2.h").exists()
    assert " gxx=12 pcre2 libstdcxx>=" in calls()[-1]


def test_taskflow_comes_from_conda_forge_for_root_too_and_is_optional(cli, machine):
    add_compiler()
    line, name = "install -bench synthetic_taskflow_farm", "synthetic_taskflow_farm"
    if available(cli, machine, name):
        pytest.skip("Taskflow is among this machine's own headers")
    without = cli(line, env=machine)
    assert (without.code, "Optional: Taskflow comes from conda-forge" in without.err) == (0, True)
    add_conda()
    Path("conda-lacks").write_text("taskflow")
    failing = cli(line, env=machine)
    assert (failing.code, "Optional: Taskflow: conda-forge did not bring" in failing.err) == (
        0,
        True,
    )
    assert "Installed." not in failing.err
    Path("conda-lacks").unlink()
    assert cli(line, env=machine).code == 0
    assert available(cli, machine, name)
    assert not Path("calls").exists()
    assert runtime_links(find_compiler()) == []  # headers alone change no other benchmark


def test_mpis_header_library_and_launcher_all_come_from_the_prefix(machine, monkeypatch):
    add_conda()
    install("synthetic_mpi")
    monkeypatch.setenv("PATH", REAL_PATH)  # which may have the system's mpirun
    found = find_library(known_libraries()["mpi"], find_compiler())
    assert [found.include_dir, *map(Path, found.link), found.program] == [
        PREFIX.absolute() / each for each in ("include", "lib/libmpi.so", "bin/mpirun")
    ]


def test_a_compiler_that_is_too_old_is_replaced(cli, machine):
    add_conda()
    add_compiler("-U__GNUC__ -D__GNUC__=8 -U__clang__")
    cli(f"install {GREP}", env=machine).refused("spbench install -private")
    assert cli(f"install -private {GREP}", env=machine).code == 0
    assert Path(find_compiler().command[0]).parent == PREFIX.absolute() / "bin"


def test_pythons_headers_may_come_from_the_prefix(machine, monkeypatch):
    add_conda()
    install("synthetic_sequential")
    monkeypatch.setattr(sysconfig, "get_path", lambda _: "/nowhere")
    version = "{}.{}".format(*sys.version_info)
    (command,) = Installation(select(["synthetic_sequential"]), private=True).commands()
    assert f"python={version}" in command
    (folder := PREFIX.absolute() / f"include/python{version}").mkdir(parents=True)
    (folder / "Python.h").touch()
    assert python_headers() == folder


@pytest.mark.parametrize("fault", ["cut short", "moved"])
def test_a_broken_prefix_is_not_used_and_is_made_again(cli, machine, fault):
    add_conda()
    assert cli(f"install -private {GREP}", env=machine).code == 0
    if fault == "moved":
        machine["SPBENCH_CACHE"] = str(shutil.move("cache", Path("other").absolute()))
    else:
        (PREFIX / "conda-meta/spbench").unlink()
    assert not available(cli, machine, "grep_sequential")
    assert cli(f"install -private {GREP}", env=machine).code == 0
    assert [each.split()[0] for each in calls()] == ["create", "create"]


def test_a_prefix_whose_runtime_is_older_than_the_compiler_is_not_used(machine):
    add_conda()
    install("bzip2_sequential")
    if find_compiler().gcc_release is None:
        pytest.skip("needs GCC")
    assert runtime_links(find_compiler()) == [str(PREFIX.absolute() / "lib/libstdc++.so")]
    meta = PREFIX / "conda-meta"
    (meta / "libstdcxx-99.0-h0_0.json").rename(meta / "libstdcxx-9.0-h0_0.json")
    os.utime(meta, (1, 1))
    assert runtime_links(find_compiler()) == []
    found = find_library(known_libraries()["bz2"], find_compiler())
    assert found is None or PREFIX.absolute() not in found.include_dir.parents


@pytest.mark.parametrize("name", [needing("lane_tbb_farm", "lane_tbb_farm")])
def test_opencv_from_either_place_gets_the_prefixs_tbb(machine, name):
    add_conda()
    (command,) = Installation(select(["lane_sequential"]), private=True).commands()
    assert "tbb-devel>=2021" in command
    install("synthetic_tbb_farm")
    link = find_library(known_libraries()["opencv_imgproc"], find_compiler()).link
    assert link.index(str(PREFIX.absolute() / "lib/libtbb.so")) < link.index("-lopencv_core")


@pytest.mark.parametrize("name", [needing("synthetic_tbb_farm", "synthetic_tbb_farm")])
def test_a_run_loads_the_prefixs_libraries_and_no_second_copy(cli, reusing, machine, name):
    add_conda(path=f"{reusing.parent}:{REAL_PATH}")
    install(name)
    environment = machine | {"PATH": REAL_PATH, "CXXFLAGS": "-O0"}  # for a quicker build
    assert cli(f"new -ppi mine -from {name}", env=environment).code == 0
    assert cli(f"compile -bench {name},synthetic_mine", env=environment).code == 0
    for each in (name, "synthetic_mine"):
        process = cli.start(f"exec -bench {each} -frequency 10 -duration 99", env=environment)
        files = {Path(area.path) for area in cli.running_child(process).memory_maps()}
        assert {file for file in files if file.name.startswith(("libtbb.", "libstdc++."))} == {
            PREFIX.absolute() / "lib" / file for file in ("libtbb.so.12", "libstdc++.so.6")
        }
