"""Holding Ctrl-C back until the current run has been stopped and stored."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupts() -> Iterator[list[int]]:
    """Yields the list of signals that came. The first is passed to its usual handler at the end."""
    caught: list[int] = []
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if callable(handler := signal.getsignal(number)):
                previous[int(number)] = handler
                signal.signal(number, lambda number, _: caught.append(number))
    try:
        yield caught
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
        if caught:
            previous[caught[0]](caught[0], None)
