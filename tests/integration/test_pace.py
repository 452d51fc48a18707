"""The pacer for other programs. Times are only ever checked from below."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import spbench
from spbench._toolchain.compiler import find_compiler

# A busy machine may hold any stream up, so a test that is about something else allows the warning.
MAY_BE_LATE = pytest.mark.filterwarnings("ignore:The rate was not held")


def other_messages(err):
    return [line for line in err.splitlines() if "The rate was not held" not in line]


@MAY_BE_LATE
def test_paced_yields_every_item_and_none_early():
    items = spbench.paced(range(30), freq_pattern=("binary", 0.1, 0, 200))
    start = time.monotonic()
    seen = [(item, time.monotonic() - start) for item in items]
    assert [item for item, _ in seen] == list(range(30))
    for item, at_s in seen[1:]:  # ten items in the second half of each period
        assert at_s >= 0.05 * ((item - 1) // 10 + 1) + item / 200


@MAY_BE_LATE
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
    assert (result.code, other_messages(result.err), copied) == (0, [], data)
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
    assert (process.wait(120), other_messages(process.stderr.read())) == (0, [])
    process.stdin.close()
    process.stderr.close()


def test_pace_is_silent_when_no_line_is_late(cli):
    """The second line is not due within the duration."""
    result, copied = paced_bytes(cli, "-frequency 0.001 -duration 5", b"1\n2\n")
    assert (result.code, result.err, copied) == (0, "", b"1\n")


@pytest.mark.parametrize("arrival", ["fixed", "closed"])
def test_pace_says_that_its_reader_was_slow(cli, arrival):
    Path("in").write_text(f"{'x' * 999}\n" * 50_000)
    with Path("in").open() as source:
        line = f"pace -quiet -frequency 25000 -duration 2 -arrival {arrival}"
        process = cli.start(line, stdin=source)
    first = os.read(process.stdout.fileno(), 1000)
    time.sleep(2.1)
    result = cli.finish(process)
    lines = (len(first) + len(result.out)) // 1000
    assert (result.code, "The reader was the slow side" in result.err) == (0, True)
    assert f"{lines:,} of the 50,000 lines that were due" in result.err


def test_pace_says_that_its_input_was_slow(cli):
    process = cli.start("pace -quiet -frequency 100 -duration 1", stdin=subprocess.PIPE)
    process.stdin.write("line\n")
    process.stdin.flush()
    assert process.wait(120) == 0
    said = cli.finish(process).err
    assert ("1 of the 100 lines" in said, "The input was the slow side" in said) == (True, True)


def test_paced_warns_of_the_slow_side():
    def slowly(items):
        for item in items:
            yield item
            time.sleep(0.5)

    with pytest.warns(UserWarning, match="2 of the 3 items .* The iterable was the slow side"):
        list(spbench.paced(slowly(range(3)), 100))
    with pytest.warns(UserWarning, match="1 of the 40 items .* The loop's body was the slow side"):
        list(slowly(spbench.paced(itertools.count(), 100, duration=0.4)))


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


def test_a_daemon_thread_may_be_waiting_when_python_exits():
    script = """
import threading, time, spbench
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)  # The thread wakes while Python is shutting down.
slow, items = Slow(), spbench.paced(range(10**6), frequency=50)
next(items)
threading.Thread(target=list, args=[items], daemon=True).start()
time.sleep(0.1)
print("done")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (0, b"done\n")
