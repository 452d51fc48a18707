"""A campaign's runs on a Dask cluster: a thread for each host, and one that sees who is there."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from functools import partial

from spbench._experiments.campaign.coordinator import Coordinator
from spbench._experiments.campaign.errors import LostError
from spbench._experiments.campaign.host_session import HostInfo
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.cluster.connection import Link
from spbench._experiments.cluster.file_staging import StagedFiles
from spbench._experiments.cluster.remote_host import RemoteHost
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._util.errors import SpbenchError, UsageError

# Takes the hosts' cores, and what says why a benchmark is unavailable.
Begin = Callable[[int, Callable[[Benchmark], str | None]], Coordinator]
_LOOK_EVERY_S = 0.25
_RETURN_S = 5  # that a host has to come back, before its runs move
_MOST_FAILURES = 3  # of one worker, with no run made between them
_MOST_HOSTS = 4096


class Cluster:
    def __init__(self, link: Link, draft: Campaign, key: str, observer: Observer) -> None:
        """`draft` has every benchmark that any host might run."""
        self._link, self._key, self._observer = link, key, observer
        self._shipment = StagedFiles((each.spec for each in draft.configurations), observer)
        self._benchmarks = sorted({each.spec.benchmark for each in draft.configurations})
        self._threads = ThreadPoolExecutor(_MOST_HOSTS)
        self._known: dict[str, RemoteHost] = {}  # by worker
        self._failures: Counter[str] = Counter()
        self._busy: dict[str, tuple[RemoteHost, Future[None]]] = {}  # by host
        self._serving: dict[str, HostInfo] = {}  # those of them that are prepared
        self._awaited = ""
        self._seen_at: dict[str, float] = {}
        self._absent: frozenset[str] = frozenset()

    def run(self, begin: Begin) -> None:
        try:
            while not (started := self._start(begin)):
                pass
            self._watch(*started)
            if changed := self._shipment.changed():
                self._observer.notice(f"{changed} has changed. The hosts used it as it was before.")
        finally:
            self._link.end()
            for host, future in self._busy.values():
                if not future.done():
                    self._threads.submit(host.stop)
            self._threads.shutdown()

    def _newcomers(self, strict: bool) -> list[RemoteHost]:
        """One worker of each host that has none at work."""
        found: dict[str, RemoteHost] = {}
        for worker in (workers := self._link.look()):
            if self._failures[worker] >= _MOST_FAILURES:
                continue
            try:
                if worker not in self._known:
                    self._known[worker] = RemoteHost(self._link, worker, self._key, self._observer)
            except LostError:
                self._lose(worker, "it does not answer.")
                continue
            except SpbenchError as error:
                if strict:
                    raise UsageError(f"-cluster: {error}") from None
                self._dismiss(worker, error)
                continue
            if (host := self._known[worker]).name not in self._busy:
                found.setdefault(host.name, host)
        dismissed = all(self._failures[worker] >= _MOST_FAILURES for worker in workers)
        if workers and dismissed and not self._busy:
            raise SpbenchError(
                "-cluster: no worker is left that can make runs. The same command tries them "
                "again, and goes on from here."
            )
        return list(found.values())

    def _lose(self, worker: str, cause: str) -> None:
        self._observer.notice(f"Lost the worker {worker}: {cause}")
        self._failures[worker] += 1
        if self._failures[worker] == _MOST_FAILURES:
            self._dismiss(worker, f"it has failed {_MOST_FAILURES} times in a row.")

    def _dismiss(self, worker: str, cause: object) -> None:
        self._failures[worker] = _MOST_FAILURES
        self._observer.notice(f"Going on without {worker}: {cause}")

    def _launch(self, hosts: Iterable[RemoteHost], step: Callable[[RemoteHost], None]) -> None:
        self._busy |= {host.name: (host, self._threads.submit(step, host)) for host in hosts}

    def _reap(self) -> list[RemoteHost]:
        """Waits a moment, and returns those that ended well. It raises any error but a loss."""
        futures = [future for _, future in self._busy.values()]
        wait(futures, _LOOK_EVERY_S, FIRST_EXCEPTION) if futures else time.sleep(_LOOK_EVERY_S)
        ended = []
        for host, future in [each for each in self._busy.values() if each[1].done()]:
            del self._busy[host.name]
            self._serving.pop(host.name, None)
            try:
                future.result()
                ended.append(host)
            except LostError as error:
                self._lose(host.worker, str(error) or f"{host.name} does not answer.")
        return ended

    def _on_each(
        self, hosts: list[RemoteHost], title: str, step: Callable[[RemoteHost], None]
    ) -> list[RemoteHost]:
        if not hosts:
            return []
        self._observer.begin(f"{title} {', '.join(host.name for host in hosts)}")
        self._launch(hosts, step)
        ended = []
        while self._busy:
            ended += self._reap()
            self._link.look()
            self._observer.advance(len(ended) / len(hosts), f"{len(ended)} of {len(hosts)} hosts")
        self._observer.end("done")
        return ended

    def _receive(self, host: RemoteHost) -> None:
        host.receive(self._shipment, self._benchmarks)

    def _start(self, begin: Begin) -> tuple[Coordinator, list[RemoteHost]] | None:
        """All is checked on the hosts that are there at first. None if they are all lost."""
        if not (hosts := self._newcomers(strict=True)):
            self._observer.notice("Waiting for a worker to join the cluster.")
        while not hosts:
            time.sleep(_LOOK_EVERY_S)
            hosts = self._newcomers(strict=True)
        if not (hosts := self._on_each(hosts, "Sending files to", self._receive)):
            return None

        def why_unavailable(benchmark: Benchmark) -> str | None:
            reasons = [host.missing.get(benchmark.name) for host in hosts]
            return f"on {hosts[0].name}: {reasons[0]}" if all(reasons) else None

        coordinator = begin(min(host.cores for host in hosts), why_unavailable)
        ready = self._on_each(hosts, "Building on", lambda host: host.prepare(coordinator.campaign))
        if not ready:
            return None
        coordinator.begin([host.facts for host in ready])
        shares: dict[str, list[RunSpec]] = {host.name: [] for host in ready}
        for spec in coordinator.trials():
            shares[next(x.name for x in ready if not x.missing[spec.benchmark])].append(spec)
        trying = [host for host in ready if shares[host.name]]
        self._on_each(trying, "Checking inputs on", lambda host: host.try_out(shares[host.name]))
        return coordinator, ready

    def _serve(self, coordinator: Coordinator, host: RemoteHost) -> None:
        def make(spec: RunSpec, lineage: str, _: str, keep: Callable[[Record], None]) -> None:
            host.make(spec, lineage, keep)
            self._failures[host.worker] = 0

        self._serving[host.name] = host.facts
        while not (self._link.ending.is_set() or coordinator.is_over()):
            if not coordinator.work(host.facts, make, self._absent):
                self._link.check(host.worker)
                self._link.ending.wait(_LOOK_EVERY_S)

    def _join(self, coordinator: Coordinator, host: RemoteHost) -> None:
        try:
            self._receive(host)
            host.prepare(coordinator.campaign)
        except SpbenchError as error:
            self._dismiss(host.worker, error)
            return
        coordinator.welcome(host.facts)
        self._serve(coordinator, host)

    def _say_what_is_awaited(self, coordinator: Coordinator) -> None:
        serving, awaited = list(self._serving.values()), ""
        if not self._busy:
            awaited = "to join the cluster"
        elif len(serving) == len(self._busy) and (unfit := coordinator.unfit_for(serving)):
            awaited = f"that can build {unfit}"
        if awaited and awaited != self._awaited:
            self._observer.notice(f"Waiting for a worker {awaited}.")
        self._awaited = awaited

    def _watch(self, coordinator: Coordinator, ready: list[RemoteHost]) -> None:
        coordinator.hosts = len(ready)
        self._launch(ready, partial(self._serve, coordinator))
        while not coordinator.is_over():
            self._reap()
            if coordinator.is_over():
                return
            self._launch(self._newcomers(strict=False), partial(self._join, coordinator))
            self._say_what_is_awaited(coordinator)
            now = time.monotonic()
            coordinator.hosts = len(self._busy)
            self._seen_at |= dict.fromkeys(self._busy, now)
            self._absent = frozenset(
                name
                for name in coordinator.hosts_awaited()
                if now - self._seen_at.setdefault(name, now) > _RETURN_S
            )
