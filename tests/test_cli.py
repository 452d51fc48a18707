"""The commands, apart from what `exec` measures."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import ROOT, SEQUENTIAL

import spbench

NO_FASTFLOW = {
    key: value for key, value in os.environ.items() if key not in ("CMAKE_PREFIX_PATH", "CPATH")
}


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


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "spbench", "exec", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"pandas", "numpy", "msgspec", "rich", "yaml"}
    assert "-batch-interval" in done.stdout


def test_the_launcher_works_through_a_link_from_any_folder():
    Path("link").symlink_to(ROOT / "spbench")
    done = subprocess.run(["./link", "version"], capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"spbench {spbench.__version__}")


def test_list_has_every_combination(cli):
    rows = cli("list -json").rows
    assert (
        len({row["benchmark"] for row in rows})
        == 9 * (2 + 4 * 4 + 1 + 3) + 1 + 8 * (2 + 3 * 4) + 2 + 5
    )
    assert rows[0] == {
        **{"benchmark": "bzip2_sequential", "app": "bzip2", "ppi": "sequential"},
        **{"pattern": "sequential", "available": True, "reason": None},
    }
    assert "work_us" in cli("list -params -app synthetic").out


def test_without_fastflow_ff_says_why_and_how(cli):
    (row,) = cli("list -bench bzip2_ff_farm -json", env=NO_FASTFLOW).rows
    if row["available"]:
        pytest.skip("FastFlow is among the compiler's own headers")
    assert "CMAKE_PREFIX_PATH or CPATH" in row["reason"]
    assert row["reason"] in cli("list", env=NO_FASTFLOW).out
    cli("exec -bench bzip2_ff_farm", env=NO_FASTFLOW).refused(row["reason"])
    skipping = cli("exec -bench bzip2_[ft][fbh]*_farm -print", env=NO_FASTFLOW)
    assert (skipping.code, skipping.out.count("\n")) == (0, 2)
    assert f"Skipping bzip2_ff_farm: {row['reason']}" in skipping.err


@pytest.mark.parametrize(
    ("variable", "folder"),
    [("CMAKE_PREFIX_PATH", "."), ("CMAKE_PREFIX_PATH", "include"), ("CPATH", ".")],
)
def test_headers_are_found_on_either_path(cli, variable, folder):
    Path(folder, "ff").mkdir(parents=True)
    Path(folder, "ff/ff.hpp").touch()
    environment = NO_FASTFLOW | {variable: f"/nowhere:{Path.cwd()}"}
    assert cli("list -bench bzip2_ff_farm -json", env=environment).rows[0]["available"]


def test_exec_prints_plain_lines_a_table_and_warnings(cli):
    result = cli(f"exec -bench {SEQUENTIAL} -items 50 -latency-monitor")
    assert "\x1b" not in result.out + result.err
    assert f"[1/1] {SEQUENTIAL}" in result.err
    assert all(word in result.out for word in ("items/s", "latency ms", SEQUENTIAL, "Stage1"))
    assert "Too few items for a percentile" in result.err
    quiet = cli(f"exec -bench {SEQUENTIAL} -quiet")
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")


def test_a_terminal_gets_live_progress(cli):
    ours, theirs = pty.openpty()
    line = f"exec -bench {SEQUENTIAL} -frequency 100 -duration 1.2"
    process = cli.start(line, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    screen = b""
    with suppress(OSError):  # the terminal closes when the command ends
        while data := os.read(ours, 4096):
            screen += data
    os.close(ours)
    assert cli.finish(process).code == 0
    assert screen.count(b" items, ") >= 2
    assert b"\x1b[2K" in screen


def test_doctor_measures_the_harness_and_stores_nothing(cli):
    findings = {row["check"]: row for row in cli("doctor -json").rows}
    assert {"governor", "turbo", "load", "cpu_quota", "pacing_error"} <= set(findings)
    assert findings["harness_cost"]["value"] > 1
    assert list(Path().iterdir()) == []


def test_demo_leaves_a_table_and_a_plot_with_no_download(cli, monkeypatch):
    monkeypatch.setenv("SPBENCH_INPUT_MIRROR", "/nowhere")
    result = cli("demo")
    assert result.code == 0, result.err
    (plot,), (table,) = (list(Path("results").glob(f"demo-*.{kind}")) for kind in ("png", "txt"))
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert table.read_text() in result.out
    runs = spbench.load()
    assert list(runs["ppi"]) == ["threads", "tbb"]
    assert runs["freq_pattern"].str.startswith("wave").all()
