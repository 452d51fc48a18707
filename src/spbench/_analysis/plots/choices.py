"""What the user has asked of a figure."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from spbench._planning.plot_options import Size


@dataclass(frozen=True)
class Choices:
    """The parsed flags of `plot`. None leaves a choice to the runs."""

    kind: str | None = None
    metric: tuple[str, ...] | None = None
    baseline: tuple[str, ...] | None = None
    x: str | None = None
    y: str | None = None
    panels: tuple[str, ...] | None = None
    size: Size | None = None
    title: str | None = None
    no_notes: bool = False
    names: tuple[str, ...] = ()
    style: tuple[str | Mapping[str, object], ...] = ()
    source: Path | None = None  # The runs were read from here, where their baselines may be too.
