"""A simulation of the gate's advice, which is too long for a unit test."""

import numpy as np
import pytest

from spbench._analysis.verdicts import judge_values


@pytest.mark.parametrize("paired", [False, True])
def test_the_runs_that_are_said_to_settle_it_mostly_do(paired):
    random, settled = np.random.default_rng(3), []
    options = {"more_is_better": True, "threshold": 0.05, "alpha": 0.025, "paired": paired}
    for _ in range(100):
        base, candidate = random.lognormal(0, 0.06, (2, 200))
        if (more := judge_values(base[:10], candidate[:10], **options)["more_runs"]) and more < 190:
            settled.append(
                judge_values(base[: 10 + more], candidate[: 10 + more], **options)["verdict"]
                == "same"
            )
    assert len(settled) > 70
    assert 0.35 < np.mean(settled) < 0.95  # neither far too few, nor far too many
