"""Whether a paced stream kept to its schedule, and which side held it up. It reads no clock."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Side = Literal["input", "pacer", "reader"]
_ON_TIME_S = 0.001


class Wording(NamedTuple):
    items: str
    causes: dict[Side, str]


class _Moment(NamedTuple):
    behind_s: float
    time_s: float
    delivered: int
    side: Side


def _largest(times_s: dict[Side, float]) -> Side:
    return max(times_s, key=times_s.__getitem__)


class Lateness:
    """Times are in seconds from the first item.

    The caller adds to `input_s` and `reader_s` the time that each side takes. The rest of the time
    between two samples is the pacer's own.
    """

    def __init__(self, closed: bool) -> None:
        """`closed` arrivals never catch up, so the lateness of their items adds up."""
        self.input_s = self.reader_s = 0.0
        self._closed = closed
        self._time_s = self._behind_s = 0.0
        self._lost_s: dict[Side, float] = {}  # These were lost since the stream was last on time.
        self._worst = _Moment(0, 0, 0, "pacer")

    def sample(self, time_s: float, due_s: float, delivered: int) -> None:
        """At `time_s`, the next item to deliver is one that was due at `due_s`."""
        own_s = time_s - self._time_s - self.input_s - self.reader_s
        behind_s = time_s - due_s + (self._behind_s if self._closed else 0)
        if behind_s < _ON_TIME_S:
            self._lost_s.clear()
        elif behind_s > self._behind_s:
            slowest = _largest({"input": self.input_s, "reader": self.reader_s, "pacer": own_s})
            self._lost_s[slowest] = self._lost_s.get(slowest, 0) + behind_s - self._behind_s
            if behind_s > self._worst.behind_s:
                self._worst = _Moment(behind_s, time_s, delivered, _largest(self._lost_s))
        self._time_s, self._behind_s = time_s, behind_s
        self.input_s = self.reader_s = 0.0

    def blocked(self, time_s: float, took_s: float, delivered: int) -> None:
        """Until `time_s`, the reader has taken this long to accept an item that was due."""
        if took_s > self._worst.behind_s:
            self._worst = _Moment(took_s, time_s, delivered, "reader")

    def complaint(
        self, span_s: float, delivered: int, due_by: Callable[[float], int], wording: Wording
    ) -> str | None:
        """What to tell the user at the end, or None if the rate was held.

        The margins let a brief stall of the machine pass, and the wake-ups of closed arrivals.
        """
        worst = self._worst
        if worst.behind_s <= (0.1 + 0.05 * span_s if self._closed else min(0.1 + 0.01 * span_s, 1)):
            return None
        due = max(due_by(worst.time_s), worst.delivered + 1)
        in_all = f" In all, {delivered:,} were delivered in {span_s:,.2f} s."
        return (
            f"The rate was not held: after {worst.time_s:,.2f} s, {worst.delivered:,} of the "
            f"{due:,} {wording.items} that were due had been delivered, and the next was "
            f"{worst.behind_s:,.2f} s late. {wording.causes[worst.side]}"
        ) + in_all * (delivered != worst.delivered)
