"""Gives the runs of a campaign that have a rate in percent one base rate, also across commands."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from spbench._execution.relative_rate import BaseKey, BaseRate, base_key, base_of
from spbench._experiments.campaign.matrix import Campaign
from spbench._experiments.campaign.scheduler import PlannedRun
from spbench._experiments.campaign.stored_runs import Revision, StoredRuns
from spbench._model.columns import Row
from spbench._planning.rows import setting_columns


class BaseRates:
    """Each host may call this from a thread of its own. Hosts of one kind share their bases."""

    def __init__(self, campaign: Campaign, stored: StoredRuns) -> None:
        self._stored = stored
        self._keys_of_tasks = {
            each.identity.task: base_key(setting_columns(each.spec))
            for each in campaign.configurations
            if each.spec.relative_rate
        }
        self._known: dict[BaseKey, BaseRate] = {}
        self._measuring: dict[BaseKey, threading.Lock] = {}

    def _key(self, run: PlannedRun, revision: Revision) -> BaseKey:
        task_key = self._keys_of_tasks[run.identity.task]
        return task_key, revision.machine_id, revision.fingerprint, revision.number

    @contextmanager
    def base_for(self, run: PlannedRun, revision: Revision) -> Iterator[BaseRate | None]:
        """Yields None if the run needs no base, or has to measure it. Hosts that need the same
        base then wait until the context ends."""
        base = None
        if run.spec.relative_rate:
            key = self._key(run, revision)
            with self._measuring.setdefault(key, threading.Lock()):
                if not (base := self._known.get(key) or self._stored_base(run, revision)):
                    yield None
                    return
                self._known[key] = base
        yield base

    def learn(self, run: PlannedRun, revision: Revision, row: Row) -> None:
        if base := base_of(row):
            self._known.setdefault(self._key(run, revision), base)

    def _stored_base(self, run: PlannedRun, revision: Revision) -> BaseRate | None:
        """Earlier releases measured a base for each run. Of those, the median is taken."""
        wanted = self._keys_of_tasks[run.identity.task]
        # A row has the settings that the run ended up with, so its task is the better guide.
        bases = sorted(
            base
            for row in self._stored.by_setup.get(run.identity.setup, ())
            if (base := base_of(row))
            and revision.includes(row)
            and (self._keys_of_tasks.get(row["task"]) or base_key(row)) == wanted
        )
        return bases[len(bases) // 2] if bases else None
