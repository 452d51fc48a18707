"""What the search knows of one configuration, from its run and the run's explanation."""

from dataclasses import dataclass
from typing import Literal

from spbench._experiments.tune.space import Point

# "workers" is an operator that more workers would relieve, and "serial" is a part with just one.
Cause = Literal["workers", "serial", "runtime", "cpu", "arrivals"]
FAILED = "failed"


@dataclass(frozen=True)
class Reading:
    point: Point
    limit: str | None = None  # The run broke "backlog" or one of BOUNDS, or it is FAILED.
    throughput: float = 0
    cpu_percent: float = 0
    excess: float = 0  # This is the greatest ratio of a bounded figure to its bound.
    threads_seen: int = 0
    batch_items: float = 1  # This is the mean number of items in a batch.
    # The other fields come from the explanation, and are empty if the run was too short for one.
    cause: Cause | None = None
    item_s: float | None = None  # An item spends this long in all the stages.
    ceiling: float | None = None  # These threads would reach this rate if they never waited.
    serial_rate: float | None = None  # No number of workers gives more items a second than this.
    slowest_part: str | None = None  # This kind of part is the largest of the response time.
    summary: str = ""
