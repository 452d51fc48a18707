"""Running spbench as its users do."""

import json
import signal
import subprocess
import sys
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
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
    return [stored(folder)["summary"] for folder in frame["run_dir"]]


def run_ok(bench=SEQUENTIAL, **options):
    (row,) = run(bench, **options)
    assert row["status"] == "ok", row["error"]
    return row


def stored(folder):
    return json.loads(Path(folder, "run.json").read_text())


def first_warning(row):
    return stored(row["run_dir"])["warnings"][0]["message"]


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


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words):
        """Exit code 2 and one message, which has these words."""
        assert self.code == 2, self.err
        assert self.err.count("Error: ") == 1, self.err
        assert all(word in self.err for word in words), self.err
        assert self.out == ""


class Cli:
    def __init__(self):
        self._started = []

    def __call__(self, line, *more, **popen):
        return self.finish(self.start(line, *more, **popen))

    def start(self, line, *more, **popen):
        """`line` is split at spaces, and `more` is not."""
        process = subprocess.Popen(
            [sys.executable, "-m", "spbench", *line.split(), *map(str, more)],
            **{
                "stdin": subprocess.DEVNULL,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.PIPE,
                "text": True,
                # A test runner in the background would hand down an ignored SIGINT.
                "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **popen,
            },
        )
        self._started.append(process)
        return process

    def finish(self, process):
        out, err = process.communicate(timeout=5 * PATIENCE_S)
        assert "Traceback" not in (err or "")
        return Result(process.returncode, out, err)

    def running_child(self, process):
        """The run's process, once it has sent its parent a report or two."""

        def find():
            assert process.poll() is None, process.communicate()
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if child.num_threads() > 2 and child.io_counters().write_count >= 2:
                        return child if child.cmdline()[-1].endswith("child.py") else None
            return None

        return wait_for(find)

    def kill_leftovers(self):
        for process in self._started:
            if process.returncode is None:
                process.kill()
                process.communicate()
