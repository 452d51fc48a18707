"""A local search over configurations, in which each run's explanation says what to try next.

The searches are pure logic. They ask for runs through two functions, and a model can stand in.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from spbench._experiments.tune.reading import FAILED, Reading
from spbench._experiments.tune.space import Point, Space
from spbench._util.values import Auto

_GAIN = 1.03  # A smaller difference between two probes is taken for noise.
# A hand-off costs some microseconds, which is nothing beside a batch that takes this long.
_LONG_BATCH_S = 1e-3
_MOST_QUEUED_S = 1.0  # Queues that hold more work than this only make a run slow to end.
_USUAL_QUEUE = 16
_LEAST_PROBES = 6
_MOST_FAILURES = 3  # The search ends if this many runs fail before any ends well.
_MOST_CANDIDATES = 5

_Moves = Callable[[Reading], Iterable[Point]]
_Better = Callable[[Reading, Reading], bool]


@dataclass(frozen=True)
class Runs:
    probe: Callable[[Point], Reading]
    confirm: Callable[[Point], Reading]  # It makes fresh runs, and reads them as one.
    confirmations: int  # `confirm` makes this many runs.


def first_point(space: Space, nthreads: float, usual_queue: int | None) -> Point:
    """The batches are the smallest, since nothing is known yet of how long an item takes."""
    return Point(
        space.nearest("nthreads", nthreads),
        next(iter(space.ranges()["batch_size"]), None),
        space.nearest("queue", max(usual_queue or 0, _USUAL_QUEUE)),
        "block" if "block" in space.wait else next(iter(space.wait), None),
    )


def _count(reading: Reading) -> int:
    return reading.point.nthreads or 1


class Search(ABC):
    def __init__(self, space: Space, runs: Runs, first: Reading, cores: int) -> None:
        self.readings = {first.point: first}
        self._space, self._runs, self._first, self._cores = space, runs, first.point, cores
        # Past this many probes, the search tries only what an explanation points to.
        self._budget = max(len(space) // 4 - runs.confirmations, _LEAST_PROBES)

    @abstractmethod
    def rank(self, reading: Reading) -> tuple[float, ...]:
        """The best reading has the least rank."""

    @abstractmethod
    def _explore(self) -> None:
        """Probes until no step looks worth a run. What is known already is not probed again."""

    @abstractmethod
    def _stands(self, confirmed: Reading) -> bool:
        """Whether the search is over, now that the fresh runs have given this."""

    def best(self) -> Reading:
        return min(self.readings.values(), key=self.rank)

    def run(self) -> tuple[Reading, bool]:
        """The best configuration, and whether fresh runs confirmed that it meets the goal."""
        confirmed: dict[Point, Reading] = {}
        self._explore()
        while len(confirmed) < _MOST_CANDIDATES:
            if (best := self.best()).limit or best.point in confirmed:
                break
            fresh = self._runs.confirm(best.point)
            figures = ("limit", "throughput", "cpu_percent", "excess")
            fresh = replace(best, **{name: getattr(fresh, name) for name in figures})
            self.readings[best.point] = confirmed[best.point] = fresh
            if fresh.limit:
                self._explore()
            elif self._stands(fresh):
                break
        if held := [each for each in confirmed.values() if not each.limit]:
            return min(held, key=self.rank), True
        return min((x for x in self.readings.values() if x.limit), key=self.rank), False

    def _at(self, point: Point) -> Reading:
        if point not in self.readings:
            self.readings[point] = self._runs.probe(point)
        return self.readings[point]

    def _hopeless(self) -> bool:
        failed = [each.limit == FAILED for each in self.readings.values()]
        return len(failed) >= _MOST_FAILURES and all(failed)

    def _climb(self, now: Reading, moves: _Moves, better: _Better) -> Reading:
        """Takes the first move that is better, for as long as there is one."""
        while True:
            points = (self._fitted(each, now) for each in moves(now))
            tried = (self._at(each) for each in points if each and not self._hopeless())
            if (found := next((x for x in tried if better(x, now)), None)) is None:
                return now
            now = found

    def _spare(self, points: Iterable[Point]) -> Iterator[Point]:
        """Those of the points that are known, or that the budget still has a run for."""
        return (x for x in points if x in self.readings or len(self.readings) < self._budget)

    def _fitted(self, point: Point, now: Reading) -> Point | None:
        """The point with a queue that holds no more work than is reasonable, if there is one."""

        def queued_s(each: Point) -> float:
            size = each.batch_size if isinstance(each.batch_size, int) else now.batch_items
            return size * (each.queue or 1) * (now.item_s or 0)

        most_s = max(_MOST_QUEUED_S, queued_s(now.point))
        queues = (x for x in reversed(self._space.queue) if point.queue and x < point.queue)
        for each in (shorter := [point, *(point._replace(queue=x) for x in queues)]):
            if queued_s(each) <= most_s:
                return each
        return shorter[-1] if queued_s(shorter[-1]) <= 10 * _MOST_QUEUED_S else None

    def _is_short(self, now: Reading) -> bool:
        """Whether a batch is so little work that handing it on may matter."""
        return not now.item_s or now.item_s * now.batch_items < _LONG_BATCH_S / 2

    def _long_batch(self, now: Reading) -> float:
        return _LONG_BATCH_S / now.item_s if now.item_s else 16 * now.batch_items

    def _other_waits(self, point: Point) -> list[Point]:
        return [point._replace(wait=each) for each in self._space.wait if each != point.wait]

    def _with_a_core_each(self, now: Reading) -> list[Point]:
        """The other wait policies on fewer threads, since one that spins needs a core to itself."""
        if not now.point.nthreads or (extra := now.threads_seen - self._cores) <= 0:
            return []
        fewer = self._space.toward(now.point, "nthreads", max(now.point.nthreads - extra, 1))
        return [each for point in fewer for each in self._other_waits(point)]

    def _other_batching(self, now: Reading) -> list[Point]:
        """The moves between a fixed size and `auto`, and between the caps of `auto`."""
        sizes: list[int | Auto | None] = list(self._space.autos)
        if isinstance(now.point.batch_size, Auto) and self._space.batch_size:
            sizes += [self._space.nearest("batch_size", now.batch_items / x) for x in (1, 4)]
        return [now.point._replace(batch_size=x) for x in sizes if x != now.point.batch_size]

    def _after_failure(self, now: Reading) -> list[Point]:
        """A run that failed says nothing, so each setting is changed in turn."""
        steps = (("queue", 1 / 16), ("nthreads", 0.5), ("batch_size", 4), ("nthreads", 2))
        moved = [x for key, factor in steps for x in self._space.step(now.point, key, factor)]
        return moved + self._other_waits(now.point)


class Fastest(Search):
    """Finds the highest throughput of an unpaced run."""

    def rank(self, reading: Reading) -> tuple[float, ...]:
        return (bool(reading.limit), -reading.throughput)

    def _explore(self) -> None:
        self._climb(
            self.best(), self._moves, lambda new, old: new.throughput > _GAIN * old.throughput
        )

    def _stands(self, confirmed: Reading) -> bool:
        """The best of many probes is often a lucky one, so another must be well ahead of it."""
        return _GAIN**3 * confirmed.throughput >= self.best().throughput

    def _moves(self, now: Reading) -> Iterator[Point]:
        if now.limit:
            yield from self._after_failure(now)
            return
        point, space = now.point, self._space
        if short := self._is_short(now):
            yield from space.toward(point, "batch_size", self._long_batch(now))
        if now.cause == "workers":
            room = now.serial_rate / now.throughput if now.serial_rate else math.inf
            yield from space.step(point, "nthreads", min(max(room, 1.25), 4))
        elif now.cause == "runtime":
            yield from space.step(point, "queue", 4)
        if short and now.cause != "workers":
            yield from self._other_waits(point)
        yield from self._spare(sorted(self._neighbours(now), key=self._is_familiar))

    def _is_familiar(self, point: Point) -> bool:
        """Whether each of the point's values was in some probe, so that it can teach less."""
        return all(
            any(x[place] == value for x in self.readings) for place, value in enumerate(point)
        )

    def _neighbours(self, now: Reading) -> Iterator[Point]:
        point, step = now.point, self._space.step
        for factor in (0.7, 1.5) if now.cause in ("cpu", "serial") else (1.5, 0.7):
            yield from step(point, "nthreads", factor)
        # Busy threads gain little from a long queue, in which batches may drop out of the cache.
        likely, unlikely = (16, 1 / 16) if now.cause == "runtime" else (1 / 16, 16)
        for key, factor in (("queue", likely), ("batch_size", 4), ("batch_size", 0.25)):
            yield from step(point, key, factor)
        yield from self._other_waits(point)
        yield from self._other_batching(now)
        for key, factor in (("queue", unlikely), ("nthreads", 1.15), ("nthreads", 0.87)):
            yield from step(point, key, factor)
        yield from self._with_a_core_each(now)


@dataclass(frozen=True)
class Demand:
    rate: float  # This many items arrive in a second, on average.
    bound_s: float = math.inf  # This is the bound on the response time's p99.
    most_items: float = math.inf  # With larger batches, a probe has too few to be judged.


class Cheapest(Search):
    """Finds the fewest threads that hold the rate, and with those the least CPU time."""

    def __init__(
        self, space: Space, runs: Runs, first: Reading, cores: int, demand: Demand
    ) -> None:
        super().__init__(space, runs, first, cores)
        self._demand = demand

    def rank(self, reading: Reading) -> tuple[float, ...]:
        if reading.limit:
            return self._distance(reading)
        return (0, _count(reading), reading.cpu_percent)

    def _stands(self, confirmed: Reading) -> bool:
        return True

    @staticmethod
    def _distance(reading: Reading) -> tuple[int, float]:
        """How far a run is from the goal: first by what it broke, and then by how much."""
        if reading.limit == FAILED:
            return 3, 0
        if reading.limit == "backlog":
            return 2, 1 / max(reading.throughput, 1e-9)
        return (1, reading.excess) if reading.limit else (0, 0)

    def _nearer(self, new: Reading, old: Reading) -> bool:
        kind, amount = self._distance(new)
        return (kind, _GAIN * amount) < self._distance(old)

    def _cheaper(self, new: Reading, old: Reading) -> bool:
        return not new.limit and _GAIN * new.cpu_percent < old.cpu_percent

    def _explore(self) -> None:
        if held := self._fewest_threads():
            self._climb(held, self._savings, self._cheaper)

    def _settle(self, point: Point) -> Reading:
        """The nearest to the goal that the point's number of threads gets."""
        alike = [x for x in self.readings.values() if x.point.nthreads == point.nthreads]
        start = min(alike, key=self.rank) if alike else self._at(point)
        return self._climb(start, self._remedies, self._nearer)

    def _fewest_threads(self) -> Reading | None:
        if (now := self._enough_threads()).limit:
            return None
        # The count that was foretold is seldom much too high, so the steps down start small.
        too_few, gap = 0, 1
        while between := [x for x in self._space.nthreads if too_few < x < _count(now)]:
            count, gap = between[-min(gap, len(between) // 2 + 1)], 2 * gap
            if (fewer := self._settle(now.point._replace(nthreads=count))).limit:
                too_few = count
            else:
                now = fewer
        return now

    def _enough_threads(self) -> Reading:
        """Adds threads until the goal is met, or until that has twice brought it no nearer."""
        now = nearest = self._settle(self._first)
        futile = 0
        while now.limit and futile < 2 and not self._hopeless():
            latest = nearest.point._replace(nthreads=now.point.nthreads)
            if not (more := self._space.step(latest, "nthreads", self._growth(now))):
                break
            if self._nearer(now := self._settle(more[0]), nearest):
                nearest, futile = now, 0
            else:
                futile += 1
        for point in self._with_a_core_each(nearest) if self._is_short(nearest) else []:
            if nearest.limit and not self._hopeless():
                other = self._climb(self._at(point), self._remedies, self._nearer)
                nearest = min(nearest, other, key=self.rank)
        return nearest

    def _growth(self, now: Reading) -> float:
        """By what factor to raise the number of threads."""
        count, reached = _count(now), now.throughput if now.cause == "workers" else now.ceiling
        if now.limit == "backlog" and reached and reached < self._demand.rate:
            return math.ceil(count * self._demand.rate / reached) / count
        return 1.4

    def _largest_batch(self, now: Reading, share: float) -> int | None:
        """The largest size whose filling and service take at most that share of the bound."""
        rate, item_s = self._demand.rate, now.item_s or 0
        allowed_s = share * self._demand.bound_s
        sizes = (x for x in self._space.batch_size if x <= self._demand.most_items)
        return max((x for x in sizes if (x - 1) / rate + x * item_s <= allowed_s), default=None)

    def _larger_batches(self, now: Reading, wanted: float, share: float) -> list[Point]:
        size, most = now.point.batch_size, self._largest_batch(now, share)
        if not most or (isinstance(size, int) and most <= size):
            return []
        if isinstance(size, int):
            return self._space.toward(now.point, "batch_size", min(max(wanted, size + 1), most))
        return [now.point._replace(batch_size=self._space.nearest("batch_size", min(wanted, most)))]

    def _remedies(self, now: Reading) -> Iterator[Point]:
        """Other settings with which the same threads may meet the goal."""
        point, step, short = now.point, self._space.step, self._is_short(now)
        if now.limit == FAILED:
            yield from (x for x in self._after_failure(now) if x.nthreads == point.nthreads)
        elif now.limit == "backlog":
            if short:
                yield from self._larger_batches(now, self._long_batch(now), 0.8)
            if (now.ceiling or math.inf) > 0.85 * self._demand.rate:
                yield from step(point, "queue", 16)
                if short or now.throughput > 0.9 * self._demand.rate:
                    yield from self._other_batching(now)
                    yield from self._other_waits(point)
                yield from self._spare(self._larger_batches(now, 4 * now.batch_items, 1))
                yield from self._spare(step(point, "batch_size", 0.25))
        elif now.limit:
            if now.slowest_part in ("fill", "service", None):
                yield from step(point, "batch_size", min(0.8 / now.excess, 0.5))
            yield from self._other_batching(now)
            if short and now.slowest_part not in ("fill", "service"):
                yield from self._larger_batches(now, 4 * now.batch_items, 0.8)
            if short or now.excess < _GAIN**3:
                yield from self._other_waits(point)
            if now.slowest_part != "service" or now.excess < 1.5:
                steps = (("queue", 16), ("batch_size", 0.25), ("queue", 1 / 16))
                yield from self._spare(x for key, factor in steps for x in step(point, key, factor))

    def _savings(self, now: Reading) -> Iterator[Point]:
        """Other settings with which the same threads may use less CPU time."""
        point, step = now.point, self._space.step
        batch_cpu_s = now.cpu_percent / 100 * now.batch_items / max(now.throughput, 1e-9)
        if batch_cpu_s < 2 * _LONG_BATCH_S:
            for share in (0.6, 0.15, 1):
                yield from self._larger_batches(now, math.inf, share)
            # A source that spins until each batch is full may cost more than the batches save.
            yield from (point._replace(batch_size=each) for each in self._space.autos)
        sleepers = [x for x in self._other_waits(point) if x.wait != "spin"]
        if point.wait == "spin":
            yield from sleepers
            yield from (x for each in sleepers for x in step(each, "queue", 16))
        yield from self._spare(sleepers)
        yield from self._spare(self._larger_batches(now, 4 * now.batch_items, 1))
        yield from self._spare(self._other_batching(now))
        steps = (("queue", 4), ("batch_size", 0.25), ("queue", 0.25))
        yield from self._spare(x for key, factor in steps for x in step(point, key, factor))
