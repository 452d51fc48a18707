"""Carries out a plan: builds, prepares inputs, then makes and stores each run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from spbench._execution.relative_rate import BaseKey, BaseRate, base_key, base_of, run_at_rate
from spbench._execution.session import Session, title_of
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._planning.differences import describe_each
from spbench._planning.options import parse_options
from spbench._planning.planner import Plan, make_plan
from spbench._planning.rows import setting_columns


def workload_of(spec: RunSpec) -> str:
    """Runs of one workload have the same operators. A parameter may leave none to replicate."""
    return repr((spec.benchmark, spec.params, spec.user_args))


def read_same_items(specs: Sequence[RunSpec]) -> bool:
    """Whether the runs of each benchmark on one input do the same work, and so write the same."""
    kinds = {(x.benchmark, x.output, x.items, x.seed, workload_of(x)) for x in specs}
    timed = any(spec.duration_s for spec in specs)
    return not timed and len(kinds) == len({kind[:2] for kind in kinds})


def titles_of(specs: Sequence[RunSpec], with_nthreads: bool = True) -> list[str]:
    """A title for each run, with all that tells it from the others."""
    several_inputs = len({spec.input for spec in specs}) > 1
    differences = describe_each(specs, without=["workers"] * with_nthreads)
    names = (title_of(spec) if with_nthreads else spec.benchmark for spec in specs)
    return [
        ", ".join(filter(None, (name, spec.input * several_inputs, apart)))
        for spec, name, apart in zip(specs, names, differences, strict=True)
    ]


def execute(plan: Plan, results: Path, observer: Observer) -> None:
    """A run that fails does not stop the others. Only a bad input does, with a UsageError."""
    specs = plan.configurations
    session = Session(plan, results, observer, len(plan) == 1 or read_same_items(specs))
    # A benchmark that turns out to have nothing to replicate keeps its first thread count.
    only_count: dict[str, int] = {}
    bases: dict[BaseKey, BaseRate | None] = {}
    titles = titles_of(specs)
    for number, spec in enumerate(plan, 1):
        if only_count.get(workload_of(spec), spec.nthreads) != spec.nthreads:
            continue
        repetition = f", repetition {spec.repetition}" if plan.repeat > 1 else ""
        title = titles[(number - 1) % len(specs)] + repetition
        key = base_key(setting_columns(spec))
        record = run_at_rate(session, spec, f"[{number}/{len(plan)}] {title}", bases.get(key))
        bases[key] = base_of(record.row)
        if not record.replicable:
            only_count[workload_of(spec)] = spec.nthreads


def measure(given: Mapping[str, object]) -> Record:
    """One silent run that is not stored, for the project's own measurements."""
    (spec,) = make_plan(parse_options(given))
    return Session(Plan([spec]), None, Observer(), same_items=True).measure(spec)
