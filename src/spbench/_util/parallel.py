"""Independent tasks on several cores."""

import multiprocessing
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from spbench._util.hardware import usable_cores

_MOST_PROCESSES = 8
_inherited: list[Callable[[], Any]] = []  # A forked process finds its tasks here, with no pickling.


def _do(place: int) -> tuple[Any, list[Warning | str]]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        return _inherited[place](), [each.message for each in caught]


def results_of(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    """What each task returns. Their warnings are given here, in the order of the tasks.

    A process that has other threads, as a notebook's kernel has, cannot safely be forked, and so
    does the tasks itself.
    """
    processes = min(len(tasks), usable_cores(), _MOST_PROCESSES)
    if processes < 2 or threading.active_count() > 1 or multiprocessing.current_process().daemon:
        return [task() for task in tasks]
    _inherited[:] = tasks
    try:
        with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
            outcomes = list(pool.map(_do, range(len(tasks))))
    finally:
        _inherited.clear()
    for message in (each for _, messages in outcomes for each in messages):
        warnings.warn(message, stacklevel=2)
    return [result for result, _ in outcomes]
