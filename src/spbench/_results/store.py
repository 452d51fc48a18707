"""Writing runs. A run's folder appears whole or not at all, and is never written again."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from spbench._model.columns import OPERATOR_COLUMNS, SWITCH_COLUMNS, TRACE_COLUMNS
from spbench._model.record import Record
from spbench._model.stages import TIMELINE_COLUMNS
from spbench._results import index_file, layout
from spbench._results.csv_files import to_csv
from spbench._results.read import read_row, run_folders
from spbench._util.errors import UsageError, describe
from spbench._util.files import draft_path, locked, replacing


def _to_json(value: object, indent: int | None = None) -> bytes:
    return f"{json.dumps(value, indent=indent, allow_nan=False)}\n".encode()


def _write_durably(path: Path, contents: bytes) -> None:
    with path.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())  # Otherwise a power cut could leave the folder with empty files.


def _write_run(record: Record, draft: Path, final: Path) -> None:
    """Each of several sources is written as a run of its own, so that any reader can read it."""
    record.row["run_dir"] = str(final)
    document = {
        "format": layout.FORMAT,
        "spec": record.spec,
        "machine": record.machine,
        "summary": record.row,
        "warnings": [warning._asdict() for warning in record.warnings],
    } | ({"notes": record.notes} if record.notes else {})
    files = {
        layout.RUN_FILE: _to_json(document, indent=1),
        layout.TRACE_FILE: to_csv(TRACE_COLUMNS, record.trace),
        layout.HISTOGRAMS_FILE: record.histograms and _to_json(record.histograms),
        layout.OPERATORS_FILE: record.operators and to_csv(OPERATOR_COLUMNS, record.operators),
        layout.BATCHES_FILE: record.batches and to_csv(record.batches[0], record.batches),
        layout.SWITCHES_FILE: record.switches and to_csv(SWITCH_COLUMNS, record.switches),
        layout.STAGES_FILE: record.stages and _to_json(asdict(record.stages), indent=1),
        layout.TIMELINE_FILE: record.timeline and to_csv(TIMELINE_COLUMNS, record.timeline),
        "log.txt": record.log,
    } | record.files
    draft.mkdir(parents=True)
    for name, contents in files.items():
        if isinstance(contents, bytes) and contents:
            _write_durably(draft / name, contents)
    for source in record.sources:
        place = Path(layout.SOURCES_FOLDER, source.row["source"])
        _write_run(source, draft / place, final / place)


class Store:
    def __init__(self, folder: Path) -> None:
        """Raises UsageError now, and not after the first run, if nothing can be stored there."""
        self.folder = folder
        existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if not existing.is_dir():
            raise UsageError(f"-results {folder}: {existing} is not a folder.")
        try:
            (trial := draft_path(existing / "trial")).mkdir()
            trial.rmdir()
        except OSError as error:
            raise UsageError(f"-results {folder}: cannot write there: {describe(error)}.") from None

    def save(self, record: Record) -> None:
        """Writes the run's folder, and sets the row's `run_dir`."""
        final = self.folder / record.row["run_id"]
        draft = draft_path(final)
        try:
            _write_run(record, draft, final)
            draft.rename(final)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def index(self, record: Record) -> None:
        """Adds to runs.csv this run, and any other that it lacks."""
        index = self.folder / layout.INDEX_FILE
        with locked(self.folder / ".lock"):
            contents = index.read_bytes() if index.exists() else b""
            if contents and not index_file.can_be_added_to(contents):
                # An index that was edited, cut short or is of another version may hold user data.
                index.rename(index.with_name(f"runs.before-{record.row['run_id']}.csv"))
                contents = b""
            listed = {line.partition(b",")[0] for line in contents.splitlines()}
            rows = []
            for folder in run_folders(self.folder):
                if os.fsencode(folder.name) not in listed:
                    with suppress(UsageError):  # `spbench.load` reports a damaged run.
                        row = read_row(folder)
                        if row and str(row["run_id"]).encode() not in listed:
                            listed.add(str(row["run_id"]).encode())
                            rows.append(row)
            with replacing(index) as draft:
                draft.write_bytes(index_file.with_rows(contents, rows))
