"""How long work tells whoever is watching. The library itself prints nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spbench._results.record import Record


class Observer:
    """Ignores everything. One task is under way at a time."""

    def notice(self, message: str) -> None:
        """Something that the user should know, even when quiet."""

    def begin(self, title: str) -> None:
        """A task starts: a build, a download or a run."""

    def advance(self, share: float | None, detail: str) -> None:
        """How far the task is, from 0 to 1 if that is known."""

    def end(self, outcome: str) -> None:
        """The task is over."""

    def echo(self, printed: bytes) -> None:
        """What a benchmark has printed, under -debug."""

    def recorded(self, record: Record) -> None:
        """A run is over, and stored if it could be."""
