"""The explanation of one run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from spbench._analysis.explain.advice import Advice
from spbench._analysis.explain.bottleneck import find_bottleneck, keeps_up, why_too_short
from spbench._analysis.explain.loads import Load, Work, busiest_serial_part, works_of
from spbench._model.columns import Row
from spbench._model.stages import Stages

USUAL_CORES = (8, 16, 32, 64)


class StageFigures(NamedTuple):
    stage: str
    workers: int
    busy: float
    service_ms: float
    wait_ms: float
    waiting: float
    no_core_ms: float | None  # A batch spent this much of its service time without a core.
    serial: bool


class Part(NamedTuple):
    """A part of the mean response time, or of the mean latency."""

    kind: Literal["backlog", "fill", "wait", "reorder", "service"]
    stage: str | None
    ms: float

    @property
    def name(self) -> str:
        return {
            "backlog": "backlog",
            "fill": "batch and epoch fill" if self.stage else "batch fill",
            "wait": f"wait before {self.stage}",
            "reorder": f"reordering before {self.stage}",
            "service": f"{self.stage}",
        }[self.kind]


@dataclass(frozen=True)
class Explanation:
    """A run that is too short to judge has its stages and parts, and no bottleneck or bound."""

    row: Row
    summary: str
    stages: list[StageFigures] = field(default_factory=list)
    split_of: Literal["response", "latency"] | None = None
    parts: list[Part] = field(default_factory=list)
    bottleneck: str | None = None
    cause: str | None = None  # This is "stage" where `bottleneck` is the name of one.
    keeps_up: bool = False  # The run had a rate, and held it.
    sleeps: bool = False  # The calls need no core for most of their time.
    load: Load | None = None  # These are the busiest threads.
    serial_part: str | None = None
    serial_share: float | None = None
    item_work_s: float | None = None  # All stages together take this long for an item.

    def bound(self, cores: int) -> float | None:
        """The most items a second that so many cores could reach, if hand-offs cost nothing."""
        if not self.item_work_s or self.serial_share is None:
            return None
        return 1 / (self.item_work_s * max(1 / cores, self.serial_share))

    def to_json(self, cores: Sequence[int] = USUAL_CORES) -> Row:
        bounds = ({"cores": each, "throughput_bound": self.bound(each)} for each in cores)
        return {
            "run_id": self.row["run_id"],
            "benchmark": self.row["benchmark"],
            "bottleneck": self.bottleneck,
            "summary": self.summary,
            "serial_share": self.serial_share,
            "serial_part": self.serial_part,
            "stages": [each._asdict() for each in self.stages],
            "split_of": self.split_of,
            "parts": [each._asdict() for each in self.parts],
            "bounds": list(bounds) if self.item_work_s else [],
        }


def explain(row: Row, data: Stages | None) -> Explanation:
    """`row` is that of a run that ended well, and whose stages were timed."""
    if data is None:
        return Explanation(row, "There is nothing to judge: the input has no items.")
    works = works_of(data)
    stages, parts = [_stage(row, data, each) for each in works], list(_parts(data))
    if cause := why_too_short(row, data):
        too_short = f"The run is too short to judge: {cause}. Raise -items or -duration."
        return Explanation(row, too_short, stages, data.split_of, parts)
    found = find_bottleneck(row, data, works)
    serial_part, serial_s = busiest_serial_part(works)
    work_s = sum(each.own_s for each in works)
    return Explanation(
        row,
        Advice(row, data, works, found).sentence(),
        stages,
        data.split_of,
        parts,
        bottleneck=found.name,
        cause=found.cause,
        keeps_up=keeps_up(row, data),
        sleeps=sum(each.cpu_s for each in works) < work_s / 2,
        load=found.load,
        serial_part=serial_part,
        serial_share=serial_s / work_s,
        item_work_s=work_s / row["items"],
    )


def _stage(row: Row, data: Stages, work: Work) -> StageFigures:
    times, elapsed_s, batches = work.times, row["elapsed_s"], row["batches"]
    wait_s = times.wait_s + data.unread_wait_s * (times.kind == "source")
    if times.kind == "operator" and times.waits > batches:  # Each worker has a part of a batch.
        wait_s *= batches / times.waits
    return StageFigures(
        times.name,
        times.workers,
        # Upstream, a few measured batches are served before the last of the warm-up has left.
        busy=min(times.time_s / (times.workers * elapsed_s), 1),
        service_ms=1000 * times.time_s / batches,
        wait_ms=1000 * times.wait_s / times.waits if times.waits else 0.0,
        waiting=wait_s / elapsed_s,
        no_core_ms=None if times.own_s is None else 1000 * (times.time_s - work.own_s) / batches,
        serial=work.is_serial,
    )


def _parts(data: Stages) -> Iterator[Part]:
    if data.split_of is None:
        return
    if data.split_of == "response":
        yield Part("backlog", None, data.backlog_ms)
    ingress = next((each.name for each in data.stages if each.kind == "ingress"), None)
    yield Part("fill", ingress, data.fill_ms)
    for each in data.stages:
        if each.item_reorder_ms:
            yield Part("reorder", each.name, each.item_reorder_ms)
        if each.item_wait_ms:
            yield Part("wait", each.name, each.item_wait_ms)
        if each.item_service_ms:
            yield Part("service", each.name, each.item_service_ms)
