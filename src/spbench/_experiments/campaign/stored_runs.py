"""What a campaign has done, as its stored runs say. It has no other state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from spbench._experiments.campaign.identity import lineage_of
from spbench._experiments.campaign.matrix import Configuration
from spbench._model.columns import Row


@dataclass(frozen=True)
class Standing:
    """Which runs of one lineage count for a group, and how its next ones are stored."""

    machine_id: str
    fingerprint: str
    revision: int | None = None  # the first is None
    changes: tuple[str, ...] = ()  # what sets it apart from stored runs: hardware, build, input
    pooled: bool = False  # with those, in spite of that
    hosts: frozenset[str] = frozenset()  # of the runs that count

    def counts(self, row: Row) -> bool:
        return (row["machine_id"], row["revision"]) == (self.machine_id, self.revision) and (
            self.pooled or row["fingerprint"] == self.fingerprint
        )


def _differences(rows: Iterable[Row], fingerprint: str) -> tuple[str, ...]:
    stored = {row["fingerprint"] for row in rows}
    return tuple(
        what
        for place, what in enumerate(("build", "input"))
        if any(each.split("-")[place] != fingerprint.split("-")[place] for each in stored)
    )


def judge(rows: Sequence[Row], machine_id: str, fingerprint: str, keep: bool) -> Standing:
    """By a group's own runs of one lineage, oldest first. Only with `keep` does it go on with a
    revision that has any other fingerprint."""
    if not rows:
        return Standing(machine_id, fingerprint)
    following = 1 + max(row["revision"] or 1 for row in rows)
    revisions: dict[int | None, list[Row]] = {}  # the latest first
    for row in reversed(rows):
        if row["machine_id"] == machine_id:
            revisions.setdefault(row["revision"], []).append(row)
    if not revisions:
        changes = ("hardware", *(x for x in _differences(rows[-1:], fingerprint) if x == "input"))
        return Standing(machine_id, fingerprint, following, changes)

    def fit(members: list[Row]) -> tuple[bool, bool]:
        same = [row["fingerprint"] == fingerprint for row in members]
        return all(same), any(same)

    best = max(revisions.values(), key=fit)
    changes = _differences(best, fingerprint)
    if changes and not keep:
        return Standing(machine_id, fingerprint, following, changes)
    hosts = frozenset(row["host"] for row in best)
    return Standing(machine_id, fingerprint, best[0]["revision"], changes, bool(changes), hosts)


class Ledger:
    """The runs that ended well."""

    def __init__(self, name: str, rows: Iterable[Row]) -> None:
        self._by_lineage: dict[str, list[Row]] = {}
        self._by_run: dict[tuple[str, int], list[Row]] = {}
        for row in rows:
            if row["campaign"] == name and row["task"]:
                self.add(row)

    def __bool__(self) -> bool:
        return bool(self._by_run)

    def add(self, row: Row) -> None:
        """In the order in which they were made."""
        if row["status"] == "ok":
            self._by_run.setdefault((row["task"], row["repetition"]), []).append(row)
            self._by_lineage.setdefault(lineage_of(row["task"]), []).append(row)

    def of_lineage(self, lineage: str) -> Sequence[Row]:
        return self._by_lineage.get(lineage, ())

    def done(self, planned: Configuration, repetition: int, standing: Standing) -> Row | None:
        for row in self._by_run.get((planned.identity.task, repetition), ()):
            if standing.counts(row) and (row["verified"] or not planned.spec.test_result):
                return row
        return None
