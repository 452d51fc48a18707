"""Reading runs back from their folders."""

import csv
import json
import os
from pathlib import Path

from spbench._errors import UsageError, describe
from spbench._results.schema import (
    FORMAT,
    INTEGER,
    RUN_COLUMNS,
    RUN_FILE,
    TRACE_COLUMNS,
    TRACE_FILE,
    Row,
)


class DamagedRunError(UsageError):
    """The other runs can still be read."""


def run_folders(results: Path) -> list[Path]:
    """Oldest first. Hidden folders are runs that are still being written."""
    with os.scandir(results) as entries:
        names = [each.name for each in entries if each.is_dir() and not each.name.startswith(".")]
    return [results / name for name in sorted(names)]


def read_row(folder: Path) -> Row | None:
    """None for a folder that is not a run. `run_dir` is where the folder is now."""
    file = folder / RUN_FILE
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            raise UsageError(
                f"{file} has format {stored['format']}, and this spbench reads up to format "
                f"{FORMAT}. Upgrade spbench."
            )
        summary = stored["summary"]
        row: Row = dict.fromkeys(RUN_COLUMNS) | summary | {"run_dir": str(folder)}
        if not (row["run_id"] and row["status"]):
            raise KeyError("run_id")
    except UsageError:
        raise
    except FileNotFoundError:
        if (folder / TRACE_FILE).exists():
            raise DamagedRunError(f"{file} is missing.") from None
        return None
    except OSError as error:
        raise DamagedRunError(f"{file} cannot be read: {describe(error)}.") from None
    except ValueError as error:
        raise DamagedRunError(f"{file} is damaged, and is not JSON: {error}.") from None
    except (KeyError, TypeError):
        raise DamagedRunError(f"{file} is damaged: it lacks a run's format or summary.") from None
    return row


def read_trace(folder: Path) -> list[Row]:
    """Strictly, since pandas would fill a line that was cut short with empty values."""
    file = folder / TRACE_FILE
    number = 1
    try:
        with file.open(encoding="utf-8-sig", newline="") as text:
            lines = csv.reader(text)
            header = next(lines, [])
            if missing := [name for name in TRACE_COLUMNS if name not in header]:
                raise ValueError(
                    f"the header must come first, in lower case and with only commas between its "
                    f"names, and {missing[0]} is not there. A spreadsheet may have saved the file"
                )
            rows = []
            for cells in filter(any, lines):
                number = lines.line_num
                if len(cells) != len(header):
                    raise ValueError(f"it has {len(cells)} values, not {len(header)}")
                given = dict(zip(header, cells, strict=True))
                rows.append(
                    {name: _cell(given[name], kind) for name, kind in TRACE_COLUMNS.items()}
                )
    except OSError as error:
        raise UsageError(f"cannot read {file}: {describe(error)}.") from None
    except (ValueError, csv.Error) as error:
        raise UsageError(f"{file} is not as spbench wrote it. Line {number}: {error}.") from None
    return rows


def _cell(text: str, kind: str) -> float | None:
    if not text:
        return None
    return int(text) if kind == INTEGER else float(text)
