"""A progress bar in a Jupyter cell. It is plain HTML, so it needs no widget extension."""

import html
import re
import sys
import time
from typing import Any


def is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return bool(ipython) and hasattr(ipython.get_ipython(), "kernel")  # type: ignore[union-attr]


class NotebookBar:
    """One output of the cell, which is rewritten in place and emptied at the end."""

    def __init__(self) -> None:
        self._handle: Any = None
        self._began = time.monotonic()

    def draw(self, title: str, share: float | None, detail: str) -> None:
        if counted := re.match(r"\[(\d+)/(\d+)\]", title):  # The task is one of several runs.
            share = (int(counted[1]) - 1 + (share or 0)) / int(counted[2])
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        text = f"{minutes}:{seconds:02} {title}{f': {detail}' if detail else ''}"
        value = "" if share is None else f' value="{share:.3f}"'
        self._show(text, f"<progress{value}></progress> <code>{html.escape(text)}</code>")

    def remove(self) -> None:
        if self._handle:
            self._show("", "")

    def _show(self, text: str, markup: str) -> None:
        contents = {"text/plain": text, "text/html": markup}
        if self._handle:
            self._handle.update(contents, raw=True)
        else:
            display = sys.modules["IPython"].display.display
            self._handle = display(contents, raw=True, display_id=True)
