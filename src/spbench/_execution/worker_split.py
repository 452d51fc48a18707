"""Checks -workers against a benchmark's operators, and replaces `auto` with a measured split."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from spbench._catalog.registry import benchmark_of
from spbench._execution.job import reference_spec
from spbench._model import workers
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._model.warnings import DISTURBED
from spbench._planning.rows import setting_columns
from spbench._util.errors import UsageError, suggest

_MOST_WORKERS = 8192  # This is kMaxNodes, in csrc/ppis/common/layout.hpp.
_SAMPLE_S, _LONGEST_SAMPLE_S = 0.5, 10.0
_LEAST_BATCHES, _MOST_BATCHES = 8, 10_000

Costs = dict[str, float]  # Each operator has its seconds for one batch.
CostsByWorkload = dict[str, Costs]


class _Operator(NamedTuple):
    name: str
    replicated: bool


class PreliminaryRunError(Exception):
    """A run that had to come first has failed, so its record stands for the planned run."""

    def __init__(self, record: Record) -> None:
        super().__init__(record.row["error"])
        self.record = record


class WorkerSplits:
    """Only a plug-in knows its operators, so they are found by short runs that are not stored.

    `measure` makes such a run. `measure_alone` makes its second argument, which is a run of the
    sequential benchmark, with the operators that its first argument has.
    """

    def __init__(
        self,
        measure: Callable[[RunSpec], Record],
        measure_alone: Callable[[RunSpec, RunSpec], Record],
        observer: Observer,
        costs: CostsByWorkload,
    ) -> None:
        self._measure, self._measure_alone, self._observer = measure, measure_alone, observer
        self._costs = costs
        self._stages: dict[str, list[_Operator]] = {}
        self._told: set[str] = set()

    def check(self, spec: RunSpec) -> None:
        """Raises UsageError if the run's -workers does not fit its operators."""
        try:
            self._checked_stages(spec)
        except PreliminaryRunError:
            return  # The run itself will fail, and will be stored with the cause.

    def resolve(self, spec: RunSpec) -> RunSpec:
        """The run with numbers in place of `auto`. Raises UsageError or PreliminaryRunError."""
        if spec.workers != workers.AUTO:
            self.check(spec)
            return spec
        names = [each.name for each in self._checked_stages(spec) if each.replicated]
        costs = self._costs_of(spec) if len(names) > 1 else {}
        split = workers.spell(workers.share(spec.nthreads, {x: costs.get(x, 0) for x in names}))
        whose = spec.benchmark if benchmark_of(spec).operator_copy else spec.app
        self._tell(f"-workers auto with -nthreads {spec.nthreads} is {split} for {whose}.")
        return spec._replace(workers=split)

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._observer.notice(message)

    def _checked_stages(self, spec: RunSpec) -> list[_Operator]:
        if not spec.workers:
            return []
        stages = self._stages_of(spec)
        if spec.workers == workers.AUTO:
            _check_auto(spec, stages)
            return stages
        counts = workers.counts_in(spec.workers)
        _check_counts(spec, counts, stages)
        # A split that `auto` has made is repeated with the total as -nthreads.
        names_all = all(each.name in counts for each in stages if each.replicated)
        if names_all and spec.nthreads not in (1, sum(counts.values())):
            self._tell(f"-workers names every farm of {spec.app}, so -nthreads changes nothing.")
        return stages

    def _stages_of(self, spec: RunSpec) -> list[_Operator]:
        """Runs one item with two workers a farm, to see which operators the PPI replicates."""
        key = repr((spec.benchmark, spec.input, sorted(spec.params.items()), spec.user_args))
        if key not in self._stages:
            kept = ("params", "user_args", "seed", "queue", "wait", "executor", "timeout_s")
            naming = spec.benchmark, spec.app, spec.ppi, spec.pattern, spec.input
            trial = RunSpec(*naming, nthreads=2, items=1, latency_monitor=True)
            trial = trial._replace(**{name: getattr(spec, name) for name in kept})
            self._observer.begin(f"Finding the operators of {spec.benchmark}")
            found = self._operators(spec, self._measure(trial), "finding the operators")
            self._stages[key] = [_Operator(x["operator"], x["replicas"] > 1) for x in found]
        return self._stages[key]

    def _costs_of(self, spec: RunSpec) -> Costs:
        """Times the operators on one thread, so that none of them waits for another's core."""
        size = _usual_batch_size(spec)
        sample = reference_spec(spec, spec.items or _MOST_BATCHES * size)._replace(
            batch_size=size,
            duration_s=_SAMPLE_S,
            latency_monitor=True,
            executor=spec.executor,
            timeout_s=spec.timeout_s,
        )
        copy = spec.benchmark if benchmark_of(spec).operator_copy else ""
        key = repr((spec.app, copy, spec.input, sorted(sample.params.items()), size, spec.executor))
        if key in self._costs:
            return self._costs[key]
        self._observer.begin(f"Timing the operators of {spec.app} on one thread")
        record = self._measure_alone(spec, sample)
        least_items = min(_LEAST_BATCHES * size, spec.items or _LEAST_BATCHES * size)
        if record.row["status"] == "ok" and record.row["items"] < least_items:
            longer = sample._replace(items=least_items, duration_s=_LONGEST_SAMPLE_S)
            record = self._measure_alone(spec, longer)
        found = self._operators(spec, record, "timing the operators")
        if DISTURBED.is_in(record.row):
            self._tell(
                f"Warning: the run that timed the operators of {spec.app} was disturbed, so "
                "-workers auto may not find the best split. Measure on a quiet machine."
            )
        self._costs[key] = {each["operator"]: _cost_s(each) for each in found}
        return self._costs[key]

    def _operators(self, spec: RunSpec, record: Record, doing: str) -> list[Row]:
        """The rows of the operators in a preliminary run, without the source and the sink."""
        self._observer.end("done" if record.row["status"] == "ok" else record.row["status"])
        if record.bad_input:
            raise UsageError(record.row["error"])
        if record.row["status"] != "ok":
            error = f"in {doing} for -workers: {record.row['error']}"
            record.row |= setting_columns(spec) | {"error": error}
            record.spec, record.trace = spec.to_json(), []
            raise PreliminaryRunError(record)
        return record.operators[1:-1]


def _usual_batch_size(spec: RunSpec) -> int:
    """The size of the batches that are timed, since an operator may have a cost for each batch."""
    if spec.batch_pattern:
        return max(round((spec.batch_pattern.min + spec.batch_pattern.max) / 2), 1)
    if isinstance(spec.batch_size, int):
        return spec.batch_size
    return min(spec.batch_cap or 1, benchmark_of(spec).application.auto_batch_cap)


def _cost_s(operator: Row) -> float:
    """The mean time of a call but for the slowest, which is often the first and its set-up."""
    total_s, batches = float(operator["total_s"]), int(operator["batches"])
    if batches == 1:
        return total_s
    return (total_s - float(operator["batch_max_ms"]) / 1000) / (batches - 1)


def _check_auto(spec: RunSpec, stages: list[_Operator]) -> None:
    names = [each.name for each in stages if each.replicated]
    if not names:
        raise UsageError(
            f"-workers auto: {spec.benchmark} has no operator that it can replicate, so there is "
            "nothing to share. Leave out -workers."
        )
    uses = Counter(each.name for each in stages)
    for name in names:
        if uses[name] > 1 or not workers.can_be_named(name) or name in workers.ENDS:
            raise UsageError(
                f"-workers auto: {name!r} cannot stand for one operator of {spec.app}. Give each "
                "operator a name of its own, with no comma and no equals sign."
            )
    if spec.nthreads < len(names):
        raise UsageError(
            f"-workers auto shares -nthreads among the {len(names)} farms of {spec.benchmark}, and "
            f"{spec.nthreads} is too few to give each one. Give -nthreads {len(names)} or more."
        )


def _check_counts(spec: RunSpec, counts: dict[str, int], stages: list[_Operator]) -> None:
    known = [each.name for each in stages]
    for name in counts:
        if name not in known:
            hint = suggest(name, known) if known else "It has none, so leave out -workers."
            raise UsageError(f"-workers: {spec.app} has no operator {name}. {hint}")
    for name, replicated in stages:
        if not replicated and counts.get(name, 1) > 1:
            raise UsageError(
                f"-workers {name}={counts[name]}: {spec.benchmark} runs {name} as a serial "
                f"operator, which takes its batches one by one in order. Leave {name} out."
            )
    total = sum(counts.get(x.name, spec.nthreads) if x.replicated else 1 for x in stages)
    if total > _MOST_WORKERS:
        raise UsageError(
            f"-workers: that makes {total:,} threads for {spec.benchmark}, and the limit is "
            f"{_MOST_WORKERS:,}. Lower the numbers, or -nthreads."
        )
