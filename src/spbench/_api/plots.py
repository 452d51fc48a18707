"""Plots, the report and exports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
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
    baseline: str | Sequence[str] | None = None,
    x: str | None = None,
    y: str | None = None,
    panels: str | Sequence[str] | None = None,
    size: int | str | tuple[float, float] | None = None,
    title: str | None = None,
    names: Mapping[str, str] | str | Sequence[str] | None = None,
    style: StrPath | Mapping[str, object] | Sequence[StrPath] | None = None,
    no_notes: bool = False,
) -> Any:  # noqa: ANN401
    """Draw the runs, and return the Matplotlib Axes, or an array of them for several metrics.

        spbench.plot(runs, "speedup", size=1, names={"tbb": "oneTBB"}, output="speedup.pdf")
        spbench.plot(runs, "heatmap", x="nthreads", y="batch_size")

    `kind` is `trace`, `scaling`, `speedup`, `batches`, `rate`, `tradeoff`, `heatmap`, `spectrum`,
    `operators`, `breakdown`, `timeline` or `bars`, and by default follows from what the runs vary.
    `metric` chooses what is shown, and may be a `note_<name>` column or a numeric column that was
    added to the frame. `baseline` names the runs that a speed-up is relative to.

    Each application, input and machine has panels of its own, unless `panels` names other settings
    or is "none". The first one's axes are returned, and `axes.figure.axes` has all. `ax` takes an
    Axes for each panel, or one for each metric, on which all applications are then drawn.

    `size` is 1 or 2 columns of a paper, or a width and a height in inches. `names` renames lines,
    and `style` is a Matplotlib style. `no_notes` moves the notes above the legend to a warning,
    from which a caption can take them. `output` saves the figure as PNG, SVG or PDF.
    """
    import numpy as np

    from spbench._analysis.plots import figure
    from spbench._analysis.plots.choices import Choices
    from spbench._model.flags import parse_values
    from spbench._planning.plot_options import PLOT
    from spbench._results.loading import rows_of, source_of

    given = {"kind": kind, "metric": metric, "baseline": baseline, "x": x, "y": y, "panels": panels}
    looks = {"size": size, "title": title, "names": names, "style": style, "no_notes": no_notes}
    choices = Choices(**parse_values(given | looks, PLOT), source=source_of(runs))
    file_format = figure.format_of(Path(output)) if output else ""
    with figure.styled(choices, own_figure=ax is None, shown=not output):
        axes = figure.draw(rows_of(runs), choices, ax, shown=not output)
        if output:
            _save(output, figure.render(axes[0], file_format, choices), runs)
    return axes[0] if len(axes) == 1 else np.array(axes)


def report(
    runs: Runs = None, output: StrPath = "report.html", *, title: str = "spbench report"
) -> Path:
    """Write one HTML file that says what is best, with tables, plots, machines and warnings.

        spbench.report(spbench.load(label="scaling"), "scaling.html", title="Scaling")

    The file loads nothing else, so it can be passed on by itself. Its path is returned.
    """
    from spbench._analysis.report.page import render
    from spbench._results.loading import rows_of

    rows = rows_of(runs)
    return _save(output, render(rows, title), runs)


def export(
    runs: Runs = None,
    format: str = "csv",
    *,
    metric: str | Sequence[str] | None = None,
    output: StrPath | None = None,
    baseline: str | Sequence[str] | None = None,
    title: str | None = None,
    names: Mapping[str, str] | str | Sequence[str] | None = None,
) -> str:
    """The runs as a table for a paper, or as another tool's file. It is also written to `output`.

        spbench.export(runs, "latex", metric=["throughput", "speedup"], output="table.tex")

    `format` is `csv`, `json`, `latex`, `markdown`, `github-action`, `bencher-v0`, `bencher-v1`,
    `gbench`, `hlog` or `classic`. That is SPBench's general_log.csv, and its `output` is a folder
    for all its logs. `bencher` is `bencher-v1`, which a Bencher project refuses by default. `title`
    and `names` are for `latex` and `markdown`, and they and `baseline` work as in `plot`.
    """
    from spbench._analysis.export import formats
    from spbench._model.flags import parse_values
    from spbench._planning.plot_options import EXPORT
    from spbench._results.loading import rows_of, source_of

    given = {
        "format": format,
        "metric": metric,
        "baseline": baseline,
        "title": title,
        "names": names,
    }
    rows = rows_of(runs)
    text = formats.export(rows, source_of(runs), **parse_values(given, EXPORT))
    if output and format == "classic":
        from spbench._analysis.export.classic import write_logs

        write_logs(rows, Path(output).expanduser(), source_of(runs))
    elif output:
        _save(output, text.encode(errors="backslashreplace"), runs)
    return text
