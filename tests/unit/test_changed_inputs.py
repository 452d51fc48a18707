"""Inputs that change while a command runs, and the hash of a run's inputs."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest
from campaigns import write
from fake_backend import ends_well, fails, reports
from matplotlib.figure import Figure
from support import run, run_ok, stored

import spbench
from spbench._execution import file_hashes
from spbench._execution.file_hashes import Signature
from spbench._experiments import paired
from spbench._results.read import read_rows
from spbench._ui.run_report import RunReport

WORDS = "wordcount_sequential"


@pytest.fixture(autouse=True)
def _inputs(monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
    write("one two", "in.txt")
    Path("photos/a").mkdir(parents=True)
    write("first", "photos/a/1.jpg")
    write("second", "photos/a.jpg")


@pytest.fixture
def after_first_run(monkeypatch):
    """Calls the given function once, after the first run has been checked and stored."""
    steps, recorded = [], RunReport.recorded

    def record_and_step(report, record):
        recorded(report, record)
        while steps:
            steps.pop()()

    monkeypatch.setattr(RunReport, "recorded", record_and_step)
    return steps.append


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are read to be hashed. No file counts as just written."""
    names, sha256 = [], file_hashes._sha256
    monkeypatch.setattr(file_hashes, "_sha256", lambda x: names.append(x.name) or sha256(x))
    monkeypatch.setattr(Signature, "is_settled", lambda _: True)
    return names


def overwrite(_outcome=None):
    """Keeps the inode, the size and the mtime."""
    before = Path("in.txt").stat()
    write("one one", "in.txt")
    os.utime("in.txt", ns=(before.st_atime_ns, before.st_mtime_ns))


def replace(_outcome=None, text="six ten"):
    write(text, "new.txt")
    Path("new.txt").replace("in.txt")


def remove(_outcome=None):
    Path("in.txt").unlink()


def make_a_pipe(_outcome=None):
    remove()
    os.mkfifo("in.txt")


def statuses(rows):
    return [row["status"] for row in rows]


@pytest.mark.parametrize("change", [overwrite, replace, remove, make_a_pipe])
def test_a_change_during_a_run_fails_it_and_the_later_ones(cli, backend, change):
    backend.script = [ends_well, change]
    result = cli(f"exec -bench {WORDS} -input in.txt -repeat 3 -json")
    assert (result.code, statuses(result.rows)) == (1, ["ok", "failed", "failed"])
    _, during, after = (row["error"] for row in result.rows)
    assert ("during the run" in during, "the run was not made" in after) == (True, True)
    assert result.err.count(f"the input file {Path('in.txt').absolute()} was") == 2
    assert list(spbench.summarize(spbench.load(), "throughput").runs) == [1]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (overwrite, "failed"),
        (replace, "failed"),
        (Path("in.txt").touch, "ok"),
        (lambda: replace(text="one two"), "ok"),
    ],
)
def test_between_runs_only_other_bytes_are_a_change(after_first_run, change, status):
    after_first_run(change)
    assert statuses(run(WORDS, input="in.txt", repeat=2, test_result=True)) == ["ok", status]


def test_a_change_that_is_undone_during_the_run_spoils_only_that_run(backend):
    backend.script = [lambda _: (replace(), replace(text="one two"))]
    assert statuses(run(WORDS, input="in.txt", repeat=2)) == ["failed", "ok"]


def test_a_write_that_no_signature_shows_is_found_in_a_new_file(backend, monkeypatch):
    """Both writes may fall within one tick of the file system's clock."""
    now_ns = Path("in.txt").stat().st_ctime_ns
    monkeypatch.setattr(file_hashes.time, "time_ns", lambda: now_ns)
    same = {".": Signature(1, 7, now_ns, now_ns, False)}
    monkeypatch.setattr("spbench._execution.input_watch.signatures_of", lambda *_: same)
    backend.script = [overwrite]
    assert statuses(run(WORDS, input="in.txt")) == ["failed"]


@pytest.mark.parametrize("kind", ["wrong_output", "bad_input", "failed"])
def test_a_change_is_the_cause_of_any_other_failure(backend, kind):
    backend.script = [lambda outcome: (replace(), fails("cut short", kind)(outcome))]
    (row,) = run(WORDS, input="in.txt")
    assert (row["status"], "in.txt was changed" in row["error"]) == ("failed", True)


def test_a_change_under_the_reference_run_is_never_wrong_output(backend):
    backend.script = [ends_well, lambda x: (reports(digest=1)(x), replace(text="one two"))]
    rows = run(WORDS, input="in.txt", repeat=2, test_result=True)
    assert [(row["status"], row["verified"]) for row in rows] == [("failed", None), ("ok", True)]


def test_the_output_of_a_spoilt_run_is_not_kept(backend):
    backend.script = [replace]
    run(WORDS, input="in.txt", output="out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda _: write("other text", "photos/a/1.jpg"), "photos/a/1.jpg was changed"),
        (lambda _: write("new", "photos/a/2.jpg"), "photos/a/2.jpg was added"),
        (lambda _: shutil.rmtree("photos"), "photos/a.jpg, one of 3 that differ, was removed"),
        (lambda _: write("other text", "elsewhere/3.jpg"), "photos/linked/3.jpg was changed"),
    ],
)
def test_a_folder_is_watched_with_the_folders_that_it_links_to(backend, change, words):
    Path("elsewhere").mkdir()
    write("third", "elsewhere/3.jpg")
    Path("photos/linked").symlink_to("../elsewhere")
    Path("photos/a/loop").symlink_to("..")
    os.mkfifo("photos/pipe")
    backend.script = [ends_well, change]
    first, second = run("ferret_sequential", input="photos", items=2, repeat=2, **own_corpus())
    assert (first["status"], words in second["error"]) == ("ok", True)


def own_corpus():
    Path("corpus").mkdir(exist_ok=True)
    write("image", "corpus/1.jpg")
    return {"param": {"corpus": "corpus"}}


@pytest.mark.parametrize(
    "written", [{"output": "photos/t.csv"}, {"output": "photos/"}, {"results": "photos/results"}]
)
def test_what_the_command_writes_into_a_folder_is_no_change(written):
    rows = run("ferret_sequential", input="photos", items=2, repeat=2, **written, **own_corpus())
    assert statuses(rows) == ["ok", "ok"]


def test_a_file_that_a_parameter_names_is_watched(backend):
    write("good day\n", "posts.txt")
    backend.script = [replace]
    (row,) = run("tweets_sequential", input="posts.txt", param={"lexicon": "in.txt"})
    assert "in.txt was changed" in row["error"]


def test_each_source_is_watched_and_has_its_own_hash(backend):
    write("other words", "first.txt")
    alone = [run_ok("bzip2_sequential", input=x)["input_hash"] for x in ("first.txt", "in.txt")]
    backend.script = [ends_well, replace]
    good, bad = run("bzip2_seq_ns", input=["first.txt", "in.txt"], repeat=2)
    sources = sorted(Path(good["run_dir"], "sources").iterdir())
    assert [stored(each)["summary"]["input_hash"] for each in sources] == alone
    assert good["input_hash"] not in (*alone, None)
    assert "in.txt was changed" in bad["error"]


def test_runs_of_other_inputs_go_on(backend):
    write("other words", "other.txt")
    backend.script = [replace]
    assert statuses(run(WORDS, input=["in.txt", "other.txt"], repeat=2)) == ["failed", "ok"] * 2


def test_sustain_gives_no_rate(cli, backend):
    backend.script = [ends_well, ends_well, replace]
    result = cli(f"sustain -bench {WORDS} -input in.txt -duration 0.1 -json")
    assert (result.code, result.rows[0]["sustainable_rate"]) == (1, None)
    assert "in.txt was changed during the run" in result.err


def test_paired_runs_stop_and_blame_neither_side(cli, backend):
    backend.script = [ends_well, replace]
    cli(f"compare -paired {WORDS} wordcount_epochs -input in.txt").refused("in.txt was changed")
    assert statuses(read_rows(Path("results"))) == ["ok", "failed"]


def test_both_sides_are_held_to_one_input(cli, backend, monkeypatch, after_first_run):
    """The file is another one while the candidate is built and run, and the first for the base."""
    texts, build = ["one two", "six ten"], backend.build
    monkeypatch.setattr(backend, "build", lambda *x: replace(text=texts.pop(0)) or build(*x))
    after_first_run(replace)
    alternate = paired.alternate
    monkeypatch.setattr(paired, "alternate", lambda *x: replace(text="one two") or alternate(*x))
    result = cli(f"compare -paired {WORDS} wordcount_epochs -input in.txt -repeat 1")
    result.refused("in.txt was changed")


def test_the_hash_follows_the_bytes_and_not_the_path():
    shutil.copy("in.txt", "copy.txt")
    first, copy = (row["input_hash"] for row in run(WORDS, input=["in.txt", "copy.txt"]))
    overwrite()
    assert first == copy != run_ok(WORDS, input="in.txt")["input_hash"]
    assert run_ok()["input_hash"] is None


def test_the_hash_covers_a_file_of_rates():
    hashes = set()
    for text in ("1\n2\n3\n", "3\n1\n2\n4\n"):
        write(text, "rates.csv")
        hashes.add(run_ok(freq_pattern="rates.csv,1,100,200")["input_hash"])
    assert len(hashes - {None}) == 2


def test_a_fingerprint_is_the_one_that_releases_stored():
    """Folders behind links were left out, and a/1.jpg came before a.jpg."""
    own_corpus()
    Path("photos/linked").symlink_to("../corpus")
    write("runs:\n- {bench: ferret_sequential, input: photos, items: 2, param: {corpus: corpus}}")
    files = {"a/1.jpg": b"first", "a.jpg": b"second", "1.jpg": b"image"}
    released = [0, [], *((name, hashlib.sha256(x).digest()) for name, x in files.items())]
    (fingerprint,) = spbench.campaign("c.yaml").fingerprint
    assert fingerprint[13:] == hashlib.sha256(ascii(released).encode()).hexdigest()[:12]


def test_a_large_input_is_read_once_until_it_changes(reads):
    write("x" * 2**20, "in.txt")
    hashes = {row["input_hash"] for _ in "ab" for row in run(WORDS, input="in.txt", repeat=2)}
    assert (reads, len(hashes)) == (["in.txt"], 1)
    replace(text="y" * 2**20)
    assert run_ok(WORDS, input="in.txt")["input_hash"] not in hashes
    assert reads == ["in.txt"] * 2


@pytest.mark.parametrize("damage", [b"", b"\xc1", b"\x91\x01"])
def test_a_damaged_cache_only_costs_a_read(reads, damage):
    write("x" * 2**20, "in.txt")
    first = run_ok(WORDS, input="in.txt")["input_hash"]
    for file in file_hashes.hashes_folder().iterdir():
        file.write_bytes(damage)
    assert (run_ok(WORDS, input="in.txt")["input_hash"], len(reads)) == (first, 2)
