"""Pacing a Python loop."""

from collections.abc import Iterable, Iterator
from typing import TypeVar, Unpack

from spbench._api.options import ArrivalOptions, with_keywords

_T = TypeVar("_T")


@with_keywords(ArrivalOptions)
def paced(
    iterable: Iterable[_T], frequency: float | str | None = None, **options: Unpack[ArrivalOptions]
) -> Iterator[_T]:
    """Yield each item when it is due, on the schedule that `run` gives a benchmark.

    The options are `freq_pattern`, `arrival`, `seed`, `items` and `duration`, as for `run`:

        for request in spbench.paced(requests, freq_pattern="wave,10,50,500", arrival="poisson"):
            send(request)

    The first item is due at once. A loop that falls behind gets items with no wait until it has
    caught up, unless `arrival` is `closed`. If the rate was not held, a Python warning says so
    when the loop ends. The first use on a machine builds the native module.
    """
    from spbench._execution.pacing import Pace, pace_items
    from spbench._model.observer import Observer

    return pace_items(iter(iterable), Pace({"frequency": frequency, **options}, Observer()))
