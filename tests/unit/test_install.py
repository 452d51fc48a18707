"""`install`, against a made-up package manager on an otherwise empty PATH."""

import os
import shutil
from pathlib import Path

import pytest
from systems import add_program, fake_system

from spbench._toolchain import libraries


@pytest.mark.parametrize(
    ("manager", "packages"),
    [
        ("apt-get", "g++ libbz2-dev libtbb-dev libopenmpi-dev"),
        ("dnf", "gcc-c++ bzip2-devel tbb-devel openmpi-devel"),
        ("pacman", "gcc bzip2 onetbb openmpi"),
        ("zypper", "gcc-c++ libbz2-devel tbb-devel openmpi4-devel"),
    ],
)
def test_the_plan_names_the_systems_packages(cli, manager, packages):
    result = cli("install -app bzip2 -print", env=fake_system(manager))
    assert result.code == 0
    assert f"{packages}\n" in result.err
    assert "Optional: FastFlow 3" in result.err
    assert not Path("calls").exists()


@pytest.mark.parametrize(
    ("app", "modules", "more"),
    [
        ("ferret", "imgproc imgcodecs", []),
        ("lane", "imgproc videoio", []),
        ("person", "imgproc imgcodecs videoio contrib", ["opencv-data"]),
    ],
)
def test_an_application_brings_only_its_own_parts_of_opencv(cli, app, modules, more):
    result = cli(f"install -app {app} -ppi threads -print", env=fake_system("apt-get"))
    packages = result.err.split("--no-install-recommends")[1].splitlines()[0].split()
    assert packages == ["g++", *(f"libopencv-{each}-dev" for each in modules.split()), *more]


def test_only_what_is_needed_is_installed(cli):
    brings_compiler = f'{shutil.which("ln")} -sf "{shutil.which("c++")}" "{Path.cwd()}/bin/g++"'
    environment = fake_system("apt-get", brings_compiler)
    assert cli("install -app synthetic -ppi threads", env=environment).code == 0
    assert Path("calls").read_text().splitlines() == [
        "update -qq",
        "install -y -qq --no-install-recommends g++",
    ]
    assert "nothing to install" in cli("install -app synthetic -ppi threads", env=environment).err


@pytest.mark.parametrize(
    ("manager", "does", "words"),
    [
        ("dnf", "exit 1", "dnf did not bring gcc-c++"),
        ("dnf", "", "Still unavailable"),
        (None, "", "by hand"),
    ],
)
def test_an_installation_that_does_not_work_says_so(cli, manager, does, words):
    result = cli("install", env=fake_system(manager, does))
    assert result.code == 1
    assert words in result.err


def test_without_a_compiler_everything_points_to_install(cli):
    environment = fake_system(None)
    assert {row["reason"] for row in cli("list -app bzip2 -json", env=environment).rows} == {
        "there is no C++ compiler. Run `spbench install`."
    }
    cli("exec -bench all", env=environment).refused("spbench install")
    cli("compile", env=os.environ | {"CXXFLAGS": "-fno-such-flag"}).refused("-fno-such-flag")


def test_omp_is_unavailable_with_clang(cli):
    disguised = os.environ | {"CXX": "c++ -D__clang__=1 -D__clang_major__=16"}
    rows = cli("list -app synthetic -bench *_farm -ppi threads,omp -json", env=disguised).rows
    assert [row["available"] for row in rows] == [True, False]
    assert "CXX=g++" in rows[1]["reason"]


@pytest.fixture
def headers(monkeypatch):
    """The environment of a machine with apt, whose libraries are those in the folder include/."""
    environment = fake_system("apt-get", '. "${0%/*}/apt.sh"')
    add_program("g++", f'PATH="{os.environ["PATH"]}" exec c++ "$@"')
    Path("bin/apt.sh").touch()
    Path("include").mkdir()
    monkeypatch.setattr(libraries, "_header_folders", lambda _: [Path("include").absolute()])
    return environment


def test_a_package_that_is_not_offered_holds_back_no_other(cli, headers):
    Path("bin/apt.sh").write_text(
        'case "$*" in *vectorscan* | *ndpi*) exit 100;; esac\n'
        'case "$*" in *hyperscan*) : >include/hs/hs.h;; *pcap*) : >include/pcap/pcap.h;; esac'
    )
    Path("include/pcap").mkdir()
    Path("include/hs").mkdir()
    result = cli("install -app malware -ppi threads", env=headers)
    assert Path("include/hs/hs.h").exists()
    assert Path("include/pcap/pcap.h").exists()
    assert result.code == 1
    assert (
        "install nDPI 4.2. Still unavailable:\n  nDPI 4.2: apt did not bring libndpi" in result.err
    )


def test_the_private_prefix_is_asked_for_what_the_system_lacks(cli, headers):
    add_program("micromamba", 'echo "$*" >>calls; exit 1')
    result = cli("install -app bzip2 -ppi threads", env=headers)
    assert "conda-forge bzip2" in Path("calls").read_text()
    assert "apt did not bring libbz2-dev, and conda-forge did not bring it" in result.err


@pytest.mark.parametrize(
    ("selection", "header", "text", "version"),
    [
        ("-bench synthetic_tbb_farm", "tbb/tbb_stddef.h", "TBB_VERSION_M{} {}", "2020.3"),
        ("-bench lane_sequential", "opencv5/opencv2/core/version.hpp", "CV_VERSION_M{} {}", "5.0"),
    ],
)
def test_a_release_that_does_not_fit_is_named(cli, headers, selection, header, text, version):
    (file := Path("include", header)).parent.mkdir(parents=True)
    parts = zip(("AJOR", "INOR"), version.split("."), strict=True)
    file.write_text("".join(f"#define {text.format(*each)}\n" for each in parts))
    result = cli(f"install {selection}", env=headers)
    assert (result.code, f"this machine has version {version}" in result.err) == (0, True)
    assert f"has version {version}" in cli(f"list {selection} -json", env=headers).rows[0]["reason"]
    add_program("micromamba", "exit 1")
    assert "conda-forge" in cli(f"install {selection} -print", env=headers).err.splitlines()[-1]


def test_sudo_is_told_not_to_let_apt_ask(cli, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    result = cli("install -app synthetic -ppi threads -print", env=fake_system("apt-get"))
    assert "sudo env DEBIAN_FRONTEND=noninteractive apt-get install" in result.err
