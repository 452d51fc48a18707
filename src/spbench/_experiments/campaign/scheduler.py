"""Decides which host makes which run next. It does no I/O, and is not thread-safe."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spbench._experiments.campaign.host_session import HostInfo
from spbench._experiments.campaign.identity import Identity
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.campaign.stored_runs import Revision, StoredRuns, choose_revision
from spbench._model.columns import Row
from spbench._model.run_spec import RunSpec


class PlannedRun(NamedTuple):
    spec: RunSpec
    identity: Identity
    repetition: int
    position: int  # This is the run's index in the campaign's order.
    redo_disturbed: int


@dataclass
class Group:
    """Runs that are compared with each other, and so are made on one host."""

    runs: list[PlannedRun] = field(default_factory=list)
    setups: set[str] = field(default_factory=set)
    host: str | None = None  # This host has made the group's runs so far.
    assigned_to: HostInfo | None = None
    left: deque[PlannedRun] = field(default_factory=deque)
    revisions: dict[str, Revision] = field(default_factory=dict)  # The keys are setups.

    def fits(self, host: HostInfo) -> bool:
        return self.setups <= host.fingerprints.keys()


def _infer_fingerprint(
    rows: Sequence[Row], setup: str, machine_id: str, hosts: Iterable[HostInfo]
) -> str:
    """The fingerprint that an absent host would have now. Any of the `hosts` can tell the input's
    hash, and a host with the same hardware can tell the build's too."""
    able = [host for host in hosts if setup in host.fingerprints]
    stored: list[str] = [row["fingerprint"] for row in reversed(rows)]
    builds = [x["fingerprint"] for x in reversed(rows) if x["machine_id"] == machine_id] or stored
    possible = [host.fingerprints[setup] for host in able if host.machine_id == machine_id] or [
        f"{build.partition('-')[0]}-{host.fingerprints[setup].partition('-')[2]}"
        for build in dict.fromkeys(builds)
        for host in able
    ]
    return next((each for each in builds if each in possible), (possible or builds or [""])[0])


class Scheduler:
    def __init__(self, campaign: Campaign, stored: StoredRuns, keep: bool, one_host: bool) -> None:
        """With `one_host`, all runs are one group, and so are all interleaved."""
        self._stored, self._keep = stored, keep
        self._tried: dict[tuple[object, ...], Row | None] = {}
        self._group_of_task: dict[str, Group] = {}
        groups: dict[str, Group] = {}
        for position, (each, repetition) in enumerate(campaign):
            if (group := groups.get(key := "" if one_host else each.group)) is None:
                group = groups[key] = Group()
            run = PlannedRun(each.spec, each.identity, repetition, position, each.redo_disturbed)
            group.runs.append(run)
            group.setups.add(each.identity.setup)
            self._group_of_task[each.identity.task] = group
        self.groups = sorted(groups.values(), key=lambda each: -len(each.runs))
        for group in self.groups:
            self.restore(group, ())

    def _stored_rows(self, group: Group, setup: str) -> list[Row]:
        """Runs that are no longer planned are included, since they may be pooled or compared."""
        rows = self._stored.by_setup.get(setup, ())
        return [row for row in rows if self._group_of_task.get(row["task"], group) is group]

    def done(self, run: PlannedRun) -> Row | None:
        """The stored run that counts for the planned one, if there is one."""
        for row in self._stored.by_task_and_repetition.get((run.identity.task, run.repetition), ()):
            if self.revision(run).includes(row) and (row["verified"] or not run.spec.test_result):
                return row
        return None

    def revision(self, run: PlannedRun) -> Revision:
        return self._group_of_task[run.identity.task].revisions[run.identity.setup]

    def _key(self, run: PlannedRun) -> tuple[object, ...]:
        revision = self.revision(run)
        return run.position, revision.machine_id, revision.fingerprint

    def _revise(self, group: Group, machine_id: str, fingerprints: dict[str, str]) -> None:
        """Chooses the group's revisions, and finds the runs that are then left to make."""
        group.revisions = {
            x: choose_revision(self._stored_rows(group, x), machine_id, fingerprints[x], self._keep)
            for x in group.setups
        }
        missing = (run for run in group.runs if not self.done(run))
        group.left = deque(run for run in missing if self._key(run) not in self._tried)

    def restore(self, group: Group, others: Collection[HostInfo]) -> None:
        """Leaves the group with the host of its stored runs. `others` can tell what has changed."""
        rows = {setup: self._stored_rows(group, setup) for setup in group.setups}
        last = max(
            (row for each in rows.values() for row in each),
            key=lambda row: (row["task"] in self._group_of_task, row["run_id"]),
            default=None,
        )
        group.host, machine_id = (last["host"], last["machine_id"]) if last else (None, "")
        fingerprints = {x: _infer_fingerprint(rows[x], x, machine_id, others) for x in rows}
        self._revise(group, machine_id, fingerprints)

    def assign(self, group: Group, host: HostInfo) -> None:
        """Gives the group to a host. Runs with another build, input or hardware do not count."""
        group.host, group.assigned_to = host.name, host
        self._revise(group, host.machine_id, host.fingerprints)

    def next_group(self, host: HostInfo, absent: Collection[str]) -> Group | None:
        """The host's own group, or one that no host has begun, or one whose host is `absent`."""
        preferences: tuple[Collection[str | None], ...] = ([host.name], [None], absent)
        for hosts in preferences:
            for group in self.groups:
                if group.left and group.host in hosts and group.fits(host):
                    return group
        return None

    def finish(self, group: Group, run: PlannedRun, row: Row | None) -> None:
        """Whether or not the run ended well, this command does not try it again."""
        self._tried[self._key(run)] = row
        group.left.remove(run)
        if row:
            self._stored.add(row)

    def left(self) -> Iterable[PlannedRun]:
        return (run for group in self.groups for run in group.left)

    def rows(self) -> list[Row]:
        """The stored row of each planned run that has one, oldest first."""
        runs = (run for group in self.groups for run in group.runs)
        found = (self.done(run) or self._tried.get(self._key(run)) for run in runs)
        return sorted(filter(None, found), key=lambda row: row["run_id"])
