"""Gives all runs of a campaign's configuration with `workers: auto` one split, across commands."""

from spbench._execution.relative_rate import BaseKey
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.campaign.scheduler import PlannedRun
from spbench._experiments.campaign.stored_runs import Revision, StoredRuns
from spbench._model.columns import CONFIGURATION
from spbench._model.workers import AUTO
from spbench._planning.rows import setting_columns


class StoredSplits:
    """Without this, a resumed campaign might measure another split, and so part its repetitions."""

    def __init__(self, campaign: Campaign, stored: StoredRuns) -> None:
        self._stored = stored
        # Tasks that differ only in their seeds are one configuration, and so have one key.
        self._keys_of_tasks: dict[str, BaseKey] = {
            each.identity.task: tuple(map(setting_columns(each.spec).get, CONFIGURATION))
            for each in campaign.configurations
            if each.spec.workers == AUTO
        }

    def workers_for(self, run: PlannedRun, revision: Revision) -> str | None:
        """The split of the configuration's first stored run, or else the run's own -workers."""
        if (wanted := self._keys_of_tasks.get(run.identity.task)) is None:
            return run.spec.workers
        splits = (
            str(row["workers"])
            for row in self._stored.by_setup.get(run.identity.setup, ())
            if revision.includes(row) and self._keys_of_tasks.get(row["task"]) == wanted
        )
        return next(splits, AUTO)
