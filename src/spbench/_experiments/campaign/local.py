"""A campaign's runs on this machine."""

from collections.abc import Callable

from spbench._experiments.campaign.coordinator import Coordinator
from spbench._experiments.campaign.host_session import HostSession, host_lock
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec


def run_here(coordinator: Coordinator, observer: Observer) -> None:
    planned = coordinator.campaign.configurations
    with host_lock(observer):
        bench = HostSession([(each.identity.lineage, each.spec) for each in planned], observer)
        coordinator.begin([bench.facts])
        for spec in coordinator.trials():
            bench.try_out(spec)

    def make(spec: RunSpec, lineage: str, title: str, keep: Callable[[Record], None]) -> None:
        with host_lock(observer):
            bench.run(spec, lineage, title, keep)

    coordinator.work(bench.facts, make)
