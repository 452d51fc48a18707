"""Runs a campaign, on this machine or on a cluster, and writes its report."""

import hashlib
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from spbench._experiments.campaign.coordinator import Coordinator
from spbench._experiments.campaign.figures import with_suffix, write_figure
from spbench._experiments.campaign.host_session import Assignment, HostSession, host_lock
from spbench._experiments.campaign.matrix import Campaign, plan_campaign
from spbench._model.columns import Row
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._planning.planner import WhyUnavailable
from spbench._results.store import Store
from spbench._toolchain.libraries import why_unavailable
from spbench._util import hardware, paths
from spbench._util.errors import UsageError
from spbench._util.files import locked


@dataclass(frozen=True)
class Request:
    file: str
    cluster: str | None = None
    short: bool = False
    changed: str = "stop"
    redo_disturbed: int | None = None
    results: str | None = None
    print: bool = False
    quiet: bool = False
    json: bool = False

    def plan(self) -> Campaign:
        """A plan for a cluster keeps every benchmark, since only the hosts know what they lack."""
        why_missing = (lambda _: None) if self.cluster else why_unavailable
        campaign = plan_campaign(
            Path(self.file), self.short, hardware.cores(), why_missing, self.redo_disturbed
        )
        if self.cluster and any(each.spec.output for each in campaign.configurations):
            raise UsageError("-cluster: `output` would stay on the hosts. Use `test-result`.")
        return campaign

    def folder(self, campaign: Campaign) -> Path:
        return paths.results(self.results or campaign.file.results)


@dataclass
class Outcome:
    planned: int
    rows: list[Row]  # Each planned run that this command or an earlier one stored has a row.
    problems: list[str]  # These say why the other runs were not stored.

    @property
    def done(self) -> int:
        return sum(row["status"] == "ok" for row in self.rows)


def _run_locally(coordinator: Coordinator, results: Path, observer: Observer) -> None:
    planned = [(each.identity.setup, each.spec) for each in coordinator.campaign.configurations]
    with host_lock(observer):
        session = HostSession(planned, observer, results)
        coordinator.begin([session.info])
        for spec in coordinator.trials():
            session.try_set_up(spec)

    def make(run: Assignment, title: str, store: Callable[[Record], None]) -> None:
        with host_lock(observer):
            session.make(run, title, store)

    coordinator.run_group(session.info, make)


def run_campaign(request: Request, campaign: Campaign, observer: Observer) -> Outcome:
    folder, name = request.folder(campaign), campaign.file.name

    def refuse() -> None:  # Two commands would each make the runs that are missing.
        raise UsageError(f"another command is running {name} in {folder}.") from None

    def coordinate(planned: Campaign) -> Coordinator:
        for notice in planned.notices:
            observer.notice(notice)
        coordinator = Coordinator(planned, folder, request.changed, observer, not request.cluster)
        on_exit.callback(coordinator.update_index)
        return coordinator

    def replan(cores: hardware.Cores, why_missing: WhyUnavailable) -> Coordinator:
        path, redo = campaign.file.path, request.redo_disturbed
        return coordinate(plan_campaign(path, request.short, cores, why_missing, redo))

    Store(folder)  # This raises UsageError if nothing can be stored there.
    with locked(folder / f".{name}.lock", refuse), ExitStack() as on_exit:
        if request.cluster:
            from spbench._experiments.cluster.cluster import Cluster
            from spbench._experiments.cluster.connection import connect

            owner = (os.uname().nodename, str(folder), name)
            key = hashlib.sha256(ascii(owner).encode()).hexdigest()[:12]
            with connect(request.cluster) as connection:
                coordinator = Cluster(connection, campaign, key, observer).run(replan)
        else:
            _run_locally(coordinator := coordinate(campaign), folder, observer)
    problems = list(coordinator.problems.values())
    return Outcome(len(coordinator.campaign), coordinator.scheduler.rows(), problems)


def write_report(request: Request, campaign: Campaign, outcome: Outcome) -> Path | None:
    from spbench._analysis.report.page import render
    from spbench._results.protect import save_beside_results

    folder, name = request.folder(campaign), campaign.file.name
    if not outcome.rows:
        return None
    page = render(outcome.rows, name, of_campaign=True)
    return save_beside_results(folder / f"{name}.html", page, folder)


def write_figures(
    request: Request, campaign: Campaign, outcome: Outcome
) -> tuple[list[Path], list[str]]:
    """Returns the files that were written, and why each of the others was not."""
    file, results = campaign.file, request.folder(campaign)
    folder, written, faults = results / f"{file.name}-figures", [], []
    labels = {row["label"] for row in outcome.rows}
    for each in (with_suffix(x, file.suffix, labels) for x in file.figures if outcome.rows):
        try:
            written.append(write_figure(each, outcome.rows, results, folder, file.path.parent))
        except UsageError as error:
            # A figure of earlier runs would be taken for one of these.
            (folder / each.name).unlink(missing_ok=True)
            faults.append(f"the figure {each.name} was not made: {error}")
    return written, faults
