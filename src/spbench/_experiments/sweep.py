"""Carries out a plan: builds, prepares inputs, then makes and stores each run."""

from collections.abc import Mapping
from pathlib import Path

from spbench._execution.relative_rate import BaseKey, BaseRate, base_key, base_of, run_at_rate
from spbench._execution.session import Session, title_of
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._planning.options import parse_options
from spbench._planning.planner import Plan, make_plan
from spbench._planning.rows import setting_columns


def execute(plan: Plan, results: Path, observer: Observer) -> None:
    """A run that fails does not stop the others. Only a bad input does, with a UsageError."""
    session = Session(
        plan, results, observer, len(plan) == 1 or not plan.configurations[0].duration_s
    )
    # A benchmark that turns out to have nothing to replicate keeps its first thread count.
    only_count: dict[str, int] = {}
    bases: dict[BaseKey, BaseRate | None] = {}
    several_inputs = len({spec.input for spec in plan.configurations}) > 1
    for number, spec in enumerate(plan, 1):
        if only_count.get(spec.benchmark, spec.nthreads) != spec.nthreads:
            continue
        repetition = f", repetition {spec.repetition}" if plan.repeat > 1 else ""
        title = title_of(spec) + (f", {spec.input}" if several_inputs else "") + repetition
        key = base_key(setting_columns(spec))
        record = run_at_rate(session, spec, f"[{number}/{len(plan)}] {title}", bases.get(key))
        bases[key] = base_of(record.row)
        if not record.replicable:
            only_count[spec.benchmark] = spec.nthreads


def measure(given: Mapping[str, object]) -> Record:
    """One silent run that is not stored, for the project's own measurements."""
    (spec,) = make_plan(parse_options(given))
    return Session(Plan([spec]), None, Observer(), same_items=True).measure(spec)
