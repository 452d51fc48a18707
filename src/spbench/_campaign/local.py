"""A campaign's runs on this machine."""

from collections.abc import Callable

from spbench._campaign.bench import Bench, host_lock
from spbench._campaign.conductor import Conductor
from spbench._events import Observer
from spbench._results.record import Record
from spbench._spec.run_spec import RunSpec


def run_here(conductor: Conductor, observer: Observer) -> None:
    planned = conductor.campaign.configurations
    with host_lock(observer):
        bench = Bench([(each.identity.lineage, each.spec) for each in planned], observer)
        conductor.begin([bench.facts])
        for spec in conductor.trials():
            bench.try_out(spec)

    def make(spec: RunSpec, lineage: str, title: str, keep: Callable[[Record], None]) -> None:
        with host_lock(observer):
            bench.run(spec, lineage, title, keep)

    conductor.work(bench.facts, make)
