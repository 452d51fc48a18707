"""Turns the flags of `tune` into tasks, each with a benchmark and the ranges to search."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from spbench._catalog.registry import benchmark_of
from spbench._experiments import probing
from spbench._experiments.tune.search import Demand
from spbench._experiments.tune.space import Point, Space
from spbench._model import flags
from spbench._model.flags import Options
from spbench._model.rates import Relative
from spbench._model.run_spec import SETTINGS, RunSpec
from spbench._planning.axes import axes_of, choices, values_of
from spbench._planning.options import EXEC, parse_with_lists
from spbench._planning.planner import Plan, make_plan
from spbench._util.errors import UsageError
from spbench._util.hardware import usable_cores
from spbench._util.values import MAX_THREADS, Auto

CONFIRMATIONS = 2
_RATES = ("frequency", "freq_pattern")
_OF_A_RUN = {*(x.key for x in SETTINGS.values() if x.spellings), "decompress"}
_USUAL_WAITS = ("block", "spin")
_LONGEST_USUAL_QUEUE = 256


@dataclass(frozen=True)
class Task:
    options: Options  # These name one benchmark and one input, and have none of Point's settings.
    spec: RunSpec  # This is a run of theirs with the fewest threads, and the usual queue.
    space: Space
    demand: Demand | None  # A task with no rate has None, and asks for the fastest.
    group: int  # The tasks of a group differ only in their benchmark, and so are alternatives.
    chose_length: bool


@dataclass(frozen=True)
class Request:
    options: Options
    bounds_ms: dict[str, float]
    tasks: list[Task]
    plan: Plan  # It has a run of each task, and its `repeat` is the number of confirming runs.


def parse_request(given: Mapping[str, object]) -> Request:
    options = parse_with_lists(given, (*probing.BOUND_FLAGS, *EXEC))
    bounds_ms = probing.pop_bounds(options)
    probing.check_open_arrivals(options)
    if "source" in options:
        raise UsageError("-source: tune chooses the batching of one source. Use -input.")
    # The planner says which benchmarks take the ranges, and explains those that it skips.
    whole = make_plan(options | {"nthreads": options.get("nthreads", (1,))[:1]})
    tasks: list[Task] = []
    groups: dict[object, int] = {}
    fixed = {key: x for key, x in options.items() if key not in Point._fields}
    for place, choice in enumerate(choices(axes_of(fixed))):
        _check_goal(choice, bounds_ms)
        for each, spec in _one_by_one(choice, options):
            probing.check_bounds(spec, bounds_ms)
            group = groups.setdefault((place, spec.app, each.get("input")), len(groups))
            tasks.append(_task(each, spec, options, bounds_ms, group))
    plan = replace(
        whole,
        configurations=[task.spec for task in tasks],
        repeat=options.get("repeat", CONFIRMATIONS),
        notices=[*whole.notices, *dict.fromkeys(_size_notices(tasks, options))],
    )
    return Request(options, bounds_ms, tasks, plan)


def _size_notices(tasks: list[Task], given: Options) -> Iterator[str]:
    """Says which of the user's batch sizes might meet the goal, and yet cannot be judged."""
    for task in tasks if "batch_size" in given else ():
        if demand := task.demand:
            sizes = (x for x in task.space.batch_size if (x - 1) / demand.rate <= demand.bound_s)
            if left_out := [str(size) for size in sizes if size > demand.most_items]:
                yield (
                    f"Skipping -batch-size {','.join(left_out)}: a probe would have fewer than "
                    f"{probing.FEWEST_BATCHES} batches. Raise -duration or -items."
                )


def _check_goal(options: Options, bounds_ms: Mapping[str, float]) -> None:
    rate = next((options[key] for key in _RATES if key in options), None)
    if isinstance(rate, Relative):
        raise UsageError(
            f"the rate {rate.text} is a share of each configuration's own unpaced rate, so it is "
            "no one goal. Give it in items per second. tune with no rate finds the highest."
        )
    for limit in () if rate else bounds_ms:
        raise UsageError(
            f"-{probing.BOUNDS[limit][0].names[0]} needs a rate, since an unpaced run is always "
            "saturated. Add -frequency, or let sustain find the highest rate within the bound."
        )


def _one_by_one(choice: Options, given: Options) -> Iterator[tuple[Options, RunSpec]]:
    """The options and a run of each benchmark on each input."""
    ranges = {key: given[key] for key in ("batch_size", "queue", "wait") if key in given}
    own = {key: value for key, value in choice.items() if key in _OF_A_RUN}
    specs = make_plan(choice | ranges).configurations
    for spec in specs:
        if spec.sources:
            raise UsageError(f"{spec.benchmark} would have several sources, and tune takes one.")
    for name in dict.fromkeys(spec.benchmark for spec in specs):
        for one in dict.fromkeys(choice.get("input", [None])):
            each = own | {flags.BENCHMARK.key: (name,)} | ({"input": (one,)} if one else {})
            waits = [x for x in values_of(given, "wait") if _takes(each | {"wait": x})]
            fewest = {"nthreads": (min(given.get("nthreads", (1,))),)}
            yield each, spec_of(each | fewest | ({"wait": waits[0]} if waits else {}))


def spec_of(options: Options) -> RunSpec:
    (spec,) = make_plan(options).configurations
    return spec


def _takes(options: Options) -> bool:
    try:
        make_plan(options)
    except UsageError:
        return False
    return True


def _powers_of_four(most: int, count: int | None = None) -> list[int]:
    """The powers of four below `most`, and then `most`. With `count`, only the largest so many."""
    return [*(x for x in (4**k for k in range(16)) if x < most), most][-(count or 0) :]


def _usual_ranges(spec: RunSpec, paced: bool) -> dict[str, list[object]]:
    benchmark = benchmark_of(spec)
    longest_queue = max(benchmark.adapter.queue or 0, _LONGEST_USUAL_QUEUE)
    sizes = _powers_of_four(benchmark.application.auto_batch_cap)
    return {
        "nthreads": list(range(1, min(usable_cores(), MAX_THREADS) + 1)),
        # With no rate, `auto` always takes its cap, which is the largest of the sizes.
        "batch_size": [*sizes, *[Auto(None)] * paced],
        "queue": list(_powers_of_four(longest_queue, count=5)),
        "wait": list(_USUAL_WAITS),
    }


def _space(options: Options, spec: RunSpec, given: Options, paced: bool) -> Space:
    """The ranges that were given, or else the usual ones, as far as the benchmark takes them."""
    usual = _usual_ranges(spec, paced)
    counts = given.get("nthreads", usual["nthreads"]) if benchmark_of(spec).replicates else ()
    # A parameter may be for one wait policy, and so each value is checked under the spec's policy.
    base = options | ({"wait": spec.wait} if "wait" in given else {})
    sizes, queues, waits = (
        [x for x in values_of(given, key) or usual[key] if _takes(base | {key: x})]
        for key in ("batch_size", "queue", "wait")
    )
    if "wait" not in given and len(waits) == 1:
        waits = []
    return Space(
        tuple(sorted(counts)),
        tuple(sorted(x for x in sizes if isinstance(x, int))),
        tuple(sorted(x for x in queues if isinstance(x, int))),
        tuple(map(str, waits)),
        tuple(x for x in sizes if isinstance(x, Auto)),
    )


def _mean_rate(spec: RunSpec) -> float | None:
    """For a pattern this is an estimate, which guides the search and decides nothing."""
    if not (pattern := spec.freq_pattern):
        return spec.frequency
    high_share = (pattern.spike_percent or 50) / 100
    return pattern.min + high_share * (pattern.max - pattern.min)


def _task(
    options: Options, spec: RunSpec, given: Options, bounds_ms: Mapping[str, float], group: int
) -> Task:
    rate = _mean_rate(spec)
    space, chose_length = (
        _space(options, spec, given, bool(rate)),
        bool(spec.items or spec.duration_s),
    )
    span_s = probing.PROBE_S
    if not rate:
        length = {} if chose_length else {"duration": spec.warmup_s + span_s}
        return Task(options | length, spec, space, None, group, chose_length)

    smallest = 1 if space.autos else min(space.batch_size, default=1)
    if chose_length:
        limits_s = (spec.duration_s or math.inf, (spec.items or math.inf) / rate)
        span_s = min(limits_s) - spec.warmup_s
        probing.check_long_enough(spec.benchmark, max(round(span_s * rate / smallest), 0))
    else:
        period_s = spec.freq_pattern.period_s if spec.freq_pattern else 0
        span_s = max(span_s, period_s, probing.lengthened_s(1, rate / smallest))
        options = options | {"duration": spec.warmup_s + span_s}
    options = {"monitor": float(probing.trace_interval_ms(span_s))} | options
    most_items = round(span_s * rate) / probing.FEWEST_BATCHES
    bound_s = bounds_ms.get("p99", math.inf) / 1000
    return Task(options, spec, space, Demand(rate, bound_s, most_items), group, chose_length)
