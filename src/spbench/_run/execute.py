"""Carries out a plan: builds, prepares inputs, then makes and stores each run."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from spbench._build.builder import build
from spbench._events import Observer
from spbench._results.record import Record
from spbench._run.job import resolve_input
from spbench._run.runner import Runner
from spbench._run.series import Series, title_of
from spbench._spec import rates
from spbench._spec.options import parse_options
from spbench._spec.plan import Plan, make_plan
from spbench._spec.run_spec import RunSpec

_LEAST_SAMPLE_S = 1.0


def execute(plan: Plan, results: Path, observer: Observer) -> None:
    """Gives each run to `observer.recorded`. A run that fails does not stop the others, unless
    the input is at fault: that raises UsageError."""
    series = Series(
        plan, results, observer, len(plan) == 1 or not plan.configurations[0].duration_s
    )
    only_count: dict[str, int] = {}  # of benchmarks that turned out to have nothing to replicate
    several_inputs = len({spec.input for spec in plan.configurations}) > 1
    for number, spec in enumerate(plan, 1):
        if only_count.get(spec.benchmark, spec.nthreads) != spec.nthreads:
            continue
        if (paced := with_absolute_rate(series, spec)) is None:
            continue
        repetition = f", repetition {spec.repetition}" if plan.repeat > 1 else ""
        title = title_of(spec) + (f", {spec.input}" if several_inputs else "") + repetition
        record = series.run(paced, f"[{number}/{len(plan)}] {title}")
        if not record.replicable:
            only_count[spec.benchmark] = spec.nthreads


def with_absolute_rate(series: Series, spec: RunSpec) -> RunSpec | None:
    """None if the unpaced run failed, which is then on record.

    It is measured anew for each run. Runs that shared one sample would share its error, and still
    count as independent."""
    if not spec.relative_rate:
        return spec
    if not (rate := _unpaced_rate(series, spec)):
        return None
    return replace(spec, unpaced_rate=rate, **rates.absolute(spec.relative_rate, rate))


def _unpaced_rate(series: Series, spec: RunSpec) -> float | None:
    """As in the SPBench paper, that of the same run with no rate. Too short a one is lengthened."""
    title = f"Finding the unpaced rate of {title_of(spec)}"
    sample = replace(spec, arrival="fixed", output=None, test_result=False)
    if not sample.duration_s:  # unpaced, the items may all be read within the warm-up
        sample = replace(sample, warmup_s=0)
    row = series.run(sample, title, keep=False).row
    if row["status"] == "ok" and row["elapsed_s"] < _LEAST_SAMPLE_S / 2:
        longer = replace(
            sample, items=None, duration_s=spec.warmup_s + _LEAST_SAMPLE_S, warmup_s=spec.warmup_s
        )
        row = series.run(longer, f"{title}, over a longer time", keep=False).row
    rate: float | None = row["throughput"]
    return rate


def measure(options: Mapping[str, object]) -> Record:
    """One silent run that is not stored, for the project's own measurements."""
    (spec,) = make_plan(parse_options(options))
    silent = Observer()
    runner = Runner(build(spec.entry.targets, silent), silent)
    return runner.run(
        spec, [resolve_input(part, silent) for part in spec.parts()], interrupted=lambda: False
    )
