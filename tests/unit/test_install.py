"""`install`, against a made-up package manager on an otherwise empty PATH."""

import os
import shutil
from pathlib import Path

import pytest
from systems import fake_system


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
    assert result.err.splitlines()[-1].endswith(packages)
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
    packages = result.err.split("--no-install-recommends")[1].split()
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
    [("dnf", "exit 1", "failed"), ("dnf", "", "still missing"), (None, "", "by hand")],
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
