"""The pacer for other programs. Times are only ever checked from below."""

import itertools
import signal
import subprocess
import time
from pathlib import Path

import pytest

import spbench
from spbench._toolchain.compiler import find_compiler


def test_paced_yields_every_item_and_none_early():
    items = spbench.paced(range(30), freq_pattern=("binary", 0.1, 0, 200))
    start = time.monotonic()
    seen = [(item, time.monotonic() - start) for item in items]
    assert [item for item, _ in seen] == list(range(30))
    for item, at_s in seen[1:]:  # ten items in the second half of each period
        assert at_s >= 0.05 * ((item - 1) // 10 + 1) + item / 200


def test_paced_stops_at_its_limits_and_takes_no_item_more():
    numbers = itertools.count()
    assert list(spbench.paced(numbers, 1e6, items=3)) == [0, 1, 2]
    assert list(spbench.paced(numbers, 0.001, duration=5)) == [3]
    assert next(numbers) == 4


def paced_bytes(cli, line, data):
    Path("in").write_bytes(data)
    with Path("in").open("rb") as source, Path("out").open("wb") as sink:
        result = cli.as_subprocess(f"pace -quiet {line}", stdin=source, stdout=sink)
    return result, Path("out").read_bytes()


def test_pace_changes_no_byte(cli):
    data = b"a\r\n\n\xff\0b\rc\n" + b"x" * 200_000 + b"\n" + b"line\n" * 30_000 + b"no end"
    result, copied = paced_bytes(cli, "-frequency 1e6 -arrival poisson", data)
    assert (result.code, result.err, copied) == (0, "", data)
    assert paced_bytes(cli, "-frequency 1e6 -items 4", data)[1] == data[: data.index(b"line")]
    assert paced_bytes(cli, "-frequency 1", b"")[1] == b""


def test_pace_says_when_the_rate_ends_before_the_lines(cli):
    result, copied = paced_bytes(cli, "-freq-pattern decreasing,0.1,0,50", b"1\n" * 9)
    assert (result.code, copied, "stays at 0" in result.err) == (2, b"1\n" * 3, True)


@pytest.mark.parametrize(("rate", "lines"), [(1e6, 3000), (1e-4, 2), (1, 1)])
def test_pace_ends_quietly_when_its_reader_does(cli, rate, lines):
    """While it writes, while it waits for a line's time, and while it waits for a line."""
    process = cli.start(f"pace -quiet -frequency {rate}", stdin=subprocess.PIPE)
    process.stdin.write("line\n" * lines)
    process.stdin.flush()
    assert process.stdout.readline() == "line\n"
    process.stdout.close()
    assert (process.wait(120), process.stderr.read()) == (0, "")
    process.stdin.close()
    process.stderr.close()


def test_ctrl_c_stops_a_long_wait(cli):
    Path("in").write_text("1\n2\n")
    with Path("in").open() as source:
        process = cli.start("pace -quiet -frequency 0.0001", stdin=source)
    assert process.stdout.readline() == "1\n"
    process.send_signal(signal.SIGINT)
    assert cli.finish(process).code == 130


def test_the_header_needs_no_library(cli):
    Path("other.cpp").write_text("#include <spbench/pacer.hpp>\n")
    Path("loop.cpp").write_text(
        """#include <spbench/pacer.hpp>
        int main() {
          spb::Pacer pacer({.shape = spb::Shape::decreasing, .period_s = 0.1, .max = 130});
          int items = 0;
          while (pacer.wait()) ++items;
          return items;
        }"""
    )
    flags = ["-std=c++20", "-Wall", "-Wextra", "-Werror", "-I", cli("version -include").out.strip()]
    subprocess.run([*find_compiler().command, *flags, "loop.cpp", "other.cpp"], check=True)
    assert subprocess.run(["./a.out"], check=False).returncode == 7  # the area is 6.5
