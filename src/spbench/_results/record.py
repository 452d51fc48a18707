"""One run, as it is stored and shown."""

from dataclasses import dataclass, field
from typing import Any

from spbench._results.schema import Row


@dataclass(frozen=True)
class RunWarning:
    code: str  # stable, for scripts
    message: str  # what it means for this run, and what to do


@dataclass
class Record:
    row: Row
    spec: dict[str, Any]
    machine: dict[str, Any]
    trace: list[Row]
    log: bytes
    warnings: list[RunWarning] = field(default_factory=list)
    histograms: dict[str, object] | None = None
    operators: list[Row] = field(default_factory=list)
    batches: list[Row] = field(default_factory=list)  # each one's milliseconds, by operator
    switches: list[Row] = field(default_factory=list)
    notes: dict[str, float] = field(default_factory=dict)  # the PPI's own figures
    sources: list["Record"] = field(default_factory=list)  # if it has several
    # These are not stored.
    started: bool = True  # the clock was started
    bad_input: bool = False
    replicable: bool = True
