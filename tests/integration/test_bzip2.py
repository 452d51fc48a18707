"""bzip2 against Python's bz2 module, xxHash and pbzip2."""

import bz2
import random
import shutil
import subprocess
from pathlib import Path

import pytest
import xxhash
from support import PPIS, run, run_ok

import spbench
from spbench._inputs.generators.text import generate_text

TEXT = generate_text(2_000_000)
FARM = "bzip2_threads_farm"


def in_pieces(data):
    return b"".join(bz2.compress(data[at : at + 900_000]) for at in range(0, len(data), 900_000))


def decompress(packed, bench=FARM, **options):
    Path("in.bz2").write_bytes(packed)
    return run_ok(bench, input="in.bz2", d=True, output="out", nthreads=2, test=True, **options)


@pytest.mark.parametrize("ppi", PPIS)
def test_every_benchmark_writes_the_same_streams(ppi):
    Path("in").write_bytes(TEXT)
    expected = in_pieces(TEXT)
    for row in run(None, app="bzip2", ppi=ppi, input="in", nthreads=2, output="out/"):
        assert Path(row["output"]).read_bytes() == expected
        assert row["digest"] == xxhash.xxh64_hexdigest(expected)
        assert (row["items"], row["bytes_in"]) == (3, len(TEXT))


@pytest.mark.parametrize("size", [1, 899_999, 900_000, 900_001])
def test_sizes_around_an_item_go_there_and_back(size):
    data = random.Random(size).randbytes(size)
    Path("in").write_bytes(data)
    row = run_ok(FARM, input="in", output="packed", in_memory=True, batch=2, test=True)
    assert Path("packed").read_bytes() == in_pieces(data)
    assert decompress(Path("packed").read_bytes())["items"] == row["items"] == -(-size // 900_000)
    assert Path("out").read_bytes() == data


def test_the_input_loops():
    Path("in").write_bytes(b"abc")
    row = run_ok(FARM, input="in", items=7, batch=3, output="out", test=True)
    assert bz2.decompress(Path("out").read_bytes()) == b"abc" * 7
    assert row["bytes_in"] == 21


@pytest.mark.parametrize("in_memory", [False, True])
def test_one_stream_is_cut_at_its_blocks(in_memory):
    packed = bz2.compress(TEXT, 1)
    row = decompress(packed, in_memory=in_memory, batch=2)
    assert Path("out").read_bytes() == TEXT
    assert (row["items"], row["bytes_in"]) == (21, len(packed))
    assert row["digest"] == xxhash.xxh64_hexdigest(TEXT)


@pytest.mark.parametrize("items", [1, 2, 3, 4, 5, 6, 27])
def test_a_run_may_stop_or_loop_inside_a_stream(items):
    decompress(bz2.compress(TEXT[:500_000], 1), items=items)
    written = Path("out").read_bytes()
    assert (TEXT[:500_000] * 5).startswith(written)
    assert len(written) // 500_000 == items // 6  # The stream has five full blocks and a short one.
    assert len(written) % 500_000 == pytest.approx(items % 6 * 100_000, abs=2000)


def test_streams_of_any_kind_in_a_row():
    parts = [
        (b"", 9),
        (TEXT[:450_000], 1),
        (b"x", 5),
        (b"", 1),
        (bytes(60_000_000), 9),
        (TEXT[:33], 2),
    ]
    row = decompress(b"".join(bz2.compress(data, level) for data, level in parts))
    assert row["digest"] == xxhash.xxh64_hexdigest(b"".join(data for data, _ in parts))


def test_digests_of_every_short_length_are_xxh64():
    for size in (0, 3, 4, 15, 31, 32, 45, 64):
        data = TEXT[:size]
        packed = b"".join(bz2.compress(data[at : at + 13]) for at in range(0, size + 1, 13))
        Path("in.bz2").write_bytes(packed)
        assert run_ok("bzip2_sequential", input="in.bz2", d=True)[
            "digest"
        ] == xxhash.xxh64_hexdigest(data)


@pytest.mark.parametrize("mark", [0x314159265359, 0x177245385090])
def test_a_mark_inside_a_block_does_not_cut_it(mark):
    # A block's header has a bitmap of the bytes that it uses, so these bytes spell the mark there.
    used = [byte for byte in range(48) if mark >> (47 - byte) & 1]
    draw = random.Random(1)
    data = b"".join(bytes(draw.sample(used, len(used))) for _ in range(20_000))
    packed = bz2.compress(data, 1)
    assert f"{int.from_bytes(packed):b}".count(f"{mark:048b}") >= 4
    decompress(packed)
    assert Path("out").read_bytes() == data


def _flip(packed, at):
    return packed[:at] + bytes([packed[at] ^ 0x10]) + packed[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda packed: TEXT[:100], "not a bzip2 file"),
        (lambda packed: packed[:3], "truncated"),
        (lambda packed: packed[: len(packed) // 2], "truncated"),
        (lambda packed: packed[:-1], "truncated"),
        (lambda packed: packed + b"BZh9", "truncated"),
        (lambda packed: packed[:9000] + packed, "corrupt"),
        (lambda packed: _flip(packed, 5), "corrupt"),
        (lambda packed: _flip(packed, len(packed) // 2), "corrupt"),
        (lambda packed: _flip(packed, len(packed) - 3), "corrupt"),
    ],
)
def test_damaged_input_gets_one_message_and_no_result(cli, damage, words):
    Path("bad.bz2").write_bytes(damage(bz2.compress(TEXT[:450_000], 1)))
    Path("out").write_text("the last good output")
    result = cli("exec -bench bzip2_threads_* -d -input bad.bz2 -output out -repeat 2 -json")
    result.refused("bad.bz2", words)
    assert Path("out").read_text() == "the last good output"
    assert not Path("results").exists() or spbench.load()["throughput"].isna().all()


def test_the_wikipedia_dump_decompresses(mirror):
    (dump,) = mirror.glob("piskvorky/**/enwiki*.bz2")
    row = run_ok(FARM, input=dump, d=True, nthreads=2, test=True)
    assert row["digest"] == xxhash.xxh64_hexdigest(bz2.decompress(dump.read_bytes()))
    assert run_ok(FARM, input="small", d=True, nthreads=2)["digest"] == row["digest"]


@pytest.mark.skipif(not shutil.which("pbzip2"), reason="needs pbzip2")
def test_the_bytes_are_pbzip2s():
    Path("in").write_bytes(TEXT)
    run_ok(FARM, input="in", output="ours", nthreads=2)
    subprocess.run(["pbzip2", "-9", "-p2", "in"], check=True)
    assert Path("ours").read_bytes() == Path("in.bz2").read_bytes()


def test_the_papers_command(cli, mirror):
    result = cli(
        "exec -bench bzip2_tbb_farm -input large -nthreads 2 -latency -throughput -in-memory"
    )
    assert result.code == 0
    (row,) = spbench.load().itertuples()
    assert (row.status, row.items, row.bytes_in) == ("ok", 217, 32 * 6_089_746)
    assert "bzip2_tbb_farm" in result.out


@pytest.mark.parametrize("size", [7000, 450_000])
@pytest.mark.parametrize("rest", [bytes(5000), b"\n", b"rubbish"], ids=len)
def test_what_follows_the_last_stream_is_passed_over_with_a_warning(size, rest):
    Path("padded.bz2").write_bytes(bz2.compress(TEXT[:size], 1) + rest)
    row = run_ok("bzip2_threads_farm", d=True, input="padded.bz2", output="out", test=True)
    assert Path("out").read_bytes() == TEXT[:size]
    assert "trailing_data" in row["warnings"]
    run_ok("bzip2_sequential", d=True, input="padded.bz2", items=11, test=True)
