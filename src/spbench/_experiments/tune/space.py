"""The configurations that `tune` may choose from, and the steps between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from spbench._util.values import Auto


class Point(NamedTuple):
    """One configuration. Each field is named as its flag, and None means that it is not given."""

    nthreads: int | None
    batch_size: int | Auto | None
    queue: int | None
    wait: str | None

    def options(self) -> dict[str, Any]:
        given = {key: value for key, value in self._asdict().items() if value is not None}
        return given | ({"nthreads": (self.nthreads,)} if self.nthreads else {})


@dataclass(frozen=True)
class Space:
    """Numbers are in rising order. A setting that is not searched has no values."""

    nthreads: tuple[int, ...] = ()
    batch_size: tuple[int, ...] = ()
    queue: tuple[int, ...] = ()
    wait: tuple[str, ...] = ()
    autos: tuple[Auto, ...] = ()  # These are batch sizes too, and have no place in that order.

    def ranges(self) -> dict[str, tuple[Any, ...]]:
        """The values of each field of Point."""
        ranges = {key: getattr(self, key) for key in Point._fields}
        return ranges | {"batch_size": (*self.batch_size, *self.autos)}

    def __iter__(self) -> Iterator[Point]:
        return map(Point._make, product(*(each or (None,) for each in self.ranges().values())))

    def __len__(self) -> int:
        return math.prod(len(each) or 1 for each in self.ranges().values())

    def nearest(self, key: str, wanted: float) -> int | None:
        """The number of that setting whose ratio to `wanted` is closest to 1."""
        numbers: tuple[int, ...] = getattr(self, key)
        return min(numbers, key=lambda each: abs(math.log(each / wanted)), default=None)

    def toward(self, point: Point, key: str, wanted: float) -> list[Point]:
        """The point with that setting moved as near to `wanted` as it gets, by one step at least.

        The list is empty if the setting has no number in that direction.
        """
        now = getattr(point, key)
        if not isinstance(now, int) or wanted == now:
            return []
        beyond = [x for x in getattr(self, key) if x != now and (x > now) == (wanted > now)]
        beyond.sort(key=lambda each: abs(math.log(each / wanted)))
        return [point._replace(**{key: each}) for each in beyond[:1]]

    def step(self, point: Point, key: str, factor: float) -> list[Point]:
        now = getattr(point, key)
        return self.toward(point, key, now * factor) if isinstance(now, int) else []
