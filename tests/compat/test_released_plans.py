"""Command lines and campaign files plan the runs that each release planned. No C++ is built."""

import observe
import pytest
from released import assert_kept, cases, read


@pytest.mark.parametrize(("release", "line"), cases("plans.json"))
def test_exec_plans_the_same_runs(release, line):
    assert_kept(read(release / "plans.json")[line], observe.exec_plan(release, line))


@pytest.mark.parametrize(("release", "line"), cases("campaign-plans.json"))
def test_a_campaign_has_the_same_task_ids_in_the_same_order(release, line):
    assert_kept(read(release / "campaign-plans.json")[line], observe.campaign_plan(release, line))
