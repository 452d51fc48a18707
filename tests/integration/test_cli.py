"""The commands that need a process, a terminal or the harness."""

import errno
import fcntl
import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import ROOT, SEQUENTIAL

import spbench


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
    result = cli.as_subprocess("demo")
    assert result.code == 0, result.err
    (plot,), (table,) = (list(Path("results").glob(f"demo-*.{kind}")) for kind in ("png", "txt"))
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert table.read_text() in result.out
    runs = spbench.load()
    assert list(runs["ppi"]) == ["threads", "tbb"]
    assert runs["freq_pattern"].str.startswith("wave").all()
    finding, things_to_try = result.err.split("\n\n")[-2:]
    assert "bottleneck" in finding or "too short" in finding
    commands = [shlex.split(x) for x in things_to_try.splitlines() if x.startswith("     ")]
    assert [each[1] for each in commands] == ["exec", "explain", "new-app"]
    for each in commands:
        subprocess.run([*each, *["-print"] * (each[1] != "new-app")], check=True)


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            "COMP_LINE='spbench exec -bench bzip2_sequ' COMP_POINT=99; _spbench_keys spbench; "
            'echo "${COMPREPLY[@]}"',
        ),
        (
            "zsh",
            'compadd() { echo "$completions"; }; words=(spbench exec -bench bzip2_sequ) CURRENT=4; '
            "_spbench_completion",
        ),
    ],
)
def test_a_real_shell_completes_a_benchmark(shell, script):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    line = f'compdef() {{ :; }}; eval "$(spbench completion {shell})"; {script}'
    done = subprocess.run(
        [shell, "-c", line], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("bzip2_sequential\n", "")


def test_a_reader_that_has_gone_ends_the_command_as_it_ends_others(cli):
    reader, writer = os.pipe()
    os.close(reader)
    result = cli.as_subprocess(f"exec -bench {SEQUENTIAL} -repeat 3 -json", stdout=writer)
    os.close(writer)
    assert result.code == -signal.SIGPIPE
    assert list(spbench.load()["status"]) == ["ok"]


@pytest.mark.parametrize("closed", [(0,), (1,), (2,), (0, 1, 2)])
def test_a_closed_stream_loses_no_run(cli, closed):
    def close():
        for descriptor in closed:
            os.close(descriptor)

    assert cli.as_subprocess(f"exec -bench {SEQUENTIAL} -repeat 2", preexec_fn=close).code == 0
    assert list(spbench.load()["status"]) == ["ok", "ok"]


def test_several_runs_into_one_output_file_are_told(cli):
    line = f"exec -bench {SEQUENTIAL} -items 3 -output"
    assert "new is one file" in cli(f"{line} new -repeat 2").err
    assert "one file" not in cli(f"{line} other").err + cli(f"{line} folder/ -repeat 2").err


def test_a_file_system_without_locks_gets_a_warning_and_works(cli, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)
    Path("c.yaml").write_text(f"runs: [{{bench: {SEQUENTIAL}, items: 3}}]")
    result = cli("campaign c.yaml")
    assert (result.code, "file system without locks" in result.err) == (0, True)
    assert len(spbench.load()) == 1
