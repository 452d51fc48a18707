"""What the commands that read stored runs share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from spbench._util import paths

if TYPE_CHECKING:
    from spbench._results.loading import Rows


def chosen_runs(results: str | None = None, **filters: Any) -> Rows:
    """The stored runs that pass the flags of FILTERS. Raises UsageError if none does."""
    from spbench._results import choosing

    return choosing.chosen_runs(results, **filters)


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
