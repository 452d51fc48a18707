"""Progress on standard error: a live bar on a terminal or in Jupyter, and else plain lines."""

from __future__ import annotations

import codecs
import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from spbench._model.observer import Observer
from spbench._ui.notebook import NotebookBar, is_in_notebook

if TYPE_CHECKING:
    from rich.progress import Progress

_LINE_EVERY_S = 10
_REDRAW_EVERY_S = 0.2


def say(message: str) -> None:
    with suppress(OSError):  # A closed terminal must not keep a run from being stored.
        print(message, file=sys.stderr, flush=True)


class ProgressDisplay(Observer):
    """Draws only when told of progress, so that no thread of its own disturbs a run."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._title = ""
        self._shown_at = 0.0
        self._bar: Progress | None = None
        # A notebook has its bar even when quiet, since the bar leaves nothing behind.
        self._cell_bar = NotebookBar() if is_in_notebook() else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._remove_bar()
        if self._cell_bar:
            self._cell_bar.remove()

    def notice(self, message: str) -> None:
        self._remove_bar()
        say(message)

    def echo(self, printed: bytes) -> None:
        self._remove_bar()
        self._shown_at = time.monotonic()
        with suppress(OSError):
            print(self._decode(printed), end="", file=sys.stderr, flush=True)

    def begin(self, title: str) -> None:
        self._remove_bar()
        self._title, self._shown_at = title, time.monotonic()
        if self._cell_bar:
            self._cell_bar.draw(title, None, "")
        if self._live and not self.quiet:
            self._draw(None, "")
        elif not self.quiet:
            say(f"{title} ...")

    def advance(self, share: float | None, detail: str) -> None:
        pause_s = _REDRAW_EVERY_S if self._live or self._cell_bar else _LINE_EVERY_S
        if (self.quiet and not self._cell_bar) or time.monotonic() < self._shown_at + pause_s:
            return
        self._shown_at = time.monotonic()
        if self._cell_bar:
            self._cell_bar.draw(self._title, share, detail)
        elif self._live:
            self._draw(share, detail)
        else:
            say(f"  {detail}" if share is None else f"  {share:.0%}: {detail}")

    def end(self, outcome: str) -> None:
        self._remove_bar()
        if not self.quiet:
            say(f"{self._title}: {outcome}" if self._live else f"  {outcome}")

    def _draw(self, share: float | None, detail: str) -> None:
        from rich import progress
        from rich.console import Console

        with suppress(OSError):
            if self._bar is None:
                self._bar = progress.Progress(
                    progress.TextColumn("{task.description}", markup=False),
                    progress.BarColumn(),
                    progress.TextColumn("{task.fields[detail]}", markup=False),
                    progress.TimeElapsedColumn(),
                    console=Console(stderr=True),
                    auto_refresh=False,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._bar.add_task(self._title, total=None, detail="")
                self._bar.start()
            task, total = self._bar.task_ids[0], None if share is None else 1
            self._bar.update(task, total=total, completed=share or 0, detail=detail, refresh=True)

    def _remove_bar(self) -> None:
        bar, self._bar = self._bar, None
        if bar:
            with suppress(OSError):
                bar.stop()
