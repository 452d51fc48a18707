"""The runs of a range's commits: those that are stored, and new ones, alone or in pairs."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from spbench._analysis.configurations import counted, group_by
from spbench._analysis.same_work import with_work_checked
from spbench._analysis.verdicts import Match
from spbench._experiments import paired
from spbench._experiments.own_side import GIT_PREFIX, commit_side, in_one_line
from spbench._experiments.repository import Repository
from spbench._model.columns import CONFIGURATION, Row
from spbench._model.observer import Observer
from spbench._results.read import DamagedRunError, read_rows
from spbench._results.run_files import read_details
from spbench._toolchain.provenance import describe_machine
from spbench._util.errors import SpbenchError, UsageError
from spbench._util.git import abbreviated

Key = tuple[str, int]  # A configuration is known in every commit by its benchmark and nthreads.
PAIRS = 10
_TOOLCHAIN = ("compiler", "flags", "spbench", "git_commit")  # These are keys of a run's machine.
_PAIR_LABEL = re.compile(r"(.*:(\w+\.\.\w+)):(base|candidate)")


def _is_run_of(row: Row, entry: paired.Entry) -> bool:
    """An input is known by its contents, since a nightly job may have had it at another path."""
    columns = [x for x in CONFIGURATION if x != "input" or not entry.input_hash]
    return row["input_hash"] == entry.input_hash and all(
        (row[x] or None) == (entry.settings.get(x) or None) for x in columns
    )


def _was_made_with(row: Row, machine: Row) -> bool:
    """Whether the run had this machine, compiler and spbench. Only the run's folder can tell."""
    if row["machine_id"] == machine["machine_id"] and row["run_dir"]:
        with suppress(DamagedRunError):
            stored = read_details(Path(row["run_dir"])).machine
            return all(stored.get(key) == machine[key] for key in _TOOLCHAIN)
    return False


class CommitRuns:
    """Commits are known by their places in `commits`. Two at most are checked out at a time."""

    def __init__(
        self,
        repository: Repository,
        commits: Sequence[str],
        options: Mapping[str, object],
        results: Path,
        observer: Observer,
    ) -> None:
        self._repository, self._commits, self._options = repository, commits, options
        self._results, self._observer = results, observer
        self._label = options.get("label") or "history"
        self.configurations: dict[Key, paired.Entry] = {}
        self.runs: dict[tuple[Key, int], list[Row]] = {}
        # Each commit that cannot be measured has a status and its cause.
        self.problems: dict[tuple[Key, int], tuple[str, str]] = {}
        self._faults: dict[int, SpbenchError] = {}

    @contextmanager
    def _entries(self, place: int, label: str) -> Iterator[dict[Key, paired.Entry]]:
        """Builds the commit, and notes each configuration that it cannot run."""
        commit, options = self._commits[place], {**self._options, "label": label}
        with ExitStack() as stack:
            entries = []
            if place not in self._faults:
                name = GIT_PREFIX + abbreviated(commit)
                opened = commit_side(self._repository, commit, name, self._observer)
                side = None
                try:
                    side = stack.enter_context(opened)
                    entries = paired.own_entries(side, options, self._results, self._observer)
                except SpbenchError as error:
                    # A commit whose files cannot be read has failed, and may have the benchmark.
                    self._faults[place] = error if side else SpbenchError(str(error))
                    self._observer.notice(f"A commit is passed over: {in_one_line(error)}")
            found = {(x.settings["benchmark"], x.settings["nthreads"]): x for x in entries}
            fault = self._faults.get(place) or UsageError("it has no such benchmark")
            status = "missing" if isinstance(fault, UsageError) else "failed"
            for key in self.configurations.keys() - found.keys():
                self.problems[key, place] = status, in_one_line(fault)
            yield found

    def plan(self, places: Sequence[int]) -> None:
        """Takes the configurations from the newest commit that builds, and reads their runs."""
        for place in reversed(places):
            with self._entries(place, str(self._label)) as entries:
                if entries:
                    self.configurations = entries
                    self._read_stored()
                    return
        raise self._faults[places[-1]]

    def _read_stored(self) -> None:
        places = {commit: place for place, commit in enumerate(self._commits)}
        stored = read_rows(self._results) if self._results.exists() else []
        rows = [row for row in counted(stored) if row["source_commit"] in places]
        machine = describe_machine()
        for row in rows:
            key = row["benchmark"], row["nthreads"]
            entry = self.configurations.get(key)
            if entry and _is_run_of(row, entry) and _was_made_with(row, machine):
                self.runs.setdefault((key, places[row["source_commit"]]), []).append(row)
        if rows:
            used = sum(map(len, self.runs.values()))
            others = " The others differ in settings, input, machine, compiler or spbench."
            others *= used < len(rows)
            self._observer.notice(f"Using {used} of {len(rows)} stored runs of the range.{others}")

    def unpaired(self, key: Key, place: int) -> list[Row]:
        rows = self.runs.get((key, place), [])
        return [row for row in rows if not _PAIR_LABEL.fullmatch(row["label"] or "")]

    def _add(self, key: Key, place: int, rows: Sequence[Row]) -> None:
        self.runs.setdefault((key, place), []).extend(counted(rows))
        for row in rows:
            if row["status"] != "ok":
                self.problems[key, place] = "failed", row["error"] or row["status"]

    def survey(self, places: Sequence[int], repeat: int) -> None:
        """Gives each commit `repeat` runs. Each round is shuffled, so a drift is no step."""
        for repetition in range(1, repeat + 1):
            for place in random.sample(places, len(places)):
                lacking = [
                    key
                    for key in self.configurations
                    if (key, place) not in self.problems
                    and len(self.unpaired(key, place)) < repetition
                ]
                if lacking:
                    self._run_once(place, lacking, repetition, repeat)

    def _run_once(self, place: int, keys: Sequence[Key], repetition: int, repeat: int) -> None:
        with self._entries(place, str(self._label)) as entries:
            for key in filter(entries.__contains__, keys):
                entry, name = entries[key], abbreviated(self._commits[place])
                entry.watch.expect_as(self.configurations[key].watch)
                title = f"[{repetition}/{repeat}] {name}: {key[0]}"
                (record,) = entry.redo.make(entry.run(repetition, title))
                if change := entry.watch.last_change:
                    raise UsageError(f"{change}.")
                self._add(key, place, [record.row])

    def _span(self, places: tuple[int, int]) -> str:
        return "..".join(abbreviated(self._commits[each]) for each in places)

    def stored_pairs(self, key: Key, places: tuple[int, int]) -> Match | None:
        """The latest whole set of pairs that `history` has made of these two commits."""
        labelled = (
            (found, row)
            for place in places
            for row in self.runs.get((key, place), [])
            if (found := _PAIR_LABEL.fullmatch(row["label"] or ""))
            and found[2] == self._span(places)
        )
        for members in reversed(group_by(labelled, lambda each: each[0][1]).values()):
            base, candidate = (
                [row for found, row in members if found[3] == x] for x in ("base", "candidate")
            )
            if len(base) == len(candidate) == PAIRS:
                return with_work_checked(Match("", base, candidate, paired=True))
        return None

    def new_pairs(self, key: Key, places: tuple[int, int]) -> Match | None:
        """Returns None if either commit cannot be measured."""
        label = f"{self._label}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}:{self._span(places)}"
        self._observer.notice(f"Comparing {self._span(places)} in pairs.")
        with (
            self._entries(places[0], f"{label}:base") as base,
            self._entries(places[1], f"{label}:candidate") as candidate,
        ):
            if key not in base or key not in candidate:
                return None
            if lengths := paired.differing_lengths(base[key], candidate[key]):
                return Match("", [], [], other_work=f"The sides do different work: {lengths}")
            (made,) = paired.alternate([(base[key], candidate[key])], PAIRS)
        for place, rows in zip(places, made, strict=True):
            self._add(key, place, rows)
        failed = any((key, place) in self.problems for place in places)
        return None if failed else with_work_checked(Match("", *made, paired=True))
