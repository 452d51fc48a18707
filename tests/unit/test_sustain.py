"""The search for a sustainable rate, and relative rates, on models of a queue."""

import numpy as np
import pytest
from fake_backend import ends_well, reports
from hypothesis import given
from hypothesis import strategies as st
from support import SEQUENTIAL, run

import spbench
from spbench._experiments.backlog_growth import warn_of_growth
from spbench._experiments.sustain import Probe, search
from spbench._model.record import Record


def queue(rate, service_s, stall_s=0.0):
    """Two seconds of one server, by Lindley's recursion. It may stall once, near the middle."""
    due = np.arange(int(2 * rate)) / rate
    done, free = [], 0.0
    for number, time in enumerate(due):
        free = max(free, time) + service_s + stall_s * (number == len(due) * 3 // 4)
        done.append(free)
    interval = np.ceil(np.array(done) * 12)
    trace = [
        {"time_s": each / 12, "response_mean_ms": 1000 * (done - due)[interval == each].mean()}
        for each in np.unique(interval)
    ]
    row = {
        "status": "ok",
        "warnings": "",
        "warmup_s": 0,
        "items": len(due),
        "batches": len(due),
        "frequency": rate,
        "arrival": "fixed",
    }
    return Record(row=row, spec={}, machine={}, trace=trace, log=b"")


def backlog_grows(record):
    warn_of_growth(record)
    return record.row["warnings"] == "rate_not_sustained"


def test_slight_overload_is_growth_and_a_stall_is_not():
    assert not backlog_grows(queue(999, 1e-3))
    assert backlog_grows(queue(1004, 1e-3))
    assert not backlog_grows(queue(800, 1e-3, stall_s=0.03))


@given(capacity=st.floats(1, 1e7), share=st.floats(0.011, 1), misjudged=st.floats(0.5, 1.05))
def test_the_search_ends_within_its_precision_and_never_above(capacity, share, misjudged):
    highest, tried = share * capacity, []

    def probe(rate):
        tried.append(rate)
        return Probe(rate, None if rate <= highest else "p99", {"throughput": min(rate, capacity)})

    best, above = search(probe, misjudged * capacity)
    assert highest / 1.011 <= best.rate <= highest < above.rate
    assert len(tried) <= 20


def test_probes_that_notice_nothing_cannot_lift_the_answer_past_the_capacity():
    best, _ = search(lambda rate: Probe(rate, None, {"throughput": min(rate, 1000)}), 1000)
    assert 990 <= best.rate <= 1000


def test_a_bound_that_low_rates_break_too():
    def probe(rate):  # as with a batch that has to fill
        return Probe(rate, None if 450 < rate < 600 else "p99", {"throughput": min(rate, 1000)})

    assert search(probe, 1000)[0].rate == pytest.approx(600, rel=0.01)


@pytest.mark.parametrize("nthreads", [1, 3])
def test_every_probe_is_a_run_and_the_rate_is_the_capacity(cli, nthreads):
    line = "sustain -bench synthetic_threads_farm -param sleep_us=2000 -duration 0.3 -json"
    result = cli(line, "-nthreads", nthreads)
    (row,), runs = result.rows, spbench.load(label="sustain").set_index("run_id")
    assert row["unpaced_rate"] == pytest.approx(500 * nthreads)
    assert 495 * nthreads <= row["sustainable_rate"] <= 500 * nthreads
    assert (result.code, row["probes"], row["limit"]) == (0, len(runs), "backlog")
    assert runs["frequency"][row["run_id"]] == row["sustainable_rate"]
    assert (runs["frequency"].isna().sum(), runs["throughput"].iloc[0]) == (1, row["unpaced_rate"])


def test_a_bound_below_the_service_time_has_no_rate(cli):
    result = cli(f"sustain -bench {SEQUENTIAL} -param sleep_us=1000 -duration 0.1 -max-p99 500us")
    assert result.code == 1
    assert "sustainable_rate" in result.out
    assert "no rate held" in result.err
    assert "p99 was above 0.5 ms" in result.err


def test_a_run_that_fails_gives_no_rate():
    with pytest.warns(UserWarning, match="failing at item 3"):
        found = spbench.sustain(SEQUENTIAL, param={"fail_at": 3})
    assert (found["status"][0], found["sustainable_rate"].isna()[0], found["probes"][0]) == (
        "failed",
        True,
        1,
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sustain -frequency 5", "chooses the rates"),
        ("sustain -arrival closed", "sustains any rate"),
        ("sustain -items 200 -batch 100", "only 2 batches"),
        ("sustain -batch-interval 100ms", "Add -batch-size"),
        ("exec -batch-interval 100ms -frequency 50%", "Add -batch-size"),
        ("sustain -max-p99 0", "must be from"),
        ("sustain -warmup 3 -duration 2", "nothing would be measured"),
        ("exec -frequency 0%", "must be from"),
        ("exec -freq-pattern wave,1,10,110%", "both min and max in %"),
        ("exec -freq-pattern wave,1,50%,10%", "is above max"),
    ],
)
def test_bad_usage(cli, line, words):
    cli(f"{line} -bench {SEQUENTIAL}").refused(words)


def test_a_relative_rate_is_a_share_of_the_unpaced_rate(backend):
    # A short unpaced run is followed by a longer one, whose rate counts.
    backend.script = [ends_well, reports(elapsed_s=2.0)]
    rows = run(frequency="80.0 %", arrival="poisson", items=20, repeat=2, param={"sleep_us": 2000})
    assert len(rows) == len(spbench.load()) == 2
    assert [(row["unpaced_rate"], row["frequency"]) for row in rows] == [(250, 200)] * 2
    assert (rows[0]["relative_rate"], rows[0]["frequency"]) == (
        "80%",
        pytest.approx(0.8 * rows[0]["unpaced_rate"], rel=1e-5),
    )


def test_a_relative_pattern():
    (row,) = run(freq_pattern="spike,0.2,10%,110%,20%", duration=0.6, param={"sleep_us": 2000})
    shape, *numbers = row["freq_pattern"].split(",")
    expected = [0.2, 0.1 * row["unpaced_rate"], 1.1 * row["unpaced_rate"], 20]
    assert (shape, list(map(float, numbers))) == ("spike", pytest.approx(expected, rel=1e-5))
    assert row["relative_rate"] == "spike,0.2,10%,110%,20"


def test_a_failure_of_the_unpaced_run_is_the_runs_failure():
    (row,) = run(frequency="50%", param={"fail_at": 3})
    assert (row["status"], row["relative_rate"]) == ("failed", "50%")
