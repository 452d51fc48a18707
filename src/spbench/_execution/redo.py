"""Makes runs and stores them, and for -redo-disturbed makes them again while they are disturbed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from spbench._execution.interrupts import deferred_interrupts
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.warnings import DISTURBED


class Run(NamedTuple):
    """A run in two steps. Its folder is never rewritten, so `redone` is set between them."""

    title: str
    make: Callable[[Callable[[], bool]], Record]  # Its argument says whether Ctrl-C has come.
    store: Callable[[Record], None]


class Redo(NamedTuple):
    times: int
    observer: Observer

    def make(self, *runs: Run) -> list[Record]:
        """Makes the runs in turn, and all of them again if all ended well and any was disturbed.

        Every try is stored before a Ctrl-C is let through. The records are those of the last.
        """
        redone = 0
        while True:
            records, again = self._try(runs, may_redo=redone < self.times)
            if again:
                redone += 1
                self.observer.notice(self._announcement(records, redone))
            elif len(records) == len(runs):
                return records

    def _try(self, runs: Sequence[Run], may_redo: bool) -> tuple[list[Record], bool]:
        records: list[Record] = []
        held: list[tuple[Run, Record]] = []
        again = False

        def store_held() -> None:
            several = len(held) > 1
            while held:
                run, record = held.pop(0)
                for each in (record, *record.sources):
                    each.row["redone"] = again or None
                if several:  # An observer takes a record to be that of the last title.
                    self.observer.begin(run.title)
                run.store(record)

        with deferred_interrupts() as signals:
            try:
                for run in runs:
                    self.observer.begin(run.title)
                    records.append(record := run.make(lambda: bool(signals)))
                    held.append((run, record))
                    may_redo = may_redo and record.row["status"] == "ok" and not signals
                    if not may_redo:
                        store_held()
                    if signals:
                        break
                again = may_redo and any(DISTURBED.is_in(each.row) for each in records)
            finally:
                store_held()
        return records, again

    def _announcement(self, records: Sequence[Record], redone: int) -> str:
        name = next(each.row["benchmark"] for each in records if DISTURBED.is_in(each.row))
        what = "its pair" if len(records) > 1 else "it"
        return (
            f"A run of {name} was disturbed, so {what} is made again "
            f"(try {redone + 1} of at most {self.times + 1})."
        )
