"""Several sources in one run, and several inputs for a benchmark with one."""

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


def test_flags_are_for_each_source_and_the_runs_rate_is_their_total():
    row = run_ok(NS, input=["test"] * 3, items=50, frequency=500, arrival="poisson", seed=4)
    assert (row["items"], row["frequency"], row["arrival"]) == (150, 1500, "poisson")
    parts = spbench.sources(row)
    assert (list(parts.frequency), list(parts.seed)) == ([500] * 3, [4, 5, 6])
    assert len(spbench.summarize(parts, "throughput")) == 3
    assert len(spbench.load()) == 1


def test_runs_whose_sources_differ_are_not_pooled():
    for rates in ((1000, 3000), (2000, 2000)):
        run_ok(NS, items=20, source=[{"frequency": each} for each in rates])
    assert list(spbench.summarize(metric="throughput").runs) == [1, 1]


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


def test_a_benchmark_with_one_source_makes_a_run_for_each_input(cli):
    rows = cli("exec -bench synthetic_sequential -input test small -nth 1 -json").rows
    assert [(row["input"], row["items"]) for row in rows] == [("test", 1000), ("small", 100_000)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"source": ["frequncy=5", "batch=2"]}, "number 1.*Did you mean frequency"),
        ({"source": ["batch=2", "batch=0"]}, "number 2: -batch-size 0"),
        ({"source": ["name=../x", "batch=2"]}, "name=../x"),
        ({"source": ["name=a", "name=a"]}, "same name"),
        ({"source": ["arrival=poisson", "batch=2"]}, "needs a rate"),
        ({"source": ["batch=1", "batch=2"], "input": ["test"] * 3}, "3 inputs for 2"),
        ({"input": ["test"] * 2, "frequency": "50%"}, "in % is for one source"),
        ({"input": ["test"] * 2, "output": "file"}, "Name a folder"),
        ({"bench": "synthetic_tbb_farm", "source": ["batch=1", "batch=2"]}, "takes one source"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(spbench.UsageError, match=words):
        spbench.run(**{"bench": NS, **options})
