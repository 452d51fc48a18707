"""Which figures earn which warning."""

import pytest

from spbench._execution.diagnostics import Cpus, find_warnings
from spbench._model.run_spec import RunSpec

QUIET_RUN = {
    "warnings": [],  # 10 s at 1,000 items/s
    **{"items": 10_001, "warmup_items": 0, "batches": 10_001, "elapsed_s": 10, "paced": True},
    **{"last_due_s": 10, "last_sink_s": 10.001, "lag_end_s": 0, "lag_max_s": 0, "closed_slip_s": 0},
    **{"backlog_end": 0, "backlog_max": 0, "in_flight_at_end": 1, "shortest_transit_s": 1e-3},
    **{"largest_batch": 1, "longest_transit_s": 0.002},
    **{"nthreads": 1, "operators": 1, "threads_seen": 3, "steered": False, "results": None},
    "late_records": None,
    **{"cpu_s": 1, "children_cpu_s": 0, "harness_ns": None, "serial_operators": 0},
    "latency": {"count": 10_001, "p50_ns": 1e6},
}
UNPACED = {"paced": False}


@pytest.mark.parametrize(
    ("spec", "summary", "quota", "codes"),
    [
        ({}, {}, None, ""),
        ({}, {"lag_max_s": 0.1, "lag_end_s": 0.05, "backlog_max": 100}, None, ""),
        ({}, {"steered": True}, None, "settings_changed_live"),
        ({}, {"lag_end_s": 0.3}, None, "rate_not_sustained"),
        ({}, {"lag_max_s": 2}, None, "rate_not_sustained"),
        ({}, {"in_flight_at_end": 900, "last_sink_s": 11}, None, "rate_not_sustained"),
        ({}, {"in_flight_at_end": 2, "last_sink_s": 11}, None, ""),
        ({}, {"in_flight_at_end": 2, "last_sink_s": 20}, None, "rate_not_sustained"),
        ({}, {"longest_transit_s": 2}, None, "rate_not_sustained"),
        ({}, {"longest_transit_s": 2, "nthreads": 999}, None, ""),
        (
            {"arrival": "closed"},
            {"paced": False, "in_flight_at_end": 30, "last_sink_s": 12},
            None,
            "rate_not_sustained",
        ),
        ({"batch_size": None, "batch_cap": 9}, {"largest_batch": 9}, None, "batch_cap_reached"),
        ({}, {"backlog_end": 1}, None, "response_lower_bound"),
        ({"arrival": "closed"}, {"closed_slip_s": 0.1, "paced": False}, None, ""),
        ({"arrival": "closed"}, {"closed_slip_s": 2, "paced": False}, None, "rate_not_sustained"),
        ({}, {"threads_seen": 5}, None, "oversubscribed"),
        ({"wait": "spin"}, {"threads_seen": 5}, None, "oversubscribed spin_oversubscribed"),
        ({}, {}, 2.5, "cpu_quota_exceeded"),
        ({}, {}, 3, ""),
        ({"ppi": "ff", "queue": 1}, {}, None, ""),
        ({"ppi": "ff", "queue": 1}, {"paced": False, "batches": 36_000}, None, "ff_wakeup_limited"),
        ({"ppi": "ff", "queue": 1}, {**UNPACED, "batches": 36_000, "nthreads": 8}, None, ""),
        (
            {"ppi": "ff", "queue": 1},
            {**UNPACED, "batches": 36_000, "nthreads": 8, "serial_operators": 1},
            None,
            "ff_wakeup_limited",
        ),
        ({}, {"latency": {"count": 999}}, None, "too_few_items"),
        ({}, {"latency": {"count": 1000}}, None, ""),
        ({}, {"harness_ns": 40, "batches": 26_000_000}, None, "harness_bound"),
        ({}, {"harness_ns": 40, "batches": 24_000_000}, None, ""),
        (
            {},
            {"harness_ns": 40, "latency": {"count": 10_001, "p50_ns": 390}},
            None,
            "harness_bound",
        ),
        ({}, {**UNPACED, "batches": 217, "nthreads": 32}, None, ""),
        ({}, {**UNPACED, "batches": 217, "nthreads": 52}, None, "few_items_per_worker"),
        ({}, {**UNPACED, "batches": 217, "nthreads": 73}, None, "few_items_per_worker"),
        ({}, {**UNPACED, "batches": 1}, None, ""),
        ({}, {"batches": 217, "nthreads": 73}, None, ""),
        ({}, {"children_cpu_s": 0.5}, None, "child_processes"),
    ],
)
def test_codes(spec, summary, quota, codes):
    names = {
        "benchmark": "b",
        "app": "a",
        "ppi": "p",
        "pattern": "farm",
        "input": "test",
        "params": {},
    }
    found = find_warnings(RunSpec(**names | spec), QUIET_RUN | summary, Cpus(4, quota))
    assert [each.code for each in found] == codes.split()
