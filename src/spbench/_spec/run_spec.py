"""Everything that defines one run."""

from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from spbench._model import Model
from spbench._registry import Benchmark, registry
from spbench._spec.params import summarise
from spbench._spec.time_pattern import TimePattern


class RunSpec(Model, frozen=True, kw_only=True):
    benchmark: str
    app: str
    ppi: str
    pattern: str
    input: str  # a class, or an absolute path
    nthreads: int = 1
    items: int | None = None
    duration_s: float | None = None
    warmup_s: float = 0
    frequency: float | None = None
    freq_pattern: TimePattern | None = None
    relative_rate: str | None = None  # as typed. The two above follow from it and the next
    unpaced_rate: float | None = None
    arrival: str | None = "fixed"  # None where several sources differ
    seed: int = 0
    batch_size: int | Literal["auto"] | None = 1  # None with only a pattern or an interval
    batch_cap: int | None = None  # for auto, or for an interval alone
    batch_interval_s: float | None = None
    batch_pattern: TimePattern | None = None
    monitor_ms: float = 250
    queue: int | None = None
    wait: str | None = "block"  # None for a benchmark that has its own way
    pin: bool = False
    params: dict[str, str]
    in_memory: bool = False
    output: str | None = None
    test_result: bool = False
    latency_monitor: bool = False
    timeout_s: float | None = None
    label: str | None = None
    executor: tuple[str, ...] = ()
    repetition: int = 1
    user_args: tuple[str, ...] = ()
    debug: bool = False
    source: str | None = None  # its name, as one of several
    sources: tuple["RunSpec", ...] = ()

    def parts(self) -> list["RunSpec"]:
        """Each source, as a run of its own."""
        shared = {"nthreads": self.nthreads, "repetition": self.repetition}
        return [replace(each, **shared) for each in self.sources] or [self]

    def shapes(self) -> list[str]:
        """Of its patterns: names, and the paths of files."""
        found = [each.shape for each in (self.freq_pattern, self.batch_pattern) if each]
        if self.relative_rate and "," in self.relative_rate and not self.freq_pattern:
            spike = self.relative_rate.startswith("spike,")
            found.append("spike" if spike else self.relative_rate.rsplit(",", 3)[0])
        return found

    @property
    def entry(self) -> Benchmark:
        return registry().by_name[self.benchmark]

    @property
    def decompresses(self) -> bool:
        return self.params.get("decompress") == "true"

    @property
    def changed_params(self) -> str:
        first = self.parts()[0]
        return summarise(registry().params_of(self.entry, first.input), first.params)

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

    def chosen(self) -> dict[str, object]:
        """The fields that are not at their defaults."""
        values = ((each, getattr(self, each.name)) for each in msgspec.structs.fields(self))
        return {each.name: value for each, value in values if value != each.default}
