"""How long work reports its progress. Only the user interface prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spbench._model.record import Record


class Observer:
    """This base class ignores everything. One task is under way at a time."""

    def notice(self, message: str) -> None:
        """Reports something that the user should know, even under -quiet."""

    def begin(self, title: str) -> None:
        """Reports the start of a task: a build, a download or a run."""

    def advance(self, share: float | None, detail: str) -> None:
        """Reports how far the task is, from 0 to 1 if that is known."""

    def end(self, outcome: str) -> None:
        """Reports the end of the task."""

    def echo(self, printed: bytes) -> None:
        """Passes on what a benchmark has printed, under -debug."""

    def recorded(self, record: Record) -> None:
        """Reports a run that is over, and was stored if it could be."""
