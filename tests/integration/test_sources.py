"""Several sources in one real run."""

import bz2
from pathlib import Path

import pytest
from support import run, run_ok, stored

import spbench

NS = "synthetic_seq_ns"


def test_each_source_has_its_own_input_rate_batches_and_figures(cli):
    Path("a").write_bytes(b"a" * 1_000_000)
    Path("b").write_bytes(b"b" * 2_000_000)
    sources = ("-source", "name=slow input=a frequency=20", "-source", "input=b batch=2")
    (row,) = cli("exec -bench bzip2_seq_ns -test -output out/ -json", *sources).rows
    assert (row["status"], row["verified"], row["source"]) == ("ok", True, None)
    assert (row["items"], row["batches"], row["bytes_in"]) == (5, 4, 3_000_000)
    assert (row["frequency"], row["batch_size"]) == (None, None)

    slow, other = (each for _, each in spbench.sources().iterrows())
    assert (slow.source, slow.frequency, slow["items"], slow.batches) == ("slow", 20, 2, 2)
    assert (other.source, other.batch_size, other["items"]) == ("source_1", 2, 3)
    assert slow.response_mean_ms > 0
    assert other[["response_mean_ms", "cpu_s", "peak_rss_mb"]].isna().all()
    assert row["latency_mean_ms"] == pytest.approx(
        (2 * slow.latency_mean_ms + 3 * other.latency_mean_ms) / 5
    )
    for each, name in ((slow, "a"), (other, "b")):
        assert bz2.decompress(Path(each.output).read_bytes()) == Path(name).read_bytes()
        assert each.digest == run_ok("bzip2_sequential", input=name)["digest"]
        assert spbench.trace(each)["items"].sum() == each["items"]
    assert spbench.trace(row["run_dir"])["items"].sum() == 5


def test_a_source_that_falls_behind_is_named():
    paced = [{"name": "calm", "frequency": 5}, {"name": "flood", "frequency": 5000}]
    row = run_ok(NS, source=paced, duration=0.3, param={"sleep_us": 2000})
    said = [each["message"] for each in stored(row["run_dir"])["warnings"]]
    assert any(each.startswith("flood: The offered rate was not sustained") for each in said)


def test_a_failure_ends_every_source():
    (row,) = run(NS, source=[{"frequency": 0.01}, {}], param={"fail_at": 5})
    assert (row["status"], "failing at item 5" in row["error"]) == ("failed", True)
    assert list(spbench.sources().status) == ["failed"] * 2


def test_with_one_input_it_is_the_sequential_run():
    assert run_ok(NS)["digest"] == run_ok()["digest"]
