"""Which host makes which run next. It is pure logic, for one thread at a time."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from spbench._experiments.campaign.host_session import HostInfo
from spbench._experiments.campaign.matrix import Campaign, Configuration
from spbench._experiments.campaign.stored_runs import Ledger, Standing, judge
from spbench._model.columns import Row


@dataclass(frozen=True, slots=True)
class Turn:
    configuration: Configuration
    repetition: int
    place: int  # in the campaign's order


@dataclass
class Group:
    turns: list[Turn] = field(default_factory=list)
    lineages: set[str] = field(default_factory=set)
    host: str | None = None  # that has its runs so far
    settled_on: HostInfo | None = None
    left: deque[Turn] = field(default_factory=deque)
    standings: dict[str, Standing] = field(default_factory=dict)  # by lineage

    def fits(self, host: HostInfo) -> bool:
        return self.lineages <= host.fingerprints.keys()

    def benchmarks(self) -> set[str]:
        return {turn.configuration.spec.benchmark for turn in self.turns}


def _presumed(rows: Sequence[Row], lineage: str, machine_id: str, hosts: Iterable[HostInfo]) -> str:
    """The fingerprint that an absent host would have now. Any host can tell the input's part,
    and one of the same hardware the build's."""
    able = [host for host in hosts if lineage in host.fingerprints]
    stored: list[str] = [row["fingerprint"] for row in reversed(rows)]
    builds = [x["fingerprint"] for x in reversed(rows) if x["machine_id"] == machine_id] or stored
    possible = [host.fingerprints[lineage] for host in able if host.machine_id == machine_id] or [
        f"{build.partition('-')[0]}-{host.fingerprints[lineage].partition('-')[2]}"
        for build in dict.fromkeys(builds)
        for host in able
    ]
    return next((each for each in builds if each in possible), (possible or builds or [""])[0])


class Scheduler:
    def __init__(self, campaign: Campaign, ledger: Ledger, keep: bool, one_host: bool) -> None:
        """With `one_host`, all runs are one group, and so are all interleaved."""
        self._ledger, self._keep = ledger, keep
        self._tried: dict[tuple[object, ...], Row | None] = {}
        self._group_of: dict[str, Group] = {}  # by task
        groups: dict[str, Group] = {}
        for place, (each, repetition) in enumerate(campaign):
            if (group := groups.get(key := "" if one_host else each.group)) is None:
                group = groups[key] = Group()
            group.turns.append(Turn(each, repetition, place))
            group.lineages.add(each.identity.lineage)
            self._group_of[each.identity.task] = group
        self.groups = sorted(groups.values(), key=lambda each: -len(each.turns))
        for group in self.groups:
            self.presume(group, ())

    def _own_rows(self, group: Group, lineage: str) -> list[Row]:
        """With those that are no longer planned, which may be pooled or compared with the rest."""
        rows = self._ledger.of_lineage(lineage)
        return [row for row in rows if self._group_of.get(row["task"], group) is group]

    def done(self, turn: Turn) -> Row | None:
        return self._ledger.done(turn.configuration, turn.repetition, self.standing(turn))

    def standing(self, turn: Turn) -> Standing:
        identity = turn.configuration.identity
        return self._group_of[identity.task].standings[identity.lineage]

    def _key(self, turn: Turn) -> tuple[object, ...]:
        standing = self.standing(turn)
        return turn.place, standing.machine_id, standing.fingerprint

    def _count_left(self, group: Group) -> None:
        group.left = deque(
            turn
            for turn in group.turns
            if not self.done(turn) and self._key(turn) not in self._tried
        )

    def presume(self, group: Group, others: Collection[HostInfo]) -> None:
        """Leaves it with the host of its stored runs, and judges those as far as others can."""
        own = {lineage: self._own_rows(group, lineage) for lineage in group.lineages}
        last = max(
            (row for rows in own.values() for row in rows),
            key=lambda row: (row["task"] in self._group_of, row["run_id"]),
            default=None,
        )
        group.host, machine_id = (last["host"], last["machine_id"]) if last else (None, "")
        group.standings = {
            lineage: judge(
                rows, machine_id, _presumed(rows, lineage, machine_id, others), self._keep
            )
            for lineage, rows in own.items()
        }
        self._count_left(group)

    def settle(self, group: Group, host: HostInfo) -> None:
        """Gives it to that host. Runs made with another build, input or hardware do not count."""
        group.standings = {
            x: judge(self._own_rows(group, x), host.machine_id, host.fingerprints[x], self._keep)
            for x in group.lineages
        }
        group.host, group.settled_on = host.name, host
        self._count_left(group)

    def choose(self, host: HostInfo, absent: Collection[str]) -> Group | None:
        """Its own first, then one that no host has begun, and last one whose host is `absent`."""
        wanted: tuple[Collection[str | None], ...] = ([host.name], [None], absent)
        for hosts in wanted:
            for group in self.groups:
                if group.left and group.host in hosts and group.fits(host):
                    return group
        return None

    def finish(self, group: Group, turn: Turn, row: Row | None) -> None:
        """Well or not, it is not tried again by this command."""
        self._tried[self._key(turn)] = row
        group.left.remove(turn)
        if row:
            self._ledger.add(row)

    def left(self) -> Iterable[Turn]:
        return (turn for group in self.groups for turn in group.left)

    def rows(self) -> list[Row]:
        """The run that stands for each turn, if one does, oldest first."""
        found = (
            self.done(turn) or self._tried.get(self._key(turn))
            for group in self.groups
            for turn in group.turns
        )
        return sorted(filter(None, found), key=lambda row: row["run_id"])
