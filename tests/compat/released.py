"""Reads the files that each release left, and checks that nothing in them has been lost."""

import json
import math
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
RELEASES = sorted(each for each in HERE.glob("release-*") if each.is_dir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda each: each.name)

# The committed files have this folder in place of the one in which they were made.
MADE_IN = "/data"


def read(file):
    return json.loads(file.read_text())


def cases(name):
    """Each release with each key of one of its JSON files, as parameters of a test."""
    return [
        pytest.param(release, key, id=f"{release.name}-{key}")
        for release in RELEASES
        for key in read(release / name)
    ]


def command(line, *more, home=None, cwd=None, code=0):
    """Runs spbench, checks its exit code, and returns its standard output."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "spbench", *shlex.split(line), *map(str, more)],
        env=os.environ | ({"SPBENCH_HOME": str(home)} if home else {}),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == code, f"spbench {line} exited with {done.returncode}\n{done.stderr}"
    return done.stdout


def json_lines(line, *more, **options):
    return [json.loads(each) for each in command(line, *more, "-json", **options).splitlines()]


def copy_own(release, home):
    """Copies the release's spbench-own/ and its input files into `home`, and returns `home`."""
    shutil.copytree(release / "home", home, dirs_exist_ok=True)
    inputs = home / "spbench-own" / "inputs.yaml"
    inputs.write_text(inputs.read_text().replace(f"{MADE_IN}/", f"{home}/"))
    return home


def install_own(release):
    """Makes a copy that always has the same path and file times, so that it is built only once."""
    home = HERE.parents[1] / "build" / "compat" / release.name
    shutil.rmtree(home, ignore_errors=True)
    return copy_own(release, home)


def differences(released, current, may_grow=True, where=""):
    """Yields a line for each value of the release that is missing or different now.

    With `may_grow`, a mapping may have new keys. A list must keep its length and its order.
    """
    if isinstance(released, dict) and isinstance(current, dict):
        for key, value in released.items():
            if key in current:
                yield from differences(value, current[key], may_grow, f"{where}/{key}")
            else:
                yield f"{where}/{key} is gone"
        if not may_grow:
            yield from (f"{where}/{key} is new" for key in current if key not in released)
    elif isinstance(released, list) and isinstance(current, list):
        if len(released) != len(current):
            yield f"{where} had {len(released)} members, and has {len(current)}"
        else:
            for place, pair in enumerate(zip(released, current, strict=True)):
                yield from differences(*pair, may_grow, f"{where}/{place}")
    elif not _is_same(released, current):
        yield f"{where} was {released!r}, and is {current!r}"


def _is_same(released, current):
    if isinstance(released, float) and isinstance(current, float):
        # The last digits of a statistic depend on the processor and on SciPy's version.
        return math.isclose(released, current, rel_tol=1e-9)
    return released == current and isinstance(released, bool) == isinstance(current, bool)


def assert_kept(released, current, may_grow=True):
    assert released, "the release recorded nothing to compare with"
    found = list(differences(released, current, may_grow))
    assert not found, "\n".join([f"{len(found)} differences from the release:", *found[:30]])


def assert_columns_kept(released, current, only_at_end=False):
    """Each argument maps the names of the columns, in order, to their dtypes."""
    assert_kept(released, current)
    order = list(current)[: len(released)] if only_at_end else [x for x in current if x in released]
    assert order == list(released), f"the order of the columns has changed: {list(current)}"
