"""The fake backend's outcomes have the keys and the types of the native backend's."""

import dataclasses

import pytest
from fake_backend import FakeBackend
from support import SEQUENTIAL, run

from spbench._execution.backends.choice import BACKENDS


def shape(value, path=""):
    """The type of the value and of each part, by path. Only a list's first member counts."""
    found = {path: type(value).__name__}
    members = dict(enumerate(value[:1])) if isinstance(value, list) else value
    for key, member in members.items() if isinstance(members, dict) else ():
        found |= shape(member, f"{path}/{key}")
    return found


@pytest.fixture
def outcomes(monkeypatch):
    """Both backends get each request. The outcomes are kept before the runner sees them."""
    native, found = BACKENDS["native"].run, []

    def run_both(request):
        outcome = native(request)
        found.extend(dataclasses.asdict(each) for each in (outcome, FakeBackend().run(request)))
        return outcome

    monkeypatch.setattr(BACKENDS["native"], "run", run_both)
    return found


@pytest.mark.parametrize(
    ("bench", "options"),
    [
        (SEQUENTIAL, {}),
        (SEQUENTIAL, {"frequency": 5000, "batch": 4, "warmup": 0.004}),
        ("synthetic_threads_farm", {"nthreads": 2, "param": "stages=2", "latency_monitor": True}),
        ("synthetic_seq_ns", {"input": ["test", "test"], "frequency": 5000}),
    ],
)
def test_a_good_run(outcomes, bench, options):
    # The trace has one row, which has every item however slow the machine is.
    run(bench, items=50, monitor=10**6, **options)
    real, fake = outcomes
    # The model has no cost of its own and no machine to disturb it.
    for summary in (x["ending"]["summary"] for x in outcomes):
        summary["harness_ns"], summary["warnings"] = summary["harness_ns"] or 0.0, []
    # A real run that is this short cannot tell how much CPU time other programs used.
    for figures in (real["ending"]["summary"], *real["trace"]):
        figures["other_cpu_percent"] = figures["other_cpu_percent"] or 0.0
    assert shape(fake) == shape(real)
    exact = ("items", "warmup_items", "batches", "bytes_in", "nthreads", "threads_seen", "paced")
    exact += ("operators", "replicable", "largest_batch", "backlog_end")
    real, fake = ({key: x["ending"]["summary"][key] for key in exact} for x in outcomes)
    assert fake == real


def test_a_run_that_fails(outcomes):
    run(param={"fail_at": 3})
    real, fake = outcomes
    assert shape(fake["ending"]) == shape(real["ending"])
    assert fake["ending"]["failure"] == real["ending"]["failure"]


def test_a_run_that_times_out(outcomes):
    run(items=2, frequency=0.01, timeout=1.5)
    real, fake = outcomes
    assert shape(fake["ending"]) == shape(real["ending"])
    assert fake["stopped_by"] == real["stopped_by"] == "timeout"
    assert fake["ending"]["failure"]["kind"] == real["ending"]["failure"]["kind"]
