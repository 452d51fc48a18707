"""One run, as it is stored and shown."""

from dataclasses import dataclass, field
from typing import Any

from spbench._model.columns import Row
from spbench._model.stages import Stages
from spbench._model.warnings import RunWarning


@dataclass
class Record:
    row: Row
    spec: dict[str, Any] = field(default_factory=dict)
    machine: dict[str, Any] = field(default_factory=dict)
    trace: list[Row] = field(default_factory=list)
    log: bytes = b""
    warnings: list[RunWarning] = field(default_factory=list)
    histograms: dict[str, object] | None = None
    operators: list[Row] = field(default_factory=list)
    batches: list[Row] = field(default_factory=list)  # A row has a batch's time in each operator.
    stages: Stages | None = None
    timeline: list[Row] = field(default_factory=list)  # A row is one call of one stage.
    switches: list[Row] = field(default_factory=list)
    notes: dict[str, float] = field(default_factory=dict)  # These are the PPI's own figures.
    sources: list["Record"] = field(default_factory=list)  # A run with one source has none here.
    files: dict[str, bytes] = field(
        default_factory=dict
    )  # These further files are kept as they are.
    # These three are not stored.
    started: bool = True  # The run got as far as starting its clock.
    bad_input: bool = False
    replicable: bool = True  # The application has an operator that -nthreads can replicate.

    def set_warnings(self, *warnings: RunWarning) -> None:
        """Replaces the warnings, and their codes in the row."""
        self.warnings = list(warnings)
        self.row["warnings"] = " ".join(dict.fromkeys(each.code for each in warnings))
