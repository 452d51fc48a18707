"""ferret against a linear program, on folders as users have them, and on the real photos."""

import os
import re
import shutil
import struct
from pathlib import Path

import accuracy
import numpy as np
import pandas as pd
import pytest
import xxhash
from PIL import Image
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from support import first_warning, run_ok

from spbench._execution import job

FERRET = "ferret_sequential"


@pytest.fixture(autouse=True)
def _own_indexes(monkeypatch, tmp_path):
    monkeypatch.setattr(job, "cache_folder", lambda _: tmp_path / "indexes")


@pytest.fixture
def photos():
    Path("photos").mkdir()
    for each in sorted(accuracy.prepared("ferret", "collages").iterdir())[:6]:
        shutil.copy(each, "photos")
    return Path("photos")


def search(queries="photos", corpus="photos", **param):
    row = run_ok(FERRET, input=queries, output="out.csv", param={"corpus": corpus, **param})
    return row, pd.read_csv("out.csv", encoding_errors="surrogateescape")


def index_built_by(row):
    log = Path(row["run_dir"], "log.txt")
    found = re.search(r"Built the index (.*\.index)", log.read_text()) if log.exists() else None
    return Path(found[1]) if found else None


def signatures_in(index):
    data, at = index.read_bytes(), 16
    while at < len(data):
        (regions,) = struct.unpack_from("<Q", data, at)
        yield np.frombuffer(data, "<f4", 15 * regions, at + 8).reshape(-1, 15).astype(float)
        at += 16 + 60 * regions


def least_work(one, other):
    rows, columns = np.eye(len(one)), np.eye(len(other))
    moved = np.vstack([np.repeat(rows, len(other), 1), np.tile(columns, len(one))])
    weights = np.concatenate([each[:, 0] / each[:, 0].sum() for each in (one, other)])
    return linprog(cdist(one[:, 1:], other[:, 1:]).ravel(), A_eq=moved[1:], b_eq=weights[1:]).fun


def test_distances_are_the_optimum_of_the_transport_problem(photos):
    for seed in (1, 2):  # with the most regions that the parameters allow
        tiles = np.random.default_rng(seed).integers(0, 256, (12, 12, 3), np.uint8)
        Image.fromarray(tiles).resize((128, 128), Image.Resampling.NEAREST).save(
            photos / f"tiles{seed}.png"
        )
    row, table = search(complexity=10000)
    names = sorted(each.name for each in photos.iterdir())
    signatures = dict(zip(names, signatures_in(index_built_by(row)), strict=True))
    assert len(signatures["tiles1.png"]) > 140
    assert len(table) == 8 * 8
    for each in table.query("query >= photo").itertuples():
        exact = least_work(signatures[each.query], signatures[each.photo])
        assert each.distance == pytest.approx(exact, rel=1e-4, abs=1e-6)
    for query, results in table.groupby("query"):
        assert list(results["rank"]) == list(range(1, 9))
        assert results["distance"].is_monotonic_increasing
        assert results["photo"].iloc[0] == query


def test_the_digest_adds_up_the_hashes_of_each_querys_lines():
    row = run_ok("ferret_tbb_farm", nthreads=2, items=11, output="out", param={"top_k": 3})
    lines = Path("out").read_bytes().splitlines(keepends=True)[1:]
    hashes = [xxhash.xxh64_intdigest(b"".join(lines[at : at + 3])) for at in range(0, 33, 3)]
    assert (len(lines), row["digest"]) == (33, f"{sum(hashes) % 2**64:016x}")


def test_a_folder_as_users_have_it(photos):
    whole = (photos / "collage-00.jpg").read_bytes()
    (photos / "deep/er").mkdir(parents=True)
    (photos / "collage-01.jpg").rename(photos / "deep/er/IMG, 1.JPG")
    (photos / os.fsdecode(b"caf\xe9")).write_bytes(whole + b"\xff\xda a film may follow a photo")
    Image.open(photos / "collage-02.jpg").convert("L").resize((33, 501)).save(photos / "grey.png")
    Image.open(photos / "collage-03.jpg").rotate(90).save(photos / "steps.jpg", progressive=True)
    for colour in ("black", "white"):
        Image.new("RGBA", (1, 1), colour).save(photos / f"{colour}.png")
    faults = {
        ".hidden.jpg": whole,
        "notes.txt": b"hello",
        "empty.jpg": b"",
        "cut.jpg": whole[: len(whole) // 2],
        "cut.png": (photos / "grey.png").read_bytes()[:-200],
    }
    for name, contents in faults.items():
        (photos / name).write_bytes(contents)
    (photos / "dangling.jpg").symlink_to("nowhere")
    (photos / "deep/loop").symlink_to("..")
    os.mkfifo(photos / "pipe")

    for _ in ("building the index", "reading it"):
        row, table = search()
        assert (row["items"], row["skipped_files"]) == (11, 8)
        log = Path(row["run_dir"], "log.txt").read_text()
        assert all(f"/{name}: " in log for name in (*faults, "dangling.jpg", "loop", "pipe"))
    assert "8 files were not used" in first_warning(row)
    first = table.query("rank == 1")
    assert list(first["query"]) == list(first["photo"])  # even of two that are the same photo
    assert "deep/er/IMG, 1.JPG" in set(first["query"])
    assert (table.groupby("query").size() == 10).all()
    (photos / "notes.txt").write_text("no photo has changed")
    row, table = search(top_k=1)
    assert list(table["query"]) == list(table["photo"])
    assert "index" not in row["warnings"]


def test_a_query_unlike_the_corpus_still_has_its_results(photos):
    Image.new("RGB", (50, 50), "lime").save("plain.png")
    _, table = search("plain.png", top_k=2, slot_width=0.001)
    assert list(table["query"]) == ["plain.png"] * 2


def test_the_index_is_built_once_and_again_if_stale_or_damaged(photos):
    first, _ = search()
    index = index_built_by(first)
    again, _ = search()
    assert (index_built_by(again), again["digest"]) == (None, first["digest"])
    assert "index" not in first["warnings"] + again["warnings"]

    good = index.read_bytes()
    for damaged in (b"", good[:-9], good[:99] + bytes([good[99] ^ 1]) + good[100:]):
        index.write_bytes(damaged)
        row, _ = search()
        assert f"{index} of {photos.absolute()} was damaged" in first_warning(row)
        assert (row["digest"], index.read_bytes()) == (first["digest"], good)

    victim = photos / "collage-00.jpg"  # another photo of the same size and date
    before = victim.stat()
    Image.new("RGB", (9, 9), "red").save(victim)
    os.truncate(victim, before.st_size)
    os.utime(victim, ns=(before.st_atime_ns, before.st_mtime_ns))
    row, table = search()
    assert "was stale" in first_warning(row)
    assert table.query("rank == 1")["distance"].max() == 0

    index.unlink()
    index.mkdir()
    assert "index_not_saved" in search()[0]["warnings"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-input empty", "empty has no photo"),
        ("-input junk", "a.jpg (not an image"),
        ("-param corpus=junk", "junk has no photo to search"),
        ("-input photos -output photos/collage-00.jpg", "a part of it"),
        ("-param corpus=photos -output photos/collage-00.jpg", "a part of it"),
    ],
)
@pytest.mark.usefixtures("photos")
def test_bad_folders_are_refused(cli, line, words):
    Path("empty").mkdir()
    Path("junk").mkdir()
    Path("junk/a.jpg").write_text("not a photo")
    corpus = "" if "corpus" in line else "-param corpus=collages"
    cli(f"exec -bench {FERRET} {line} {corpus}").refused(words)


def test_photos_that_cannot_fit_are_refused_before_one_is_read(cli):
    Path("many").mkdir()
    for number in range(12_000):  # 1,180 MB of thumbnails, if they were photos
        Path(f"many/{number}").write_bytes(b"\x89PNG\r\n\x1a\n")
    line = f"exec -bench {FERRET} -input many -param corpus=collages -in-memory -executor"
    cli(line, "prlimit --as=1100000000").refused("many", "without -in-memory")


@pytest.mark.usefixtures("mirror")
def test_a_sample_of_the_real_photos():
    """scripts/measure/accuracy.py takes all."""
    hashed, exhaustive = (
        accuracy.table("ferret", "medium", exhaustive=each)[0] for each in (False, True)
    )
    assert accuracy.same_class_share(hashed) >= 0.35
    assert 0.8 <= accuracy.kept_share(hashed, exhaustive) < 1
