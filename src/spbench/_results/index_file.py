"""The text of runs.csv, which gains a column when a run brings a new note."""

from collections.abc import Sequence

from spbench._model.columns import RUN_COLUMNS, Row
from spbench._model.notes import is_note_column, note_columns
from spbench._results.csv_files import to_csv


def _header_of(contents: bytes) -> list[str]:
    return contents.partition(b"\n")[0].decode(errors="surrogateescape").split(",")


def can_be_added_to(contents: bytes) -> bool:
    """Whether the index is whole, and has this version's columns and then only notes."""
    header = _header_of(contents)
    fixed, added = header[: len(RUN_COLUMNS)], header[len(RUN_COLUMNS) :]
    is_whole = contents.endswith(b"\n") and contents.count(b'"') % 2 == 0
    return is_whole and fixed == list(RUN_COLUMNS) and all(map(is_note_column, added))


def _with_empty_cells(body: bytes, count: int) -> bytes:
    """The rows, each with that many more cells. A line break within quotes ends no row."""
    pieces = body.split(b'"')
    pieces[::2] = [each.replace(b"\n", b"," * count + b"\n") for each in pieces[::2]]
    return b'"'.join(pieces)


def with_rows(contents: bytes, rows: Sequence[Row]) -> bytes:
    """The index with these rows added. Every cell that it has stays as it is."""
    header = _header_of(contents) if contents else list(RUN_COLUMNS)
    body = contents.partition(b"\n")[2]
    if new := [name for name in note_columns(rows) if name not in header]:
        header, body = header + new, _with_empty_cells(body, len(new))
    return to_csv(header, []) + body + to_csv(header, rows, header=False)
