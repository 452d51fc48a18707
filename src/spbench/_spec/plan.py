"""From options to the list of runs. Nothing is built, downloaded or run."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from spbench._build.libraries import why_unavailable
from spbench._errors import UsageError
from spbench._inputs.own import check_input, check_path_param, split_compressed
from spbench._registry import Application, Benchmark, Ppi, registry
from spbench._spec import params, windows
from spbench._spec.options import Options
from spbench._spec.rates import Relative
from spbench._spec.run_spec import RunSpec
from spbench._spec.selection import fault_notices, keep_usable, select
from spbench._spec.sources import join_sources, options_by_source
from spbench._spec.time_pattern import TimePattern
from spbench._spec.values import Auto

MAX_RUNS = 1_000_000
ONLY_ONE_SOURCE = "has a source for each -input or -source, and so only one here."
# No benchmark refuses one value of these and takes another, so a campaign need not ask for each.
FLOW_FLAGS = (
    *("items", "duration", "warmup", "frequency", "freq_pattern", "arrival", "seed", "monitor"),
    *("batch_size", "batch_interval", "batch_pattern", "queue", "timeout", "label"),
)


@dataclass(frozen=True)
class Plan:
    configurations: list[RunSpec]
    repeat: int
    notices: list[str]
    whole: bool = True  # no benchmark was skipped for a setting

    def __len__(self) -> int:
        return len(self.configurations) * self.repeat

    def __iter__(self) -> Iterator[RunSpec]:
        """In rounds, so that a machine that drifts treats every configuration alike."""
        for repetition in range(1, self.repeat + 1):
            for spec in self.configurations:
                yield replace(spec, repetition=repetition)


def make_plan(options: Options) -> Plan:
    return Planner(why_unavailable).plan(options)


class Planner:
    """For many plans at one moment, maybe for other machines, whose libraries then count."""

    def __init__(self, why_missing: Callable[[Benchmark], str | None]) -> None:
        self._why_missing = why_missing
        self._select = cache(select)

    def plan(self, options: Options) -> Plan:
        if not (options.benchmark or options.app or options.ppi):
            raise UsageError(
                "say what to run with -bench, -app or -ppi. `spbench list` has the names."
            )
        if options.executor and not shutil.which(options.executor[0]):
            raise UsageError(f"-executor: there is no command {options.executor[0]} to run.")
        chosen = self._select(options.benchmark, options.app, options.ppi)
        return _plan(options, chosen, self._why_missing)


def _plan(
    options: Options, chosen: dict[Benchmark, bool], why_missing: Callable[[Benchmark], str | None]
) -> Plan:
    by_source = options_by_source(options)
    specs: dict[Benchmark, list[RunSpec]] = {}
    refusals: dict[Benchmark, str] = {}
    for benchmark in chosen:
        try:
            specs[benchmark] = _specify_each(benchmark, options, by_source, why_missing(benchmark))
        except UsageError as error:
            refusals[benchmark] = str(error)
    usable, notices = keep_usable(chosen, refusals)
    notices += fault_notices(options.benchmark)
    notices += [notice for each in usable for notice in _notices(each, chosen[each], options)]
    for each in usable:
        spec = specs[each][0]
        generated = registry().applications[each.app].generates(spec.input)
        notices += windows.query_notices(each, spec.params, generated, max(options.nthreads))
    configurations = [
        replace(spec, nthreads=nthreads)
        for benchmark in usable
        for spec in specs[benchmark]
        for nthreads in (options.nthreads if benchmark.replicates else [1])
    ]
    plan = Plan(configurations, options.repeat, notices, all(map(why_missing, refusals)))
    if len(plan) > MAX_RUNS:
        raise UsageError(
            f"that makes {len(plan):,} runs, and the limit is {MAX_RUNS:,}. "
            "Lower -repeat, or narrow -nthreads."
        )
    return plan


def _notices(benchmark: Benchmark, named: bool, options: Options) -> Iterator[str]:
    if benchmark.own_operators:
        yield f"{benchmark.name} runs its own copy of the operators. reset-op undoes that."
    own = registry().ppis[benchmark.driver].own
    if own and not benchmark.replicates and options.nthreads != (1,):
        cause = (
            "never reads spb::nthreads" if own.classic else f"has the pattern {benchmark.pattern}"
        )
        yield f"{benchmark.name} {cause}, so it runs once, with nthreads 1."
    if named and benchmark.nsources == 1 and max(len(options.input), len(options.source)) == 1:
        yield f"{benchmark.name} {ONLY_ONE_SOURCE}"


def _specify_each(
    benchmark: Benchmark,
    options: Options,
    by_source: list[tuple[str | None, Options]],
    missing: str | None,
) -> list[RunSpec]:
    """A run for each input, or else one run with a source for each."""
    if not benchmark.nsources:
        if len(options.source) > 1:
            if registry().applications[benchmark.app].query:
                raise UsageError("-source: a query has one stream. -param sources replicates it.")
            raise UsageError(
                f"-source: {benchmark.name} takes one source. {benchmark.app}_seq_ns takes "
                "several, and `spbench new -nsources` makes a benchmark that does."
            )
        specs = (_specify(benchmark, each, missing) for _, each in by_source)
        return list({repr(spec): spec for spec in specs}.values())
    if len(by_source) == 1:
        by_source = [(None, by_source[0][1])] * benchmark.nsources
    return [join_sources([(name, _specify(benchmark, each, missing)) for name, each in by_source])]


def _params(
    benchmark: Benchmark, options: Options, input_name: str, decompress: bool
) -> dict[str, str]:
    declared = registry().params_of(benchmark, input_name)
    resolved = params.resolve(declared, options.param, benchmark.app)
    if decompress:
        if "decompress" not in declared:
            raise UsageError(f"-d: {benchmark.app} has nothing to decompress.")
        if "decompress" in options.param and resolved["decompress"] != "true":
            raise UsageError("-d contradicts -param decompress=false. Give one of them.")
        resolved["decompress"] = "true"
    return resolved


def _check_ranks(benchmark: Benchmark, options: Options) -> None:
    if not registry().applications[benchmark.app].serialises:
        raise UsageError(
            f"{benchmark.name}: {benchmark.app} does not serialise its batches, so they cannot go "
            f"to another rank. `spbench list -ppi {benchmark.ppi}` has those that do."
        )
    if options.pin:
        raise UsageError(
            "-pin: the launcher places ranks. Give it the binding, as in -executor 'mpirun "
            "--bind-to core'."
        )
    if options.wait == "spin" and "poll_us" in options.param:
        raise UsageError("-param poll_us would do nothing with -wait spin, which never sleeps.")


def _check_honoured(benchmark: Benchmark, options: Options) -> None:
    ppi = registry().ppis[benchmark.driver]
    who = benchmark.name if ppi.own else f"the {benchmark.ppi} PPI"
    if ppi.own and ppi.own.classic and (options.queue or options.wait):
        flag = "-queue" if options.queue else "-wait"
        raise UsageError(f"{flag}: {who} is a classic benchmark, whose own source decides that.")
    hint = " Its benchmark.yaml says which flags it honours." if ppi.own else ""
    if ppi.on_ranks:
        _check_ranks(benchmark, options)
    if options.queue and ppi.queue is None:
        raise UsageError(f"-queue {options.queue}: {who} has no queues.{hint}")
    if options.wait and options.wait not in ppi.waits:
        raise UsageError(f"-wait {options.wait}: {who} has no such policy.{hint}")
    for name in options.param.keys() & ppi.params.keys():
        if (policy := ppi.params[name].wait) and options.wait != policy:
            raise UsageError(
                f"-param {name} is for -wait {policy}, and would do nothing without it."
            )
    if options.pin and not ppi.pins:
        raise UsageError(f"-pin: {who} does not pin its threads.{hint}")
    if options.user_arg and not ppi.own:
        raise UsageError(f"-user-arg: {who} reads no arguments. See `spbench list -params`.")


def _specify(benchmark: Benchmark, options: Options, missing: str | None) -> RunSpec:
    """For one input. Raises UsageError if the benchmark cannot honour a setting, or be built."""
    app, ppi = registry().applications[benchmark.app], registry().ppis[benchmark.driver]
    given, compressed = split_compressed(benchmark.app, options.input[0])
    resolved = _params(benchmark, options, given, options.decompress or compressed)
    input_name = check_input(benchmark.app, given)
    _check_honoured(benchmark, options)
    windows.check_query(benchmark, resolved, options.param, app.generates(input_name))
    if options.queue and resolved.get("in_order") == "true":
        raise UsageError("-queue: with -param in_order, a whole epoch's batches are held.")
    if missing:
        raise UsageError(missing)
    for name, declared in app.params.items():
        if declared.type in ("folder", "file") and name in options.param:
            resolved[name] = check_path_param(benchmark.app, name, declared, resolved[name])

    return RunSpec(
        benchmark=benchmark.name,
        app=benchmark.app,
        ppi=benchmark.ppi,
        pattern=benchmark.pattern,
        input=input_name,
        wait=options.wait or next(iter(ppi.waits), None),
        pin=options.pin,
        params=resolved,
        in_memory=options.in_memory,
        output=_absolute(options.output) if options.output else None,
        test_result=options.test_result,
        latency_monitor=options.latency_monitor,
        executor=options.executor,
        user_args=options.user_arg,
        debug=options.debug,
        **flow_settings(app, ppi, options),
    )


def flow_settings(app: Application, ppi: Ppi, options: Options) -> dict[str, Any]:
    """The fields of a RunSpec that follow from FLOW_FLAGS, and from no other flag."""
    rate = options.frequency or options.freq_pattern
    size, cap = options.batch_size, None
    if ppi.batches_by_itself and not (size or options.batch_pattern or options.batch_interval):
        size = Auto(None)
    if isinstance(size, Auto):
        cap = size.cap or app.auto_batch_cap
    elif not size and not options.batch_pattern:
        size, cap = (None, app.interval_batch_cap) if options.batch_interval else (1, None)
    queue = ppi.queue
    if queue and ppi.queries:
        largest = options.batch_pattern.max if options.batch_pattern else cap or size
        queue = windows.default_queue(queue, largest if isinstance(largest, int | float) else 1)
    return {
        "items": options.items,
        "duration_s": options.duration,
        "warmup_s": options.warmup,
        "frequency": rate if isinstance(rate, float) else None,
        "freq_pattern": rate if isinstance(rate, TimePattern) else None,
        "relative_rate": rate.text if isinstance(rate, Relative) else None,
        "arrival": options.arrival,
        "seed": options.seed,
        "batch_size": "auto" if isinstance(size, Auto) else size,
        "batch_cap": cap,
        "batch_interval_s": options.batch_interval,
        "batch_pattern": options.batch_pattern,
        "monitor_ms": options.monitor,
        "queue": options.queue or queue,
        "timeout_s": options.timeout,
        "label": options.label,
    }


def _absolute(path: str) -> str:
    """A final slash stays, since it says that the path is a folder."""
    return str(Path(path).absolute()) + ("/" if path.endswith("/") else "")
