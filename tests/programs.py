"""Small programs for spbench to measure, and what tests ask of their runs."""

import sys
from pathlib import Path
from textwrap import dedent

import psutil
from support import is_gone, run

SPBENCH = (sys.executable, "-m", "spbench")


def script(text, name="program.py"):
    """Writes a Python program, which has `os`, `socket`, `sys` and `time`. Returns its command."""
    Path(name).write_text("import os, socket, sys, time\n" + dedent(text))
    return [sys.executable, "-Su", name]


def measured(program, **options):
    (row,) = run(None, program=program, **options)
    return row


def measured_ok(program, **options):
    row = measured(program, **options)
    assert row["status"] == "ok", row["error"]
    return row


def left_behind():
    """The processes that were started in the test's own folder, and are still there."""
    here, own = str(Path.cwd()), psutil.Process()
    found = psutil.process_iter(["cwd", "cmdline"])
    return [
        x.info["cmdline"] for x in found if x.info["cwd"] == here and x != own and not is_gone(x)
    ]
