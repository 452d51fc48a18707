"""Telling apart runs that measured different versions of the user's code."""

from collections.abc import Sequence

from spbench._model.columns import Row
from spbench._util.git import DIRTY

VERSION_COLUMNS = ("source_commit", "code_hash")


def _marks(row: Row) -> set[str]:
    """What a run shares with other runs of the same code. A commit with changes proves nothing."""
    commit = row.get("source_commit")
    return {row["code_hash"], *([commit] if commit and not commit.endswith(DIRTY) else [])}


def by_version(rows: Sequence[Row]) -> list[tuple[Row, list[Row]]]:
    """The runs of each version, with the values that name it if there are several versions.

    Runs are of one version if they have the same build, or the same commit without changes. Runs
    of unknown code go with the others, unless those have several versions.
    """
    versions: list[set[str]] = []
    for row in rows:
        if row.get("source_commit") and row.get("code_hash"):
            marks = _marks(row)
            joined = marks.union(*(each for each in versions if each & marks))
            versions = [*(each for each in versions if not each & marks), joined]
    if len(versions) < 2:
        return [(dict.fromkeys(VERSION_COLUMNS), list(rows))]
    places = {mark: place for place, each in enumerate(versions) for mark in each}
    parts: dict[int | None, list[Row]] = {}
    for row in rows:
        parts.setdefault(places.get(row.get("code_hash") or ""), []).append(row)
    commits = [
        None if place is None else next(filter(None, (x["source_commit"] for x in reversed(part))))
        for place, part in parts.items()
    ]
    return [
        (
            {
                "source_commit": commit,
                "code_hash": part[0]["code_hash"] if commits.count(commit) > 1 else None,
            },
            part,
        )
        for commit, part in zip(commits, parts.values(), strict=True)
    ]
