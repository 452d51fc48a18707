"""What the scripts here share: a run that is not stored, and figures against their targets."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import spbench
from spbench._experiments.sweep import measure
from spbench._toolchain.compiler import find_compiler

LAUNCHER = Path(__file__).resolve().parents[2] / "spbench"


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


def _throughput(**options: object) -> float:
    return float(row(**options)["throughput"])


def throughput(bench: str, /, **options: object) -> partial[float]:
    return partial(_throughput, bench=bench, **options)


def in_turn(rounds: int, **runs: Callable[[], float]) -> dict[str, list[float]]:
    """What each gave. They alternate, so that a machine that drifts treats them alike."""
    found = [[run() for run in runs.values()] for _ in range(rounds)]
    return {name: [each[place] for each in found] for place, name in enumerate(runs)}


def ratio_of(name: str, ours: Sequence[float], base: Sequence[float], least: float = 0) -> Figure:
    ratios = [one / other for one, other in zip(ours, base, strict=True)]
    measured = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}): "
    measured += f"{median(ours):,.0f} against {median(base):,.0f}"
    return Figure(name, measured, str(least) if least else None, median(ratios) >= least)


def near(name: str, found_ms: float, theory_ms: float, tolerance: float) -> Figure:
    error = found_ms / theory_ms - 1
    measured = f"{error:+.1%} ({found_ms:.4g} ms against {theory_ms:.4g})"
    return Figure(name, measured, f"within {tolerance:.0%}", abs(error) <= tolerance)


@contextmanager
def program(source: str, *flags: str) -> Iterator[Callable[..., float]]:
    """Builds a file of this folder as the plug-ins are. Yields what runs it for its figure."""
    compiler, csrc = find_compiler(), LAUNCHER.parent / "csrc"
    with tempfile.TemporaryDirectory() as folder:
        command = [
            *compiler.command,
            *compiler.flags,
            "-std=c++20",
            f"-I{csrc}",
            f"-I{csrc}/include",
        ]
        subprocess.run(
            [*command, Path(__file__).with_name(source), *flags, "-o", f"{folder}/program"],
            check=True,
        )
        yield lambda *words: float(subprocess.check_output([f"{folder}/program", *map(str, words)]))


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
