"""The searches of `tune`, against brute force on seeded models of a farm."""

import math
import random
from dataclasses import dataclass, replace

import pytest

from spbench._experiments.tune.reading import FAILED, Reading
from spbench._experiments.tune.search import Cheapest, Demand, Fastest, Runs, first_point
from spbench._experiments.tune.space import Point, Space
from spbench._util.values import Auto

SEEDS = range(150)
CAP = 1024


@dataclass
class Farm:
    """A source, workers and a sink, with a cost for each hand-off that long queues lower."""

    cores: int
    work_s: float
    serial_s: float
    hand_off_s: float
    sleeps: bool
    best_batch: int  # Larger batches no longer fit the cache.
    demand: Demand | None = None

    @classmethod
    def drawn(cls, draw):
        work_s = 10 ** draw.uniform(-6.7, -2)
        return cls(
            cores=draw.choice([2, 4, 8, 32]),
            work_s=work_s,
            serial_s=work_s * 10 ** draw.uniform(-2.5, -0.3),
            hand_off_s=draw.uniform(3e-6, 40e-6),
            sleeps=work_s > 1e-4 and draw.random() < 0.3,
            best_batch=draw.choice([64, 256, CAP]),
        )

    def item_s(self, size):
        return self.work_s * (1 + 0.15 * max(math.log(size / self.best_batch, 4), 0))

    def limits_s(self, point, size):
        """The time for each item that each cause would allow, and the cost of a hand-off."""
        threads, spins = point.nthreads + 2, point.wait == "spin"
        crowded = 30 if threads > self.cores else 0.05
        hand_off_s = self.hand_off_s * (crowded if spins else 1) * (0.1 + 0.9 / point.queue**0.7)
        work_s = self.item_s(size)
        switching = 1 + 0.02 * max(threads - self.cores, 0)
        on_cpu_s = work_s * (not self.sleeps) + self.serial_s + 2 * hand_off_s / size
        return {
            "workers": (work_s + hand_off_s / size) / point.nthreads,
            "serial": self.serial_s + hand_off_s / size,
            "cpu": on_cpu_s * switching / self.cores,
        }, hand_off_s

    def read(self, point, noise=1.0):
        demand, size = self.demand, point.batch_size
        if adapts := isinstance(size, Auto):
            enough = (x for x in range(11) if self._keeps_up(point, 2**x))
            size = 2 ** next(enough, 10)
        limits_s, hand_off_s = self.limits_s(point, size)
        cause, work_s = max(limits_s, key=limits_s.get), self.item_s(size)
        capacity = noise / limits_s[cause]
        if hand_off_s / size > (self.serial_s if cause == "serial" else self.work_s):
            cause = "runtime"
        known = Reading(
            point,
            throughput=capacity,
            threads_seen=point.nthreads + 2,
            batch_items=size,
            cause=cause,
            item_s=self.work_s + self.serial_s,
            ceiling=noise / max(work_s / point.nthreads, self.serial_s),
            serial_rate=1 / self.serial_s,
        )
        if not demand:
            return known
        if (load := demand.rate / capacity) >= 1:
            return replace(known, limit="backlog", slowest_part="backlog")
        service_s = size * known.item_s
        parts = {
            "fill": 0 if adapts else (size - 1) / demand.rate,
            "service": service_s,
            "wait": 4 * hand_off_s + service_s * load**point.nthreads / (1 - load) / point.nthreads,
        }
        cpu = demand.rate * (
            self.work_s * (not self.sleeps) + self.serial_s + 3 * hand_off_s / size
        )
        if point.wait == "spin":
            cpu = min(point.nthreads + 2, self.cores)
        excess = sum(parts.values()) / demand.bound_s
        return replace(
            known,
            limit="p99" if excess > 1 else None,
            throughput=demand.rate,
            cpu_percent=100 * cpu / noise,
            excess=excess,
            cause=cause if load > 0.9 else "arrivals",
            slowest_part=max(parts, key=parts.get),
        )

    def _keeps_up(self, point, size):
        return self.demand.rate * max(self.limits_s(point, size)[0].values()) < 0.8


def spaces(farm):
    usual = Space(
        tuple(range(1, farm.cores + 1)),
        (1, 4, 16, 64, 256, CAP),
        (1, 4, 16, 64, 256),
        ("block", "spin"),
        (Auto(None),) if farm.demand else (),
    )
    return {"usual": usual, "named": Space(tuple(range(1, 9)), (1, 4, 16), (1, 16), usual.wait)}


def search(farm, space, read=None, confirm=None):
    """The reading that the search chose, whether it was confirmed, and the points of its runs."""
    read, made = read or farm.read, []

    def probe(point):
        made.append(point)
        return read(point)

    def twice(point):
        made.extend([point, point])
        return (confirm or read)(point)

    first = probe(first_point(space, 1 if farm.demand else farm.cores, 1))
    arguments = space, Runs(probe, twice, 2), first, farm.cores
    found = Cheapest(*arguments, farm.demand) if farm.demand else Fastest(*arguments)
    return *found.run(), made


def noisy(farm, draw):
    return lambda point: farm.read(point, draw.gauss(1, 0.015))


@pytest.mark.parametrize("ranges", ["usual", "named"])
def test_the_fastest_is_near_the_best_in_a_quarter_of_the_runs(ranges):
    missed = []
    for seed in SEEDS:
        farm = Farm.drawn(draw := random.Random(seed))
        space = spaces(farm)[ranges]
        chosen, met, made = search(farm, space, noisy(farm, draw))
        assert met
        assert set(made) <= set(space)
        assert len(made) <= len(space) / 4
        best = max(farm.read(point).throughput for point in space)
        if farm.read(chosen.point).throughput < 0.9 * best:
            missed.append(seed)
    assert len(missed) <= 0.05 * len(SEEDS), missed


@pytest.mark.parametrize("ranges", ["usual", "named"])
def test_the_cheapest_has_the_fewest_threads_and_near_the_least_cpu(ranges):
    missed, possible = [], 0
    for seed in SEEDS:
        farm = Farm.drawn(draw := random.Random(seed))
        top = max(farm.read(point).throughput for point in spaces(farm)[ranges])
        rate = top * draw.uniform(0.05, 1.15)
        farm.demand = Demand(rate, (farm.work_s + 1e-4) * 10 ** draw.uniform(0.1, 2.5))
        space = spaces(farm)[ranges]
        chosen, met, made = search(farm, space)
        assert set(made) <= set(space)
        assert len(made) <= len(space) / 4
        assert met == (farm.read(chosen.point).limit is None)
        if held := [x for x in map(farm.read, space) if not x.limit]:
            possible += 1
            fewest, least = min((x.point.nthreads, x.cpu_percent) for x in held)
            if not (met and chosen.point.nthreads == fewest and chosen.cpu_percent <= 1.1 * least):
                missed.append(seed)
    assert 0.5 * len(SEEDS) < possible < len(SEEDS)
    assert len(missed) <= 0.05 * possible, missed


SLEEPER = Farm(8, work_s=1e-3, serial_s=1e-6, hand_off_s=1e-5, sleeps=True, best_batch=CAP)
THREADS = Space(tuple(range(1, 65)), (1,), (16,), ("block",))


def test_the_explanation_foretells_the_number_of_threads():
    chosen, _, made = search(replace(SLEEPER, demand=Demand(36_500)), THREADS)
    assert [point.nthreads for point in made] == [1, 37, 36, 37, 37]
    assert chosen.point.nthreads == 37


def test_a_winner_that_fresh_runs_refute_gives_way_to_the_next():
    farm = replace(SLEEPER, demand=Demand(2500))

    def confirm(point):
        return replace(farm.read(point), limit="backlog" if point.nthreads == 3 else None)

    chosen, met, _ = search(farm, THREADS, confirm=confirm)
    assert (chosen.point.nthreads, met) == (4, True)


def test_a_lucky_probe_is_not_the_fastest():
    space = replace(THREADS, nthreads=(4, 8, 16))

    def lucky(point):
        return SLEEPER.read(point, 3 if point.nthreads == 8 else 1)

    assert search(SLEEPER, space, lucky, confirm=SLEEPER.read)[0].point.nthreads == 16


def test_nothing_is_chosen_if_no_fresh_run_meets_the_goal():
    farm = replace(SLEEPER, demand=Demand(500))
    chosen, met, made = search(
        farm, THREADS, confirm=lambda x: replace(farm.read(x), limit="p99", excess=2)
    )
    assert (chosen.limit, met) == ("p99", False)
    assert len(made) < 30


@pytest.mark.parametrize("demand", [None, Demand(2500)])
def test_settings_that_fail_are_ruled_out_and_a_benchmark_that_always_fails_is_given_up(demand):
    farm = replace(SLEEPER, demand=demand)
    space = spaces(farm)["named"]

    def fails_with_long_queues(point):
        return Reading(point, FAILED) if point.queue > 1 else farm.read(point)

    chosen, met, _ = search(farm, space, fails_with_long_queues)
    assert (met, chosen.point[::2]) == (True, (3 if demand else 8, 1))
    chosen, met, made = search(farm, space, lambda point: Reading(point, FAILED))
    assert (met, chosen.limit, len(made)) == (False, FAILED, 3)


def test_slow_items_are_never_queued_by_the_thousand():
    farm = replace(SLEEPER, work_s=0.05)
    _, _, made = search(farm, spaces(farm)["usual"])
    assert max(point.batch_size * point.queue for point in made) * farm.work_s <= 10


def test_a_long_usual_queue_is_shortened_to_make_room_for_large_batches():
    farm = replace(SLEEPER, work_s=1e-6, serial_s=1e-8, hand_off_s=1e-4, demand=Demand(500_000))
    space = Space((1,), (1, CAP), (256, 4096), ("block",))
    runs = Runs(farm.read, farm.read, 1)
    first = farm.read(first_point(space, 1, 4096))
    chosen, met = Cheapest(space, runs, first, farm.cores, farm.demand).run()
    assert (first.point.queue, met, chosen.point.batch_size) == (4096, True, CAP)


def test_a_space_with_nothing_to_choose_is_one_point():
    assert (list(Space()), len(Space())) == ([Point(None, None, None, None)], 1)
