"""How much of its time each stage needed, and each set of threads that stages share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from spbench._model.columns import Row
from spbench._model.stages import Stages, StageTimes

_UNEVEN = 1.5  # The busiest worker has this many times the mean load, or more.


@dataclass(frozen=True)
class Work:
    """A stage's times, where cpu_s <= own_s <= times.time_s."""

    times: StageTimes
    own_s: float  # The calls would have taken this long if each had always had a core.
    cpu_s: float

    @property
    def name(self) -> str:
        return self.times.name

    @property
    def own_share(self) -> float:
        return self.own_s / self.times.time_s if self.times.time_s else 1

    @property
    def serial_s(self) -> float:
        return self.times.serial_s * self.own_share

    @property
    def is_serial(self) -> bool:
        """Whether most of the time of the stage's busiest worker is time that it cannot share."""
        return self.times.serial_s > self.times.busiest_s / 2


@dataclass(frozen=True)
class Load:
    """Some threads, the stages that they run, and the share of their time that those need."""

    members: tuple[Work, ...]
    threads: int
    share: float  # Waits for a core are left out of this.
    busy: float  # Waits for a core within calls are part of this.
    is_one_worker: bool = False  # The load is that of the busiest of a stage's several workers.

    @property
    def largest(self) -> Work:
        return max(self.members, key=lambda each: each.own_s)


def works_of(data: Stages) -> list[Work]:
    """Calls are taken to have had a core throughout where the kernel tells nothing."""
    works = []
    for times in data.stages:
        own_s = times.time_s if times.own_s is None else min(max(times.own_s, 0), times.time_s)
        on_cpu = times.cpu_s / times.own_s if times.own_s and times.cpu_s is not None else 1
        works.append(Work(times, own_s, own_s * min(max(on_cpu, 0), 1)))
    return works


def _load(members: Sequence[Work], threads: int, elapsed_s: float) -> Load:
    own_s, time_s = sum(x.own_s for x in members), sum(x.times.time_s for x in members)
    available_s = threads * elapsed_s
    return Load(tuple(members), threads, own_s / available_s, time_s / available_s)


def loads_of(row: Row, data: Stages, works: Sequence[Work]) -> Iterator[Load]:
    """Every set of threads that could limit the run, with its time averaged over those threads."""
    elapsed_s = row["elapsed_s"]
    for each in works:
        yield _load([each], each.times.workers, elapsed_s)
    if len(reading := _reading(works)) > 1:
        yield _load(reading, 1, elapsed_s)
    for fused in _fused(works):
        yield _load(fused, fused[0].times.workers, elapsed_s)
    for group, threads in enumerate(data.group_threads):
        yield _load([x for x in works if x.times.thread_group == group], threads, elapsed_s)


def busiest_workers(row: Row, works: Sequence[Work]) -> Iterator[Load]:
    """The load of each stage's busiest worker, where keys or windows are shared unevenly."""
    for each in works:
        times = each.times
        if times.partitioned and times.busiest_s * times.workers > _UNEVEN * times.time_s:
            busy = times.busiest_s / row["elapsed_s"]
            yield Load((each,), 1, busy * each.own_share, busy, is_one_worker=True)


def _reading(works: Sequence[Work]) -> list[Work]:
    return [each for each in works if each.times.kind in ("source", "ingress")]


def _fused(works: Sequence[Work]) -> Iterator[list[Work]]:
    """Operators that a worker calls in a row, on whichever thread the runtime gives it."""
    runs, previous = [0], None
    for each in works:
        times = each.times
        alike = previous and (previous.kind, previous.workers) == (times.kind, times.workers)
        runs.append(runs[-1] + (not (alike and times.follows and times.kind == "operator")))
        previous = times
    for _, run in groupby(zip(runs[1:], works, strict=True), key=lambda pair: pair[0]):
        if len(fused := [each for _, each in run]) > 1:
            yield fused


def busiest_serial_part(works: Sequence[Work]) -> tuple[str, float]:
    """The name and the time of the part with most work that only one thread at a time can do."""
    reading = _reading(works)
    parts = [(" and ".join(x.name for x in reading), sum(x.serial_s for x in reading))]
    parts += [(each.name, each.serial_s) for each in works if each not in reading]
    return max(parts, key=lambda part: part[1])
