"""Runs clang-tidy on all C++ sources and tests that can be built here. .ci/run calls it.

It checks the build's own translation units. Most are several files joined, which is what keeps
this to minutes: the time goes into the headers of the standard library, pybind11 and GoogleTest.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spbench._build.builder import build_folder
from spbench._build.compiler import find_compiler
from spbench._machine.hardware import usable_cores

ROOT = Path(__file__).resolve().parents[1]


def units(folder: Path, containing: str = "") -> list[tuple[Path, str]]:
    commands = json.loads((folder / "compile_commands.json").read_bytes())
    return [(folder, each["file"]) for each in commands if containing in each["file"]]


def check(unit: tuple[Path, str]) -> bool:
    folder, file = unit
    command = [
        "clang-tidy",
        "--quiet",
        f"--config-file={ROOT / '.clang-tidy'}",
        f"-p={folder}",
        file,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    every = units(ROOT / "build/tests", "native_tests") + units(build_folder(find_compiler()))
    with ThreadPoolExecutor(usable_cores()) as pool:
        passed = list(pool.map(check, every))
    print(f"clang-tidy: {sum(passed)} of {len(every)} translation units are clean")
    sys.exit(not all(passed))
