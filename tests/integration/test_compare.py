"""The paired mode of `compare` on two checkouts, each of which runs in its own process."""

import shlex
import sys
from pathlib import Path

import pytest
from support import SEQUENTIAL

import spbench


def verdicts(base="a", candidate="b", **options):
    return list(spbench.compare(base, candidate, **options)["verdict"])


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
    assert verdicts(*sides, paired=True, repeat=6, metric="throughput", **options) == ["worse"]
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
