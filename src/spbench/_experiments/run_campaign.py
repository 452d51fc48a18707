"""A campaign from its file to its report."""

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from spbench._experiments.campaign.coordinator import Coordinator
from spbench._experiments.campaign.local import run_here
from spbench._experiments.campaign.matrix import Campaign, plan_campaign
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._model.registry import Benchmark
from spbench._results.store import Store
from spbench._toolchain.libraries import why_unavailable
from spbench._util import paths
from spbench._util.errors import UsageError
from spbench._util.hardware import usable_cores


@dataclass(frozen=True)
class Request:
    file: str
    cluster: str | None = None
    short: bool = False
    changed: str = "stop"
    results: str | None = None
    print: bool = False
    quiet: bool = False
    json: bool = False

    def plan(self) -> Campaign:
        """For a cluster, only its hosts can say what they lack."""
        why_missing = (lambda _: None) if self.cluster else why_unavailable
        campaign = plan_campaign(Path(self.file), self.short, usable_cores(), why_missing)
        if self.cluster and any(each.spec.output for each in campaign.configurations):
            raise UsageError("-cluster: `output` would stay on the hosts. Use `test-result`.")
        return campaign

    def folder(self, campaign: Campaign) -> Path:
        return paths.results(self.results or campaign.file.results)


@dataclass
class Outcome:
    planned: int
    rows: list[Row]  # one for each planned run that was stored, by this command or an earlier one
    problems: list[str] = field(default_factory=list)  # for those that were not

    @property
    def done(self) -> int:
        return sum(row["status"] == "ok" for row in self.rows)


@contextmanager
def _alone(folder: Path, name: str) -> Iterator[None]:
    """Two commands would each make the runs that are missing."""
    Store(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f".{name}.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another command is running {name} in {folder}.") from None
        yield


def conduct(request: Request, campaign: Campaign, observer: Observer) -> Outcome:
    folder, coordinators = request.folder(campaign), []

    def begin(planned: Campaign) -> Coordinator:
        for notice in planned.notices:
            observer.notice(notice)
        coordinators.append(
            Coordinator(planned, folder, request.changed, observer, not request.cluster)
        )
        return coordinators[-1]

    def begin_for(cores: int, why_missing: Callable[[Benchmark], str | None]) -> Coordinator:
        return begin(plan_campaign(campaign.file.path, request.short, cores, why_missing))

    with _alone(folder, campaign.file.name):
        try:
            if request.cluster:
                from spbench._experiments.cluster.cluster import Cluster
                from spbench._experiments.cluster.connection import connect

                whose = (os.uname().nodename, str(folder), campaign.file.name)
                key = hashlib.sha256(ascii(whose).encode()).hexdigest()[:12]
                with connect(request.cluster) as link:
                    Cluster(link, campaign, key, observer).run(begin_for)
            else:
                run_here(begin(campaign), observer)
        finally:
            for each in coordinators:
                each.list_runs()
    last = coordinators[-1]
    return Outcome(len(last.campaign), last.board.rows(), list(last.problems.values()))


def write_report(request: Request, campaign: Campaign, outcome: Outcome) -> Path | None:
    from spbench._analysis.report import render
    from spbench._results.protect import save_beside_results

    folder, name = request.folder(campaign), campaign.file.name
    if not outcome.rows:
        return None
    page = render(outcome.rows, name, of_campaign=True)
    return save_beside_results(folder / f"{name}.html", page, folder)
