"""The harness's schedule for work other than a benchmark, through spb::Pacer."""

from __future__ import annotations

import io
import os
import select
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from spbench._execution.native_module import native_module
from spbench._inputs.rate_tables import native_pattern, tables_of
from spbench._model.flags import parse_values
from spbench._model.observer import Observer
from spbench._model.rates import Relative
from spbench._planning.options import PACE, check_together
from spbench._util.errors import UsageError

if TYPE_CHECKING:
    from spbench._execution.backends import _native

_T = TypeVar("_T")
_POLL_S = 0.1  # The pacer checks this often for Ctrl-C, and for a closed pipe.
_CHUNK_BYTES = 1 << 16


class Pace:
    """A schedule with its limits. Time 0 is the first `take`."""

    def __init__(self, given: Mapping[str, object], observer: Observer) -> None:
        options = parse_values(given, PACE)
        check_together(options)
        frequency, pattern = options.get("frequency"), options.get("freq_pattern")
        if not (frequency or pattern):
            raise UsageError("give the rate, with -frequency or -freq-pattern.")
        if isinstance(frequency, Relative) or isinstance(pattern, Relative):
            raise UsageError("a rate in % is a share of a benchmark's. Give items per second.")
        seed = options.get("seed", 0)
        shape = native_pattern(
            pattern, seed, tables_of([pattern.shape] if pattern else [], observer)
        )
        rate = {"frequency": frequency, "freq_pattern": shape}
        self._pacer: _native.Pacer = native_module(observer).Pacer(
            rate | {"arrival": options.get("arrival", "fixed"), "seed": seed}
        )
        self._duration_s = options.get("duration")
        self._left = options.get("items", 2**63)

    @property
    def finished(self) -> bool:
        """Whether -items or -duration allows no further item."""
        if not self._duration_s or not self._left:
            return not self._left
        due_s = self._pacer.next_due_s()
        return due_s is None or max(due_s, self._pacer.elapsed_s()) >= self._duration_s

    def take(self, most: int, given_up: Callable[[], bool] = lambda: False) -> int:
        """Waits for the next item. Returns how many are due, up to `most`, or 0 at the end."""
        while not self.finished:
            if taken := self._pacer.take(min(most, self._left), _POLL_S):
                self._left -= taken
                return taken
            if self._pacer.next_due_s() is None:
                raise UsageError(
                    "the frequency stays at 0 from here on, and there are more items. Raise the "
                    "pattern's min, or stop with -duration or -items."
                )
            if given_up():
                break
        return 0


def pace_items(items: Iterable[_T], pace: Pace) -> Iterator[_T]:
    """Each item is fetched before its wait, so that the end of the items needs no wait."""
    for item in items:
        if not pace.take(1):
            return
        yield item
        if pace.finished:
            return


def pace_lines(source: int, sink: int, pace: Pace) -> None:
    """Copies between descriptors. A line is due with its first byte, and is never held whole."""
    reader_gone, either = select.poll(), select.poll()
    reader_gone.register(sink, 0)  # poll reports errors even with no event asked for.
    either.register(sink, 0)
    either.register(source, select.POLLIN)

    def write(data: bytes) -> None:
        while data:
            try:
                data = data[os.write(sink, data) :]
            except BlockingIOError:
                select.select([], [sink], [])

    mid_line = False
    with suppress(BrokenPipeError):
        while mid_line or not pace.finished:
            ready = dict(either.poll(1000 * _POLL_S))
            if sink in ready:
                return
            if source not in ready:
                continue
            if not (chunk := os.read(source, _CHUNK_BYTES)):
                return
            lines = io.BytesIO(chunk).readlines()
            done = int(mid_line)
            write(b"".join(lines[:done]))
            while done < len(lines):
                if not (count := pace.take(len(lines) - done, lambda: bool(reader_gone.poll(0)))):
                    return
                write(b"".join(lines[done : done + count]))
                done += count
            mid_line = not chunk.endswith(b"\n")
