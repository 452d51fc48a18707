"""A user's table of events, turned into the plain form that the measured source reads."""

import hashlib
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spbench._model.observer import Observer
from spbench._model.warnings import RunWarning
from spbench._util import paths
from spbench._util.errors import SpbenchError, UsageError, describe
from spbench._util.files import replacing

_KEPT_S, _SLOW_BYTES = 86_400, 10_000_000


class PlainEvents(NamedTuple):
    path: str
    skipped_rows: int
    lateness_needed: int
    warnings: list[RunWarning]


def plain_events(file: Path, options: Mapping[str, str], observer: Observer) -> PlainEvents:
    """The plain form is kept until a day after its last use, so a file is converted only once."""
    folder = paths.cache() / "inputs" / "events"
    try:
        status = file.stat()
        code = [each.stat().st_mtime_ns for each in Path(__file__).parent.glob("*.py")]
        version = file, status.st_ino, status.st_size, status.st_ctime_ns, sorted(options.items())
        facts = folder / f"{hashlib.sha256(ascii((version, code)).encode()).hexdigest()[:24]}.json"
        plain = facts.with_suffix(".csv")
        if not (facts.exists() and plain.exists()):
            from spbench._inputs.events.conversion import convert

            folder.mkdir(parents=True, exist_ok=True)
            _remove_unused(folder)
            told = observer if status.st_size > _SLOW_BYTES else Observer()
            told.begin(f"Reading {file}")
            with replacing(facts) as facts_draft, replacing(plain) as draft:
                found = convert(file, options, draft, told)
                facts_draft.write_text(json.dumps(found))
            told.end("done")
        for each in (facts, plain):
            each.touch()
        skipped, lateness, warnings = json.loads(facts.read_bytes())
        return PlainEvents(str(plain), skipped, lateness, [RunWarning(*each) for each in warnings])
    except ValueError as error:
        raise UsageError(f"{file}, {error}.") from None
    except OSError as error:
        if error.filename == str(file):
            raise UsageError(f"cannot read {file}: {describe(error)}.") from None
        raise SpbenchError(
            f"cannot write {folder}: {describe(error)}. SPBENCH_CACHE chooses another place."
        ) from None


def _remove_unused(folder: Path) -> None:
    for each in folder.iterdir():
        with suppress(OSError):
            if each.stat().st_mtime < time.time() - _KEPT_S:
                each.unlink()
