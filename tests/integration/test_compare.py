"""The paired mode of `compare` on two checkouts, each of which runs in its own process."""

import shlex
import signal
import sys
from pathlib import Path

import pytest
from support import ROOT, SEQUENTIAL, stored, wait_for

import spbench
from spbench._results.read import read_rows


def checkout(name, script):
    python = shlex.quote(sys.executable)
    Path(name).mkdir()
    Path(name, "spbench").write_text(
        f'#!/bin/sh\nreal() {{ {python} -m spbench "$@"; }}\n{script}\n'
    )
    Path(name, "spbench").chmod(0o755)
    return name


def test_paired_checkouts_run_their_own_code():
    sides = checkout("old", 'real "$@"'), checkout("new", 'real "$@" -param sleep_us=50000')
    options = {
        "bench": SEQUENTIAL,
        "items": 2,
        "pin": False,
        "executor": ["env", "A=b c"],
        "param": {"serial": [1]},
    }
    found = spbench.compare(*sides, paired=True, repeat=6, metric="throughput", **options).iloc[0]
    assert found["ratio"] < 0.5
    assert found["verdict"] == "worse" or "disturbed" in found["note"]
    assert list(spbench.load()["params"][:3]) == ["serial=1", *["serial=1 sleep_us=50000"] * 2]


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ('real "$@" -param fail_at=1', "failed"),
        (
            'case "$*" in *-print*) real "$@";; *) echo "Error: no build" >&2; exit 1;; esac',
            "failed",
        ),
        ('echo "SyntaxError: bad" >&2; exit 1', "missing"),
    ],
)
def test_a_checkout_that_is_broken_is_a_regression(cli, script, verdict):
    sides = checkout("old", 'real "$@"'), checkout("new", script)
    result = cli(f"compare -paired -bench {SEQUENTIAL} -repeat 2 -json", *sides)
    assert (result.code, [row["verdict"] for row in result.rows]) == (3, [verdict])


def fake_checkout(name, script="[]"):
    """A checkout on the fake backend. Its nth command takes the nth step of the script."""
    Path(f"{name}.py").write_text(f"""
import sys
from pathlib import Path
sys.path.insert(0, {str(ROOT / "tests")!r})
from fake_backend import *
from spbench._cli.main import main
from spbench._execution.backends.choice import BACKENDS
from spbench._execution.input_watch import InputWatch

InputWatch.after_run = lambda *_: None  # Older releases notice no change.
assert "redo" not in " ".join(sys.argv[1:]).replace({str(Path.cwd())!r}, "")
BACKENDS["native"] = backend = FakeBackend()
with open("{name}.count", "a") as count:
    backend.script = {script}[count.tell() :]
    count.write("" if "-print" in sys.argv else "x")
main()
""")
    return checkout(name, f'exec {shlex.quote(sys.executable)} {name}.py "$@"')


def test_a_pair_of_checkouts_is_redone_whole_and_neither_gets_the_flag(cli):
    sides = fake_checkout("old"), fake_checkout("new", "[disturbs(50, 2)]")
    result = cli(f"compare -paired -bench {SEQUENTIAL} -repeat 1 -redo-disturbed 2 -json", *sides)
    assert (result.rows[0]["base_runs"], result.rows[0]["candidate_runs"]) == (1, 1)
    for rows in (read_rows(Path("results").absolute()), read_rows(Path("results/runs.csv"))):
        assert [row["redone"] for row in rows] == [True, True, None, None]
    assert [stored(x)["summary"]["run_dir"] for x in spbench.load().run_dir] == [
        str(each.absolute()) for each in sorted(Path("results").iterdir()) if each.is_dir()
    ]


def test_a_checkout_is_not_blamed_for_a_changed_input(cli):
    Path("in.txt").write_text("one two")
    change = "[lambda _: Path('in.txt').write_text('one')]"
    sides = fake_checkout("old"), fake_checkout("new", change)
    result = cli("compare -paired -bench wordcount_sequential -input in.txt", *sides)
    result.refused("in.txt was changed during the run")
    rows = read_rows(Path("results"))
    assert [(x["status"], bool(x["throughput"])) for x in rows] == [("ok", True), ("failed", False)]


def test_ctrl_c_reaches_a_checkout_and_keeps_its_run(cli):
    waits = "[lambda _: (Path('began').touch(), __import__('signal').pause())]"
    sides = fake_checkout("old"), fake_checkout("new", waits)
    process = cli.start(f"compare -paired -bench {SEQUENTIAL} -redo-disturbed 1", *sides)
    wait_for(Path("began").exists)
    process.send_signal(signal.SIGINT)
    assert (cli.finish(process).code, len(read_rows(Path("results")))) == (130, 2)
