"""The verdict on a figure that is zero or negative in some run, and so has no ratio."""

import math
from collections.abc import Sequence
from statistics import median

from spbench._analysis import rank_tests
from spbench._model.columns import Row


def judge_differences(
    base: Sequence[float],
    candidate: Sequence[float],
    *,
    more_is_better: bool,
    least_change: float,
    alpha: float,
    interval_alpha: float,
    paired: bool,
) -> tuple[Row, rank_tests.Shift]:
    """The verdict, and the candidate's figure less the base's. `least_change` is in its unit."""
    if paired:
        differences = [after - before for before, after in zip(base, candidate, strict=True)]
        shift = rank_tests.paired_shift(differences, interval_alpha)
    else:
        shift = rank_tests.unpaired_shift(base, candidate, interval_alpha, same_shape=False)
    lacking = rank_tests.fewest_runs(alpha, paired) - min(len(base), len(candidate))
    line: Row = {"p_value": shift.p_value, "verdict": "inconclusive", "more_runs": None}
    spans_zero = math.isfinite(shift.high) and shift.low <= 0 <= shift.high
    if shift.p_value <= alpha and not spans_zero and abs(shift.estimate) > least_change:
        line["verdict"] = "better" if (shift.estimate > 0) == more_is_better else "worse"
    elif lacking > 0:
        line["more_runs"] = lacking
    elif -least_change <= shift.low and shift.high <= least_change:
        line["verdict"] = "same"
    return line, shift


def least_change_of(base: Sequence[float], threshold: float) -> float:
    """The threshold is a share of the size of the base's median, so from 0 any change matters."""
    return threshold * abs(median(base))


def difference_note(name: str, shift: rank_tests.Shift) -> str:
    interval = f" ({shift.low:+.4g} to {shift.high:+.4g})" if math.isfinite(shift.high) else ""
    return (
        f"{name} is not above 0 in every run, so it has no ratio. Its difference is "
        f"{shift.estimate:+.4g}{interval}"
    )
