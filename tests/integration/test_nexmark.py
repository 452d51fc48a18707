"""NEXMark, and the check of queries against SQL."""

import random
from pathlib import Path

import pytest
from programs import SPBENCH, measured_ok
from support import run_ok

import spbench
from spbench._execution import oracle
from spbench._execution.oracle.database import first_difference

QUERIES = [0, 1, 2, 3, 5, 7, 8, 9, 11]


@pytest.mark.parametrize("query", QUERIES)
def test_every_query_is_exact_under_any_settings(query):
    chance = random.Random(query)
    for early in (0, chance.uniform(0.05, 0.9)):
        param = {
            **{"query": query, "early": early, "early_ms": chance.randint(1, 15_000)},
            **{"event_rate": chance.choice([40, 500, 3000]), "lateness": chance.choice([0, 7])},
            "epoch_records": chance.randint(1, 5000),
            "results_at_once": chance.randint(1, 500),
        }
        settings = {"nthreads": chance.randint(1, 4), "batch_size": chance.choice([1, 13, 700])}
        row = run_ok(
            "nexmark_epochs", param=param, items=40_000, seed=query, test_result=True, **settings
        )
        assert (row["check"], row["results"] > 0) == ("sql", True), param


@pytest.mark.parametrize(
    ("pattern", "query"), [("pane-farm", 5), ("win-mapreduce", 7), ("key-farm", 8), ("win-farm", 5)]
)
def test_the_window_queries_run_under_the_patterns(pattern, query):
    options = {"nthreads": 3, "batch_size": 50, "items": 30_000, "test_result": True}
    row = run_ok(f"nexmark_threads_{pattern}", param={"query": query, "event_rate": 900}, **options)
    assert row["check"] == "sql"


def test_a_query_that_cannot_run_names_what_can(cli):
    cli("exec -bench nexmark_threads_key-farm -param query=9").refused("nexmark_epochs")
    cli("exec -bench nexmark_epochs -param query=4").refused("11")


def test_the_generator_has_nexmarks_shares():
    events = spbench.records("nexmark", items=100_000)
    assert "".join(events["kind"][50:100]) == "PAAA" + "B" * 46
    assert list(events["time"]) == [n // 10 for n in range(100_000)]
    people, auctions, bids = (events[events["kind"] == each] for each in "PAB")
    assert list(auctions["f1"]) == list(range(1000, 7000))
    assert set(people["f6"]) == {"AZ", "CA", "ID", "OR", "WA", "WY"}
    assert set(auctions["f8"].astype(int)) == set(range(10, 15))
    assert (bids["f1"] % 100 == 0).mean() == pytest.approx(0.505, abs=0.01)
    assert (bids["f2"].astype(int) % 100 == 1).mean() == pytest.approx(0.7525, abs=0.01)
    assert bids["f3"].astype(int).median() == pytest.approx(100 * 10**3, rel=0.1)
    lifetimes = auctions["f6"].astype(int) - auctions["time"]
    assert (lifetimes.min(), lifetimes.max()) == (1, 333)
    assert not events.equals(spbench.records("nexmark", items=100_000, seed=1))


@pytest.mark.parametrize("ppi", ["sequential", "epochs"])
def test_a_result_that_needs_no_watermark_is_timed_from_its_own_record(ppi):
    # All of the events are in one millisecond, so no watermark ever passes one.
    param = {"query": 1, "event_rate": 1_000_000}
    row = run_ok(f"nexmark_{ppi}", param=param, items=500, batch_size=500, frequency=1000)
    assert row["results"] == 460
    # The batch is read when its last event is due, which is 495 ms after its first bid.
    assert row["response_max_ms"] - row["response_min_ms"] == pytest.approx(495, abs=3)


@pytest.mark.parametrize("query", [0, 3, 9])
def test_a_query_is_served(query):
    serve = [*SPBENCH, "serve", "-bench", "nexmark_epochs", "-param", "query={query}"]
    options = {"items": 30_000, "batch_size": 100, "ready": "^Ready", "test_result": True}
    row = measured_ok(serve, app="nexmark", param={"query": query}, **options)
    assert (row["check"], row["latency_mean_ms"] > 0) == ("sql", True)


WINDOWS = [
    {"window": 30, "slide": 7, "early": 0.3, "early_ms": 20},
    {"window": 5, "slide": 12},
    {"window": 90, "slide": 20, "unit": "items"},
]


@pytest.mark.parametrize("param", WINDOWS)
@pytest.mark.parametrize("app", ["ysb", "aggregate", "wordcount", "netmon", "distinct"])
def test_other_queries_agree_with_sql(app, param):
    param = param | {"event_rate": 20_000}
    assert run_ok(f"{app}_sequential", param=param, items=3000, test_result=True)["check"] == "sql"


def test_the_join_agrees_with_sql():
    param = {"event_rate": 5000, "within_ms": 40, "early": 0.2, "right_items": 2000}
    assert run_ok("join_epochs", param=param, items=6000, test_result=True)["check"] == "sql"


def test_late_records_and_unusual_keys_agree_with_sql():
    rows = [
        '5,"a,""b""",1.5',
        "2000,c\\n,-2",
        "7,late,1",
        "2001,é,0.000000000000001",
        '2002,"x\ny",3',
    ]
    Path("events.csv").write_text("\n".join(["time,key,value", *rows, ""]))
    row = run_ok("aggregate_sequential", input="events.csv", test_result=True)
    assert (row["check"], row["late_records"], row["results"]) == ("sql", 1, 4)


@pytest.mark.parametrize(
    ("results", "words"),
    [("0,10,a,2,5,1,4\n", None), ("0,10,a,2,6,1,4\n", "lacks"), ("0,10,a,2,5,1,4\n" * 2, "has")],
)
def test_the_oracle_finds_a_wrong_or_repeated_line(results, words):
    Path("records.csv").write_text("time,key,value\n3,a,1\n9,a,4\n")
    Path("results.csv").write_text(f"window_start,window_end,key,count,sum,min,max\n{results}")
    fault = first_difference(
        "aggregate", {"window": "10"}, Path("records.csv"), Path("results.csv"), is_guarded=True
    )
    assert f"output {words} the line '0,10,a,2,5" in fault if words else fault is None


def test_a_run_records_that_it_had_only_the_sequential_check(cli, monkeypatch):
    monkeypatch.setattr(oracle, "find_spec", lambda _: None)
    result = cli("exec -bench ysb_sequential -items 100 -test-result -json")
    assert (result.rows[0]["check"], "pip install duckdb" in result.err) == ("sequential", True)
    assert run_ok("ysb_sequential", items=100)["check"] is None


@pytest.mark.parametrize("ppi", ["sequential", "epochs", "threads_key-farm", "threads_pane-farm"])
@pytest.mark.parametrize("jumps", [False, True])
def test_many_open_windows_are_emitted_in_bounded_memory(ppi, jumps):
    rows = [f"{n},k{n},1\n" for n in range(60)] + ["900000000,k0,1\n"] * jumps
    Path("events.csv").write_text("".join(["time,key,value\n", *rows]))
    param = {"window": 86_400_000, "slide": 1000}
    row = run_ok(f"aggregate_{ppi}", input="events.csv", param=param)
    # All of the results at once would take 580 MB.
    assert (row["results"], row["peak_rss_mb"] < 200) == (86_400 * len(rows), True)
