"""Making runs through the Python API, and waiting for what processes do."""

import json
import subprocess
import sys
import time
import warnings
from itertools import accumulate
from pathlib import Path

import psutil
import pytest

import spbench
from spbench._catalog.registry import registry
from spbench._toolchain.libraries import why_unavailable

ROOT = Path(__file__).resolve().parents[1]
PATIENCE_S = 120  # only ever reached by a hang
SEQUENTIAL = "synthetic_sequential"


def needing(name, *values):
    entry = next(each for each in registry().benchmarks() if each.name == name)
    reason = why_unavailable(entry)
    return pytest.param(*values, marks=pytest.mark.skipif(bool(reason), reason=reason or ""))


PARALLEL_PPIS = [
    needing(f"synthetic_{ppi}_farm", ppi) for ppi in ("threads", "omp", "tbb", "ff", "taskflow")
]
PPIS = ["sequential", *PARALLEL_PPIS]


def run(bench=SEQUENTIAL, **options):
    """Rows as plain dictionaries, as they were stored. Failed runs are for the test to judge."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        frame = spbench.run(bench, **{"timeout": PATIENCE_S, **options})
    assert len(frame), "no run was made"
    return [stored(folder)["summary"] for folder in frame["run_dir"]]


def run_ok(bench=SEQUENTIAL, **options):
    (row,) = run(bench, **options)
    assert row["status"] == "ok", row["error"]
    return row


def stored(folder):
    return json.loads(Path(folder, "run.json").read_text())


def own_warnings(row):
    """The run's warnings, without the one that depends on what else the machine is doing."""
    return [each for each in stored(row["run_dir"])["warnings"] if each["code"] != "disturbed"]


def codes(row):
    return [each["code"] for each in own_warnings(row)]


def first_warning(row):
    return own_warnings(row)[0]["message"]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def compile_built_in():
    """It takes no time after `tests/run` has done the same."""
    subprocess.run([sys.executable, "-P", "-m", "spbench", "compile", "-quiet"], check=True)


def new(cli, line):
    """Runs a command that makes a file or a folder, and returns the path that it prints."""
    result = cli(line)
    assert result.code == 0, result.err
    return Path(result.out.strip())


def expected_lines(items, stages, serial=()):
    """The output of `synthetic`, from its formula."""
    values = range(items)
    for stage in range(1, stages + 1):
        values = [3 * value + stage for value in values]
        if stage in serial:
            values = list(accumulate(values))
    return [f"{item} {value % 2**64}" for item, value in enumerate(values)]


def run_to_timeout(bench, items_out, **options):
    """Makes runs that never end, in which `items_out` items should reach the sink at once.

    A busy machine may be too slow for the short timeout, so then the runs are given a long one.
    """
    for timeout_s in (1.5, 10):
        rows = run(bench, timeout=timeout_s, **options)
        traces = (Path(row["run_dir"], "trace.csv") for row in rows)
        if all(x.exists() and spbench.trace(x.parent)["items"].sum() >= items_out for x in traces):
            break
    return rows
