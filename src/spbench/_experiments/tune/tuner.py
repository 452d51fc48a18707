"""Carries out the tasks of `tune`: makes and stores the runs that each search asks for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from statistics import median_low

from spbench._execution.session import Session
from spbench._experiments import probing
from spbench._experiments.backlog_growth import warn_of_growth
from spbench._experiments.sweep import titles_of
from spbench._experiments.tune.figures import read
from spbench._experiments.tune.obstacle import obstacle_of
from spbench._experiments.tune.reading import FAILED, Reading
from spbench._experiments.tune.search import Cheapest, Fastest, Runs, Search, first_point
from spbench._experiments.tune.space import Point
from spbench._experiments.tune.tasks import Request, Task, spec_of
from spbench._model.columns import INTEGER, NUMBER, RUN_COLUMNS, SWITCH, TEXT, Row
from spbench._model.flags import Options
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._planning.command_line import exec_line, flag_words
from spbench._util.errors import UsageError
from spbench._util.hardware import usable_cores
from spbench._util.numbers import figure

COLUMNS = {
    **RUN_COLUMNS,
    **{"meets_goal": SWITCH, "obstacle": TEXT, "command": TEXT},
    **{"max_p99_ms": NUMBER, "max_output_delay_ms": NUMBER},
    **dict.fromkeys(("configurations", "probes", "disturbed_probes"), INTEGER),
}
_SHORTEST_PROBE_S = 0.05
_STEADY = 1.25  # Runs of one configuration that differ by more than this factor get a warning.


@dataclass(frozen=True)
class Choice:
    """What one task came to. If it did not meet the goal, the run is the one that came nearest."""

    task: Task
    title: str
    record: Record
    row: Row  # This is the run's row with the other COLUMNS.

    @property
    def broke(self) -> bool:
        return bool(self.row["status"] != "ok")

    def rank(self) -> tuple[float, ...]:
        """Orders alternatives. -nthreads means more threads in one pattern than in another."""
        row = self.row
        if row["meets_goal"] and self.task.demand:
            return 0, row["threads_seen"] or row["nthreads"], row["cpu_percent"] or 0
        return not row["meets_goal"], -(row["throughput"] or 0)


class _WrongOutputError(Exception):
    """No setting is worth choosing for a benchmark that gives wrong output."""


class _Tuner:
    def __init__(
        self, session: Session, task: Task, title: str, request: Request, observer: Observer
    ) -> None:
        self._session, self._task, self._title = session, task, title
        self._request, self._observer = request, observer
        self._records: list[Record] = []
        self._standing: dict[Point, Record] = {}  # Each configuration is judged by this run of it.
        self._search: Search | None = None
        self._unsteady: tuple[float, float] | None = None

    def _options(self, point: Point) -> Options:
        """Once a configuration has run, it keeps the split that -workers auto gave it."""
        split = self._standing[point].row["workers"] if point in self._standing else None
        return self._task.options | point.options() | ({"workers": split} if split else {})

    def _run(self, point: Point, what: str, repetition: int = 1, timed: bool = False) -> Reading:
        spec = spec_of({"label": "tune"} | self._options(point))
        timed = spec.latency_monitor or (timed and not spec.transport)
        spec = self._session.as_probe(spec._replace(repetition=repetition, latency_monitor=timed))
        title = f"{self._title}, {what}: {' '.join(flag_words(point.options()))}".rstrip(": ")
        record = self._standing[point] = self._session.run(spec, title, review=warn_of_growth)
        self._records.append(record)
        row = record.row
        if row["status"] == "wrong_output":
            raise _WrongOutputError(point)
        if row["status"] == "ok":
            probing.check_has_items(row)
            rates = (row["frequency"], row["freq_pattern"])
            if rates != (spec.frequency, spec.freq_pattern and str(spec.freq_pattern)):
                raise UsageError(f"{spec.benchmark} sets its own rate, so tune cannot choose it.")
        return read(point, record, self._request.bounds_ms)

    def _probe(self, point: Point) -> Reading:
        return self._run(point, f"probe {len(self._records) + 1}", timed=True)

    def _confirm(self, point: Point) -> Reading:
        """The first of the fresh runs that misses the goal, or else the median one."""
        made, count, probed = [], self._request.plan.repeat, self._standing[point].row
        for number in range(1, count + 1):
            reading = self._run(point, f"confirming {number}/{count}", repetition=number)
            if reading.limit:
                return reading
            cost = reading.cpu_percent if self._task.demand else reading.throughput
            made.append((cost, number, reading, self._records[-1]))
        _, _, reading, self._standing[point] = median_low(made)
        rates = [probed["throughput"], *(each[2].throughput for each in made)]
        if max(rates) > _STEADY * min(rates):
            self._unsteady = self._unsteady or (min(rates), max(rates))
        return reading

    def _first_reading(self) -> Reading:
        """The first probe also shows whether probes are long enough, and can use more threads."""
        task = self._task
        point = first_point(task.space, 1 if task.demand else usable_cores(), task.spec.queue)
        reading, record = self._probe(point), self._records[-1]
        if reading.limit == FAILED:
            return reading
        if not record.replicable:
            fewest = task.space.nthreads[:1]
            task = self._task = replace(task, space=replace(task.space, nthreads=fewest))
            reading = replace(reading, point=point._replace(nthreads=next(iter(fewest), None)))
            self._standing[reading.point] = record
        if task.demand:
            return reading
        elapsed_s, batches = record.row["elapsed_s"], record.row["batches"]
        if task.chose_length and (
            batches < probing.FEWEST_BATCHES or elapsed_s < _SHORTEST_PROBE_S
        ):
            raise UsageError(
                f"a probe of {self._title} had {batches:,} batches in {elapsed_s:.2g} s, which is "
                f"too short to judge. It needs {probing.FEWEST_BATCHES} batches and "
                f"{_SHORTEST_PROBE_S} s: raise -items or -duration."
            )
        if task.chose_length or batches >= probing.LEAST_BATCHES:
            return reading
        duration_s = task.spec.warmup_s + probing.lengthened_s(elapsed_s, batches)
        self._task = replace(task, options=task.options | {"duration": float(duration_s)})
        return self._probe(reading.point)

    def _find(self) -> tuple[Reading, bool]:
        first, task = self._first_reading(), self._task
        runs = Runs(self._probe, self._confirm, self._request.plan.repeat)
        if task.demand:
            self._search = Cheapest(task.space, runs, first, usable_cores(), task.demand)
        else:
            self._search = Fastest(task.space, runs, first, usable_cores())
        return self._search.run()

    def choose(self) -> Choice:
        try:
            reading, met = self._find()
        except _WrongOutputError as error:
            reading, met = Reading(error.args[0], FAILED), False
        except KeyboardInterrupt:
            if self._search and not (best := self._search.best()).limit:
                line = exec_line(self._options(best.point))
                self._observer.notice(f"The best so far, which is not confirmed: {line}")
            raise
        record, bounds_ms = self._standing[reading.point], self._request.bounds_ms
        self._warn(record)
        readings = list(self._search.readings.values()) if self._search else []
        found = {
            "meets_goal": met,
            "obstacle": None
            if met
            else obstacle_of(self._task, reading, record.row, bounds_ms, readings),
            "command": exec_line(self._options(reading.point)),
            "max_p99_ms": bounds_ms.get("p99"),
            "max_output_delay_ms": bounds_ms.get("output_delay"),
            "configurations": len(self._task.space),
            "probes": len(self._records),
            "disturbed_probes": probing.count_disturbed(self._records),
        }
        return Choice(self._task, self._title, record, record.row | found)

    def _warn(self, chosen: Record) -> None:
        if probing.count_disturbed(self._records):
            effect, redoes = (
                "a better setting may have been missed",
                self._request.plan.redo_disturbed,
            )
            self._observer.notice(
                probing.disturbance_notice(self._title, self._records, effect, redoes)
            )
        if self._unsteady:
            low, high = map(figure, self._unsteady)
            self._observer.notice(
                f"Warning: {self._title}: one configuration gave from {low} to {high} items/s, so "
                "the probes may not be ranked rightly. Raise -duration, or add -pin."
            )
        failed = [each.row for each in self._records if each.row["status"] != "ok"]
        if failed and chosen.row["status"] == "ok":
            self._observer.notice(
                f"Warning: {self._title}: {len(failed)} of {len(self._records)} probes did not end "
                f"well, so their settings were ruled out. The first: {failed[0]['error']}"
            )


def tune_each(request: Request, results: Path, observer: Observer) -> Iterator[Choice]:
    """What each task came to, as soon as it is known."""
    session = Session(request.plan, results, observer)
    titles = titles_of(request.plan.configurations, with_nthreads=False)
    for task, title in zip(request.tasks, titles, strict=True):
        yield _Tuner(session, task, title, request, observer).choose()


def in_groups(choices: list[Choice]) -> list[list[Choice]]:
    """Alternatives together, with the best of them last."""
    ordered = sorted(sorted(choices, key=Choice.rank, reverse=True), key=lambda x: x.task.group)
    return [list(each) for _, each in groupby(ordered, key=lambda x: x.task.group)]
