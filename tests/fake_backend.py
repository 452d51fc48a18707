"""A backend that builds nothing, starts no process, and computes each run's figures exactly.

It models one queue in front of the run's workers:

- A batch is ready when its last item is due, and goes to the worker that is free first.
- An item takes the `work_us` and `sleep_us` of every stage, and at least LEAST_ITEM_NS.
- Arrivals are evenly spaced. A pattern counts as the mean of its least and greatest rates.
- A file's items are its words, and a query has one result for each distinct word.
- `fail_at` and -timeout end a run as they do in the harness. `FakeBackend.script` does the rest.

tests/integration/test_fake_backend.py holds its outcomes to those of the native backend.
"""

import hashlib
import heapq
import math
import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from spbench._execution.backends.backend import Backend, Outcome
from spbench._model.warnings import DISTURBED

LEAST_ITEM_NS = 100_000
PEAK_RSS_MB = 12.0
_DISTURBANCE = ("other_cpu_percent", "steal_percent", "throttled_percent", "stopped_s")
_NO_CONTENTION = dict.fromkeys(("run_delay_s", "total_run_delay_s", "pinned_other_s"), 0.0)
_NO_CONTENTION |= {"threads": 1, "pinned_cpus": 0, "cpus": [0]}
_NOT_TIMED = {name: [] for name in ("stages", "batch_times_ns", "stretch", "slowest")}
_NOT_TIMED |= {"split": None, "arrival_wait_s": 0.0}
_PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "p999": 99.9}


def _bucket(time_ns):
    """The least and the greatest value of a bucket, which has eight significant bits."""
    shift = max(time_ns.bit_length() - 8, 0)
    return time_ns >> shift << shift, (time_ns >> shift << shift) + 2**shift - 1


def histogram(times_ns):
    """The harness's histogram of these times, or None if there are none."""
    if not (times := sorted(times_ns)):
        return None

    def percentile(percent):
        rank = math.ceil(percent / 100 * len(times) * (1 - 1e-15))
        if rank in (1, len(times)):
            return float(times[rank - 1])
        least, greatest = _bucket(times[rank - 1])
        return (max(least, times[0]) + min(greatest, times[-1])) / 2

    counts = Counter()
    for time_ns, count in Counter(times).items():
        counts[_bucket(time_ns)] += count
    return {
        **{"count": len(times), "sum_ns": sum(times), "min_ns": times[0], "max_ns": times[-1]},
        **{f"{name}_ns": percentile(percent) for name, percent in _PERCENTILES.items()},
        "buckets": [[*bucket, count] for bucket, count in counts.items()],
    }


def _hash(*values):
    return int.from_bytes(hashlib.sha256(ascii(values).encode()).digest()[:8])


class _Batch(NamedTuple):
    due_ns: list  # This has a time for each item.
    start_ns: int
    end_ns: int
    worker: int


class _Stream:
    """What one source of a run does."""

    def __init__(self, job, benchmark):
        self.job, params = job, job["params"]
        stages = int(params.get("stages", 1))
        self.stages_ns = [0] * stages
        for name in ("work_us", "sleep_us"):
            costs_us = params.get(name, "0").split(",")
            for stage in range(stages):
                self.stages_ns[stage] += round(1000 * float(costs_us[stage % len(costs_us)]))
        self.item_ns = max(sum(self.stages_ns), LEAST_ITEM_NS)
        self.cpu_share = 0 if any(map(float, params.get("sleep_us", "0").split(","))) else 1
        self.workers = job["nthreads"] if benchmark.replicates and stages else 1
        self.threads = self.workers + 2 if benchmark.replicates else 1

        given, pattern = Path(job["input_path"]), job["freq_pattern"]
        words = given.read_bytes().split() if given.is_file() else None
        self.length = job["input_items"] if words is None else len(words)
        self.results = (
            len(set(words)) if words and "chain" not in benchmark.application.forms else None
        )
        files = (
            Path(params[x]) for x, each in benchmark.application.params.items() if each.is_path
        )
        self.read = job["app"], words, [each.read_bytes() for each in files if each.is_file()]
        self.rate = job["frequency"] or (pattern and (pattern["min"] + pattern["max"]) / 2)
        self.paced = bool(self.rate) and job["arrival"] != "closed"
        self.batches, self.backlog_end = self._queue()
        self.items = sum(len(each.due_ns) for each in self.batches)

    def _queue(self):
        """The batches that are read, and the number of items that are due but never read."""
        job, rate = self.job, self.rate
        limit = job["items"] or (math.inf if job["duration_s"] else self.length)
        stop_ns = round(job["duration_s"] * 1e9) if job["duration_s"] else math.inf
        if rate and job["duration_s"]:
            limit = min(limit, math.ceil(rate * job["duration_s"]))
        batches, free, read = [], [(0, worker) for worker in range(self.workers)], 0
        while read < limit and free[0][0] < stop_ns:
            free_ns, worker = free[0]
            numbers = range(read, min(read + (job["batch_size"] or 1), limit))
            due_ns = [round(number * 1e9 / rate) if rate else free_ns for number in numbers]
            start_ns = max(due_ns[-1], free_ns)
            batches.append(_Batch(due_ns, start_ns, start_ns + len(numbers) * self.item_ns, worker))
            heapq.heapreplace(free, (batches[-1].end_ns, worker))
            read += len(numbers)
        return batches, limit - read if self.paced else 0

    def failure(self):
        item = self.job["params"].get("fail_at")
        if item is None or int(item) >= self.items:
            return None
        cause = f"failing at item {item}, as fail_at asks"
        return {"kind": "failed", "message": f"the operator Stage1 threw an exception: {cause}"}

    def _calls(self, number, batch):
        """The batch's calls. Those of the source and the sink take no time."""
        size, time_ns = len(batch.due_ns), batch.start_ns
        source, sink = (1, self.threads)
        worker = 2 + batch.worker if self.threads > 1 else 1
        # The first operator has what is missing to the least time of an item.
        missing_ns = self.item_ns - sum(self.stages_ns)
        costs_ns = [x + missing_ns * (place == 0) for place, x in enumerate(self.stages_ns)]
        calls = [[0, source, time_ns, time_ns, number, size]]
        for stage, item_ns in enumerate(costs_ns, 1):
            calls.append(
                [stage, worker, time_ns, time_ns := time_ns + size * item_ns, number, size]
            )
        return [*calls, [len(calls), sink, batch.end_ns, batch.end_ns, number, size]]

    def stage_times(self):
        """The keys of the summary that a run has when its stages are timed."""
        paths = [self._calls(*each) for each in enumerate(self.batches)]
        names = ["Source", *(f"Stage{n + 1}" for n in range(len(self.stages_ns))), "Sink"]
        lags_ns = [[x.start_ns - due for due in x.due_ns] for x in self.batches if self.paced]
        stages = [self._stage(*each) for each in zip(names, zip(*paths, strict=True), strict=True)]
        stages[0]["wait_ns"] = sum(each[-1] for each in lags_ns)
        since_ns = [x.due_ns[0] if self.paced else x.start_ns for x in self.batches]
        timed = [[x[-1][3] - since, x] for x, since in zip(paths, since_ns, strict=True)]
        idle_ns = self.batches[-1].end_ns - sum(x.end_ns - x.start_ns for x in self.batches)
        return {
            "stages": stages,
            "batch_times_ns": [call[3] - call[2] for path in paths for call in path],
            "split": {
                "paced": self.paced,
                "items": self.items,
                "backlog_ns": float(sum(map(sum, lags_ns))),
                "fill_ns": 0.0,
                "stages": [
                    [0.0, 0.0, float(sum((x[3] - x[2]) * x[5] for x in calls))]
                    for calls in zip(*paths, strict=True)
                ],
            },
            "arrival_wait_s": max(idle_ns, 1) / 1e9 if self.rate else 0.0,
            "stretch": [call for path in paths for call in path][:10_000],
            "slowest": heapq.nlargest(100, timed),
        }

    def _stage(self, name, calls):
        kind = {"Source": "source", "Sink": "sink"}.get(name, "operator")
        by_thread = Counter()
        for _, thread, start_ns, end_ns, _, _ in calls:
            by_thread[thread] += end_ns - start_ns
        follows = self.threads == 1 if name in ("Stage1", "Sink") else kind == "operator"
        return {
            "name": name,
            "kind": kind,
            "replicas": self.workers if kind == "operator" else 1,
            "partitioned": False,
            "items": self.items,
            "per_batch": histogram(call[3] - call[2] for call in calls),
            "busiest_ns": max(by_thread.values()),
            "serial_ns": 0,
            "cpu_ns": float(by_thread.total() * self.cpu_share),
            "own_ns": float(by_thread.total()),
            "wait_ns": 0,
            "waits": len(calls),
            "same_thread": len(calls) * follows,
            "threads": sorted(by_thread),
        }


def _times(batches, paced):
    """The histograms of latency and of response time."""
    return {
        "latency": histogram(x.end_ns - x.start_ns for x in batches for _ in x.due_ns),
        "response": histogram(x.end_ns - due for x in batches for due in x.due_ns if paced),
    }


def _summary(streams, is_source=False):
    """The summary of one source, or of a run with several."""
    first, paced = streams[0], all(each.paced for each in streams)
    every = [batch for each in streams for batch in each.batches]
    warmup_ns = round(first.job["warmup_s"] * 1e9)
    batches = [each for each in every if each.due_ns[0] >= warmup_ns]
    items = sum(len(each.due_ns) for each in batches)
    end_s = max(each.end_ns for each in every) / 1e9
    lags_s = [(each.start_ns - each.due_ns[-1]) / 1e9 * paced for each in batches]
    transits_s = [(each.end_ns - each.start_ns) / 1e9 for each in batches]
    several = len(streams) > 1
    timed = first.job["latency_monitor"] and not several
    return {
        "items": items,
        "warmup_items": sum(each.items for each in streams) - items,
        "batches": len(batches),
        "bytes_in": 8 * items,
        "elapsed_s": end_s - first.job["warmup_s"],
        "cpu_s": sum(transits_s),
        "children_cpu_s": 0.0,
        **dict.fromkeys(_DISTURBANCE, None if is_source else 0.0),
        **({} if is_source else {"disturbance_percent": 0.0}),
        "contention": None if is_source else _NO_CONTENTION,
        "harness_ns": None,
        "placement": [],
        "energy_j": None,
        "peak_rss_mb": PEAK_RSS_MB,
        "nthreads": first.workers,
        "threads_seen": sum(each.threads for each in streams) + several,
        "operators": len(first.stages_ns),
        "serial_operators": 0,
        "replicable": bool(first.stages_ns),
        "digest": _hash([(each.read, each.items) for each in streams]),
        "paced": paced,
        "backlog_max": round(max(lags_s) * (first.rate or 0)),
        "backlog_end": sum(each.backlog_end for each in streams),
        "lag_max_s": max(lags_s),
        "lag_end_s": lags_s[-1],
        "closed_slip_s": 0.0,
        "last_due_s": max(each.due_ns[-1] for each in batches) / 1e9,
        "largest_batch": 0 if several else max(len(each.due_ns) for each in batches),
        "longest_transit_s": max(transits_s),
        "shortest_transit_s": min(transits_s),
        "last_sink_s": end_s,
        "in_flight_at_end": 1,
        "results": first.results,
        "late_records": None if first.results is None else 0,
        **dict.fromkeys(("output_delay_p99_ms", "skipped_files")),
        **_times(batches, paced),
        **(first.stage_times() if timed else _NOT_TIMED),
        "warnings": [],
        "notes": {},
        "preset": {},
        "steered": False,
        "sources": [
            _summary([x], is_source=True) | {"peak_rss_mb": None} for x in streams if several
        ],
    }


def _trace(streams, end_ns):
    """A row for each interval up to `end_ns`, with the batches that end in it."""
    interval_ns = round(streams[0].job["monitor_ms"] * 1e6)
    paced, rate = all(x.paced for x in streams), float(sum(x.rate or 0 for x in streams))
    by_interval, rows = defaultdict(list), []
    for batch in (batch for each in streams for batch in each.batches if batch.end_ns <= end_ns):
        by_interval[(batch.end_ns - 1) // interval_ns].append(batch)
    for number, start_ns in enumerate(range(0, end_ns, interval_ns)):
        batches, length_ns = by_interval[number], min(interval_ns, end_ns - start_ns)
        items = sum(len(each.due_ns) for each in batches)
        lag_ns = max((each.start_ns - each.due_ns[-1] for each in batches), default=0)
        row = {
            "time_s": (start_ns + length_ns) / 1e9,
            "items": items,
            "throughput": items * 1e9 / length_ns,
            "target_frequency": rate or None,
            "backlog": round(lag_ns * rate / 1e9) if paced else None,
            "batch_size": items / len(batches) if batches else None,
            "cpu_percent": 100 * sum(x.end_ns - x.start_ns for x in batches) / length_ns,
            "rss_mb": PEAK_RSS_MB,
            "power_w": None,
            **dict.fromkeys(_DISTURBANCE, 0.0),
        }
        for kind, times in _times(batches, paced).items():
            row[f"{kind}_mean_ms"] = times and times["sum_ns"] / times["count"] / 1e6
            row[f"{kind}_p99_ms"] = times and times["p99_ns"] / 1e6
        rows.append(row)
    return rows


def _end_badly(outcome, kind, message):
    outcome.ending |= {"summary": None, "failure": {"kind": kind, "message": message}}


class FakeBackend(Backend):
    def __init__(self):
        # Each run takes the first of these functions, which may change the run's outcome.
        self.script = []

    def build(self, benchmarks, observer):
        """The file of a user's plug-in is named by its sources, as a real one is by its code."""
        sources = {"native": ()}
        for benchmark in benchmarks:
            sources |= {name: x.own.files if x.own else () for name, x in benchmark.plugins.items()}
        return {
            name: Path("/fake/lib", f"{name}-{_hash([Path(x).read_bytes() for x in files]):x}.so")
            for name, files in sources.items()
        }

    def run(self, request):
        streams = [_Stream(each, request.benchmark) for each in request.job["streams"]]
        ending = {"summary": _summary(streams), "failure": None, "clock": "fake"}
        ending["allowed_cpus"] = sorted(os.sched_getaffinity(0))
        outcome = Outcome(ending=ending, started=True)
        end_ns = max(batch.end_ns for each in streams for batch in each.batches)
        timeout_s = request.spec.timeout_s or math.inf
        if failure := next(filter(None, (each.failure() for each in streams)), None):
            _end_badly(outcome, **failure)
        elif end_ns > timeout_s * 1e9:
            _end_badly(outcome, "stopped", "the run was stopped")
            outcome.stopped_by, end_ns = "timeout", round(timeout_s * 1e9)
        outcome.trace = _trace(streams, end_ns)
        of_the_process = dict.fromkeys(("cpu_percent", "rss_mb", *_DISTURBANCE))
        for place, each in enumerate(streams if len(streams) > 1 else []):
            outcome.source_traces[place] = [x | of_the_process for x in _trace([each], end_ns)]
        for each in streams:
            if each.job["output_path"]:
                Path(each.job["output_path"]).write_text(f"{each.items} items\n")
        if self.script:
            self.script.pop(0)(outcome)
        return outcome


def ends_well(_outcome):
    """A step of a script that changes nothing."""


def fails(message, kind="failed"):
    return lambda outcome: _end_badly(outcome, kind, message)


def crashes(signal_number, log=b""):
    def crash(outcome):
        outcome.ending, outcome.exit_code, outcome.log = None, -signal_number, log

    return crash


def warns(code, message):
    return lambda outcome: outcome.summary["warnings"].append([code, message])


def disturbs(percent, slowdown=1.0):
    """A step of a script in which other programs take that share of the run's cores.

    The run takes `slowdown` times as long.
    """

    def disturb(outcome):
        cores = len(outcome.ending["allowed_cpus"])
        figures = {"other_cpu_percent": percent * cores, "disturbance_percent": percent}
        outcome.summary.update(figures, elapsed_s=outcome.summary["elapsed_s"] * slowdown)
        warning = DISTURBED(percent=percent, causes="other programs used the cores")
        outcome.summary["warnings"].append(list(warning))
        for row in outcome.trace:
            row["other_cpu_percent"] = percent * cores

    return disturb


def reports(**figures):
    """A step of a script that replaces these figures of the summary."""
    return lambda outcome: outcome.summary.update(figures)
