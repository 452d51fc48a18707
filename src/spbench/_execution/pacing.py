"""The harness's schedule for work other than a benchmark, through spb::Pacer."""

from __future__ import annotations

import io
import math
import os
import select
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from spbench._execution.lateness import Lateness, Wording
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
_SAMPLE_EVERY_S = 0.001  # Sampling the lateness of every item would halve the highest rate.
OF_LINES = Wording(
    "lines",
    {
        "reader": "The reader was the slow side, so lower the rate or speed the reader up.",
        "input": "The input was the slow side, so lower the rate or read from a file.",
        "pacer": "The reader and the input kept up, but pace itself was too slow or was stopped.",
    },
)
_OF_ITEMS = Wording(
    "items",
    {
        "reader": "The loop's body was the slow side, so lower the rate or do less for each item.",
        "input": "The iterable was the slow side, so lower the rate or make a list of it first.",
        "pacer": "The loop and the iterable kept up, but paced itself was too slow or was stopped.",
    },
)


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
            pattern,
            seed,
            tables_of([pattern.shape] if pattern else [], options.get("rate_column"), observer),
        )
        rate = {"frequency": frequency, "freq_pattern": shape}
        arrival, pacer = options.get("arrival", "fixed"), native_module(observer).Pacer
        self._pacer: _native.Pacer = pacer(rate | {"arrival": arrival, "seed": seed})
        # Closed arrivals are held against the evenly spaced ones that they would ideally be.
        ideal = "fixed" if arrival == "closed" else arrival
        self._ideal: _native.Pacer = pacer(rate | {"arrival": ideal, "seed": seed})
        self._duration_s = options.get("duration")
        self._left = self._most = options.get("items", 2**63)
        self._sample_every_s = 0 if arrival == "closed" else _SAMPLE_EVERY_S
        self._sample_at = 0.0
        self._next_due_s = self._pacer.next_due_s()
        self.lateness = Lateness(closed=arrival == "closed")
        self.delivered = 0
        self.input_ended = False

    @property
    def finished(self) -> bool:
        """Whether -items or -duration allows no further item."""
        if not self._duration_s or not self._left:
            return not self._left
        due_s = self._next_due_s
        return due_s is None or max(due_s, self._pacer.elapsed_s()) >= self._duration_s

    def take(self, most: int, given_up: Callable[[], bool] = lambda: False) -> int:
        """Waits for the next item. Returns how many are due, up to `most`, or 0 at the end."""
        while not self.finished:
            if (due_s := self._next_due_s) is None:
                raise UsageError(
                    "the frequency stays at 0 from here on, and there are more items. Raise the "
                    "pattern's min, or stop with -duration or -items."
                )
            if taken := self._pacer.take(min(most, self._left), _POLL_S):
                self._left -= taken
                self._next_due_s = self._pacer.next_due_s()
                if (now := monotonic()) >= self._sample_at:
                    self._sample_at = now + self._sample_every_s
                    self.lateness.sample(self._pacer.elapsed_s(), due_s, self.delivered)
                return taken
            if given_up():
                break
        return 0

    def wrote(self, count: int, took_s: float, whole: bool) -> None:
        """Records a write that delivered `count` items, which are all that it had if `whole`."""
        self.delivered += count
        self.lateness.reader_s += took_s
        if took_s > _SAMPLE_EVERY_S and (count or not whole):
            self.lateness.blocked(self._pacer.elapsed_s(), took_s, self.delivered - whole)

    def complaint(self, wording: Wording) -> str | None:
        """What to tell the user at the end, or None if the rate was held."""
        span_s, limit_s = self._pacer.elapsed_s(), self._duration_s or math.inf
        due_s = self._next_due_s if self._left and not self.input_ended else None
        if due_s is not None and due_s < limit_s <= span_s:  # -duration has cut this item off.
            self.lateness.sample(span_s, due_s, self.delivered)

        def due_by(time_s: float) -> int:
            due = self._ideal.due_by(min(time_s, limit_s - 1e-9))
            return min(due, self.delivered if self.input_ended else self._most)

        return self.lateness.complaint(span_s, self.delivered, due_by, wording)


def pace_items(items: Iterable[_T], pace: Pace) -> Iterator[_T]:
    """Each item is fetched before its wait, so that the end of the items needs no wait."""
    lateness, resumed_at = pace.lateness, monotonic()
    try:
        for item in items:
            lateness.input_s += monotonic() - resumed_at
            if not pace.take(1):
                return
            pace.delivered += 1
            yielded_at = monotonic()
            yield item
            lateness.reader_s += (resumed_at := monotonic()) - yielded_at
            if pace.finished:
                return
        pace.input_ended = True
    finally:
        if complaint := pace.complaint(_OF_ITEMS):
            warnings.warn(complaint, stacklevel=2)


def _write_lines(sink: int, data: bytes, count: int, pace: Pace) -> None:
    """Writes `count` lines, or with a count of 0 the rest of one that is already counted."""
    written, start = 0, monotonic()
    try:
        while written < len(data):
            try:
                written += os.write(sink, data[written:])
            except BlockingIOError:
                select.select([], [sink], [])
    finally:
        if not (whole := written == len(data)):
            count = min(count, data.count(b"\n", 0, written))
        pace.wrote(count, monotonic() - start, whole)


def pace_lines(source: int, sink: int, pace: Pace) -> None:
    """Copies between descriptors. A line is due with its first byte, and is never held whole."""
    reader_gone, either = select.poll(), select.poll()
    reader_gone.register(sink, 0)  # poll reports errors even with no event asked for.
    either.register(sink, 0)
    either.register(source, select.POLLIN)
    mid_line = False
    with suppress(BrokenPipeError):
        while mid_line or not pace.finished:
            start = monotonic()
            ready = dict(either.poll(1000 * _POLL_S))
            chunk = os.read(source, _CHUNK_BYTES) if list(ready) == [source] else b""
            pace.lateness.input_s += monotonic() - start
            if sink in ready:
                return
            if source not in ready:
                continue
            if not chunk:
                pace.input_ended = True
                return
            lines = io.BytesIO(chunk).readlines()
            done = int(mid_line)
            _write_lines(sink, b"".join(lines[:done]), 0, pace)
            while done < len(lines):
                if not (count := pace.take(len(lines) - done, lambda: bool(reader_gone.poll(0)))):
                    return
                _write_lines(sink, b"".join(lines[done : done + count]), count, pace)
                done += count
            mid_line = not chunk.endswith(b"\n")
