"""Runs clang-tidy on all C++ sources and tests that can be built here. .ci/run calls it.

It checks the build's own translation units. Most are several files joined, which is what keeps
this to minutes: the time goes into the headers of the standard library, pybind11 and GoogleTest.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spbench._toolchain.builder import build_folder
from spbench._toolchain.compiler import find_compiler
from spbench._toolchain.libraries import find_library
from spbench._toolchain.library_list import known_libraries
from spbench._util.hardware import usable_cores

ROOT = Path(__file__).resolve().parents[1]


# Sources in SPBench's style keep to its ways, which is their purpose.
_PLAIN_STYLE = "-misc-use-anonymous-namespace,-misc-use-internal-linkage"
_CLASSIC_STYLE = (
    f"{_PLAIN_STYLE},-modernize-*,-bugprone-throwing-static-initialization,"
    "-readability-container-contains"
)


def units(folder: Path, containing: str = "") -> list[list[str]]:
    commands = json.loads((folder / "compile_commands.json").read_bytes())
    return [[f"-p={folder}", each["file"]] for each in commands if containing in each["file"]]


def loose_units() -> Iterator[list[str]]:
    """What is built only as a user's own plug-in, or with one."""
    compiler = find_compiler()
    found = {name: find_library(each, compiler) for name, each in known_libraries().items()}
    folders = (
        "csrc",
        "csrc/include",
        "csrc/classic",
        "csrc/classic/old_tbb",
        "tests/classic/libs/my-queue",
    )
    flags = [
        *("--", "-std=c++20", "-DQUEUE_SIZE=2", *(f"-I{ROOT / each}" for each in folders)),
        # For GCC's omp.h, which has an attribute that Clang does not.
        *("-D__malloc__(x)=", *(f"-idirafter{each}" for each in compiler.include_dirs)),
        *(option for each in found.values() if each for option in each.options),
    ]
    for pattern, checks in (
        ("csrc/classic/runtime/*.cpp", ""),
        ("scripts/measure/**/*.cpp", ""),
        ("csrc/templates/*.cpp", _PLAIN_STYLE),
        ("examples/**/*.cpp", _PLAIN_STYLE),
        ("tests/classic/**/*.cpp", _CLASSIC_STYLE),
    ):
        for file in sorted(ROOT.glob(pattern)):
            if found["fastflow"] or "<ff/" not in file.read_text("utf-8"):
                yield [f"--checks={checks}", str(file), *flags]


def check(unit: list[str]) -> bool:
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *unit]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    every = units(ROOT / "build/tests", "native_tests") + units(build_folder(find_compiler()))
    every += loose_units()
    with ThreadPoolExecutor(usable_cores()) as pool:
        passed = list(pool.map(check, every))
    print(f"clang-tidy: {sum(passed)} of {len(every)} translation units are clean")
    sys.exit(not all(passed))
