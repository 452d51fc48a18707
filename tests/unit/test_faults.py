"""Runs that end badly, results that cannot be stored, and paths that are refused."""

import errno
import os
import signal
from pathlib import Path

import pytest
from fake_backend import crashes, ends_well, fails, reports, warns
from support import SEQUENTIAL, run

import spbench
from spbench._results import store


def test_a_full_disk_under_the_results_leaves_no_half_run(monkeypatch):
    write, calls = store._write_durably, []

    def fail_second(path, contents):
        calls.append(path)
        if len(calls) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, contents)

    monkeypatch.setattr(store, "_write_durably", fail_second)
    with pytest.warns(UserWarning, match="cannot store the run .* No space left"):
        runs = spbench.run(SEQUENTIAL, repeat=2)
    assert list(runs["status"]) == ["failed", "ok"]
    assert [each for each in Path("results").iterdir() if each.is_dir()] == [
        Path("results", runs["run_id"][1])
    ]


def test_output_that_differs_from_the_sequential_runs_is_wrong(backend):
    backend.script = [reports(digest=1)]
    (row,) = run("synthetic_threads_farm", test=True, output="out")
    assert (row["status"], row["throughput"], row["output"]) == ("wrong_output", None, None)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-bench bzip2_sequential -input missing", "no such file"),
        ("-bench bzip2_sequential -input empty", "is empty"),
        ("-bench bzip2_sequential -input .", "a folder"),
        ("-bench bzip2_sequential -input pipe", "a pipe"),
        ("-bench bzip2_sequential -input loop", "cannot be read"),
        ("-bench bzip2_sequential -input data -output ./data", "is the input"),
        ("-bench bzip2_sequential -input data -output soft", "is the input"),
        ("-bench bzip2_sequential -input soft -output hard", "is the input"),
        ("-bench bzip2_sequential -input data -output data/x", "cannot be written"),
        ("-app synthetic,ysb -ppi sequential -output one", "overwrite each other's"),
        (f"-bench {SEQUENTIAL} -duration 1 -repeat 2 -output one", "overwrite each other's"),
        (f"-bench {SEQUENTIAL} -output /dev/stdout", "mkfifo"),
        (f"-bench {SEQUENTIAL} -results data/x", "not a folder"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(cli, line, words):
    Path("data").write_text("precious")
    Path("empty").touch()
    Path("soft").symlink_to("data")
    Path("hard").hardlink_to("data")
    Path("loop").symlink_to("loop")
    os.mkfifo("pipe")
    cli(f"exec {line}").refused(words)
    assert Path("data").read_text() == "precious"
    assert not Path("results").exists()


def test_each_way_of_ending_badly_is_stored_and_later_runs_go_on(cli, backend):
    backend.script = [crashes(signal.SIGSEGV, b"last words\n"), fails("it broke"), ends_well]
    result = cli(f"exec -bench {SEQUENTIAL} -repeat 3 -json")
    assert result.code == 1
    assert [(row["status"], row["error"]) for row in result.rows] == [
        ("failed", "the run crashed with SIGSEGV (Segmentation fault): last words"),
        ("failed", "it broke"),
        ("ok", None),
    ]
    assert list(spbench.load()["status"]) == ["failed", "failed", "ok"]


def test_a_plug_ins_warning_is_shown_and_stored(cli, backend):
    backend.script = [warns("own_warning", "Mind this.")]
    assert "Mind this." in cli(f"exec -bench {SEQUENTIAL}").err
    assert list(spbench.load()["warnings"]) == ["own_warning"]
