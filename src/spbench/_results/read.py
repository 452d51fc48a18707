"""Reading runs back from their folders."""

import json
import os
from pathlib import Path

from spbench._errors import UsageError, describe
from spbench._results.schema import FORMAT, RUN_COLUMNS, RUN_FILE, TRACE_FILE, Row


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
        row = dict.fromkeys(RUN_COLUMNS) | summary | {"run_dir": str(folder)}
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
    except (ValueError, KeyError, TypeError):
        raise DamagedRunError(f"{file} is damaged: it is not a run's JSON record.") from None
    return row
