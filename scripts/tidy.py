"""Runs clang-tidy on all C++ sources and tests that can be built here. It needs no build.

Most of clang-tidy's time goes into the headers of the standard library, pybind11 and GoogleTest, so
the files are pasted together into a few units. Each file is checked once, and a finding is
reported at its place in the original file. Arguments choose units by name.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import sched_getaffinity
from pathlib import Path

from spbench._catalog.built_in import built_in
from spbench._toolchain.cmake_input import plugin_list
from spbench._toolchain.compiler import find_compiler

ROOT = Path(__file__).resolve().parents[1]

# Sources in SPBench's style keep to its ways, which is their purpose.
_PLAIN_STYLE = "-misc-use-anonymous-namespace,-misc-use-internal-linkage"
_CLASSIC_STYLE = (
    f"{_PLAIN_STYLE},-modernize-*,-bugprone-throwing-static-initialization,"
    "-readability-container-contains"
)
_WARNINGS = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror")
_INCLUDE_FOLDERS = (
    "csrc",
    "csrc/include",
    "csrc/classic",
    "csrc/classic/old_tbb",
    "examples/repository/include",
    "tests/cpp",
    "tests/classic/libs/my-queue",
)
# Every plug-in defines these through SPB_APPLICATION or SPB_PPI, so each file's get a number.
_ENTRY_POINTS = ("SpbApplicationMaker", "spb_application_v1", "spb_ppi_v1", "spb_wire_v1")


@dataclass(frozen=True)
class Unit:
    name: str
    files: Sequence[Path]
    checks: str = ""
    flags: Sequence[str] = ()
    # Files in the users' style reuse global names, so each goes into a namespace of its own.
    in_namespaces: bool = False


def units(buildable: set[Path]) -> list[Unit]:
    """The slowest come first. `buildable` has the sources whose libraries are installed."""
    has_fastflow = ROOT / "csrc/ppis/ff/chain.cpp" in buildable

    def find(*patterns: str) -> list[Path]:
        files = sorted(file for each in patterns for file in ROOT.glob(f"{each}/**/*.cpp"))
        return [file for file in files if has_fastflow or "<ff/" not in file.read_text("utf-8")]

    return [
        Unit("apps", [file for file in find("csrc/apps") if file in buildable]),
        Unit("tests", find("tests/cpp"), flags=_WARNINGS),
        Unit("ppis", [file for file in find("csrc/ppis") if file in buildable]),
        Unit("harness", find("csrc/harness", "csrc/bindings", "csrc/classic")),
        Unit("templates", find("csrc/templates", "examples"), _PLAIN_STYLE, in_namespaces=True),
        Unit("classic", find("tests/classic"), _CLASSIC_STYLE, in_namespaces=True),
        *(Unit(file.stem, [file]) for file in find("scripts")),
    ]


def pasted(unit: Unit) -> Iterator[tuple[str, str]]:
    """Yields each line of the joined unit, with the file and line that it came from."""
    included: set[str] = set()
    for number, file in enumerate(unit.files):
        lines = [(x, f"{file}:{n}") for n, x in enumerate(file.read_text("utf-8").split("\n"), 1)]
        lines = [each for each in lines if each[0] not in included]
        includes = [each for each in lines if each[0].startswith("#include")]
        included.update(text for text, _ in includes)
        start = f"{file}:1"
        if unit.in_namespaces:
            body = [each for each in lines if each not in includes]
            lines = [*includes, (f"namespace file{number} {{", start), *body, ("}", start)]
        yield from ((f"#define {name} {name}{number}  // NOLINT", start) for name in _ENTRY_POINTS)
        yield from lines
        yield from ((f"#undef {name}", start) for name in _ENTRY_POINTS)


def check(unit: Unit, flags: Sequence[str]) -> bool:
    lines, places = zip(*pasted(unit), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / f"{unit.name}.cpp"
        source.write_text("\n".join(lines) + "\n", "utf-8")
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"--checks={unit.checks}"]
        command = ["clang-tidy", *options, str(source), "--", *flags, *unit.flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        position = re.compile(rf"{re.escape(str(source))}:(\d+)")
        print(position.sub(lambda x: places[int(x[1]) - 1], done.stdout or done.stderr), flush=True)
    return done.returncode == 0


def main(names: Sequence[str]) -> bool:
    compiler = find_compiler()
    plugins = plugin_list(compiler, built_in().plugins())

    def listed(keyword: str) -> list[str]:
        lines = "".join(re.findall(rf"^  {keyword} .*", plugins, re.MULTILINE))
        return list(dict.fromkeys(re.findall(r"\[==\[(.*?)\]==\]", lines)))

    flags = [
        *("-std=c++20", "-DQUEUE_SIZE=2", *(f"-I{ROOT / each}" for each in _INCLUDE_FOLDERS)),
        # For GCC's omp.h, which has an attribute that Clang does not.
        *("-D__malloc__(x)=", *(f"-idirafter{each}" for each in compiler.include_dirs)),
        *listed("OPTIONS"),
    ]
    every = units({Path(each).resolve() for each in listed("SOURCES")})
    chosen = [each for each in every if each.files and (each.name in names or not names)]
    with ThreadPoolExecutor(len(sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda unit: check(unit, flags), chosen))
    files = sum(len(each.files) for each in chosen)
    print(f"clang-tidy: {sum(passed)} of {len(chosen)} units are clean ({files} files)")
    return bool(passed) and all(passed)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
