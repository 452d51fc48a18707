"""What each release wrote into a user's spbench-own/ still builds, and gives the same digests."""

import functools

import pytest
from released import assert_kept, cases, command, each_release, install_own, json_lines, read
from support import stored


@functools.cache
def built(release):
    """Builds every copy in one command. Returns its home, and why any benchmark is unavailable."""
    home = install_own(release)
    recorded = read(release / "digests.json").values()
    names = [name for case in recorded for name in case["digests"]]
    optional = {name for case in recorded if case.get("optional") for name in case["digests"]}
    unavailable = {
        row["benchmark"]: row["reason"]
        for row in json_lines("list -bench", ",".join(names), home=home)
        if row["benchmark"] in optional and not row["available"]
    }
    command("compile -bench", ",".join(x for x in names if x not in unavailable), home=home)
    return home, unavailable


def run(names, flags, home=None):
    return {
        row["benchmark"]: row
        for row in json_lines(f"exec -bench {','.join(names)} {flags}", home=home)
    }


@pytest.mark.parametrize(("release", "case"), cases("digests.json"))
def test_copies_give_the_digests_of_the_release(release, case):
    home, unavailable = built(release)
    recorded = read(release / "digests.json")[case]
    expected, flags = recorded["digests"], recorded["flags"]
    for name in expected.keys() & unavailable.keys():
        pytest.skip(unavailable[name])
    # A digest that depends on OpenCV or on floating-point arithmetic is not stored. The copy is
    # compared with the built-in benchmark on this machine instead.
    if unstored := [name for name, digest in expected.items() if digest is None]:
        expected |= {name: row["digest"] for name, row in run(unstored, flags).items()}

    rows = run(expected, flags, home)

    assert_kept(expected, {name: row["digest"] for name, row in rows.items()})
    copies = {each.name for each in (release / "home/spbench-own/operators").iterdir()}
    assert {name for name, row in rows.items() if row["own_operators"]} == copies & set(expected)


@each_release
def test_a_benchmark_gets_its_arguments_and_leaves_its_notes(release):
    home, _ = built(release)
    row = run(["noted"], "-items 5 -user-arg a b c", home)["noted"]
    assert stored(row["run_dir"])["notes"] == {"arguments": 3}
    assert "own_warning" in row["warnings"].split()
    # The flag from config.yaml reaches the build.
    (own_build,) = stored(row["run_dir"])["machine"]["own_builds"].values()
    assert "-O0" in own_build["flags"]


@each_release
def test_a_registered_md5_is_still_checked(release):
    home, _ = built(release)
    (row,) = json_lines(
        "exec -bench bzip2_tbb_farm -input mistaken -test-result", home=home, code=1
    )
    assert row["status"] == "wrong_output"
