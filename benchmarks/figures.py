"""What the scripts here share: a run that is not stored, and figures against their targets."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import spbench
from spbench._run.execute import measure

LAUNCHER = Path(__file__).resolve().parents[1] / "spbench"


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    target: str | None = None
    holds: bool = True


def row(bench: str = "synthetic_sequential", /, **options: object) -> dict[str, Any]:
    found = measure({"bench": bench, **options}).row
    if found["status"] != "ok":
        raise spbench.SpbenchError(f"{bench} {options}: {found['error']}")
    return found


def wall_s(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], capture_output=True, check=True)
    return time.perf_counter() - start


def report(*every: Callable[[], Iterator[Figure]]) -> int:
    """Prints the groups that the command line names, or all. Returns the exit code."""
    groups = {group.__name__: group for group in every}
    if unknown := set(sys.argv[1:]) - set(groups):
        sys.exit(f"There is no {unknown.pop()}. Choose from: {', '.join(groups)}.")
    missed = False
    for name in sys.argv[1:] or groups:
        for each in groups[name]():
            verdict = f" Target: {each.target}, {'holds' if each.holds else 'MISSED'}."
            print(f"{each.name}: {each.measured}.{verdict if each.target else ''}", flush=True)
            missed |= not each.holds
    return int(missed)
