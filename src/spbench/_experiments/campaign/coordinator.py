"""Hands a campaign's runs to hosts. Only the coordinator stores runs, so none is stored twice."""

import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path

from spbench._catalog.registry import registry
from spbench._execution.session import title_of
from spbench._experiments.campaign.base_rates import BaseRates
from spbench._experiments.campaign.errors import AgentDiedError, ChangedInputError, LostError
from spbench._experiments.campaign.forecast import Forecast, in_words
from spbench._experiments.campaign.host_session import Assignment, HostInfo
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.campaign.scheduler import Group, PlannedRun, Scheduler
from spbench._experiments.campaign.stored_graphs import StoredGraphs
from spbench._experiments.campaign.stored_runs import StoredRuns
from spbench._experiments.campaign.stored_splits import StoredSplits
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._model.warnings import CAMPAIGN_CHANGED, HOST_CHANGED
from spbench._results.read import read_rows
from spbench._results.store import Store
from spbench._util.errors import SpbenchError, UsageError, describe

# A host makes a run under a title, and passes the record of each try to the last argument.
MakeRun = Callable[[Assignment, str, Callable[[Record], None]], None]
_INDEX_SHARE = 0.02  # At most this share of the time goes to rewriting runs.csv.


def _needs_trial(spec: RunSpec) -> bool:
    """Whether the run has a file or a text that only the application can check."""
    application = registry().applications[spec.app]
    return any(part.input not in application.inputs for part in spec.parts()) or any(
        value != str(own.default) and (own.type in ("text", "file", "folder") or "," in value)
        for name, value in spec.params.items()
        if (own := application.params.get(name))
    )


class Coordinator:
    """Each host may call the coordinator from a thread of its own."""

    def __init__(
        self, campaign: Campaign, results: Path, changed: str, observer: Observer, one_host: bool
    ) -> None:
        self.campaign, self._changed, self._observer = campaign, changed, observer
        self._store = Store(results)
        stored = StoredRuns(campaign.file.name, read_rows(results))
        self.scheduler = Scheduler(campaign, stored, changed == "keep", one_host)
        self._bases = BaseRates(campaign, stored)
        self._splits = StoredSplits(campaign, stored)
        self._graphs = StoredGraphs(campaign, stored)
        self.problems: dict[str, str] = {}  # These say, by task, why runs could not be stored.
        self._agent_died_at: set[int] = set()  # These are positions of runs.
        self.host_count, self._one_host = 1, one_host
        self._lock = threading.RLock()
        self._forecast = Forecast()
        self._total = len(campaign)
        self._unindexed: Record | None = None
        self._index_at = 0.0

    def trials(self) -> list[RunSpec]:
        """A run of each workload that is left, if its input must be tried to be checked."""
        with self._lock:
            by_workload = {run.identity.workload: run.spec for run in self.scheduler.left()}
        return list(filter(_needs_trial, by_workload.values()))

    def begin(self, hosts: Collection[HostInfo]) -> None:
        """Raises UsageError if stored runs no longer count, and -changed does not allow that."""
        by_name = {host.name: host for host in hosts}
        for group in self.scheduler.groups:
            host = next(iter(hosts)) if self._one_host else by_name.get(group.host or "")
            if host and group.fits(host):
                self.scheduler.assign(group, host)
            elif group.host:
                self.scheduler.restore(group, hosts)
        if self._changed == "stop" and (what := self._changes(self.scheduler.groups)):
            raise UsageError(
                f"since the stored runs of {self.campaign.file.name} were made, "
                f"this has changed: {what}. "
                "`-changed redo` makes those runs again, apart from the old ones, which stay. "
                "`-changed keep` goes on, and pools them. Or give the campaign another name."
            )
        if benchmarks := self.unbuildable_on(hosts):
            raise UsageError(
                f"-cluster: no one host can build all of {benchmarks}, which are compared. Install "
                "what is missing, or part them with `group`."
            )
        self._report_changes(self.scheduler.groups)
        for host in hosts:
            self.add_host(host)
        self._forecast.expect(run.identity.task for run in self.scheduler.left())

    def add_host(self, host: HostInfo) -> None:
        """Frees the groups that the host once began, and can no longer build."""
        with self._lock:
            for group in self.scheduler.groups:
                if group.host == host.name and not group.fits(host):
                    group.host = None

    def unbuildable_on(self, hosts: Collection[HostInfo]) -> str:
        """The benchmarks of an unfinished group that none of the hosts can build, or else ""."""
        with self._lock:
            for group in self.scheduler.groups:
                if group.left and not any(map(group.fits, hosts)):
                    return ", ".join(sorted({run.spec.benchmark for run in group.runs}))
        return ""

    def _changes(self, groups: list[Group], pooled: bool = False) -> str:
        changes: dict[str, set[str]] = {}
        for run in (run for group in groups for run in group.runs):
            if (revision := self.scheduler.revision(run)).changes and revision.pooled == pooled:
                changes.setdefault(" and ".join(revision.changes), set()).add(run.spec.benchmark)
        return "; ".join(f"the {x} of {', '.join(sorted(names))}" for x, names in changes.items())

    def _report_changes(self, groups: list[Group]) -> None:
        if what := self._changes(groups):
            self._observer.notice(f"This has changed: {what}. Those runs are made again.")
        if what := self._changes(groups, pooled=True):
            self._observer.notice(f"This has changed: {what}. Old and new runs are pooled.")

    def _reassign(self, group: Group, host: HostInfo) -> None:
        """Once a campaign is under way, a host with another build or hardware never stops it."""
        before, expected = group.host, len(group.left)
        self.scheduler.assign(group, host)
        if before not in (None, host.name) and group.left:
            self._observer.notice(f"{len(group.left):,} runs move from {before} to {host.name}.")
        self._report_changes([group])
        if len(group.left) != expected:
            self._forecast.expect(run.identity.task for run in self.scheduler.left())

    def is_over(self) -> bool:
        with self._lock:
            return not any(group.left for group in self.scheduler.groups)

    def hosts_awaited(self) -> set[str]:
        with self._lock:
            return {group.host for group in self.scheduler.groups if group.left and group.host}

    def run_group(self, host: HostInfo, make: MakeRun, absent: Collection[str] = ()) -> bool:
        """Makes the runs of one group. Returns whether there was a group for this host."""
        with self._lock:
            if (group := self.scheduler.next_group(host, absent)) is None:
                return False
            if group.assigned_to is not host:
                self._reassign(group, host)
        while group.left:
            self._make_run(group, group.left[0], host, make)
        return True

    def _title(self, spec: RunSpec, host: HostInfo) -> str:
        with self._lock:
            seconds, number = self._forecast.seconds(), self._total - self._forecast.runs + 1
        left = "" if seconds is None else f", {in_words(seconds / max(self.host_count, 1))} left"
        where = "" if self._one_host else f", on {host.name}"
        count = f"{number}/{self._total}"
        return f"[{count}{left}] {title_of(spec)}, repetition {spec.repetition}{where}"

    def _make_run(self, group: Group, run: PlannedRun, host: HostInfo, make: MakeRun) -> None:
        task, setup, start = run.identity.task, run.identity.setup, time.monotonic()
        spec, revision = run.spec._replace(repetition=run.repetition), self.scheduler.revision(run)
        spec = spec._replace(
            workers=self._splits.workers_for(run, revision),
            params=self._graphs.params_for(run, revision),
        )
        row: Row | None = None

        def store(record: Record) -> None:
            nonlocal row
            for each in (record, *record.sources):
                each.row |= {"campaign": self.campaign.file.name, "task": task}
                each.row |= {"fingerprint": host.fingerprints[setup], "revision": revision.number}
            if revision.pooled:
                warning = CAMPAIGN_CHANGED(what=" and ".join(revision.changes))
                record.set_warnings(*record.warnings, warning)
            if revision.hosts - {host.name}:
                record.set_warnings(*record.warnings, HOST_CHANGED())
            with self._lock:
                if not self._one_host:  # Runs on a cluster overlap, so each is named as it ends.
                    self._observer.begin(self._title(spec, host))
                self._save(record)
            self._bases.learn(run, revision, record.row)
            if not record.row["redone"]:
                row = record.row

        try:
            if task not in self.problems:
                with self._bases.base_for(run, revision) as base:
                    assignment = Assignment(spec, setup, run.redo_disturbed, base)
                    make(assignment, self._title(spec, host), store)
        except LostError as error:
            if row and row["status"] == "ok":
                with self._lock:
                    self.scheduler.finish(group, run, row)
                raise
            if not isinstance(error, AgentDiedError):
                raise
            # An agent's first death may only mean that the host's allocation has ended.
            if run.position not in self._agent_died_at:
                self._agent_died_at.add(run.position)
                raise
            self.problems[task] = f"{title_of(spec)}: {error}"
        except ChangedInputError:
            raise
        except UsageError as error:
            self.problems[task] = f"{title_of(spec)}: {error}"
        with self._lock:
            self.scheduler.finish(group, run, row)
            self._forecast.took(task, time.monotonic() - start)

    def _save(self, record: Record) -> None:
        try:
            self._store.save(record)
        except OSError as error:
            raise SpbenchError(
                f"cannot store a run in {self._store.folder}: {describe(error)}. The same command "
                "goes on from here."
            ) from None
        self._unindexed = record
        self._observer.recorded(record)
        if time.monotonic() >= self._index_at:
            self.update_index()

    def update_index(self) -> None:
        """Brings runs.csv up to date."""
        with self._lock:
            record, self._unindexed, start = self._unindexed, None, time.monotonic()
            try:
                if record:
                    self._store.index(record)
            except OSError as error:
                self._observer.notice(f"runs.csv could not be extended: {describe(error)}.")
            self._index_at = start + (time.monotonic() - start) / _INDEX_SHARE
