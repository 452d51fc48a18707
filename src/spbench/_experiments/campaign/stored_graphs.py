"""Lets a campaign that an earlier version began go on with the graphs of its stored runs."""

from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.campaign.scheduler import PlannedRun
from spbench._experiments.campaign.stored_runs import Revision, StoredRuns

_FLAG = "parallel_prepare"


class StoredGraphs:
    def __init__(self, campaign: Campaign, stored: StoredRuns) -> None:
        self._stored = stored
        self._tasks = {
            x.identity.task for x in campaign.configurations if x.spec.params.get(_FLAG) == "true"
        }

    def params_for(self, run: PlannedRun, revision: Revision) -> dict[str, str]:
        """The run's parameters, without `parallel_prepare` if the stored runs lack it."""
        if run.identity.task in self._tasks and any(
            row["task"] in self._tasks and not row[_FLAG] and revision.includes(row)
            for row in self._stored.by_setup.get(run.identity.setup, ())
        ):
            return {name: x for name, x in run.spec.params.items() if name != _FLAG}
        return run.spec.params
