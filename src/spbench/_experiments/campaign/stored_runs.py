"""Which of a campaign's stored runs count as done. A campaign has no other state."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spbench._model.columns import Row


class Revision(NamedTuple):
    """Which of a group's stored runs of one setup count, and how the next runs are stored."""

    machine_id: str
    fingerprint: str
    number: int | None = None  # The first revision has no number.
    changes: tuple[str, ...] = ()  # The stored runs had another "hardware", "build" or "input".
    pooled: bool = False  # The stored runs count in spite of the changes.
    hosts: frozenset[str] = frozenset()  # These hosts made the runs that count.

    def includes(self, row: Row) -> bool:
        same = (row["machine_id"], row["revision"]) == (self.machine_id, self.number)
        return same and (self.pooled or row["fingerprint"] == self.fingerprint)


def _differences(rows: Iterable[Row], fingerprint: str) -> tuple[str, ...]:
    stored = {row["fingerprint"] for row in rows}
    return tuple(
        part
        for index, part in enumerate(("build", "input"))
        if any(each.split("-")[index] != fingerprint.split("-")[index] for each in stored)
    )


def choose_revision(rows: Sequence[Row], machine_id: str, fingerprint: str, keep: bool) -> Revision:
    """The revision that the next runs join, given a group's runs of one setup, oldest first.

    A revision that has a run with another fingerprint is continued only with `keep`.
    """
    if not rows:
        return Revision(machine_id, fingerprint)
    following = 1 + max(row["revision"] or 1 for row in rows)
    revisions: dict[int | None, list[Row]] = {}  # The latest revision comes first.
    for row in reversed(rows):
        if row["machine_id"] == machine_id:
            revisions.setdefault(row["revision"], []).append(row)
    if not revisions:
        changes = ("hardware", *(x for x in _differences(rows[-1:], fingerprint) if x == "input"))
        return Revision(machine_id, fingerprint, following, changes)

    def likeness(members: list[Row]) -> tuple[bool, bool]:
        same = [row["fingerprint"] == fingerprint for row in members]
        return all(same), any(same)

    best = max(revisions.values(), key=likeness)
    changes = _differences(best, fingerprint)
    if changes and not keep:
        return Revision(machine_id, fingerprint, following, changes)
    hosts = frozenset(row["host"] for row in best)
    return Revision(machine_id, fingerprint, best[0]["revision"], changes, bool(changes), hosts)


class StoredRuns:
    """An index of a campaign's runs that ended well and were not redone.

    Rows must be added oldest first.
    """

    def __init__(self, campaign_name: str, rows: Iterable[Row]) -> None:
        self.by_setup: dict[str, list[Row]] = {}
        self.by_task_and_repetition: dict[tuple[str, int], list[Row]] = {}
        for row in rows:
            if row["campaign"] == campaign_name and row["task"]:
                self.add(row)

    def add(self, row: Row) -> None:
        if row["status"] == "ok" and not row["redone"]:
            self.by_task_and_repetition.setdefault((row["task"], row["repetition"]), []).append(row)
            self.by_setup.setdefault(row["task"].partition("-")[0], []).append(row)
