"""Running the `spbench` command, in the test's process or in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import warnings
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil
from support import PATIENCE_S, wait_for

from spbench._catalog.registry import reread_own
from spbench._cli import main
from spbench._toolchain.compiler import forget_compiler


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words):
        """Checks for exit code 2 and one message, which has these words."""
        assert self.code == 2, self.err
        assert self.err.count("Error: ") == 1, self.err
        assert all(word in self.err for word in words), self.err
        assert self.out == ""


def _show_warning(message, *_, **__):
    print(f"Warning: {message}", file=sys.stderr)


class Cli:
    """Each command is a `line`, which is split at spaces, and `more` words, which are not."""

    def __init__(self, capfd):
        self._capfd = capfd
        self._started = []

    def __call__(self, line, *more, env=None, stdin=None):
        """Runs the command in this process, which saves starting Python and importing pandas."""
        with ExitStack() as stack:
            stdin = stdin or stack.enter_context(Path(os.devnull).open())
            words = ["spbench", *line.split(), *map(str, more)]
            stack.enter_context(mock.patch.multiple(sys, argv=words, stdin=stdin))
            if env is not None:
                stack.enter_context(mock.patch.dict(os.environ, dict(env), clear=True))
                forget_compiler()
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = _show_warning
            reread_own()
            self._capfd.readouterr()
            code = main._run()
        return Result(code, *self._capfd.readouterr())

    def as_subprocess(self, line, *more, **popen):
        return self.finish(self.start(line, *more, **popen))

    def start(self, line, *more, **popen):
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
