"""How often `history` names the right commit, and a wrong one, in simulation. It runs nothing."""

import math
import random
from functools import cache
from statistics import median

from spbench._analysis.verdicts import ALPHA, judge_values
from spbench._experiments.history.commit_runs import PAIRS
from spbench._experiments.history.search import StepSearch, spread
from spbench._model.columns import Row

NOISE, THRESHOLD, REPEAT, MOST_COMMITS = 0.03, 0.05, 3, 50


def found_steps(levels: list[float], generator: random.Random) -> list[int]:
    """The commits that `history` names, if each run is its commit's level times random noise."""

    def runs(place: int, count: int) -> list[float]:
        return [levels[place] * math.exp(generator.gauss(0, NOISE)) for _ in range(count)]

    @cache
    def compare(before: int, after: int) -> Row:
        sides = runs(before, PAIRS), runs(after, PAIRS)
        return judge_values(
            *sides, more_is_better=True, threshold=THRESHOLD, alpha=ALPHA, paired=True
        )

    values = {x: median(runs(x, REPEAT)) for x in spread(len(levels), MOST_COMMITS)}
    steps = StepSearch(compare, lambda _: True, THRESHOLD).steps(values)
    return [each.after for each in steps if each.located]


def share_right(commits: int, ratio: float, trials: int) -> float:
    """The share of histories in which just the planted step is named, or for a ratio of 1 none."""
    generator, right = random.Random(commits), 0
    for _ in range(trials):
        place = generator.randrange(1, commits)
        levels = [1.0] * place + [ratio] * (commits - place)
        right += found_steps(levels, generator) == [place] * (ratio != 1)
    return right / trials


if __name__ == "__main__":
    for case in ((50, 0.9), (50, 1.1), (50, 1.0), (1000, 0.9)):
        print("{} commits, ratio {}:".format(*case), f"{share_right(*case, 1000):.1%} right")
