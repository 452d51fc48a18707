"""-redo-disturbed, in each command that takes it."""

import signal
from pathlib import Path

import pytest
from campaigns import write
from fake_backend import disturbs, ends_well, fails
from matplotlib.figure import Figure
from support import SEQUENTIAL, stored

import spbench
from spbench._results.read import read_rows

DISTURBED = disturbs(50, slowdown=2)
PAIRED = f"compare -paired {SEQUENTIAL} synthetic_threads_farm -label x -items 200 -json"


@pytest.fixture(autouse=True)
def _no_plots_are_drawn(monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)


@pytest.fixture(autouse=True)
def _ctrl_c_is_handled():
    """A test runner in the background ignores SIGINT."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def runs():
    return read_rows(Path("results"))


def history():
    """A letter for each stored run: r if redone, d if disturbed, both as R, and otherwise a dot."""
    return "".join(".drR"[2 * bool(x["redone"]) + ("disturbed" in x["warnings"])] for x in runs())


def interrupts(_outcome):
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("flag", "expected", "repetitions"),
    [
        ("", "dd", [1, 2]),
        ("-redo-disturbed 0", "dd", [1, 2]),
        ("-redo-disturbed 1", "Rd.", [1, 1, 2]),
        ("-redo-disturbed 5", "RR..", [1, 1, 1, 2]),
    ],
)
def test_exec_redoes_up_to_n_times_and_keeps_every_try(cli, backend, flag, expected, repetitions):
    backend.script = [DISTURBED] * 2
    result = cli(f"exec -bench {SEQUENTIAL} -repeat 2 -quiet -json {flag}")
    assert (result.code, history()) == (0, expected)
    assert [row["repetition"] for row in runs()] == repetitions
    redone = [each == "R" or None for each in expected]
    assert [row["redone"] for row in result.rows] == redone
    assert [row["redone"] for row in read_rows(Path("results/runs.csv"))] == redone
    assert result.err.count("so it is made again") == expected.count("R")


def test_python_is_told_and_each_source_is_marked(backend):
    backend.script = [DISTURBED]
    with pytest.warns(UserWarning, match=r"made again \(try 2 of at most 3\)"):
        rows = spbench.run("synthetic_seq_ns", input=["test", "test"], redo_disturbed=2)
    sources = (Path(folder, "sources/source_1") for folder in rows.run_dir)
    assert [stored(each)["summary"]["redone"] for each in sources] == [True, None]


def test_a_failure_is_not_redone(cli, backend):
    backend.script = [DISTURBED, fails("no")]
    assert cli(f"exec -bench {SEQUENTIAL} -redo-disturbed 3").code == 1
    assert [(row["status"], row["redone"]) for row in runs()] == [("ok", True), ("failed", None)]


def test_a_run_that_ctrl_c_follows_is_not_marked_as_redone(cli, backend):
    backend.script = [lambda outcome: (DISTURBED(outcome), interrupts(outcome))]
    assert cli(f"exec -bench {SEQUENTIAL} -redo-disturbed 3").code == 130
    assert history() == "d"


@pytest.mark.parametrize("value", ["-1", "1.5", "often", "1001"])
def test_a_bad_count_is_refused(cli, value):
    cli(f"exec -bench {SEQUENTIAL} -redo-disturbed={value}").refused(f"-redo-disturbed {value}")


def test_a_disturbed_probe_does_not_steer_the_search(cli, backend):
    line = f"sustain -bench {SEQUENTIAL} -param sleep_us=2000 -duration 0.3 -json"
    (quiet,) = cli(f"{line} -results quiet").rows
    backend.script = [DISTURBED, ends_well, DISTURBED, DISTURBED]
    (found,) = cli(f"{line} -redo-disturbed 2").rows
    same = ("sustainable_rate", "unpaced_rate", "probes", "disturbed_probes")
    assert [found[key] for key in same] == [quiet[key] for key in same]
    assert history() == "R.RR" + "." * (quiet["probes"] - 1)


def test_sustain_says_that_probes_were_disturbed(cli, backend):
    backend.script = [ends_well, DISTURBED]
    result = cli(f"sustain -bench {SEQUENTIAL} -duration 0.1 -json -quiet")
    assert result.rows[0]["disturbed_probes"] == 1
    assert f"1 of {len(runs())} probes were disturbed" in result.err


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([DISTURBED], "Rr...."),
        ([ends_well, DISTURBED], "rR...."),
        ([ends_well, ends_well, DISTURBED, ends_well, DISTURBED], "..Rrd."),
    ],
)
def test_a_pair_is_redone_whole(cli, backend, script, expected):
    backend.script = list(script)
    result = cli(f"{PAIRED} -repeat 2 -redo-disturbed 1")
    assert history() == expected
    kept = [(row["label"][2], row["repetition"]) for row in runs() if not row["redone"]]
    assert kept == [("b", 1), ("c", 1), ("c", 2), ("b", 2)]
    assert (result.rows[0]["base_runs"], result.rows[0]["candidate_runs"]) == (2, 2)
    assert "so its pair is made again" in result.err


def test_a_pair_with_a_failure_is_not_redone(cli, backend):
    backend.script = [DISTURBED, fails("no")]
    assert cli(f"{PAIRED} -redo-disturbed 3").code == 3
    assert history() == "d."


@pytest.mark.parametrize(("script", "expected"), [([], "."), ([DISTURBED], "d.")])
def test_ctrl_c_loses_no_run_of_a_pair(cli, backend, script, expected):
    backend.script = [*script, interrupts]
    assert cli(f"{PAIRED} -redo-disturbed 3").code == 130
    assert history() == expected


@pytest.mark.parametrize(
    ("top", "own", "flag", "expected"),
    [
        ("", "", "-redo-disturbed 1", "Rd"),
        ("redo-disturbed: 2", "", "", "RRd"),
        ("redo-disturbed: 2", "redo_disturbed: 1", "", "Rd"),
        ("redo-disturbed: 2", "", "-redo-disturbed 0", "d"),
    ],
)
def test_a_campaign_takes_it_from_the_flag_or_the_file(cli, backend, top, own, flag, expected):
    write(f"{top}\nruns:\n- bench: {SEQUENTIAL}\n  {own}")
    backend.script = [DISTURBED] * 9
    result = cli(f"campaign c.yaml {flag}")
    assert (result.code, history(), "1 of 1 runs are done" in result.err) == (0, expected, True)

    write(f"runs:\n- bench: {SEQUENTIAL}")
    (row,) = spbench.campaign("c.yaml", redo_disturbed=5).itertuples()
    assert (row.run_id, history()) == (runs()[-1]["run_id"], expected)


def test_a_redone_run_does_not_count_as_done(cli, backend):
    write(f"redo-disturbed: 1\nruns:\n- bench: {SEQUENTIAL}")
    backend.script = [DISTURBED, fails("no")]
    assert cli("campaign c.yaml").code == 1
    assert "(done)" not in cli("campaign c.yaml -print").out
    assert (cli("campaign c.yaml").code, history()) == (0, "R..")


def test_it_is_no_axis(cli):
    write(f"runs:\n- bench: {SEQUENTIAL}\n  redo-disturbed: [1, 2]")
    cli("campaign c.yaml").refused("line 3", "redo-disturbed must be one number")
