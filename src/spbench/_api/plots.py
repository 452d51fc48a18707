"""Plots, the report and exports."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spbench._api import Runs, StrPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _save(output: StrPath, contents: bytes, runs: Runs) -> Path:
    from spbench._results.loading import source_of
    from spbench._results.protect import save_beside_results

    return save_beside_results(Path(output).expanduser(), contents, source_of(runs))


def plot(
    runs: Runs = None,
    kind: str | None = None,
    *,
    ax: Axes | Sequence[Axes] | None = None,
    metric: str | Sequence[str] | None = None,
    output: StrPath | None = None,
) -> Any:  # noqa: ANN401
    """Draw the runs, and return the Matplotlib Axes, or an array of them for several panels.

    `kind` is `trace`, `scaling`, `batches`, `rate`, `spectrum`, `operators`, `breakdown`,
    `timeline` or `bars`, and by default follows from what the runs vary. `metric` chooses the
    panels, and may be a `note_<name>` column or a numeric column that was added to the frame. Given
    fewer axes than the usual panels, it draws the first of them. `output` saves the figure as PNG,
    SVG or PDF.
    """
    import numpy as np

    from spbench._analysis.plots import figure
    from spbench._results.loading import rows_of

    file_format = figure.format_of(Path(output)) if output else ""
    rows = rows_of(runs)
    axes = figure.draw(kind or figure.choose_kind(rows, metric), rows, ax, metric, shown=not output)
    if output:
        _save(output, figure.render(axes[0], file_format), runs)
    return axes[0] if len(axes) == 1 else np.array(axes)


def report(
    runs: Runs = None, output: StrPath = "report.html", *, title: str = "spbench report"
) -> Path:
    """Write one self-contained HTML file of tables, plots, machines and warnings."""
    from spbench._analysis.report import render
    from spbench._results.loading import rows_of

    rows = rows_of(runs)
    return _save(output, render(rows, title), runs)


def export(
    runs: Runs = None,
    format: str = "csv",
    *,
    metric: str | Sequence[str] | None = None,
    output: StrPath | None = None,
) -> str:
    """The runs as the text of another tool's file, which is also written to `output`.

    `format` is `csv`, `json`, `github-action`, `bencher`, `bencher-v0`, `gbench`, `hlog` or
    `classic`. That is SPBench's general_log.csv, and its `output` is a folder for all its logs.
    """
    from spbench._analysis.export import formats
    from spbench._results.loading import rows_of, source_of

    rows = rows_of(runs)
    text = formats.export(rows, format, metric)
    if output and format == "classic":
        from spbench._analysis.export.classic import write_logs

        write_logs(rows, Path(output).expanduser(), source_of(runs))
    elif output:
        _save(output, text.encode(errors="backslashreplace"), runs)
    return text
