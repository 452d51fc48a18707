"""From options to the list of runs. Nothing is built, downloaded or run."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from spbench._build.libraries import why_unavailable
from spbench._errors import UsageError
from spbench._inputs.own import check_input, check_path_param
from spbench._registry import Benchmark, registry
from spbench._spec import params
from spbench._spec.options import Options
from spbench._spec.rates import Relative
from spbench._spec.run_spec import RunSpec
from spbench._spec.selection import keep_usable, select
from spbench._spec.time_pattern import TimePattern
from spbench._spec.values import Auto

MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Plan:
    configurations: list[RunSpec]
    repeat: int
    notices: list[str]

    def __len__(self) -> int:
        return len(self.configurations) * self.repeat

    def __iter__(self) -> Iterator[RunSpec]:
        """In rounds, so that a machine that drifts treats every configuration alike."""
        for repetition in range(1, self.repeat + 1):
            for spec in self.configurations:
                yield replace(spec, repetition=repetition)


def make_plan(options: Options) -> Plan:
    if not (options.benchmark or options.app or options.ppi):
        raise UsageError("say what to run with -bench, -app or -ppi. `spbench list` has the names.")
    if options.executor and not shutil.which(options.executor[0]):
        raise UsageError(f"-executor: there is no command {options.executor[0]} to run.")
    chosen = select(options.benchmark, options.app, options.ppi)
    specs: dict[Benchmark, RunSpec] = {}
    refusals: dict[Benchmark, str] = {}
    for benchmark in chosen:
        try:
            specs[benchmark] = _specify(benchmark, options)
        except UsageError as error:
            refusals[benchmark] = str(error)
    usable, notices = keep_usable(chosen, refusals)
    configurations = [
        replace(specs[benchmark], nthreads=nthreads)
        for benchmark in usable
        for nthreads in (options.nthreads if benchmark.replicates else [1])
    ]
    plan = Plan(configurations, options.repeat, notices)
    if len(plan) > MAX_RUNS:
        raise UsageError(
            f"that makes {len(plan):,} runs, and the limit is {MAX_RUNS:,}. "
            "Lower -repeat, or narrow -nthreads."
        )
    return plan


def _params(benchmark: Benchmark, options: Options) -> dict[str, str]:
    declared = registry().params_of(benchmark, options.input)
    resolved = params.resolve(declared, options.param, benchmark.app)
    if options.decompress:
        if "decompress" not in declared:
            raise UsageError(f"-d: {benchmark.app} has nothing to decompress.")
        if "decompress" in options.param and resolved["decompress"] != "true":
            raise UsageError("-d contradicts -param decompress=false. Give one of them.")
        resolved["decompress"] = "true"
    return resolved


def _specify(benchmark: Benchmark, options: Options) -> RunSpec:
    """Raises UsageError if the benchmark cannot honour a setting, or cannot be built."""
    app, ppi = registry().applications[benchmark.app], registry().ppis[benchmark.ppi]
    resolved = _params(benchmark, options)
    input_name = check_input(benchmark.app, options.input)
    if options.queue and ppi.queue is None:
        raise UsageError(f"-queue {options.queue}: the {benchmark.ppi} PPI has no queues.")
    if options.wait not in ppi.waits:
        raise UsageError(f"-wait {options.wait}: the {benchmark.ppi} PPI has no such policy.")
    if reason := why_unavailable(benchmark):
        raise UsageError(reason)
    for name, declared in app.params.items():
        if declared.type in ("folder", "file") and name in options.param:
            resolved[name] = check_path_param(benchmark.app, name, declared, resolved[name])

    rate = options.frequency or options.freq_pattern
    size, cap = options.batch_size, None
    if isinstance(size, Auto):
        cap = size.cap or app.auto_batch_cap
    elif not size and not options.batch_pattern:
        size, cap = (None, app.interval_batch_cap) if options.batch_interval else (1, None)
    return RunSpec(
        benchmark=benchmark.name,
        app=benchmark.app,
        ppi=benchmark.ppi,
        pattern=benchmark.pattern,
        input=input_name,
        items=options.items,
        duration_s=options.duration,
        warmup_s=options.warmup,
        frequency=rate if isinstance(rate, float) else None,
        freq_pattern=rate if isinstance(rate, TimePattern) else None,
        relative_rate=rate.text if isinstance(rate, Relative) else None,
        arrival=options.arrival,
        seed=options.seed,
        batch_size="auto" if isinstance(size, Auto) else size,
        batch_cap=cap,
        batch_interval_s=options.batch_interval,
        batch_pattern=options.batch_pattern,
        monitor_ms=options.monitor,
        queue=options.queue or ppi.queue,
        wait=options.wait,
        pin=options.pin,
        params=resolved,
        in_memory=options.in_memory,
        output=_absolute(options.output) if options.output else None,
        test_result=options.test_result,
        latency_monitor=options.latency_monitor,
        timeout_s=options.timeout,
        label=options.label,
        executor=options.executor,
    )


def _absolute(path: str) -> str:
    """A final slash stays, since it says that the path is a folder."""
    return str(Path(path).absolute()) + ("/" if path.endswith("/") else "")
