"""CSV files of results: safe to open in a spreadsheet, and read after one has saved them."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from spbench._model.columns import RUN_COLUMNS, STATUSES, Row
from spbench._util.errors import UsageError, describe
from spbench._util.spreadsheets import as_text


def to_csv(columns: Iterable[str], rows: Iterable[Row], header: bool = True) -> bytes:
    names, text = list(columns), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([names] if header else [])
    for row in rows:
        cells = (row.get(name) for name in names)
        writer.writerow(as_text(x) if isinstance(x, str) else x for x in cells)
    return text.getvalue().encode(errors="backslashreplace")  # A path need not be UTF-8.


def read_csv(
    file: Path, columns: Mapping[str, str], required: Collection[str], with_notes: bool = False
) -> list[Row]:
    """The file's rows. Columns that it lacks are empty, and those not in `columns` are skipped."""
    from spbench._results.saved_tables import read_rows

    try:
        return read_rows(file, columns, required, with_notes)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {describe(error)}.") from None
    except UnicodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except ValueError as error:
        cause = str(error)[:1].upper() + str(error)[1:]
        raise UsageError(f"{file} cannot be read as results. {cause}.") from None


def read_runs_csv(file: Path) -> list[Row]:
    rows = read_csv(file, RUN_COLUMNS, ("run_id", "status", "benchmark"), with_notes=True)
    for row in rows:
        row["status"] = status = row["status"].strip().lower()
        if status not in STATUSES:
            raise UsageError(f"{file}: the run {row['run_id']} has no such status: {status}.")
        row |= {name: row[name] or "" for name in ("warnings", "params")}
        if (beside := file.absolute().parent / row["run_id"]).is_dir():
            row["run_dir"] = str(beside)
        for name, digits in (("digest", 16), ("machine_id", 12)):
            if row[name] and not re.fullmatch(f"[0-9a-f]{{{digits}}}", row[name]):
                warnings.warn(
                    f"{file}: the {name} {row[name]} is not {digits} hex digits. A spreadsheet may "
                    "have taken it for a number: import that column as text.",
                    stacklevel=2,
                )
    return rows
