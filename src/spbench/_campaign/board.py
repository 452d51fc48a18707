"""Which host makes which run next. It is pure logic, for one thread at a time."""

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from spbench._campaign.bench import Facts
from spbench._campaign.ledger import Ledger, Standing
from spbench._campaign.matrix import Campaign, Configuration
from spbench._results.schema import Row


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
    left: deque[Turn] = field(default_factory=deque)
    standings: dict[str, Standing] = field(default_factory=dict)  # by lineage
    moved: bool = False


class Board:
    def __init__(self, campaign: Campaign, ledger: Ledger, keep: bool, one_host: bool) -> None:
        """With `one_host`, all runs are one group, and so are all interleaved."""
        self._ledger, self._keep = ledger, keep
        self._tried: dict[tuple[int, int | None], Row | None] = {}  # by place and revision
        groups: dict[str, Group] = {}
        for place, (each, repetition) in enumerate(campaign):
            if (group := groups.get(key := "" if one_host else each.group)) is None:
                group = groups[key] = Group()
            group.turns.append(Turn(each, repetition, place))
            group.lineages.add(each.identity.lineage)
        self.groups = sorted(groups.values(), key=lambda each: -len(each.turns))
        for group in self.groups:
            for lineage in group.lineages:
                last = ledger.latest(lineage)
                group.standings[lineage] = Standing(last["revision"] if last else None, None)
            group.left = self._missing(group)
            rows = [row for turn in group.turns if (row := self._done(group, turn))]
            group.host = max(rows, key=lambda row: row["run_id"])["host"] if rows else None

    def _done(self, group: Group, turn: Turn) -> Row | None:
        identity = turn.configuration.identity
        revision = group.standings[identity.lineage].revision
        return self._ledger.done(identity.task, turn.repetition, revision)

    def _key(self, group: Group, turn: Turn) -> tuple[int, int | None]:
        return turn.place, group.standings[turn.configuration.identity.lineage].revision

    def _missing(self, group: Group) -> deque[Turn]:
        return deque(
            turn
            for turn in group.turns
            if not self._done(group, turn) and self._key(group, turn) not in self._tried
        )

    def settle(self, group: Group, host: Facts) -> None:
        """Gives it to that host. Runs made with another build, input or hardware do not count."""
        group.standings = {x: self._ledger.standing(x, host, self._keep) for x in group.lineages}
        group.moved = group.host not in (None, host.name) or group.moved
        group.host, group.left = host.name, self._missing(group)

    def choose(self, host: Facts, absent: Collection[str]) -> Group | None:
        """Its own first, then one that no host has begun, and last one whose host is `absent`."""
        wanted: tuple[Collection[str | None], ...] = ([host.name], [None], absent)
        for hosts in wanted:
            for group in self.groups:
                if (
                    group.left
                    and group.host in hosts
                    and group.lineages <= host.fingerprints.keys()
                ):
                    return group
        return None

    def finish(self, group: Group, turn: Turn, row: Row | None) -> None:
        """Well or not, it is not tried again by this command."""
        self._tried[self._key(group, turn)] = row
        group.left.remove(turn)
        if row:
            self._ledger.add(row)

    def left(self) -> Iterable[Turn]:
        return (turn for group in self.groups for turn in group.left)

    def rows(self) -> list[Row]:
        """The run that stands for each turn, if one does, oldest first."""
        found = (
            self._done(group, turn) or self._tried.get(self._key(group, turn))
            for group in self.groups
            for turn in group.turns
        )
        return sorted(filter(None, found), key=lambda row: row["run_id"])
