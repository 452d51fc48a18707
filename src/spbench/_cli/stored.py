"""What the commands that read stored runs share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from spbench._model import flags
from spbench._model.flags import Flag
from spbench._util import paths, values
from spbench._util.errors import UsageError, suggest

if TYPE_CHECKING:
    from spbench._results.loading import Rows

WHERE = Flag(
    "where",
    "COLUMN=VALUE",
    "Only runs with this value. Repeat it for more columns, or more values.",
    values.conditions,
    repeatable=True,
)
FILTERS = (
    Flag(
        "results",
        "PATH",
        "A results folder, a run's folder or a CSV file [as for exec].",
        values.path,
    ),
    *flags.SELECTION,
    Flag("label", "TEXT", "Only runs with this label. Repeatable.", values.texts, repeatable=True),
    WHERE,
)


def chosen_runs(
    results: str | None = None, where: dict[str, object] | None = None, **filters: Any
) -> Rows:
    """The stored runs that pass the flags of FILTERS. Raises UsageError if none does."""
    from spbench._results.filters import filter_rows
    from spbench._results.loading import Rows, rows_of

    every, place = rows_of(results), paths.results(results)
    if runs := filter_rows(filter_rows(every, filters), where or {}):
        return Rows(runs, place)
    if not every:
        raise UsageError(f"{place} has no runs. Make some with `spbench exec`.")
    labels = sorted({row["label"] for row in every} - {None})
    unknown = [each for each in filters.get("label", ()) if each not in labels]
    hint = f" {suggest(unknown[0], labels)}" if unknown and labels else ""
    raise UsageError(f"none of the {len(every)} runs in {place} passes the filters.{hint}")


def usual_output(results: str | None, name: str) -> Path:
    """A path in the results folder, and never in the folder of one run."""
    from spbench._results.layout import RUN_FILE

    place = paths.results(results)
    return (place.parent if place.is_file() or (place / RUN_FILE).exists() else place) / name


def tell_of(path: Path, as_json: bool, **more: object) -> None:
    from spbench._ui.tables import print_json

    if as_json:
        print_json([{"path": str(path), **more}])
    else:
        print(path)
