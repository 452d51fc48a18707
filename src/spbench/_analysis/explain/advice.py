"""The one sentence that names a run's bottleneck, and the flag to try next."""

import math
import shlex
from collections.abc import Sequence

from spbench._analysis.explain.bottleneck import Bottleneck
from spbench._analysis.explain.loads import Work, busiest_serial_part
from spbench._catalog.registry import registry
from spbench._model.columns import Row
from spbench._model.registry import UNREPLICATED
from spbench._model.stages import Stages
from spbench._model.workers import ENDS, can_be_named, spell
from spbench._util.values import MAX_THREADS

_SHORT_QUEUE = 16
_LONG_QUEUE = 64
_BATCH_FACTOR = 16
_QUICK_CALL_S = 5e-6  # The cost of making a call matters where calls are shorter than this.
_MOSTLY_SERIAL = 0.8
_SORT, _COLLECTOR = "Sort", "Collector"  # The former and the last collector put results in order.
_PROFILE = "try -profile to see where its time goes"


def _count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def _percent(share: float) -> str:
    return f"{min(share, 1):.0%}"


class Advice:
    def __init__(self, row: Row, data: Stages, works: Sequence[Work], found: Bottleneck) -> None:
        self._row, self._data, self._works, self._found = row, data, works, found
        self._load, self._stage = found.load, found.load.largest
        self._benchmark = registry().by_name.get(row["benchmark"])

    def sentence(self) -> str:
        return {
            "stage": self._of_stage,
            "runtime": self._of_runtime,
            "cpu": self._of_cpu,
            "arrivals": self._of_arrivals,
        }[self._found.cause]()

    def _of_arrivals(self) -> str:
        most = self._row["throughput"] / max(self._load.share, 1e-9)
        facts = (
            f"The arrivals are the limit: nothing is saturated, and the busiest part is "
            f"{self._stage.name} at {_percent(self._load.busy)}"
        )
        response_ms = self._row["response_mean_ms"]
        if response_ms and self._data.fill_ms > response_ms / 2:
            spacing = self._benchmark and self._benchmark.adapter.watermark_param
            flag = f"a lower -param {spacing}" if spacing else "-batch-size auto"
            return f"{facts}, but most of the response time is fill, so try {flag}."
        if self._row["sources"]:
            return f"{facts}, so try a higher frequency in each -source."
        rate = float(f"{min(most, 2 * self._row['throughput']):.2g}")
        return f"{facts}, so try -frequency {rate:.10g}, or let `sustain` find the highest rate."

    def _of_cpu(self) -> str:
        largest = max(self._works, key=lambda each: each.cpu_s)
        share = largest.cpu_s / sum(each.cpu_s for each in self._works)
        others = self._data.other_cores
        if self._found.wanted_cores <= self._data.cores - others:
            lost = _percent(self._load.busy - self._load.share)
            return (
                f"The cores are the bottleneck: the threads that run {self._stage.name} "
                f"spend {lost} of the time waiting for one, so try a quiet machine, or -pin."
            )
        shared = f", of which other programs use {others:.1f}" if others >= 0.25 else ""
        return (
            f"The cores are the bottleneck: the threads could use {self._found.wanted_cores:.1f} "
            f"and have {self._data.cores:g}{shared}, so add cores, or try -profile on "
            f"{largest.name}, which takes {_percent(share)} of the CPU time in calls."
        )

    def _of_runtime(self) -> str:
        row = self._row
        if row["wait"] == "spin" and (row["threads_seen"] or 0) > self._data.cores:
            remedy = "spinning threads take the cores, so try -wait block"
        elif row["queue"] and row["queue"] < _SHORT_QUEUE and not self._threads_are_shared():
            remedy = f"try -queue {_LONG_QUEUE}, and then {self._larger_batches()}"
        else:
            remedy = f"try {self._larger_batches()}"
        return (
            f"The runtime's hand-offs are the bottleneck: even the busiest threads, which run "
            f"{self._stage.name}, work only {_percent(self._load.share)} of the time; {remedy}."
        )

    def _threads_are_shared(self) -> bool:
        """Whether the source and the sink run on the same threads, which then never block."""
        return self._works[0].times.thread_group == self._works[-1].times.thread_group

    def _larger_batches(self) -> str:
        size = self._row["items"] / self._row["batches"]
        return f"-batch-size {min(_BATCH_FACTOR * round(size), 10**7)}"

    def _of_stage(self) -> str:
        load, stage = self._load, self._stage
        name = f"The engine's {stage.name}" if stage.times.kind == "engine" else stage.name
        busy = f"busy {_percent(load.busy)} of the time"
        if load.is_one_worker:
            return (
                f"{name} is the bottleneck: one of its {stage.times.workers} workers is {busy} and "
                "has far more than its share, so try another pattern with -bench, or more keys."
            )
        threads = f"{load.threads} {'workers are' if load.threads > 1 else 'worker is'}"
        facts = f"its {threads} {busy}"
        if len(load.members) > 1:
            share = stage.own_s / sum(each.own_s for each in load.members)
            threads = _count(load.threads, "thread")
            facts = f"it is {_percent(share)} of the work of {threads} that "
            facts += f"{'are' if load.threads > 1 else 'is'} {busy}"
        return f"{name} is the bottleneck: {facts}, {self._remedy_for_stage()}."

    def _remedy_for_stage(self) -> str:
        load, stage = self._load, self._stage
        serial_part, serial_s = busiest_serial_part(load.members)
        if serial_s >= _MOSTLY_SERIAL * load.share * self._row["elapsed_s"]:
            if stage.is_serial:
                return f"and it runs one call at a time, so {self._remedy_for_cost()}"
            busy = _percent(serial_s / self._row["elapsed_s"])
            return (
                f"and more threads would gain little beside the serial {serial_part}, at {busy}, "
                f"so {self._remedy_for_cost()}"
            )
        computes = sum(x.cpu_s for x in load.members) > sum(x.own_s for x in load.members) / 2
        if computes and (self._found.free_cores < 0.5 or load.threads >= self._data.cores):
            return f"and no core is free, so {self._remedy_for_cost()}"
        workers = 2 * load.threads
        if computes:
            workers = load.threads + max(math.floor(self._found.free_cores + 0.5), 1)
        return f"so try {self._more_workers(stage, workers)}"

    def _remedy_for_cost(self) -> str:
        row, times = self._row, self._stage.times
        if self._stage.own_s < _QUICK_CALL_S * row["batches"]:
            return f"try {self._larger_batches()}"
        engine = [each for each in self._works if each.times.kind == "engine"]
        orders = [x for x in engine if x.name.startswith(_COLLECTOR)][-1:]
        orders += [each for each in engine if each.name == _SORT]
        if self._stage in orders and "ordered=" not in (row["params"] or ""):
            return "try -param ordered=false, which leaves the results unsorted"
        application = self._benchmark.application if self._benchmark else None
        reads = times.kind == "source" and application and not application.generates(row["input"])
        if not row["in_memory"] and (reads or (times.kind == "sink" and row["writes_output"])):
            return "try -in-memory"
        return _PROFILE

    def _more_workers(self, stage: Work, workers: int) -> str:
        row, benchmark = self._row, self._benchmark
        workers = min(workers, MAX_THREADS)
        if row["sources"] and row["pattern"] in UNREPLICATED:
            return f"-nthreads {workers} with a farm of your own for several sources"
        if row["pattern"] in UNREPLICATED:
            farms = [
                each
                for each in registry().benchmarks()
                if each.app == row["app"] and each.replicates
            ]
            farm = next((x for x in farms if x.ppi == row["ppi"]), next(iter(farms), None))
            return f"{f'-bench {farm.name}' if farm else 'a farm with'} -nthreads {workers}"
        with_source = stage.times.thread_group == self._works[0].times.thread_group
        if benchmark and "sources" in benchmark.adapter.params and with_source:
            prepares = not stage.times.partitioned
            if prepares and stage.times.workers < max(workers, row["nthreads"]):
                return f"-param sources={workers}"
        if benchmark and row["pattern"] in benchmark.adapter.workers:
            operators = (x.times for x in self._works if x.times.kind == "operator")
            replicated = (each for each in operators if not each.serial_s)
            counts = {x.name: x.workers for x in replicated if x.workers != row["nthreads"]}
            counts[stage.name] = workers
            if all(can_be_named(name) and name not in ENDS for name in counts):
                return f"-workers {shlex.quote(spell(counts))}"
        return f"-nthreads {min(max(workers, row['nthreads'] + 1), MAX_THREADS)}"
