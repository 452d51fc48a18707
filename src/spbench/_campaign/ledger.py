"""What a campaign has done, as its stored runs say. It has no other state."""

from collections.abc import Iterable
from dataclasses import dataclass

from spbench._campaign.bench import Facts
from spbench._campaign.identity import lineage_of
from spbench._results.schema import Row


@dataclass(frozen=True)
class Standing:
    """Of one lineage on one host."""

    revision: int | None  # under which its runs are made. The first is None
    change: str | None  # what sets it apart from all stored runs, if it has any


class Ledger:
    def __init__(self, name: str, rows: Iterable[Row]) -> None:
        self._by_lineage: dict[str, dict[tuple[str, str], Row]] = {}  # the latest of each make
        self._by_run: dict[tuple[str, int, int | None], Row] = {}
        for row in rows:
            if row["campaign"] == name and row["task"]:
                self.add(row)

    def add(self, row: Row) -> None:
        """In the order in which they were made."""
        if row["status"] != "ok":
            return
        self._by_run.setdefault((row["task"], row["repetition"], row["revision"]), row)
        makes = self._by_lineage.setdefault(lineage_of(row["task"]), {})
        makes.pop(make := (row["machine_id"], row["fingerprint"]), None)
        makes[make] = row

    def latest(self, lineage: str) -> Row | None:
        return next(reversed(self._by_lineage.get(lineage, {}).values()), None)

    def done(self, task: str, repetition: int, revision: int | None) -> Row | None:
        return self._by_run.get((task, repetition, revision))

    def standing(self, lineage: str, host: Facts, keep: bool) -> Standing:
        """With `keep`, a change on the same hardware starts no new revision."""
        makes, now = self._by_lineage.get(lineage, {}), host.fingerprints[lineage]
        if same := makes.get((host.machine_id, now)):
            return Standing(same["revision"], None)
        if (last := self.latest(lineage)) is None:
            return Standing(None, None)
        revision = 1 + max(row["revision"] or 1 for row in makes.values())
        if last["machine_id"] != host.machine_id:
            return Standing(revision, "hardware")
        pairs = zip(("build", "input"), last["fingerprint"].split("-"), now.split("-"), strict=True)
        change = " and ".join(what for what, old, new in pairs if old != new)
        return Standing(last["revision"] if keep else revision, change)
