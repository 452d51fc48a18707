"""Lists a campaign's planned runs in their order, and says which are done."""

import json
from collections.abc import Iterator
from pathlib import Path

from spbench._experiments.campaign.matrix import Campaign, Configuration
from spbench._experiments.campaign.scheduler import Scheduler
from spbench._experiments.campaign.stored_runs import StoredRuns
from spbench._model.columns import Row
from spbench._planning.rows import setting_columns
from spbench._results.read import read_rows
from spbench._util.numbers import show

_IN_THE_NAME = {"benchmark", "app", "ppi", "pattern", "nthreads"}


def _planned_runs(campaign: Campaign, folder: Path) -> Iterator[tuple[Configuration, int, bool]]:
    """Nothing is built, so a run counts as done even if its build or its input has changed."""
    stored = StoredRuns(campaign.file.name, read_rows(folder) if folder.is_dir() else [])
    done: set[int] = set()
    if stored.by_setup:
        scheduler = Scheduler(campaign, stored, keep=True, one_host=False)
        done = {x.position for group in scheduler.groups for x in group.runs if scheduler.done(x)}
    for position, (each, repetition) in enumerate(campaign):
        yield each, repetition, position in done


def planned_rows(campaign: Campaign, folder: Path) -> Iterator[Row]:
    columns: dict[str, Row] = {}
    for each, repetition, done in _planned_runs(campaign, folder):
        if (task := each.identity.task) not in columns:
            columns[task] = setting_columns(each.spec) | {"campaign": campaign.file.name}
        yield columns[task] | {"task": task, "repetition": repetition, "done": done}


def _describe(each: Configuration) -> str:
    words = [
        f"{key}: {show(value) if type(value) is float else value}"
        for key, value in (*each.identity.params, *each.identity.settings)
        if value and key not in _IN_THE_NAME
    ]
    return f"{each.spec.benchmark}  nthreads: {each.spec.nthreads}  {'  '.join(words)}"


def describe_plan(campaign: Campaign, folder: Path, as_json: bool) -> Iterator[tuple[str, bool]]:
    """A line for each run, paired with whether the run is done."""
    if as_json:
        yield from ((json.dumps(row), row["done"]) for row in planned_rows(campaign, folder))
        return
    words = {each.identity.task: _describe(each) for each in campaign.configurations}
    for each, repetition, done in _planned_runs(campaign, folder):
        yield f"{words[each.identity.task]}  repetition: {repetition}{'  (done)' * done}", done
