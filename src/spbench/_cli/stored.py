"""What the commands that read stored runs share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from spbench._errors import UsageError, suggest

if TYPE_CHECKING:
    from spbench._results.sources import Rows


def chosen_runs(
    results: str | None = None, where: dict[str, object] | None = None, **filters: Any
) -> Rows:
    """For the values of `flags.FILTERS`. Raises UsageError if no run is left."""
    from spbench import _paths
    from spbench._results.filters import filter_rows
    from spbench._results.sources import Rows, rows_of

    every, place = rows_of(results), _paths.results(results)
    if runs := filter_rows(filter_rows(every, filters), where or {}):
        return Rows(runs, place)
    if not every:
        raise UsageError(f"{place} has no runs. Make some with `spbench exec`.")
    labels = sorted({row["label"] for row in every} - {None})
    unknown = [each for each in filters.get("label", ()) if each not in labels]
    hint = f" {suggest(unknown[0], labels)}" if unknown and labels else ""
    raise UsageError(f"none of the {len(every)} runs in {place} passes the filters.{hint}")


def usual_output(results: str | None, name: str) -> Path:
    """In the results folder. A run's own folder is never written again."""
    from spbench import _paths
    from spbench._results.schema import RUN_FILE

    place = _paths.results(results)
    return (place.parent if place.is_file() or (place / RUN_FILE).exists() else place) / name


def tell_of(path: Path, as_json: bool, **more: object) -> None:
    from spbench._ui.tables import print_json

    if as_json:
        print_json([{"path": str(path), **more}])
    else:
        print(path)
