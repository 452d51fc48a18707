"""Reading the machine, from a made-up /proc and /sys."""

import os
from pathlib import Path

import pytest

from spbench._experiments.doctor import examine_machine
from spbench._toolchain.provenance import describe_machine
from spbench._util import hardware
from spbench._util.hardware import cpu_quota


def tree(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    return Path.cwd()


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "50000 100000"}, 0.5),
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "400000 100000"}, 1.5),
        (
            "3:cpu,cpuacct:/docker/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": 200000, "cpu,cpuacct/cpu.cfs_period_us": 100000},
            2,
        ),
        (
            "1:cpu:/\n2:cpuset:/",
            {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000},
            None,
        ),
    ],
)
def test_the_tightest_quota_is_found(groups, files, cores):
    inside = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    assert cpu_quota(tree({"proc/self/cgroup": groups, **inside})) == cores


@pytest.mark.parametrize(
    ("allowed", "siblings", "quota", "cores"),
    [
        ([0, 1, 2, 3], ["0,2", "1,3", "0,2", "1,3"], "max", 2),
        ([0, 2], ["0,2", "1,3", "0,2", "1,3"], "max", 1),
        ([0, 1, 2, 3], ["0-1", "0-1", "2", "3"], "max", 3),
        ([0, 1, 2, 3], [], "max", 4),
        ([0, 1, 2, 3], [], 250000, 2),
        ([0, 1, 2, 3], [], 50000, 1),
    ],
)
def test_physical_cores(monkeypatch, allowed, siblings, quota, cores):
    monkeypatch.setattr(hardware, "allowed_cpus", lambda: allowed)
    name = "sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    files = {name.format(cpu): text for cpu, text in enumerate(siblings)}
    files |= {"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": f"{quota} 100000"}
    assert hardware.physical_cores(tree(files)) == cores


def statuses(root):
    return {each.check: each.status for each in examine_machine(root) if each.check != "cores"}


def machine(governor, no_turbo, smt, load, quota):
    cpu = "sys/devices/system/cpu"
    return tree(
        {f"{cpu}/cpu{each}/cpufreq/scaling_governor": governor for each in os.sched_getaffinity(0)}
        | {f"{cpu}/intel_pstate/no_turbo": no_turbo, f"{cpu}/smt/active": smt}
        | {
            "proc/loadavg": f"{load} 0 0",
            "proc/self/cgroup": "0::/",
            "sys/fs/cgroup/cpu.max": quota,
            "sys/class/powercap/intel-rapl:0/energy_uj": 5,
        }
    )


def test_doctor_tells_a_quiet_machine_from_a_noisy_and_an_unknown_one(monkeypatch):
    monkeypatch.delenv("SPBENCH_POWERCAP")
    assert statuses(Path.cwd()) == {
        **dict.fromkeys(["governor", "turbo", "smt", "load", "energy"], "unknown"),
        "cpu_quota": "ok",
    }
    assert set(statuses(machine("performance", 1, 0, 0.1, "max 100000")).values()) == {"ok"}
    noisy = statuses(machine("powersave", 0, 1, 999, "50000 100000"))
    checks = ("governor", "turbo", "smt", "load", "cpu_quota")
    assert noisy == dict.fromkeys(checks, "warning") | {"energy": "ok"}


def test_a_quota_makes_another_machine(monkeypatch):
    found = set()
    for quota in (None, 0.5, 1.5):
        monkeypatch.setattr(hardware, "cpu_quota", lambda quota=quota: quota)
        found.add(describe_machine()["machine_id"])
    assert len(found) == 3
