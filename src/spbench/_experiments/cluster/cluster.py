"""Runs a campaign on a Dask cluster, with a thread for each host and one that watches workers."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from functools import partial

from spbench._experiments.campaign.coordinator import Coordinator
from spbench._experiments.campaign.errors import LostError
from spbench._experiments.campaign.host_session import Assignment, HostInfo
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.cluster.connection import Connection
from spbench._experiments.cluster.file_staging import StagedFiles
from spbench._experiments.cluster.remote_host import RemoteHost
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._util.errors import SpbenchError, UsageError
from spbench._util.hardware import Cores

# This plans the campaign again, for the hosts' cores and the benchmarks that they can build.
Replan = Callable[[Cores, Callable[[Benchmark], str | None]], Coordinator]
Step = Callable[[RemoteHost], None]
_POLL_S = 0.25
_RETURN_S = 5  # A lost host has this long to come back, before its runs move to another.
_MOST_FAILURES = 3  # A worker is dropped after this many failures with no run between them.
_MOST_HOSTS = 4096


class Cluster:
    def __init__(
        self, connection: Connection, draft: Campaign, key: str, observer: Observer
    ) -> None:
        """`draft` has every benchmark that any host might run."""
        self._connection, self._key, self._observer = connection, key, observer
        self._files = StagedFiles([each.spec for each in draft.configurations], observer)
        self._threads = ThreadPoolExecutor(_MOST_HOSTS)
        self._by_worker: dict[str, RemoteHost] = {}
        self._failures: Counter[str] = Counter()
        self._busy: dict[str, tuple[RemoteHost, Future[None]]] = {}  # The keys are hosts' names.
        self._serving: dict[str, HostInfo] = {}  # These busy hosts are ready to make runs.
        self._absent: frozenset[str] = frozenset()

    def run(self, replan: Replan) -> Coordinator:
        try:
            while not (started := self._start(replan)):
                pass
            coordinator, ready = started
            self._watch(coordinator, ready)
            if changed := self._files.changed():
                self._observer.notice(f"{changed} has changed. The hosts used it as it was before.")
            return coordinator
        finally:
            self._connection.end()
            for host, future in self._busy.values():
                if not future.done():
                    self._threads.submit(host.stop)
            self._threads.shutdown()

    def _idle_hosts(self, strict: bool) -> list[RemoteHost]:
        """The hosts that are not busy. With `strict`, an unusable worker raises UsageError."""
        found: dict[str, RemoteHost] = {}
        for worker in (workers := self._connection.refresh_workers()):
            if self._failures[worker] >= _MOST_FAILURES:
                continue
            try:
                if (host := self._by_worker.get(worker)) is None:
                    host = RemoteHost(self._connection, worker, self._key, self._observer)
                self._by_worker[worker] = host
                if host.name not in self._busy:
                    found.setdefault(host.name, host)
            except LostError:
                self._count_failure(worker, "it does not answer.")
            except SpbenchError as error:
                if strict:
                    raise UsageError(f"-cluster: {error}") from None
                self._drop(worker, error)
        all_dropped = all(self._failures[worker] >= _MOST_FAILURES for worker in workers)
        if workers and all_dropped and not self._busy:
            raise SpbenchError(
                "-cluster: no worker is left that can make runs. The same command tries them "
                "again, and goes on from here."
            )
        return list(found.values())

    def _count_failure(self, worker: str, cause: str) -> None:
        self._observer.notice(f"Lost the worker {worker}: {cause}")
        self._failures[worker] += 1
        if self._failures[worker] == _MOST_FAILURES:
            self._drop(worker, f"it has failed {_MOST_FAILURES} times in a row.")

    def _drop(self, worker: str, cause: object) -> None:
        self._failures[worker] = _MOST_FAILURES
        self._observer.notice(f"Going on without {worker}: {cause}")

    def _submit(self, hosts: Iterable[RemoteHost], step: Step) -> None:
        self._busy |= {host.name: (host, self._threads.submit(step, host)) for host in hosts}

    def _collect_finished(self) -> list[RemoteHost]:
        """Waits briefly, and returns the hosts whose step succeeded. Only LostError is caught."""
        futures = [future for _, future in self._busy.values()]
        wait(futures, _POLL_S, FIRST_EXCEPTION) if futures else time.sleep(_POLL_S)
        ended = []
        for host, future in [each for each in self._busy.values() if each[1].done()]:
            del self._busy[host.name]
            self._serving.pop(host.name, None)
            try:
                future.result()
                ended.append(host)
            except LostError as error:
                self._count_failure(host.worker, str(error) or f"{host.name} does not answer.")
        return ended

    def _on_each(self, hosts: list[RemoteHost], title: str, step: Step) -> list[RemoteHost]:
        if not hosts:
            return []
        self._observer.begin(f"{title} {', '.join(host.name for host in hosts)}")
        self._submit(hosts, step)
        ended = []
        while self._busy:
            ended += self._collect_finished()
            self._connection.refresh_workers()
            self._observer.advance(len(ended) / len(hosts), f"{len(ended)} of {len(hosts)} hosts")
        self._observer.end("done")
        return ended

    def _start(self, replan: Replan) -> tuple[Coordinator, list[RemoteHost]] | None:
        """Checks the campaign on the first hosts that join. Returns None if they are all lost."""
        if not (hosts := self._idle_hosts(strict=True)):
            self._observer.notice("Waiting for a worker to join the cluster.")
        while not hosts:
            time.sleep(_POLL_S)
            hosts = self._idle_hosts(strict=True)
        if not (hosts := self._on_each(hosts, "Sending files to", lambda x: x.stage(self._files))):
            return None

        def why_unavailable(benchmark: Benchmark) -> str | None:
            reasons = [host.missing.get(benchmark.name) for host in hosts]
            return f"on {hosts[0].name}: {reasons[0]}" if all(reasons) else None

        fewest = Cores(min(x.cores.usable for x in hosts), min(x.cores.physical for x in hosts))
        coordinator = replan(fewest, why_unavailable)
        ready = self._on_each(hosts, "Building on", lambda host: host.prepare(coordinator.campaign))
        if not ready:
            return None
        coordinator.begin([host.info for host in ready])
        trials: dict[str, list[RunSpec]] = {host.name: [] for host in ready}
        for spec in coordinator.trials():
            trials[next(x.name for x in ready if not x.missing[spec.benchmark])].append(spec)
        trying = [host for host in ready if trials[host.name]]
        self._on_each(trying, "Checking inputs on", lambda x: x.check_inputs(trials[x.name]))
        return coordinator, ready

    def _serve(self, coordinator: Coordinator, host: RemoteHost) -> None:
        def make(run: Assignment, _: str, store: Callable[[Record], None]) -> None:
            host.make(run, store)
            self._failures[host.worker] = 0

        self._serving[host.name] = host.info
        while not (self._connection.ending.is_set() or coordinator.is_over()):
            if not coordinator.run_group(host.info, make, self._absent):
                if host.worker not in self._connection.workers:
                    raise LostError
                self._connection.ending.wait(_POLL_S)

    def _join(self, coordinator: Coordinator, host: RemoteHost) -> None:
        try:
            host.stage(self._files)
            host.prepare(coordinator.campaign)
        except SpbenchError as error:
            self._drop(host.worker, error)
            return
        coordinator.add_host(host.info)
        self._serve(coordinator, host)

    def _awaited_worker(self, coordinator: Coordinator) -> str:
        """The end of a sentence about the worker that the campaign waits for, if it waits."""
        if not self._busy:
            return "to join the cluster"
        serving = list(self._serving.values())
        benchmarks = coordinator.unbuildable_on(serving) if len(serving) == len(self._busy) else ""
        return benchmarks and f"that can build {benchmarks}"

    def _watch(self, coordinator: Coordinator, ready: list[RemoteHost]) -> None:
        seen_at: dict[str, float] = {}
        coordinator.host_count, awaited = len(ready), ""
        self._submit(ready, partial(self._serve, coordinator))
        while not coordinator.is_over():
            self._collect_finished()
            if coordinator.is_over():
                return
            self._submit(self._idle_hosts(strict=False), partial(self._join, coordinator))
            before, awaited = awaited, self._awaited_worker(coordinator)
            if awaited and awaited != before:
                self._observer.notice(f"Waiting for a worker {awaited}.")
            coordinator.host_count, now = len(self._busy), time.monotonic()
            seen_at |= dict.fromkeys(self._busy, now)
            away_s = {x: now - seen_at.setdefault(x, now) for x in coordinator.hosts_awaited()}
            self._absent = frozenset(name for name in away_s if away_s[name] > _RETURN_S)
