"""The stored runs that a command's filters choose."""

from spbench._results.filters import filter_rows
from spbench._results.loading import Rows, rows_of, source_of
from spbench._util import values
from spbench._util.errors import UsageError, suggest


def chosen_runs(
    results: object = None, where: dict[str, object] | None = None, **filters: object
) -> Rows:
    """The runs of a path or a frame that pass the filters. Raises UsageError if none does."""
    every, source = rows_of(results), source_of(results)
    if runs := filter_rows(filter_rows(every, where or {}), filters):
        return Rows(runs, source)
    place = source or "the frame"
    if not every:
        raise UsageError(f"{place} has no runs. Make some with `spbench exec`.")
    labels = sorted({row["label"] for row in every} - {None})
    unknown = [each for each in values.texts(filters.get("label", ())) if each not in labels]
    hint = f" {suggest(unknown[0], labels)}" if unknown and labels else ""
    raise UsageError(f"none of the {len(every)} runs in {place} passes the filters.{hint}")
