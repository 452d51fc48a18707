"""The epoch engine as users run it, and its benchmarks over generated records."""

from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import run, run_ok, run_to_timeout, stored
from windows import aggregated, parsed, random_records, save, table_of

import spbench

SLOW = {"event_rate": 4000}


@pytest.mark.parametrize("seed", range(8))
def test_aggregate_gives_what_brute_force_does(seed):
    random = Random(seed)
    records = list(random_records(random))
    windows = {
        "window": random.randint(1, 30),
        "slide": random.randint(1, 12),
        "lateness": seed * 3,
    }
    windows["unit"] = "items" if seed % 3 == 0 else "ms"
    engine = {"epoch_records": random.randint(1, 99), "priority": "off" if seed % 2 else "on"}
    options = {"nthreads": 1 + seed % 4, "batch": random.choice((None, 1, 17))}
    row, lines = table_of(
        "aggregate_epochs", input=save(records), param=windows | engine, **options
    )
    assert (parsed(lines), row["late_records"]) == aggregated(records, **windows)


@pytest.mark.parametrize(
    "app", ["grep", "wordcount", "join", "distinct", "netmon", "tweets", "ysb"]
)
def test_every_engine_gives_the_sequential_digest(app):
    common, options = (
        {"event_rate": 700, "early": 0.3},
        {"items": 7000, "nthreads": 3, "test": True},
    )
    rows = run(f"{app}_threads_*", param=common, batch=50, **options) if app != "join" else []
    for more in (
        {"epoch_records": 300, "numa_nodes": 2},
        {"epoch_records": 1500, "in_order": True},
    ):
        rows += run(f"{app}_epochs", param=common | more, in_memory="in_order" in more, **options)
    assert {(row["status"], row["late_records"], row["results"]) for row in rows} == {
        ("ok", 0, rows[0]["results"])
    }, rows[-1]["error"]
    assert (rows[-1]["batch_size"], rows[-1]["threads_seen"]) == ("auto", 3)


def test_epochs_and_their_containers_are_counted():
    row = run_ok("netmon_epochs", param={"event_rate": 10_000, "epoch_records": 2500}, nthreads=2)
    notes = stored(row["run_dir"])["notes"]
    # Of 40 watermarks, the first, those at 9 seconds and the last get past the windows.
    assert (notes["epochs"], notes["containers"], notes["cancelled_containers"]) == (
        40,
        160,
        2 * 29,
    )
    assert 0 < row["output_delay_p99_ms"] <= row["latency_max_ms"] * 1.01
    assert run_ok("netmon_threads_key-farm", param=SLOW, batch=99)["output_delay_p99_ms"] is None
    assert stored(run_ok("netmon_epochs")["run_dir"])["spec"]["params"]["epoch_records"] == "500000"


def test_bundles_follow_the_rate():
    paced, unpaced = (
        run_ok("netmon_epochs", input="small", items=n, frequency=rate)
        for n, rate in ((40, 50), (163_840, None))
    )
    assert (paced["batches"] > 20, unpaced["batches"]) == (True, 10)


def joined(bench="join_epochs", items=20_000, **params):
    engine = {"epoch_records": 700} if bench == "join_epochs" else {}
    _, lines = table_of(bench, items=items, nthreads=3, param=SLOW | engine | params)
    return sorted((int(key), int(left), int(right)) for _, _, key, left, right in lines)


def mix(value):
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        value = (value ^ value >> shift) * factor % 2**64
    return value ^ value >> 31


def test_join_pairs_what_a_dictionary_does_whenever_its_inputs_come():
    salt = mix(0)
    partners = {n: n & ~2047 | (n * 0x9E3779B1 + salt) & 2047 for n in range(10_000)}
    pairs = {
        n: (mix(salt + x), 2 * x // 4, (2 * n + 1) // 4) for n, x in partners.items() if x < 10_000
    }
    close = {n: each for n, each in pairs.items() if abs(each[1] - each[2]) <= 500}
    assert 6000 < len(close) < 9000
    assert joined() == joined("join_sequential") == sorted(close.values())
    assert joined(stall_at=3000, stall_items=5000) == sorted(close.values())
    assert joined(items=13_000, right_items=3000) == sorted(x for n, x in close.items() if n < 3000)
    assert joined(stall_items=10**9) == []


def test_distinct_and_netmon_agree_with_their_formulas():
    _, ((_, _, visits, distinct),) = table_of(
        "distinct_epochs", nthreads=2, param={"skew": 0, "urls": 50_000}
    )
    assert (int(visits), int(distinct)) == (
        100_000,
        pytest.approx(50_000 * (1 - np.exp(-2)), rel=0.01),
    )
    _, each = table_of(
        "netmon_sequential", items=3000, param={"window": 1, "unit": "items", "pairs": 50}
    )
    probes, totals = Counter(), Counter()
    for _, _, source, target, _, time_us in each:
        probes[source, target] += 1
        totals[source, target] += int(time_us)
    _, means = table_of("netmon_epochs", items=3000, nthreads=2, batch=10, param={"pairs": 50})
    assert {(a, b): (int(n), float(x)) for _, _, a, b, n, x in means} == {
        pair: (n, totals[pair] / n) for pair, n in probes.items()
    }


@pytest.mark.parametrize(
    ("app", "params"),
    [("netmon", {}), ("netmon", {"priority": False}), ("join", {}), ("join", {"right_items": 99})],
)
def test_memory_is_flat(app, params):
    params = params | {"event_rate": 20_000, "epoch_records": 20_000}
    short, long = (
        run_ok(f"{app}_epochs", param=params, items=n)["peak_rss_mb"]
        for n in (4 * 10**6, 2 * 10**7)
    )
    assert long < short + 5


def test_an_epoch_of_sparse_records_does_not_hold_all_their_results():
    params = {"event_rate": 1, "window": 60_000, "slide": 1000}
    short, long = (
        run_ok("aggregate_epochs", param=params, items=n, batch=100, nthreads=2, test=n < 10_000)
        for n in (5000, 50_000)
    )
    assert long["peak_rss_mb"] < short["peak_rss_mb"] + 100  # all at once are 700 MB


def test_a_generated_stream_does_not_depend_on_its_class_or_repeat_within_a_window():
    def distinct(items, given="test", **params):
        options = {"input": given, "items": items, "param": {"skew": 0} | params}
        return int(table_of("distinct_epochs", **options)[1][0][3])

    assert distinct(300_000) == distinct(300_000, "small") == distinct(300_000, event_rate=999_999)
    expected = 7e7 * (1 - np.exp(-5e6 / 7e7))
    assert distinct(5_000_000, window=5000) == pytest.approx(expected, rel=0.001)


def test_without_priority_an_evaluator_does_not_sleep_on_work():
    params = {"priority": False, "window": 1, "event_rate": 1000, "epoch_records": 1}
    options = {"frequency": 0.001, "items": 2}
    (row,) = run_to_timeout("netmon_epochs", 1, param=params, **options)
    assert (row["status"], spbench.trace(row)["items"].sum()) == ("timeout", 1)


def test_a_paced_run_of_one_epoch_says_so():
    for epoch_records, warns in ((5000, True), (500, False)):
        params = {"event_rate": 100, "epoch_records": epoch_records}
        row = run_ok("netmon_epochs", param=params, items=2000, frequency=1e5)
        assert ("no_watermark" in row["warnings"]) == warns


def test_sustain_bounds_the_output_delay(cli):
    options = {"param": {"event_rate": 1000, "epoch_records": 1000}, "items": 100_000}
    with pytest.warns(UserWarning, match="output delay was above"):
        (tight,) = spbench.sustain("ysb_epochs", max_output_delay="0.002us", **options).to_dict(
            "records"
        )
    assert tight["limit"] == "output_delay"
    (loose,) = spbench.sustain("ysb_epochs", max_output_delay=10_000, **options).to_dict("records")
    assert loose["sustainable_rate"] > 0 < loose["output_delay_p99_ms"]
    cli("sustain -bench ysb_sequential -max-output-delay 5").refused("has no watermarks")
    cli("sustain -bench ysb_epochs -param unit=items -max-output-delay 5").refused("count window")


def test_a_pipeline_of_ones_own_and_the_time_of_its_transforms(cli, quick_builds):
    assert cli("new-app -app shop -pipeline").code == 0
    assert [row["benchmark"] for row in cli("list -app shop -json").rows] == [
        "shop_sequential",
        "shop_epochs",
    ]
    params = {"event_rate": 50_000, "epoch_records": 5000}
    row = run_ok(
        "shop_epochs", input="small", nthreads=2, param=params, test=True, latency_monitor=True
    )
    assert row["results"] == 2
    assert spbench.operators(row).set_index("operator")["replicas"]["DropSmall4"] == 2
    source = Path("spbench-own/apps/shop/shop.cpp")
    source.write_text(
        source.read_text().replace("emit(cents, time)", 'throw std::range_error("no")')
    )
    (failed,) = run("shop_epochs", nthreads=2, items=10**14)
    assert failed["error"] == "the transform DropSmall threw an exception: no"


@pytest.mark.parametrize("epoch_records", [700, 1_000_000])
def test_prepare_counts_each_item_once_though_an_epoch_ends_inside_its_batch(epoch_records):
    options = {"param": {"epoch_records": epoch_records}, "batch": 2000, "latency_monitor": True}
    row = run_ok("aggregate_epochs", nthreads=2, **options)
    assert spbench.operators(row).set_index("operator")["items"]["Prepare"] == row["items"]
