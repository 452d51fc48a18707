"""Planning and storing runs with several sources or several inputs."""

import pytest
from support import run_ok

import spbench

NS = "synthetic_seq_ns"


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


def test_a_benchmark_with_one_source_makes_a_run_for_each_input(cli):
    rows = cli("exec -bench synthetic_sequential -input test small -batch 1000 -nth 1 -json").rows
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
