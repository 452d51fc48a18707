"""Sets `tune` against an exhaustive sweep of the same ranges. Run it with nothing else running:

    .venv/bin/python scripts/measure/tune.py [NAME ...]

The best run of a sweep is often a lucky one. So the sweep's three best and the choice of `tune` are
measured again, in turn, and their medians are compared. It takes about 10 minutes, and exits with 1
on a miss.
"""

import sys
import tempfile
import warnings
from collections.abc import Iterator
from statistics import median
from typing import Any

from figures import Figure, report

import spbench
from spbench._experiments.backlog_growth import warn_of_growth
from spbench._experiments.probing import broken_limit
from spbench._experiments.sweep import measure
from spbench._experiments.tune.space import Point
from spbench._experiments.tune.tasks import parse_request
from spbench._model.columns import Row
from spbench._model.warnings import DISTURBED
from spbench._planning.command_line import as_typed

_PROBE_S = 0.3
_MAX_P99_MS = 20
_FINALISTS = 3
_ROUNDS = 5
_TRIES = 2  # A run of the sweep that was disturbed is made once more.
_Settings = dict[str, Any]


def _run(options: _Settings, settings: _Settings) -> Row:
    """One run, with `holds` for whether it ended well and kept up within the bound."""
    for _ in range(_TRIES):
        if not DISTURBED.is_in((record := measure(options | settings)).row):
            break
    warn_of_growth(record)
    row = record.row
    missed = row["status"] != "ok" or (row["frequency"] and broken_limit(row, {"p99": _MAX_P99_MS}))
    return row | {"holds": not missed}


def _rank(rows: list[Row]) -> tuple[float, ...]:
    """The least is the best. Several runs of one configuration count by their median."""
    if not (held := [each for each in rows if each["holds"]]) or 2 * len(held) < len(rows):
        return (float("inf"), float("inf"))
    if rows[0]["frequency"]:
        return rows[0]["nthreads"], median(each["cpu_percent"] for each in held)
    return 0, -median(each["throughput"] for each in held)


def _words(settings: _Settings) -> str:
    return "/".join(settings.values())


def _against_sweep(name: str, options: _Settings, ranges: _Settings) -> tuple[Figure, float]:
    """The figure, and the throughput or the CPU use of the sweep's best."""
    goal: _Settings = {"max_p99": _MAX_P99_MS} if "frequency" in options else {}
    (task,) = parse_request(options | ranges | goal).tasks
    grid = [{key: as_typed(x) for key, x in point.options().items()} for point in task.space]
    with tempfile.TemporaryDirectory() as results, warnings.catch_warnings(action="ignore"):
        tuned = spbench.tune(**options, **ranges, **goal, results=results).iloc[-1]
    chosen = {key: str(tuned[key]) for key in Point._fields if key in grid[0]}
    # The sweep's runs have the trace of the probes, since a growing backlog is judged from it.
    options = options | {"monitor": task.options.get("monitor"), "timeout": 20 * _PROBE_S}
    swept = sorted(grid, key=lambda each: _rank([_run(options, each)]))
    finalists = [chosen, *(each for each in swept[:_FINALISTS] if each != chosen)]
    rounds = [[_run(options, each) for each in finalists] for _ in range(_ROUNDS)]
    ranks = [_rank(list(rows)) for rows in zip(*rounds, strict=True)]
    (our_threads, ours), (threads, best) = ranks[0], min(ranks)
    near = our_threads == threads and (ours <= 1.1 * best if goal else ours <= 0.9 * best)
    unit = "% CPU" if goal else " items/s"
    measured = (
        f"{_words(chosen)} has {abs(ours):,.1f}{unit}, which is {ours / best:.2f} of the "
        f"{abs(best):,.1f} of {_words(finalists[ranks.index(min(ranks))])}, in {tuned.probes} runs "
        f"for {len(grid)} ({tuned.disturbed_probes} disturbed)"
    )
    holds = bool(tuned.meets_goal and near and tuned.probes <= len(grid) / 4)
    return Figure(name, measured, "within 10%, in a quarter of the runs", holds), abs(best)


def _both_goals(bench: str, ranges: _Settings | None = None, **more: object) -> Iterator[Figure]:
    options = {"bench": bench, "duration": _PROBE_S, **more}
    fastest, most = _against_sweep(f"{bench}, fastest", options, ranges or {})
    yield fastest
    # With 8 workers at most, this rate is well between the capacities of 3 and of 4.
    rate = float(f"{0.44 * most:.3g}")
    name = f"{bench}, cheapest at {rate:,.0f} items/s"
    yield _against_sweep(name, options | {"frequency": rate}, ranges or {})[0]


def synthetic() -> Iterator[Figure]:
    """Items of 2 µs, for which the hand-offs matter most."""
    return _both_goals("synthetic_threads_farm", param={"work_us": 2})


def sleeping() -> Iterator[Figure]:
    """Stages that sleep, so that a small machine gains from 8 workers."""
    ranges = {"nthreads": "1:8", "batch_size": "1,4,16", "queue": "1,16", "wait": "block,spin"}
    return _both_goals("synthetic_threads_farm", ranges, param={"sleep_us": 300})


def malware() -> Iterator[Figure]:
    return _both_goals("malware_tbb_farm", in_memory=True)


def aggregate() -> Iterator[Figure]:
    return _both_goals("aggregate_threads_key-farm")


if __name__ == "__main__":
    sys.exit(report(synthetic, sleeping, malware, aggregate))
