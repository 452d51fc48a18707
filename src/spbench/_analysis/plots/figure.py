"""From runs and the user's choices to a figure, and from a figure to a file's bytes."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spbench._analysis.baselines import describe_baselines, for_metrics
from spbench._analysis.configurations import counted, ok_rows, without_app
from spbench._analysis.metrics import metric_for
from spbench._analysis.plots.canvas import USUAL_SIZE, Canvas
from spbench._analysis.plots.choices import Choices
from spbench._analysis.plots.dimensions import dimension
from spbench._analysis.plots.facets import USUAL_DIMENSIONS, facet_for_each, facets_of
from spbench._analysis.plots.kinds import check_choices, choose_kind, kind_named, panel_names
from spbench._analysis.renaming import Renaming
from spbench._model.columns import TIMES, Row
from spbench._planning.plot_options import PICTURE_FORMATS
from spbench._util.errors import UsageError, suggest

# Publishers refuse Type 3 fonts, and TeX would read users' text as commands.
_ALWAYS: dict[Any, object] = {"pdf.fonttype": 42, "pdf.use14corefonts": False, "text.usetex": False}
_USUAL_FONT_PT, _PAPER_FONT_PT = 9, 8
_USUAL_DPI, _PAPER_DPI = 150, 300
_COLLAPSED = "constrained_layout not applied"


@contextmanager
def styled(choices: Choices, *, own_figure: bool = True, shown: bool = False) -> Iterator[None]:
    """Puts the user's styles in force, over our size of font and under what must always hold."""
    if own_figure and shown:
        from matplotlib import pyplot as plt

        # This starts the backend. A notebook's changes settings, which must outlast the styles.
        plt.draw_if_interactive()  # type: ignore[no-untyped-call]
    with ExitStack() as stack:
        size_pt = _PAPER_FONT_PT if choices.size else _USUAL_FONT_PT
        stack.enter_context(mpl.rc_context({"font.size": size_pt} if own_figure else {}))
        for each in choices.style:
            try:
                matplotlib.style.use(each if isinstance(each, str) else dict(each))
            except OSError:
                known = [x for x in matplotlib.style.available if not x.startswith("_")]
                hint = suggest(str(each), known)
                raise UsageError(f"-style {each}: there is no such style or file. {hint}") from None
            except (KeyError, ValueError) as error:
                raise UsageError(f"-style {each}: {error}") from None
        mpl.rcParams.update(_ALWAYS)
        yield


def _new_figure(shown: bool) -> Figure:
    if not shown:
        return Figure()
    from matplotlib import pyplot as plt

    return plt.figure()


def _given_axes(ax: object) -> list[Axes]:
    axes = list(np.ravel(ax, order="F"))  # type: ignore[call-overload]
    if not all(isinstance(each, Axes) for each in axes):
        raise UsageError("ax must be a Matplotlib Axes, or several of them.")
    return axes


def _note_baselines(canvas: Canvas) -> None:
    rows = [row for each in canvas.facets for row in each.rows]
    several_apps = len({row["app"] for row in rows}) > 1

    def name_of_run(row: Row) -> str:
        shown = without_app(row) if several_apps else row["benchmark"]
        return canvas.renaming.of_benchmark(shown, row)

    if sentence := describe_baselines(rows, name_of_run):
        canvas.add_note(sentence)


def draw(
    rows: Sequence[Row], choices: Choices, ax: object = None, shown: bool = False
) -> list[Axes]:
    """Draws on `ax`, or on a new figure, which pyplot knows of only if it is to be `shown`.

    It returns the axes that were given, or else those of the first facet. Call it within `styled`.
    """
    check_choices(name := choose_kind(rows, choices), choices)
    # A run that was cut short has a trace, and no other figures.
    if name != "trace" or counted(rows) or not rows:
        rows = ok_rows(rows)
    names = panel_names(name, rows, choices.metric)
    rows = for_metrics(rows, names, choices.baseline, choices.source)
    kind, renaming = kind_named(name, rows, names, choices), Renaming(choices.names, rows)
    given = None if ax is None else _given_axes(ax)
    if given is not None and choices.size:
        raise UsageError("size is that of a new figure, so it does not go with ax.")
    if kind.most_alone:
        facets, title = facet_for_each(kind.groups(rows), kind.most_alone, renaming)
    else:
        # With no more axes than metrics, all applications share the axes.
        together = choices.panels == ("none",) or (given is not None and len(given) <= len(names))
        by = () if together else choices.panels or USUAL_DIMENSIONS
        dimensions = [dimension(each, "-panels", rows) for each in by]
        facets, title = facets_of(kind.groups(rows), dimensions, renaming)
    canvas, count = Canvas(facets, renaming), len(facets) * len(names)
    with ExitStack() as on_error:
        if given is None:
            figure, size = _new_figure(shown), choices.size or USUAL_SIZE
            on_error.callback(_close, figure, shown)
            canvas.add_axes(figure, size, names, wide=kind.wide, shares_x=kind.shares_x)
        elif len(given) == count or (
            len(facets) == 1 and 0 < len(given) < count and not choices.metric
        ):
            canvas.use_axes(given, names)
        else:
            each = f", for each of {len(facets)} facets" * (len(facets) > 1)
            raise UsageError(
                f"there are {len(given)} axes for {count} panels: {', '.join(names)}{each}."
            )
        height_in = kind.draw(canvas) or _usual_height_in(canvas, len(names))
        _check_not_empty(canvas, rows)
        if choices.panels and not kind.wide:
            canvas.share_y_limits()
        _note_baselines(canvas)
        if choices.no_notes and (notes := canvas.remove_notes()):
            warnings.warn(
                f"The figure leaves out these notes, for its caption: {notes}", stacklevel=1
            )
        title = title if choices.title is None else choices.title
        canvas.finish(title, height_in, same_y_labels=not canvas.empty)
        on_error.pop_all()
    renaming.warn_of_unused()
    canvas.lettering.warn_of_missing()
    returned = facets if kind.most_alone else facets[:1]
    return given or [axes for each in returned for axes, _ in each.panels]


def _close(figure: Figure, shown: bool) -> None:
    """Keeps a notebook from showing a figure that an error has left half drawn."""
    if shown:
        from matplotlib import pyplot as plt

        plt.close(figure)


def _usual_height_in(canvas: Canvas, metrics: int) -> float:
    return min(max(0.55 * canvas.facet_width_in, 1.5), 3.0 if metrics == 1 else 2.1)


def _check_not_empty(canvas: Canvas, rows: Sequence[Row]) -> None:
    for name in (x for x in canvas.empty if canvas.empty.count(x) >= len(canvas.facets)):
        if name in TIMES:
            raise UsageError(f"none of these runs has a histogram of its {TIMES[name].lower()}.")
        raise UsageError(f"-metric {metric_for(name, rows).name}: these runs did not measure that.")


def picture(rows: Sequence[Row], choices: Choices, file_format: str) -> bytes:
    with styled(choices):
        return render(draw(rows, choices)[0], file_format, choices)


def format_of(path: Path) -> str:
    if (name := path.suffix.lower().removeprefix(".")) not in PICTURE_FORMATS:
        raise UsageError(f"-output {path}: the name must end in .png, .svg or .pdf.")
    return name


def render(axes: Axes, file_format: str, choices: Choices) -> bytes:
    """The bytes of the axes' figure. Call it within `styled`."""
    file = io.BytesIO()
    figure = axes.get_figure(root=True)
    assert figure
    with warnings.catch_warnings():
        warnings.filterwarnings("error" if choices.size else "default", _COLLAPSED)
        try:
            figure.savefig(file, format=file_format, dpi=_PAPER_DPI if choices.size else _USUAL_DPI)
        except UserWarning as error:
            if _COLLAPSED not in str(error):
                raise
            raise UsageError(
                "-size: the panels and the legend do not fit. Give a larger size, or 1 or 2, "
                "which take the height that they need."
            ) from None
    return file.getvalue()
