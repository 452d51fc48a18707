"""Which runs count as hosts come and go. The hosts and their runs are made up."""

import itertools
import threading
from pathlib import Path

import pytest
from campaigns import good_runs, is_each_once, sleeping, write

from spbench import UsageError
from spbench._experiments.campaign.coordinator import Coordinator
from spbench._experiments.campaign.errors import LostError
from spbench._experiments.campaign.host_session import HostInfo
from spbench._experiments.campaign.matrix import plan_campaign
from spbench._experiments.cluster.agent import NoticeCollector
from spbench._model.columns import RUN_COLUMNS
from spbench._model.record import Record
from spbench._planning.rows import setting_columns
from spbench._util.hardware import Cores

_NUMBERS = itertools.count()


class Command:
    def __init__(self, changed="stop"):
        self.campaign = plan_campaign(Path("c.yaml"), False, Cores(1, 1), lambda _: None)
        self.notes = NoticeCollector()
        Path("results").mkdir(exist_ok=True)
        self.coordinator = Coordinator(self.campaign, Path("results"), changed, self.notes, False)

    def host(self, name, machine="x", build="b1", read="i1"):
        lineages = (each.identity.setup for each in self.campaign.configurations)
        return HostInfo(name, machine, dict.fromkeys(lineages, f"{build}-{read}"))

    def work(self, host, absent=(), lost_after=None, redone=None, measure=None):
        """One group. The host is lost just after it has given that many runs."""
        count = itertools.count(1)

        def make(run, _title, keep):
            row = dict.fromkeys(RUN_COLUMNS) | setting_columns(run.spec)
            row |= {"redone": redone}
            if run.spec.relative_rate:
                row["unpaced_rate"] = run.base.items_per_s if run.base else measure()
            row |= {"run_id": f"20300101-000000-{next(_NUMBERS):06}-x", "status": "ok"}
            row |= {"started_at": "2030-01-01T00:00:00+00:00", "warnings": ""}
            row |= {"host": host.name, "machine_id": host.machine_id}
            keep(Record(row=row, spec={}, machine={}, trace=[], log=b""))
            if next(count) == lost_after:
                raise LostError

        if lost_after is None:
            return self.coordinator.run_group(host, make, absent)
        with pytest.raises(LostError):
            self.coordinator.run_group(host, make, absent)
        return True

    def finish(self, host, absent=()):
        while self.work(host, absent):
            pass
        assert self.coordinator.is_over()
        return self.coordinator.scheduler.rows()


def finished_on_a():
    sleeping(2, 1)
    command = Command()
    command.coordinator.begin([host := command.host("a")])
    command.finish(host)


@pytest.mark.parametrize("other", [{"build": "b2"}, {"machine": "y"}])
@pytest.mark.parametrize("groups", ["", "named"])
def test_a_group_that_moves_to_another_kind_of_host_is_made_again(other, groups):
    sleeping(3, 1, 2)
    if groups:
        entries = (f"- {{bench: synthetic_sequential, items: {x}, group: g{x}}}\n" for x in (1, 2))
        write(f"repeat: 3\nruns:\n{''.join(entries)}")
    command = Command()
    command.coordinator.begin([a := command.host("a"), b := command.host("b", **other)])
    command.work(a, lost_after=2)
    rows = command.finish(b, absent={"a"})
    assert [row["host"] for row in rows] == ["b"] * 6
    assert [row["revision"] for row in rows] == [None] * 3 + [2] * 3

    again = Command()
    again.coordinator.begin([again.host("b", **other)])
    assert again.coordinator.is_over()


def test_a_late_host_of_other_hardware_takes_what_no_one_has_begun():
    sleeping(1, 1, 2)
    command = Command()
    command.coordinator.begin([a := command.host("a")])
    command.work(a)
    command.coordinator.add_host(late := command.host("b", machine="y"))
    assert [row["revision"] for row in command.finish(late)] == [None, None]
    assert command.notes.notices == []


@pytest.mark.parametrize(
    ("other", "what"),
    [
        ({"read": "i2"}, "input"),
        ({"read": "i2", "machine": "y"}, "input"),
        ({"build": "b2"}, "build"),
    ],
)
def test_a_change_is_noticed_while_the_host_of_the_stored_runs_is_away(other, what):
    finished_on_a()
    command = Command()
    with pytest.raises(UsageError, match=f"the {what} of synthetic_sequential"):
        command.coordinator.begin([command.host("b", **other)])
    command = Command("redo")
    command.coordinator.begin([b := command.host("b", **other)])
    assert [row["revision"] for row in command.finish(b, absent={"a"})] == [2, 2]


def test_other_hardware_says_nothing_of_an_absent_hosts_build():
    finished_on_a()
    command = Command()
    command.coordinator.begin([command.host("b", machine="y", build="b2")])
    assert [row["host"] for row in command.coordinator.scheduler.rows()] == ["a", "a"]


def test_a_run_that_arrives_as_its_host_is_lost_is_not_made_again():
    sleeping(3, 1)
    command = Command()
    command.coordinator.begin([a := command.host("a"), b := command.host("b")])
    command.work(a, lost_after=3)
    assert not command.work(b, absent={"a"})
    assert is_each_once(3)
    assert {row["host"] for row in good_runs()} == {"a"}


def test_a_redone_run_that_arrives_as_its_host_is_lost_is_still_to_be_made():
    sleeping(1, 1)
    command = Command()
    command.coordinator.begin([a := command.host("a"), b := command.host("b")])
    command.work(a, lost_after=1, redone=True)
    assert [(row["host"], row["redone"]) for row in command.finish(b, {"a"})] == [("b", None)]


@pytest.mark.parametrize(("machine", "rates"), [("x", [100] * 4), ("y", [100, 100, 200, 200])])
def test_hosts_of_one_kind_share_a_base_rate_even_if_they_start_together(machine, rates):
    entries = "".join(f"- {{frequency: {x}%, group: g{x}}}\n" for x in (30, 60))
    write(f"bench: synthetic_sequential\nrepeat: 2\nruns:\n{entries}")
    command = Command()
    command.coordinator.begin([a := command.host("a"), b := command.host("b", machine=machine)])
    other = threading.Thread(target=command.work, args=[b], kwargs={"measure": lambda: 200})

    def measure_while_the_other_starts():
        other.start()
        other.join(0.2)
        return 100

    command.work(a, measure=measure_while_the_other_starts)
    other.join()
    assert sorted(row["unpaced_rate"] for row in good_runs()) == rates


def test_it_names_what_no_host_that_is_left_can_build():
    sleeping(1, 1)
    command = Command()
    assert command.coordinator.unbuildable_on([HostInfo("b", "x", {})]) == "synthetic_sequential"
    assert command.coordinator.unbuildable_on([command.host("a")]) == ""


def test_groups_that_share_a_run_or_differ_only_in_seed_are_one():
    write("""bench: synthetic_sequential
runs:
- {items: [1, 2], group: a}
- {items: [3, 4], group: b}
- {items: [2, 3], group: c}
- {items: 4, seed: 1, group: d}
- {items: 5, group: e}
""")
    assert [each.group for each in Command().campaign.configurations] == [*"aaaaae"]
