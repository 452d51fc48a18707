"""Judges how much the machine disturbed a run, and finds the programs that did."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from spbench._execution.backends.protocol import Contention, Summary
from spbench._model.warnings import DISTURBED

_LEAST_PERCENT = 5  # A run that may have lost this much of its speed is disturbed.
_LEAST_STOP_S = 0.1  # So is a run that was stopped for this long, which spoils its slowest times.
_TICK_S = 0.01  # The kernel reports each CPU's times in steps of this.
_SHORTEST_SPAN_S = 9 * _TICK_S  # In less time, others' CPU time is mostly the rounding of ticks.
_LEAST_DELAY_S = 0.002  # A thread waits about this long for a CPU at times, on any machine.
_BUSY_PERCENT = 25  # Processes are listed during a run once others use this much of a core.
_SCAN_GAP_S = 1.0
_SHORTEST_SCAN_GAP_S = 0.1
_NAMED_PROGRAMS = 3


class Losses(NamedTuple):
    """The share of its speed that a run may have lost to each cause, from 0 to 1."""

    others: float
    steal: float
    throttling: float
    stops: float

    @property
    def percent(self) -> float:
        return 100 * (1 - math.prod(1 - min(each, 1) for each in self))


def _rounding_s(cpus: int) -> float:
    """Rounding errors are independent, so their sum grows with the root of the number of CPUs."""
    return _TICK_S * math.sqrt(cpus)


def _seconds(summary: Summary, percent: float | None) -> float:
    return (percent or 0) / 100 * summary["elapsed_s"]


def _loss_to_others(summary: Summary, contention: Contention) -> float:
    span_s, cpus = summary["elapsed_s"], len(contention["cpus"])
    other_s = _seconds(summary, summary["other_cpu_percent"])

    # One thread that waits for a CPU can hold up the whole pipeline. A quota also makes it wait.
    throttled_s = _seconds(summary, summary["throttled_percent"])
    waited_s = max(contention["run_delay_s"] - throttled_s - _LEAST_DELAY_S, 0)
    if waited_s and (contention["threads"] > 1 or summary["children_cpu_s"]):
        # The run's threads also wait for each other. Others cause no more waiting than they run.
        sure_s = max(other_s - _rounding_s(cpus) / 2, 0)
        waited_s *= min(sure_s / contention["total_run_delay_s"], 1)

    # Programs that make no thread wait still take their share of cores, caches and memory.
    def share(used_s: float, of_cpus: int) -> float:
        return (used_s - 1.5 * _rounding_s(of_cpus)) / (span_s * of_cpus) if of_cpus else 0

    pinned = share(contention["pinned_other_s"], contention["pinned_cpus"])
    return max(waited_s / span_s, share(other_s, cpus), pinned)


def find_losses(summary: Summary, contention: Contention) -> Losses:
    def share_withheld(withheld_s: float) -> float:
        return max(withheld_s, 0) / max(summary["elapsed_s"], summary["cpu_s"] + withheld_s)

    steal_s = _seconds(summary, summary["steal_percent"]) - _rounding_s(len(contention["cpus"]))
    return Losses(
        others=_loss_to_others(summary, contention),
        steal=share_withheld(steal_s),
        throttling=share_withheld(_seconds(summary, summary["throttled_percent"])),
        stops=(summary["stopped_s"] or 0) / summary["elapsed_s"],
    )


def empty_unsettled(rows: Iterable[dict[str, float | None]]) -> None:
    """Empties others' CPU time in the trace rows that end too soon after the start to tell it."""
    for row in rows:
        if (row["time_s"] or 0) < _SHORTEST_SPAN_S:
            row["other_cpu_percent"] = None


class OtherPrograms:
    """Lists the machine's processes, which is slow, and so is done only once a run is disturbed."""

    def __init__(self, *own_processes: int) -> None:
        self._own_processes = own_processes
        self._scanned_at = -math.inf
        self._first_scan_at = 0.0
        self._cpu_s: dict[int, float] = {}
        self._used_s: Counter[tuple[str, frozenset[int]]] = Counter()

    def watch(self, rows: Iterable[Mapping[str, float | None]]) -> None:
        """Takes the run's new trace rows, so that a program that ends before the run is seen."""
        busy = any((row.get("other_cpu_percent") or 0) >= _BUSY_PERCENT for row in rows)
        if busy and time.monotonic() - self._scanned_at >= _SCAN_GAP_S:
            self._scan()

    def busiest(self, cpus: Iterable[int]) -> list[str]:
        """The busiest programs that may use these CPUs, each with its percent of one core."""
        if not self._cpu_s:
            self._scan()
        time.sleep(max(self._first_scan_at + _SHORTEST_SCAN_GAP_S - time.monotonic(), 0))
        self._scan()
        by_name: Counter[str] = Counter()
        for (name, allowed), used_s in self._used_s.items():
            if not allowed.isdisjoint(cpus):
                by_name[name] += round(100 * used_s / (self._scanned_at - self._first_scan_at))
        busiest = by_name.most_common(_NAMED_PROGRAMS)
        return [f"{name} ({percent}%)" for name, percent in busiest if percent >= _LEAST_PERCENT]

    def _scan(self) -> None:
        import psutil

        earlier, self._cpu_s = self._cpu_s, {}
        own = {*self._own_processes, os.getpid()}
        for process in psutil.process_iter(["name", "ppid", "cpu_times", "cpu_affinity"]):
            facts = process.info
            if process.pid in own or (facts["ppid"] in own and facts["ppid"] != os.getpid()):
                own.add(process.pid)
            elif times := facts["cpu_times"]:
                self._cpu_s[process.pid] = cpu_s = times.user + times.system
                if earlier:
                    key = facts["name"] or "?", frozenset(facts["cpu_affinity"] or ())
                    self._used_s[key] += max(cpu_s - earlier.get(process.pid, 0), 0)
        self._scanned_at = time.monotonic()
        if not earlier:
            self._first_scan_at = self._scanned_at


def judge_disturbance(summary: Summary, programs: OtherPrograms) -> None:
    """Adds `disturbance_percent` to the summary, and the warning if the run was disturbed."""
    summary["disturbance_percent"] = None
    if not (contention := summary["contention"]) or summary["elapsed_s"] <= 0:
        return
    losses = find_losses(summary, contention)
    summary["disturbance_percent"] = losses.percent
    if summary["elapsed_s"] < _SHORTEST_SPAN_S:
        summary["other_cpu_percent"] = None
    if losses.percent >= _LEAST_PERCENT or (summary["stopped_s"] or 0) >= _LEAST_STOP_S:
        causes = "; ".join(_causes(summary, losses, programs, contention["cpus"]))
        summary["warnings"].append(DISTURBED(percent=math.ceil(losses.percent), causes=causes))


def _causes(
    summary: Summary, losses: Losses, programs: OtherPrograms, cpus: list[int]
) -> Iterator[str]:
    least = min(max(losses) / 4, 0.01)  # A cause that cost less than this is not worth naming.
    if losses.others > least:
        names = programs.busiest(cpus)
        busiest = f", and the busiest {'were' if names[1:] else 'was'} {', '.join(names)}"
        percent = summary["other_cpu_percent"]
        used = (
            f"other programs used {'its cores' if percent is None else f'{percent:.0f}% of a core'}"
        )
        yield used + (busiest if names else "")
    if losses.steal > least:
        yield f"the hypervisor took {summary['steal_percent']:.0f}% of a core"
    if losses.throttling > least:
        yield f"a CPU quota held back {summary['throttled_percent']:.0f}% of a core"
    if losses.stops > least or (summary["stopped_s"] or 0) >= _LEAST_STOP_S:
        yield f"it was stopped for {summary['stopped_s']:.2g} s"
