"""How long a campaign still has to go."""

from collections import Counter
from collections.abc import Iterable


class Forecast:
    """A run is expected to take as long as its task's last run, or else the mean of all runs."""

    def __init__(self) -> None:
        self._took_s: dict[str, float] = {}
        self._total_s, self._count = 0.0, 0
        self.expect([])

    def expect(self, tasks: Iterable[str]) -> None:
        """Sets the runs that are left. `tasks` has the task of each."""
        self._left = Counter(tasks)
        self.runs = self._left.total()
        self._known_s = sum(n * self._took_s.get(task, 0) for task, n in self._left.items())
        self._unknown = sum(n for task, n in self._left.items() if task not in self._took_s)

    def took(self, task: str, seconds: float) -> None:
        """Records that an expected run has ended."""
        if task in self._took_s:
            self._known_s -= self._left[task] * self._took_s[task]
        else:
            self._unknown -= self._left[task]
        self._left[task] -= 1
        self.runs -= 1
        self._took_s[task] = seconds
        self._known_s += self._left[task] * seconds
        self._total_s, self._count = self._total_s + seconds, self._count + 1

    def seconds(self) -> float | None:
        """The time that one host would need for the rest. It is None until a run has ended."""
        if not self._count:
            return None
        return max(self._known_s, 0) + self._unknown * self._total_s / self._count


def in_words(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.{1 if seconds < 10 * length else 0}f} {unit}"
    return f"{seconds:.0f} s"
