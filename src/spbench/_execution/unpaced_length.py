"""How many lines another program can take in an unpaced probe of a given duration.

A pipe, a socket or a topic takes lines far faster than a slow program answers them. A probe that
only stopped sending after two seconds could then wait for hours.
"""

import math
import time
from collections.abc import Callable

from spbench._model.record import Record
from spbench._model.run_spec import RunSpec

_MOST_GROWTH = 64
_LEAST_SHARE = 0.25  # Lines that took this share of the duration show the program's rate.
_FEW_ITEMS = 1000
# A program that needs a warm-up is slower in the short trials than after it. It may be sent more
# lines, if those are more than a pipe holds, since the duration then ends its probe.
_MOST_SPEEDUP, _MORE_THAN_BUFFERED = 10, 100_000


def items_within(duration_s: float, spec: RunSpec, measure: Callable[[RunSpec], Record]) -> int:
    """The items that the program answers in that time, as ever longer runs show."""
    trial = spec._replace(warmup_s=0, output=None, test_result=False)
    items, fixed_s, most = 1, None, spec.items or math.inf
    while items < most:
        start = time.monotonic()
        row = measure(trial._replace(items=items)).row
        if row["status"] != "ok":
            if items > _FEW_ITEMS or time.monotonic() - start > duration_s:
                break
            items *= _MOST_GROWTH  # A filter such as grep fails if it has passed no line.
            continue
        if row["items"] < items:
            break
        # The first run shows how long the program takes to wake and to end, whatever its input.
        fixed_s = row["elapsed_s"] if fixed_s is None else fixed_s
        share = max((row["elapsed_s"] - fixed_s) / duration_s, 1 / _MOST_GROWTH)
        items = math.ceil(items / share)
        if share >= _LEAST_SHARE:
            break
    if spec.warmup_s and items > _MORE_THAN_BUFFERED:
        items *= _MOST_SPEEDUP
    return int(min(items, most))
