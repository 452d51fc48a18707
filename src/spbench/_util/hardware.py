"""Facts about the machine, from /proc and /sys. A fact that cannot be read is None."""

import math
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path("/")
_CPU = "sys/devices/system/cpu"


def _read(path: Path) -> str | None:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return None


@cache
def _first_cpu() -> dict[str, str]:
    fields: dict[str, str] = {}
    with Path("/proc/cpuinfo").open(errors="replace") as lines:
        for line in lines:  # Reading the whole file would make the kernel visit every core.
            key, colon, value = line.partition(":")
            if not colon:
                break
            fields[key.strip()] = value.strip()
    return fields


def cpu_model() -> str:
    cpu = _first_cpu()
    arm = " ".join(cpu.get(key, "") for key in ("CPU implementer", "CPU part")).strip()
    return cpu.get("model name") or f"{os.uname().machine} {arm}".strip()


def cpu_mhz() -> float | None:
    """The clock rate of the first core, at this moment."""
    return float(text) if (text := _first_cpu().get("cpu MHz")) else None


def cpu_features() -> str:
    return _first_cpu().get("flags") or _first_cpu().get("Features", "")


def allowed_cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def host_name() -> str:
    return os.environ.get("SPBENCH_HOST") or os.uname().nodename


def usable_cores() -> int:
    return min(len(allowed_cpus()), math.ceil(cpu_quota() or 1e6))


def allowed_cores(root: Path = ROOT) -> int:
    """The cores that the allowed CPUs lie on."""
    siblings = "cpu{}/topology/thread_siblings_list"
    return len({_read(root / _CPU / siblings.format(cpu)) or str(cpu) for cpu in allowed_cpus()})


def physical_cores(root: Path = ROOT) -> int:
    """The allowed cores, and no more than a quota can keep busy."""
    return max(min(allowed_cores(root), math.floor(cpu_quota(root) or 1e6)), 1)


class Cores(NamedTuple):
    usable: int  # Each hardware thread counts.
    physical: int


def cores() -> Cores:
    return Cores(usable_cores(), physical_cores())


def caches(root: Path = ROOT) -> list[dict[str, object]]:
    """The caches of the first CPU, with the keys that Google Benchmark gives them."""
    found: list[dict[str, object]] = []
    for folder in sorted((root / _CPU / "cpu0/cache").glob("index*")):
        kind, level, size, cpus = (
            _read(folder / x) for x in ("type", "level", "size", "shared_cpu_map")
        )
        if kind and level and size and cpus:  # The kernel gives every size in KiB, as in 32K.
            sharing = int(cpus.replace(",", ""), 16).bit_count()
            size_bytes = 1024 * int(size.removesuffix("K"))
            found.append(
                {"type": kind, "level": int(level), "size": size_bytes, "num_sharing": sharing}
            )
    return found


def memory_bytes() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def cpu_quota(root: Path = ROOT) -> float | None:
    """The cores' worth of time that the tightest enclosing control group allows."""
    quotas = []
    for line in (_read(root / "proc/self/cgroup") or "").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        for ancestor in (Path(group), *Path(group).parents):
            folder = root / "sys/fs/cgroup" / controllers / str(ancestor).lstrip("/")
            version_1 = [_read(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period")]
            quota, period = (_read(folder / "cpu.max") or "").split() or version_1
            if quota and period and quota.isdigit():
                quotas.append(int(quota) / int(period))
    return min(quotas, default=None)


def governor(root: Path = ROOT) -> str | None:
    """The frequency governors of the allowed CPUs, with commas between them if they differ."""
    found = {_read(root / _CPU / f"cpu{cpu}/cpufreq/scaling_governor") for cpu in allowed_cpus()}
    return ",".join(sorted(each for each in found if each)) or None


def turbo(root: Path = ROOT) -> bool | None:
    if (disabled := _read(root / _CPU / "intel_pstate/no_turbo")) is not None:
        return disabled == "0"
    boost = _read(root / _CPU / "cpufreq/boost")
    return None if boost is None else boost == "1"


def smt(root: Path = ROOT) -> bool | None:
    active = _read(root / _CPU / "smt/active")
    return None if active is None else active == "1"


def load(root: Path = ROOT) -> float | None:
    """The one-minute load average."""
    text = _read(root / "proc/loadavg")
    return float(text.split()[0]) if text else None
