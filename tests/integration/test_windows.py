"""The window patterns on each runtime, their graphs and advice, and `ysb` and `skyline`."""

import json
import re
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import needing, run, run_ok, run_to_timeout
from windows import aggregated, contents, parsed, random_records, save, table_of

import spbench

RUNTIMES = [needing(f"ysb_{ppi}_key-farm", ppi) for ppi in ("threads", "tbb", "ff")]
IN_PARTS = ("pane-farm", "win-mapreduce")
NESTINGS = [*product(("key-farm", "win-farm"), (None, *IN_PARTS)), *product(IN_PARTS, [None])]


@pytest.mark.parametrize("ppi", RUNTIMES)
@pytest.mark.parametrize(("pattern", "inner"), NESTINGS)
def test_every_pattern_nesting_and_fusion_gives_what_brute_force_does(ppi, pattern, inner):
    for fusion in range(3):
        random = Random(f"{ppi} {pattern} {inner} {fusion}")
        records, slide = list(random_records(random)), random.randint(1, 12)
        window = random.randint(slide + 1 if "pane-farm" in (pattern, inner) else 1, 30)
        unit, lateness = random.choice(("ms", "ms", "items")), random.choice((0, 20))
        windows = {"window": window, "slide": slide, "unit": unit, "lateness": lateness}
        params = {
            "fusion": fusion,
            "sources": random.randint(1, 3),
            "ordered": random.random() < 0.7,
        }
        if inner:
            params |= {"inner": inner, "inner_degrees": [random.randint(1, 3) for _ in "12"]}
        elif pattern in IN_PARTS:
            params["degrees"] = random.sample([0, random.randint(1, 3)], 2)
        row, lines = table_of(
            f"aggregate_{ppi}_{pattern}",
            input=save(records),
            param=windows | params,
            nthreads=random.randint(1, 3),
            batch=random.choice((1, 7, 100, "auto")),
            frequency=random.choice((None, 50_000)),
            in_memory=random.random() < 0.5,
        )
        assert (parsed(lines), row["late_records"]) == aggregated(records, **windows), row["params"]
        assert (row["items"], row["results"]) == (400, len(lines))
        if params["ordered"] and unit == "ms":
            assert lines == sorted(lines, key=lambda line: (int(line[0]), line[2]))


@pytest.mark.parametrize(
    ("line", "graphs"),
    [
        (
            "ysb_threads_key-farm -nthreads 3 -param sources=2",
            [
                "2 x Source > Emitter > 3 x Window > Collector > Sink",
                "2 x Source > Emitter > 3 x Window > Collector+Sink",
                "2 x Source+Emitter > 3 x Window > Collector+Sink",
            ],
        ),
        (
            "skyline_threads_pane-farm -nthreads 2 -param degrees=1,0",
            [
                "2 x Source > PLQ > Emitter > 2 x WLQ > Collector > Sink",
                "2 x Source > PLQ+Emitter > 2 x WLQ > Collector+Sink",
                "2 x Source > PLQ+Emitter > 2 x WLQ > Collector+Sink",
            ],
        ),
        (  # the paper's figures 10 and 11
            "skyline_threads_win-farm -nthreads 2 -param inner=pane-farm -param inner_degrees=2,3"
            " -param sources=1",
            [
                "Source > Emitter > 2 x Emitter > 4 x PLQ > 2 x Collector > 2 x Emitter > 6 x WLQ "
                "> 2 x Collector > Collector > Sink",
                "Source > Emitter > 2 x Emitter > 4 x PLQ > 2 x Collector+Emitter > 6 x WLQ > "
                "Collector+Collector+Sink",
                "Source+Emitter+Emitter > 4 x PLQ+Collector+Emitter > 6 x WLQ > "
                "Collector+Collector+Sink",
            ],
        ),
    ],
)
def test_print_shows_the_threads_that_each_fusion_level_runs(cli, line, graphs):
    for fusion, graph in enumerate(graphs):
        command = f"exec -bench {line} -param fusion={fusion} -items 100"
        (row,) = cli(f"{command} -json").rows
        assert (
            cli(f"{command} -print").out.splitlines()[1]
            == f"  {graph}  ({row['threads_seen']} threads)"
        )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("skyline_threads_key-farm", ["skyline has none", "Use pane-farm"]),
        ("skyline_threads_key-farm -param slide=1000", ["Use win-mapreduce"]),
        ("ysb_threads_pane-farm", ["overlaps no other", "Use key-farm"]),
        ("ysb_threads_win-farm -param inner=pane-farm -param campaigns=1", ["Use win-mapreduce"]),
        ("skyline_threads_pane-farm -param inner=pane-farm", ["holds no other pattern"]),
        ("ysb_threads_key-farm -param inner_degrees=2,2", ["needs -param inner"]),
        ("ysb_threads_key-farm -param inner=key-farm", ["pane-farm"]),
        ("ysb_threads_win-mapreduce -param degrees=2,3", ["degrees=2,0 with -nthreads 3"]),
        ("ysb_threads_key-farm -param fusion=3", ["fusion=3"]),
        ("ysb_sequential -param window=0", ["window=0"]),
        ("ysb_sequential -param slide=-5", ["slide=-5"]),
        ("ysb_sequential -param window=100001 -param slide=1", ["100,000 slides"]),
        ("ysb_sequential -param unit=s", ["Did you mean ms"]),
        ("ysb_sequential -source name=a -source name=b", ["one stream"]),
    ],
)
def test_what_cannot_work_is_refused_with_what_to_use(cli, line, words):
    cli(f"exec -print -bench {line}").refused(*words)


def test_a_glob_skips_what_cannot_work_and_says_what_will_not_pay(cli):
    result = cli("exec -print -json -bench ysb_threads_* -nthreads 2 -param campaigns=1")
    assert [row["pattern"] for row in result.rows] == ["key-farm", "win-farm", "win-mapreduce"]
    assert "Skipping ysb_threads_pane-farm" in result.err
    assert "only 1 of 2 workers. Use win-mapreduce" in result.err
    (listed,) = cli("list -json -bench skyline_threads_key-farm").rows
    assert not listed["available"]


@pytest.mark.parametrize("ppi", RUNTIMES)
def test_ysb_counts_a_third_of_the_events_for_each_campaign(ppi):
    params = {"event_rate": 6000, "early": 0.2, "sources": 2}
    options = {"items": 150_000, "batch": 500, "nthreads": 2, "test": True}
    row, lines = table_of(f"ysb_{ppi}_key-farm", param=params, **options)
    assert (row["bytes_in"], row["late_records"], len(lines)) == (48 * 150_000, 0, 300)
    counts = np.array([int(line[3]) for line in lines]).reshape(3, 100)
    assert counts.sum(1) == pytest.approx([19_600, 20_000, 10_400], rel=0.03)
    assert counts[1].min() > 140
    _, single = table_of(f"ysb_{ppi}_win-mapreduce", param=params | {"campaigns": 1}, **options)
    assert [int(line[3]) for line in single] == list(counts.sum(1))


@pytest.mark.parametrize("correlation", [0, 0.35, 1])
def test_skyline_is_what_comparing_every_pair_gives(correlation):
    params = {"event_rate": 1000, "correlation": correlation}
    _, alone = table_of("skyline_sequential", items=900, param=params | {"window": 1, "slide": 1})
    records = [(int(line[0]), None, tuple(map(int, line[2:]))) for line in alone]
    assert len(records) == 900
    expected = []
    for (start, end, _), points in contents(records, 600, 150)[0].items():
        array = np.array(points)
        beaten = ((array[:, None] >= array).all(2) & (array[:, None] > array).any(2)).any(1)
        expected += [[start, end, *point] for point in array[~beaten].tolist()]
    for pattern in ("win-farm", *IN_PARTS):
        windows = params | {"window": 600, "slide": 150}
        _, lines = table_of(f"skyline_threads_{pattern}", items=900, param=windows, nthreads=2)
        assert [list(map(int, line)) for line in lines] == sorted(expected)


@pytest.mark.parametrize("ppi", RUNTIMES)
def test_a_result_is_not_held_while_the_source_waits(ppi):
    # The second record closes a window, and the third is due long after the timeout.
    rate = {"freq_pattern": "decreasing,0.6,0.0001,6", "items": 3}
    (row,) = run_to_timeout(f"aggregate_{ppi}_win-mapreduce", 2, param={"event_rate": 1}, **rate)
    trace = spbench.trace(row)
    assert (row["status"], trace["items"].sum(), trace["response_mean_ms"].count()) == (
        "timeout",
        2,
        1,
    )


@pytest.mark.parametrize("wait", ["spin", "backoff3", "auto"])
def test_every_wait_policy_and_the_time_of_each_stage(wait):
    options = {"param": {"window": 20, "slide": 5}, "batch": 2000, "latency_monitor": True}
    row = run_ok("aggregate_threads_pane-farm", wait=wait, nthreads=2, test=True, **options)
    stages = spbench.operators(row).set_index("operator")
    assert dict(stages["items"]) == {
        "Source": 100_000,
        "Prepare": 100_000,
        "PLQ": 100_000,
        "WLQ": 4000,
        "Sink": 2300,
    }
    assert list(stages["replicas"].drop("Prepare")) == [1, 2, 2, 1]


def test_generated_time_goes_on_with_the_position():
    params = {"event_rate": 30_001, "keys": 1, "window": 700}
    _, lines = table_of("aggregate_sequential", items=400_000, batch=999, param=params)
    expected = Counter(position * 1000 // 30_001 // 700 * 700 for position in range(400_000))
    assert {int(line[0]): int(line[3]) for line in lines} == expected


def test_a_million_keys_and_skewed_keys():
    options = {"input": "small", "items": 2_000_000, "batch": 4096, "nthreads": 2}
    many = run_ok("aggregate_threads_key-farm", param={"keys": 10**6}, test=True, **options)
    assert many["results"] == pytest.approx(2e6 * (1 - np.exp(-1)), rel=0.01)
    _, lines = table_of("aggregate_threads_key-farm", param={"skew": 2, "window": 9999}, **options)
    assert int(lines[0][3]) == pytest.approx(2e6 * 0.505, rel=0.01)


@pytest.mark.parametrize("bench", ["aggregate_sequential", "aggregate_threads_pane-farm"])
def test_memory_follows_the_open_windows(bench):
    # Each key lives for a few records, and never comes back.
    def peak_mb(count):
        given = save((n, f"a key that is used once, {n // 3}", n) for n in range(count))
        return run_ok(bench, input=given, param={"window": 100, "slide": 50}, batch=100, **queue)[
            "peak_rss_mb"
        ]

    queue = {} if bench.endswith("sequential") else {"queue": 8}
    assert peak_mb(400_000) < peak_mb(40_000) + 2


@pytest.mark.parametrize("ppi", RUNTIMES)
def test_batches_that_close_many_windows_are_not_all_under_way_at_once(ppi):
    params = {"event_rate": 1, "window": 60_000, "slide": 1000}
    row = run_ok(f"aggregate_{ppi}_key-farm", param=params, items=50_000, batch=100, nthreads=2)
    assert row["peak_rss_mb"] < 80  # all their results are 300 MB


@pytest.mark.parametrize("ppi", RUNTIMES)
@pytest.mark.parametrize("param", [{"parallel_prepare": False}, {"sources": 1}])
def test_nthreads_alone_prepares_on_every_thread_and_such_runs_are_kept_apart(ppi, param):
    bench = f"ysb_{ppi}_key-farm"
    options = {"nthreads": 3, "batch": 7, "items": 20_000, "test": True}
    assert run_ok(bench, **options)["parallel_prepare"] is True
    serial = run_ok(bench, param=param, latency_monitor=True, **options)
    stages = spbench.operators(serial).set_index("operator")
    assert (serial["parallel_prepare"], stages["replicas"]["Prepare"]) == (None, 1)


def test_a_run_with_no_latency_can_be_summarised_plotted_and_exported(cli):
    rows = run("ysb_threads_key-farm", nthreads="1:2", batch=1000, repeat=2, frequency=5e6)
    assert {(row["latency_p99_ms"], row["results"]) for row in rows} == {(None, 100)}
    assert "no_window_closed" in rows[0]["warnings"]
    Path("in.csv").write_text("time,key,value\n")
    run_ok("aggregate_sequential", input="in.csv")
    formats = ("gbench", "bencher", "classic", "csv")
    for line in (
        "plot -app ysb",
        "plot -app aggregate",
        "report",
        *(f"export -format {x}" for x in formats),
    ):
        assert (result := cli(line)).code == 0, result.err
    exported = json.loads(cli("export -format gbench").out)["benchmarks"]
    assert [each["iterations"] for each in exported] == [row["items"] for row in rows]
    cli("export -format gbench -app aggregate").refused("no items")


def test_a_query_and_a_runtime_of_ones_own(cli, quick_builds):
    assert cli("new-app -app sensors -query").code == 0
    assert cli("new -ppi mine -from ysb_threads_win-farm").code == 0
    params = {"window": 2, "slide": 1, "event_rate": 100_000}
    rows = run(["sensors_threads_*", "sensors_mine"], param=params, nthreads=2, test=True)
    assert [(row["status"], row["results"]) for row in rows] == [("ok", rows[0]["results"])] * 5
    file = Path("spbench-own/apps/sensors/app.yaml")
    assert re.search(r"max: \d{10,}[^.\d]", file.read_text()), "an integer's bound is an integer"
    file.write_text(file.read_text().replace("combines: true", "combines: false"))
    cli("exec -bench sensors_threads_win-mapreduce").refused("cannot combine", "Use key-farm")
    cli("new -benchmark x -app bzip2 -from ysb_sequential").refused("runs a query")
