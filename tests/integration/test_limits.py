"""Small inputs and settings that would fill the memory, each under a cap on memory and time."""

import resource
import struct
import zlib
from pathlib import Path

import pytest
from support import PARALLEL_PPIS, needing, run


@pytest.fixture
def capped(cli):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9))

    return lambda line: cli.as_subprocess(f"exec -json -timeout 60 {line}", preexec_fn=limit)


@pytest.mark.parametrize("bench", [needing("ferret_sequential", "ferret_sequential")])
def test_a_small_png_of_a_huge_picture(capped, bench):
    def chunk(kind, data):
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = chunk(b"IHDR", struct.pack(">2I5B", 30_000, 30_000, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(3751 * 30_000), 1))
    Path("huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))
    result = capped(f"-bench {bench} -input huge.png")
    assert (result.code, "250 million pixels" in result.err) == (2, True)


@pytest.mark.parametrize("bench", ["wordcount_epochs", "grep_epochs -param pattern=a+"])
def test_one_long_word(capped, bench):
    Path("word").write_bytes(b"a" * 20_000_000)
    result = capped(f"-bench {bench} -input word")
    assert (result.code, "limit of 1 MB" in result.err) == (2, True)


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_long_queues_are_cheap_or_refused(cli, ppi):
    result = cli(f"exec -json -bench synthetic_{ppi}_farm -nthreads 64 -queue 1048576 -items 10")
    if ppi in ("ff", "taskflow"):
        assert (result.code, "shorter -queue" in result.err) == (2, True)
    else:
        assert result.rows[0]["peak_rss_mb"] < 300


@pytest.mark.parametrize(
    "flags", ["-queue 1048576 -duration 10", "-batch-size 10000000 -duration 1"]
)
def test_a_looping_input_that_piles_up_is_refused(capped, flags):
    result = capped(f"-bench bzip2_threads_farm {flags}")
    assert (result.code, "Lower -queue or -batch-size" in result.err) == (2, True)


def test_a_timeout_names_the_queues_that_are_still_full():
    (row,) = run("bzip2_threads_farm", queue=5000, duration=0.2, in_memory=True, timeout=1)
    assert (row["status"], "lower -queue" in row["error"]) == ("timeout", True)


def test_a_long_queue_keeps_the_order_across_its_blocks():
    options = {"queue": 20_000, "items": 200_000, "nthreads": 2, "param": {"work_us": 0}}
    (row,) = run("synthetic_threads_pipe-farm", test_result=True, **options)
    assert row["verified"]
