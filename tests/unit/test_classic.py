"""Importing benchmarks from a folder that is laid out as SPBench's checkout."""

import shutil
from pathlib import Path

import pytest
from classic_benchmarks import CHECKOUT, SEQ, write_benchmark

from spbench._catalog.classic.scan import Scan


def snapshot(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def test_import_finds_what_each_is_and_changes_no_file(cli):
    before = snapshot(CHECKOUT)
    rows = cli("import -json", CHECKOUT).rows
    assert {row["benchmark"]: (row["app"], row["ppi"]) for row in rows} == {
        "bzip2_my_seq": ("bzip2", "sequential"),
        "bzip2_old_tbb": ("bzip2", "tbb"),
        "ferret_listing1": ("ferret", "sequential"),
        "ferret_copied_items": ("ferret", "threads"),
        "lane_my_ff": ("lane", "ff"),
        "lane_two_sources": ("lane", "sequential"),
        "person_tasks": ("person", "omp"),
    }
    assert cli("import -json", CHECKOUT).rows == rows
    assert "person_tasks" in cli("list -ppi openmp -app person_recognition").out
    assert cli("delete -benchmark bzip2_my_seq -yes").code == 0
    assert snapshot(CHECKOUT) == before


def test_flags_that_it_cannot_honour(cli):
    assert cli("import", CHECKOUT).code == 0
    cli("exec -bench bzip2_old_tbb -queue 4").refused("-queue", "whose own source")
    cli("exec -bench bzip2_tbb_farm -user-arg 4").refused("-user-arg", "reads no arguments")


@pytest.mark.parametrize(
    ("source", "config", "reason"),
    [
        ("", {"PPI_CXX": "$SPB_HOME/ppis/SPar/bin/spar"}, "SPar/bin/spar was not found"),
        ("", {"PRE_SRC_CMD": "no-such-tool x"}, "no-such-tool was not found"),
        ("#include <grppi/grppi.h>\n", {}, "grppi/grppi.h was not found"),
        ("", {"PKG-CONFIG": {"x": "pkg-config --libs no-such-package"}}, "pkg-config"),
    ],
)
def test_one_that_needs_what_is_missing_is_unavailable(cli, source, config, reason):
    folder = write_benchmark(Path("needy"), f"#include <bzip2.hpp>\n{source}", **config)
    (row,) = cli("import -json", folder).rows
    assert (row["available"], reason in row["reason"]) == (False, True)
    cli("exec -bench needy").refused(reason)


def test_faults_in_what_is_imported(cli):
    shutil.copytree(CHECKOUT / SEQ, "all/bzip2_my_seq")
    write_benchmark(Path("all/typo"), "#include <bzip2.hpp>\n", CXX="g++", LDFLAG="-lm")
    write_benchmark(Path("all/other_app"), "#include <fraud.hpp>\n")
    write_benchmark(Path("all/bzip2_tbb_farm"), "#include <bzip2.hpp>\n")
    write_benchmark(Path("all/no good"), "#include <bzip2.hpp>\n")
    write_benchmark(Path("all/comma"), "#include <bzip2.hpp>\n")
    Path("all/comma/config.json").write_text('{\n"CXX": "g++"\n"MACROS": ""}')
    result = cli("import all -json")
    assert (result.code, [row["benchmark"] for row in result.rows]) == (2, ["bzip2_my_seq"])
    for words in (
        "typo/config.json, line 3: there is no key LDFLAG. Did you mean LDFLAGS?",
        "comma/config.json, line 3: it is not valid JSON",
        "other_app.cpp includes none of",
        "their names: bzip2_tbb_farm",
        "'no good'",
    ):
        assert words in result.err
    cli("import all/bzip2_tbb_farm").refused("is taken")
    cli("import", CHECKOUT / SEQ).refused("is taken")
    cli("import all/bzip2_tbb_farm -benchmark ../x").refused("'../x'")
    cli("import nowhere").refused("not a folder")
    assert (
        cli("import all/bzip2_tbb_farm -prefix my_ -json").rows[0]["benchmark"]
        == "my_bzip2_tbb_farm"
    )

    shutil.rmtree("all/bzip2_my_seq")
    cli("exec -bench bzip2_my_seq").refused("bzip2_my_seq/config.json", "No such file")
    assert cli("delete -bench bzip2_my_seq -yes").code == 0


def test_every_classic_name_is_listed(cli):
    listed = {row["benchmark"] for row in cli("list -json").rows}
    ppis = ("tbb", "ff", "threads", "omp")
    for app in ("bzip2", "lane", "person", "ferret"):
        assert {f"{app}_sequential", f"{app}_seq_ns", *(f"{app}_{x}_farm" for x in ppis)} <= listed
    assert "ferret_ff_a2a_pipe-farm" in {
        x["benchmark"] for x in cli("list -ppi fastflow -json").rows
    }


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("spb::Source a(1, 0, 0, 0), b; spb::Source_d c; spb::Source_d d;", 2),
        ("auto a = std::make_unique<spb::Source>(1, 0, 0, 0);", 1),
        ("spb::Source all[3]; auto* one = new spb::Source();", 4),
        ("std::vector<std::unique_ptr<spb::Source>> all;", 2),
    ],
)
def test_the_sources_that_one_input_is_for(code, count):
    assert Scan(f"{code} a.getItem();", [], []).nsources == count


def test_a_copied_folder_whose_source_kept_its_name_does_not_take_the_originals(cli):
    for name in ("a_copy", "bzip2_my_seq"):
        shutil.copytree(CHECKOUT / SEQ, f"all/{name}")
    assert [x["benchmark"] for x in cli("import all -json").rows] == ["a_copy", "bzip2_my_seq"]
    assert (
        "all/bzip2_my_seq/"
        in Path("spbench-own/benchmarks/bzip2_my_seq/benchmark.yaml").read_text()
    )


def test_the_first_source_of_a_name_keeps_it_where_no_folder_has_that_name(cli):
    for name in ("a", "b"):
        shutil.copytree(CHECKOUT / SEQ, f"all/{name}")
    assert [x["benchmark"] for x in cli("import all -json").rows] == ["bzip2_my_seq", "b"]
