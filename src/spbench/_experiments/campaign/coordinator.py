"""Keeps a campaign's books while hosts make its runs. Only it stores a run, and so only once."""

import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path

from spbench._catalog.registry import registry
from spbench._execution.session import title_of
from spbench._experiments.campaign.errors import AgentDiedError, ChangedInputError, LostError
from spbench._experiments.campaign.forecast import Forecast, in_words
from spbench._experiments.campaign.host_session import HostInfo
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.campaign.scheduler import Group, Scheduler, Turn
from spbench._experiments.campaign.stored_runs import Ledger
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._model.warnings import CAMPAIGN_CHANGED, HOST_CHANGED
from spbench._results.read import read_rows
from spbench._results.store import Store
from spbench._util.errors import SpbenchError, UsageError, describe

# Takes the run, its lineage and its title, and gives its record to the last.
Make = Callable[[RunSpec, str, str, Callable[[Record], None]], None]
_INDEX_SHARE = 0.02  # of the time, at most, goes to rewriting runs.csv


def _needs_trial(spec: RunSpec) -> bool:
    """Whether it has a file or a text that planning cannot judge."""
    application = registry().applications[spec.app]
    return any(part.input not in application.inputs for part in spec.parts()) or any(
        value != str(own.default) and (own.type in ("text", "file", "folder") or "," in value)
        for name, value in spec.params.items()
        if (own := application.params.get(name))
    )


class Coordinator:
    """Safe from a thread for each host."""

    def __init__(
        self, campaign: Campaign, results: Path, changed: str, observer: Observer, one_host: bool
    ) -> None:
        self.campaign, self._changed, self._observer = campaign, changed, observer
        self._store = Store(results)
        ledger = Ledger(campaign.file.name, read_rows(results))
        self.board = Scheduler(campaign, ledger, changed == "keep", one_host)
        self.problems: dict[str, str] = {}  # of runs that could not be stored, by task
        self._fatal: set[int] = set()  # the places of runs during which an agent has died
        self.hosts = 1
        self._one_host = one_host
        self._lock = threading.RLock()
        self._forecast = Forecast()
        self._total = len(campaign)
        self._unlisted: Record | None = None
        self._index_at = 0.0

    def trials(self) -> list[RunSpec]:
        with self._lock:
            by_work = {
                x.configuration.identity.work: x.configuration.spec for x in self.board.left()
            }
        return list(filter(_needs_trial, by_work.values()))

    def begin(self, hosts: Collection[HostInfo]) -> None:
        """Raises UsageError if stored runs no longer count, and -changed does not allow that."""
        by_name = {host.name: host for host in hosts}
        for group in self.board.groups:
            home = next(iter(hosts)) if self._one_host else by_name.get(group.host or "")
            if home and group.fits(home):
                self.board.settle(group, home)
            elif group.host:
                self.board.presume(group, hosts)
        if self._changed == "stop" and (what := self._changes(self.board.groups)):
            raise UsageError(
                f"since stored runs of {self.campaign.file.name}, this has changed: {what}. "
                "`-changed redo` makes those runs again, apart from the old ones, which stay. "
                "`-changed keep` goes on, and pools them. Or give the campaign another name."
            )
        if unfit := self.unfit_for(hosts):
            raise UsageError(
                f"-cluster: no one host can build all of {unfit}, which are compared. Install "
                "what is missing, or part them with `group`."
            )
        self._announce(self.board.groups)
        for host in hosts:
            self.welcome(host)
        self._expect()

    def welcome(self, host: HostInfo) -> None:
        """Frees the runs that it began, and can no longer make."""
        with self._lock:
            for group in self.board.groups:
                if group.host == host.name and not group.fits(host):
                    group.host = None

    def unfit_for(self, hosts: Collection[HostInfo]) -> str:
        """The benchmarks of a group with runs left that none of them can make, if there is one."""
        with self._lock:
            for group in self.board.groups:
                if group.left and not any(map(group.fits, hosts)):
                    return ", ".join(sorted(group.benchmarks()))
        return ""

    def _expect(self) -> None:
        self._forecast.expect(turn.configuration.identity.task for turn in self.board.left())

    def _changes(self, groups: list[Group], pooled: bool = False) -> str:
        changes: dict[str, set[str]] = {}
        for turn in (turn for group in groups for turn in group.turns):
            if (standing := self.board.standing(turn)).changes and standing.pooled == pooled:
                what = " and ".join(standing.changes)
                changes.setdefault(what, set()).add(turn.configuration.spec.benchmark)
        return "; ".join(f"the {x} of {', '.join(sorted(names))}" for x, names in changes.items())

    def _announce(self, groups: list[Group]) -> None:
        if what := self._changes(groups):
            self._observer.notice(f"This has changed: {what}. Those runs are made again.")
        if what := self._changes(groups, pooled=True):
            self._observer.notice(f"This has changed: {what}. Old and new runs are pooled.")

    def _hand_over(self, group: Group, host: HostInfo) -> None:
        """Once a campaign is under way, a host that differs never stops it."""
        before, expected = group.host, len(group.left)
        self.board.settle(group, host)
        if before not in (None, host.name) and group.left:
            self._observer.notice(f"{len(group.left):,} runs move from {before} to {host.name}.")
        self._announce([group])
        if len(group.left) != expected:
            self._expect()

    def is_over(self) -> bool:
        with self._lock:
            return not any(group.left for group in self.board.groups)

    def hosts_awaited(self) -> set[str]:
        with self._lock:
            return {group.host for group in self.board.groups if group.left and group.host}

    def work(self, host: HostInfo, make: Make, absent: Collection[str] = ()) -> bool:
        """Makes the runs of one group. Returns whether there was any for this host."""
        with self._lock:
            if (group := self.board.choose(host, absent)) is None:
                return False
            if group.settled_on is not host:
                self._hand_over(group, host)
        while group.left:
            self._take(group, group.left[0], host, make)
        return True

    def _title(self, spec: RunSpec, host: HostInfo) -> str:
        seconds = self._forecast.seconds()
        left = "" if seconds is None else f", {in_words(seconds / max(self.hosts, 1))} left"
        where = "" if self._one_host else f", on {host.name}"
        count = f"{self._total - self._forecast.runs + 1}/{self._total}"
        return f"[{count}{left}] {title_of(spec)}, repetition {spec.repetition}{where}"

    def _take(self, group: Group, turn: Turn, host: HostInfo, make: Make) -> None:
        identity, start = turn.configuration.identity, time.monotonic()
        spec = turn.configuration.spec._replace(repetition=turn.repetition)
        standing = self.board.standing(turn)
        made: list[Row] = []

        def keep(record: Record) -> None:
            for each in (record, *record.sources):
                each.row |= {
                    "campaign": self.campaign.file.name,
                    "task": identity.task,
                    "fingerprint": host.fingerprints[identity.lineage],
                    "revision": standing.revision,
                }
            if standing.pooled:
                warning = CAMPAIGN_CHANGED(what=" and ".join(standing.changes))
                record.set_warnings(*record.warnings, warning)
            if standing.hosts - {host.name}:
                record.set_warnings(*record.warnings, HOST_CHANGED())
            with self._lock:
                if not self._one_host:  # where runs overlap, each is named as it ends
                    self._observer.begin(self._title(spec, host))
                self._save(record)
            made.append(record.row)

        try:
            if identity.task not in self.problems:
                with self._lock:
                    title = self._title(spec, host)
                make(spec, identity.lineage, title, keep)
        except LostError as error:
            if made and made[-1]["status"] == "ok":
                with self._lock:
                    self.board.finish(group, turn, made[-1])
                raise
            if not isinstance(error, AgentDiedError):
                raise
            if turn.place not in self._fatal:  # once may be the end of the host's allocation
                self._fatal.add(turn.place)
                raise
            self.problems[identity.task] = f"{title_of(spec)}: {error}"
        except ChangedInputError:
            raise
        except UsageError as error:
            self.problems[identity.task] = f"{title_of(spec)}: {error}"
        with self._lock:
            self.board.finish(group, turn, made[-1] if made else None)
            self._forecast.took(identity.task, time.monotonic() - start)

    def _save(self, record: Record) -> None:
        try:
            self._store.save(record)
        except OSError as error:
            raise SpbenchError(
                f"cannot store a run in {self._store.folder}: {describe(error)}. The same command "
                "goes on from here."
            ) from None
        self._unlisted = record
        self._observer.recorded(record)
        if time.monotonic() >= self._index_at:
            self.list_runs()

    def list_runs(self) -> None:
        """Brings runs.csv up to date."""
        with self._lock:
            record, self._unlisted, start = self._unlisted, None, time.monotonic()
            try:
                if record:
                    self._store.index(record)
            except OSError as error:
                self._observer.notice(f"runs.csv could not be extended: {describe(error)}.")
            self._index_at = start + (time.monotonic() - start) / _INDEX_SHARE
