"""Reads what `perf record` writes to a pipe, and keeps a bounded, evenly drawn part of it.

The stream has a header and then records. `man perf_event_open` describes the records.
"""

import random
import struct
from collections import deque
from collections.abc import Iterable
from typing import IO, NamedTuple

MOST_SAMPLES = 4000  # With this many, a share has a standard error of under one percentage point.
# A report that the measured span has not begun is less than this old when it is read.
_RECENT_NS = 1_000_000_000
_MOST_OTHER_BYTES = 32 << 20

_STREAM_HEADER_BYTES = 16
_RECORD_HEADER = struct.Struct("=IHH")  # It has the record's type, its flags and its whole size.
_LOST, _EXIT, _FORK, _SAMPLE, _ATTRIBUTES, _END_OF_ROUND = 2, 4, 7, 9, 64, 68
_HAS_IDENTIFIER = 1 << 16
_EXCLUDES_KERNEL = 1 << 5


class Sample(NamedTuple):
    time_ns: int
    process: int
    thread: int
    record: bytes


class PerfStream:
    """One thread reads the stream. Others may only call `restart` until that thread has ended."""

    def __init__(self, most_samples: int = MOST_SAMPLES) -> None:
        self.parents: dict[int, int] = {}  # Each process that was forked has its parent here.
        self.seen = 0  # This counts the samples, whether or not they are kept.
        self.lost = 0  # The kernel dropped this many records, because perf was too slow.
        self.has_kernel = True
        self.overflowed = False  # Records that the samples' names depend on were not kept.
        self._most_samples = most_samples
        self._other_records = bytearray()
        self._thread_offset = 0
        # A sample waits in `_recent`, and is then offered to `_drawn`, which is a reservoir.
        self._recent: deque[Sample] = deque()
        self._drawn: list[Sample] = []
        self._offered = 0
        self._restarts = False
        self._random = random.Random(0)

    def restart(self) -> None:
        """Forgets all but the latest samples, so that set-up and warm-up take no room."""
        self._restarts = True

    def read(self, pipe: IO[bytes]) -> None:
        """Reads to the stream's end. A last record that is cut short is dropped."""
        self._other_records += pipe.read(_STREAM_HEADER_BYTES)
        while len(header := pipe.read(_RECORD_HEADER.size)) == _RECORD_HEADER.size:
            kind, _, size = _RECORD_HEADER.unpack(header)
            record = header + pipe.read(max(size - len(header), 0))
            if len(record) != size:
                break
            if kind == _SAMPLE:
                self._add_sample(record)
            elif self._is_needed(kind, record):
                self.overflowed |= len(self._other_records) > _MOST_OTHER_BYTES
                self._other_records += b"" if self.overflowed else record
        while self._recent:
            self._offer(self._recent.popleft())

    def _is_needed(self, kind: int, record: bytes) -> bool:
        """Notes what the record says. Returns whether `perf script` needs it to name a frame."""
        if kind == _ATTRIBUTES and not self._thread_offset:
            fields, _, flags = struct.unpack_from("=QQQ", record, 32)
            self._thread_offset = 24 if fields & _HAS_IDENTIFIER else 16
            self.has_kernel = not flags & _EXCLUDES_KERNEL
        elif kind == _LOST:
            self.lost += struct.unpack_from("=Q", record, 16)[0]
        elif kind == _FORK:
            process, parent = struct.unpack_from("=II", record, 8)
            if process == parent:  # A new thread shares the libraries of its process.
                return False
            self.parents[process] = parent
        return kind not in (_LOST, _EXIT, _END_OF_ROUND)

    def _add_sample(self, record: bytes) -> None:
        process, thread, time_ns = struct.unpack_from("=IIQ", record, self._thread_offset)
        self.seen += 1
        if self._restarts:
            self._restarts, self._drawn, self._offered = False, [], 0
        self._recent.append(Sample(time_ns, process, thread, record))
        while (
            self._recent[0].time_ns < time_ns - _RECENT_NS or len(self._recent) > self._most_samples
        ):
            self._offer(self._recent.popleft())

    def _offer(self, sample: Sample) -> None:
        self._offered += 1
        if len(self._drawn) < self._most_samples:
            self._drawn.append(sample)
        elif (place := self._random.randrange(self._offered)) < self._most_samples:
            self._drawn[place] = sample

    def samples(self) -> list[Sample]:
        return sorted(self._drawn)

    def with_only(self, samples: Iterable[Sample]) -> bytes:
        """A stream for `perf script`, which sorts the records by their times."""
        return b"".join([self._other_records, *(each.record for each in samples)])
