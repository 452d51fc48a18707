"""The commands, apart from what `exec` measures."""

import os
import shutil
from pathlib import Path

import pytest
from support import SEQUENTIAL


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("exce", "Did you mean exec?"),
        ("exec", "say what to run"),
        ("exec -bench bzip2_tbb_frm", "Did you mean bzip2_tbb_farm?"),
        ("exec -bench all -duraton 5", "Did you mean -duration?"),
        ("exec -bench all -items", "-items needs a value"),
        ("exec -bench all -label -json", "-label needs a value"),
        ("exec -bench all -items 1 -items 2", "given twice"),
        ("exec -bench all -items -1", "-items -1: it must be"),
        ("exec -bench bzip2_sequential synthetic_sequential", "belongs to no flag"),
        ("exec -bench all -pin=1", "does not take a value"),
        ("exec -ppi sequential,threads -param wrok_us=1", "Did you mean work_us?"),
        ("list -ppi tb", "Did you mean tbb?"),
        ("compile -bench nothing*", "no such benchmark"),
        ("download-inputs -class larg", "Did you mean large?"),
    ],
)
def test_bad_usage(cli, line, words):
    cli(line).refused(words)


def test_flags_take_one_dash_or_two_and_print_runs_nothing(cli):
    line = "exec --bench=bzip2_threads_farm --nthreads 1:2 -freq-patt wave,9,1,5 -input huge -print"
    rows = cli(line, "--json").rows
    assert [(row["nthreads"], row["freq_pattern"]) for row in rows] == [
        (1, "wave,9,1,5"),
        (2, "wave,9,1,5"),
    ]
    assert cli(line).out.count("bzip2_threads_farm") == 2
    assert list(Path().iterdir()) == []


def test_list_has_every_combination(cli):
    rows = cli("list -json").rows
    assert (
        len({row["benchmark"] for row in rows})
        == 11 * (2 + 4 * 4 + 1 + 3) + 1 + 9 * (2 + 3 * 4) + 2 + 7
    )
    assert rows[0] == {
        **{"benchmark": "bzip2_sequential", "app": "bzip2", "ppi": "sequential"},
        **{"pattern": "sequential", "available": True, "reason": None},
    }
    assert "work_us" in cli("list -params -app synthetic").out


def test_without_fastflow_ff_says_why_and_how(cli, monkeypatch):
    # The other libraries stay available.
    shutil.copytree(os.environ["CMAKE_PREFIX_PATH"], "others", ignore=shutil.ignore_patterns("ff"))
    monkeypatch.setenv("CMAKE_PREFIX_PATH", "others")
    monkeypatch.delenv("CPATH", raising=False)
    (row,) = cli("list -bench bzip2_ff_farm -json").rows
    if row["available"]:
        pytest.skip("FastFlow is among the compiler's own headers")
    assert "CMAKE_PREFIX_PATH or CPATH" in row["reason"]
    assert row["reason"] in cli("list -app bzip2").out
    cli("exec -bench bzip2_ff_farm").refused(row["reason"])
    skipping = cli("exec -bench bzip2_[ft][fbh]*_farm -print")
    assert (skipping.code, skipping.out.count("\n")) == (0, 2)
    assert f"Skipping bzip2_ff_farm: {row['reason']}" in skipping.err


@pytest.mark.parametrize(
    ("variable", "folder"),
    [("CMAKE_PREFIX_PATH", "."), ("CMAKE_PREFIX_PATH", "include"), ("CPATH", ".")],
)
def test_headers_are_found_on_either_path(cli, monkeypatch, variable, folder):
    monkeypatch.delenv("CMAKE_PREFIX_PATH")
    Path(folder, "ff").mkdir(parents=True)
    Path(folder, "ff/ff.hpp").touch()
    monkeypatch.setenv(variable, f"/nowhere:{Path.cwd()}")
    assert cli("list -bench synthetic_ff_farm -json").rows[0]["available"]


def test_exec_prints_plain_lines_a_table_and_warnings(cli):
    result = cli(f"exec -bench {SEQUENTIAL} -items 50 -latency-monitor")
    assert "\x1b" not in result.out + result.err
    assert f"[1/1] {SEQUENTIAL}" in result.err
    assert all(word in result.out for word in ("items/s", "p99 ms", SEQUENTIAL, "Stage1"))
    assert "* There were fewer than 100 items" in result.out
    quiet = cli(f"exec -bench {SEQUENTIAL} -quiet")
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")
