"""The gate's statistics, against SciPy and in simulation."""

import numpy as np
import pytest
from answers import simulate_gate
from scipy import stats

from spbench._analysis import rank_tests


@pytest.mark.parametrize(("one", "other"), [(1, 1), (3, 8), (10, 10), (40, 25), (250, 200)])
def test_the_rank_sum_test_and_its_interval(one, other):
    random = np.random.default_rng(one)
    base, candidate = random.normal(0, 1, one), random.normal(0.3, 1, other)
    method = "exact" if one < 100 else "asymptotic"

    def p_value(shift):
        return stats.mannwhitneyu(base, candidate - shift, method=method).pvalue

    found = rank_tests.unpaired_shift(base, candidate, 0.03)
    assert found.p_value == pytest.approx(p_value(0))
    if one == 1:
        assert (found.low, found.high) == (-np.inf, np.inf)
    else:  # it holds exactly the shifts that the test does not reject
        assert max(p_value(found.low - 1e-9), p_value(found.high + 1e-9)) <= 0.03
        assert min(p_value(found.low + 1e-9), p_value(found.high - 1e-9)) > 0.03


@pytest.mark.parametrize("pairs", [7, 10, 30, 300])
def test_the_signed_rank_test_and_its_interval(pairs):
    differences = np.random.default_rng(pairs).normal(0.2, 1, pairs)

    def p_value(shift):
        return stats.wilcoxon(
            differences - shift, correction=True, method="exact" if pairs < 100 else "approx"
        ).pvalue

    found = rank_tests.paired_shift(differences, 0.03)
    assert found.p_value == pytest.approx(p_value(0))
    assert max(p_value(found.low - 1e-9), p_value(found.high + 1e-9)) <= 0.03
    assert min(p_value(found.low + 1e-9), p_value(found.high - 1e-9)) > 0.03


def test_ties_are_no_evidence():
    assert rank_tests.unpaired_shift([1] * 10, [1] * 10, 0.05) == rank_tests.Shift(0, 0, 0, 1)
    assert rank_tests.paired_shift([0] * 9 + [1], 0.05).p_value == 1


@pytest.mark.parametrize("paired", [False, True])
def test_false_alarms_are_rare_and_slowdowns_are_found(paired):
    drift = 0.3 if paired else 0
    equal, slower = (simulate_gate(each, paired, drift, trials=300) for each in (1, 1.1))
    assert equal["regression"] <= 0.01
    assert slower["regression"] >= 0.95


def test_drift_fakes_a_difference_unless_the_runs_are_paired():
    assert simulate_gate(1, paired=False, drift=0.3, trials=50)["regression"] > 0.5
