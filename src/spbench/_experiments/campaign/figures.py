"""The figures and tables that a campaign's file asks for under `figures`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spbench._analysis.metrics import parse_metrics
from spbench._model.columns import BATCH_ITEMS, TIMES, TRACE_COLUMNS, Row
from spbench._model.flags import Flag, Options, parse_values
from spbench._model.notes import PREFIX
from spbench._planning import plot_options
from spbench._planning.filter_options import FILTERS
from spbench._results.choosing import chosen_runs
from spbench._results.filters import check_column
from spbench._results.loading import Rows
from spbench._results.protect import save_beside_results
from spbench._util.errors import UsageError, suggest
from spbench._util.yaml_reader import LineError, Node

_FILTERS = [flag for flag in FILTERS if flag.key != "results"]
_OF_TABLES = [flag for flag in plot_options.EXPORT if flag.key != "format"]
_ENDINGS = (*plot_options.PICTURE_FORMATS, *plot_options.TABLE_FORMATS)


class Figure(NamedTuple):
    name: str  # This is the name of its file.
    filters: Options
    options: Options


def _ending(name: str) -> str:
    return Path(name).suffix.lower().removeprefix(".")


def _file_name(node: Node, nodes: dict[str, Node]) -> str:
    output = nodes.pop("output", Node(None, node.line))
    name = output.value
    if not isinstance(name, str) or Path(name).name != name or _ending(name) not in _ENDINGS:
        endings = ", ".join(f".{each}" for each in _ENDINGS)
        message = f"a figure needs `output`: a file's name with no folder, which ends in {endings}."
        raise LineError(output.line, message)
    return name


def _parse(key: str, node: Node, known: Sequence[Flag]) -> Options:
    spellings = [name for flag in known for name in flag.names]
    if key not in spellings:
        raise LineError(node.line, f"a figure has no key {key}. {suggest(key, spellings)}")
    given = node.plain()
    if key == "where" and isinstance(given, dict):
        given = [
            f"{name}={x or ''}"
            for name, each in given.items()
            for x in (each if isinstance(each, list) else [each])
        ]
    try:
        parsed = parse_values({key: given}, known)
        if parsed.get("kind", plot_options.KINDS[0]) not in plot_options.KINDS:
            raise UsageError(f"there is no kind {given}. {suggest(str(given), plot_options.KINDS)}")
        for name in (x for x in parsed.get("metric", ()) if x not in (*TRACE_COLUMNS, *TIMES)):
            parse_metrics(name, ())
        for column in (
            x for x in parsed.get("where", ()) if not x.startswith(PREFIX) and x != BATCH_ITEMS
        ):
            check_column(column, "where ")
    except UsageError as error:
        raise LineError(node.line, str(error)) from None
    return parsed


def read_figures(listed: Node) -> list[Figure]:
    if not isinstance(listed.value, list):
        raise LineError(listed.line, "figures must be a list, with entries as `- output: a.pdf`.")
    figures: dict[str, Figure] = {}
    for node in listed.value:
        if not isinstance(node.value, dict):
            raise LineError(node.line, "a figure must have keys and values, as in `output: a.pdf`.")
        nodes = {key.lstrip("-"): each for key, each in node.value.items()}
        if (name := _file_name(node, nodes)) in figures:
            raise LineError(node.line, f"two figures are called {name}. Rename one.")
        own = _OF_TABLES if _ending(name) in plot_options.TABLE_FORMATS else plot_options.PLOT
        options: Options = {}
        for key, each in nodes.items():
            options |= _parse(key, each, [*own, *_FILTERS])
        filters = {flag.key: options.pop(flag.key) for flag in _FILTERS if flag.key in options}
        figures[name] = Figure(name, filters, options)
    return list(figures.values())


def with_suffix(figure: Figure, suffix: str, labels: Collection[object]) -> Figure:
    """Under -short, the labels of the campaign's runs end in `suffix`. So must those named here."""

    def ended(texts: Sequence[str]) -> list[str]:
        return [x + suffix * (x.removeprefix("label=") + suffix in labels) for x in texts]

    filters, options = dict(figure.filters), dict(figure.options)
    if "where" in filters:
        filters["where"] = dict(filters["where"])
    for holder, key in (
        (filters, "label"),
        (filters.get("where", {}), "label"),
        (options, "baseline"),
    ):
        if key in holder:
            holder[key] = ended(holder[key])
    return Figure(figure.name, filters, options)


def write_figure(figure: Figure, rows: list[Row], results: Path, folder: Path, home: Path) -> Path:
    """Writes the figure into `folder`. A style's file is looked for in `home`."""
    from spbench._analysis.export.formats import export
    from spbench._analysis.plots import figure as drawing
    from spbench._analysis.plots.choices import Choices

    chosen, ending = chosen_runs(Rows(rows, results), **figure.filters), _ending(figure.name)
    if ending in plot_options.TABLE_FORMATS:
        text = export(chosen, results, plot_options.TABLE_FORMATS[ending], **figure.options)
        contents = text.encode(errors="backslashreplace")
    else:
        styles = [
            str(home / each) if isinstance(each, str) and (home / each).is_file() else each
            for each in figure.options.get("style", ())
        ]
        choices = replace(Choices(**figure.options), style=tuple(styles), source=results)
        contents = drawing.picture(chosen, choices, ending)
    return save_beside_results(folder / figure.name, contents, results)
