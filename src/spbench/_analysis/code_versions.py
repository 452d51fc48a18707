"""Telling apart runs that measured different versions of the user's code."""

from collections.abc import Sequence

from spbench._model.columns import Row
from spbench._util.git import DIRTY

VERSION_COLUMNS = ("source_commit", "code_hash")


def _commits_of_one_build(rows: Sequence[Row]) -> set[str]:
    """The commits without changes of which no machine has several builds.

    A second build shows a change that git does not see, such as a flag or an ignored library.
    """
    builds: dict[tuple[str, object], set[str]] = {}
    for row in rows:
        builds.setdefault((row["source_commit"], row["machine_id"]), set()).add(row["code_hash"])
    clean = {commit for commit, _ in builds if not commit.endswith(DIRTY)}
    return clean - {commit for (commit, _), hashes in builds.items() if len(hashes) > 1}


def by_version(rows: Sequence[Row]) -> list[tuple[Row, list[Row]]]:
    """The runs of each version, with the values that name it if there are several versions.

    Runs are of one version if they have the same build, or are machines' only builds of a commit.
    Runs of unknown code go with the others, unless those have several versions.
    """
    versions: list[set[str]] = []
    known = [row for row in rows if row.get("source_commit") and row.get("code_hash")]
    commits_that_join = _commits_of_one_build(known)
    for row in known:
        marks = {row["code_hash"]} | ({row["source_commit"]} & commits_that_join)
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
