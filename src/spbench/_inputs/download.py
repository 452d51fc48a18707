"""Fetching a pinned file, from its home or from SPBENCH_INPUT_MIRROR, and verifying it."""

import os
import shutil
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import pooch

from spbench import _paths
from spbench._errors import UsageError
from spbench._events import Observer
from spbench._inputs.manifest import Download


class _Progress:
    """The progress bar that pooch expects."""

    def __init__(self, observer: Observer, size: int) -> None:
        self.total = self._size = size
        self._observer = observer
        self._done = 0

    def update(self, count: int) -> None:
        self._done = min(self._done + count, self._size)
        self._observer.advance(self._done / self._size, f"{self._done / 1e6:.1f} MB")

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        """The caller ends the task, once the file is verified."""


def _address(download: Download) -> str | Path:
    mirror = os.environ.get("SPBENCH_INPUT_MIRROR")
    if not mirror:
        return download.url
    inside = f"{download.repository}/{download.path}"
    if mirror.startswith(("http://", "https://")):
        return f"{mirror.rstrip('/')}/{quote(inside)}"
    return Path(unquote(urlsplit(mirror).path) if mirror.startswith("file:") else mirror) / inside


def fetch(download: Download, observer: Observer, force: bool = False) -> Path:
    """The file, with the right hash. The caller holds the inputs' lock."""
    target = _paths.cache() / "inputs" / "downloads" / download.repository / download.path
    if not force and target.exists() and pooch.file_hash(str(target)) == download.sha256:
        return target

    address = _address(download)
    observer.begin(f"Fetching {download.title} ({download.licence}. {download.credit})")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.part")
    try:
        if isinstance(address, Path):
            shutil.copyfile(address, draft)
        else:
            progress = _Progress(observer, download.bytes)
            pooch.HTTPDownloader(progress, chunk_size=65536, timeout=30)(address, str(draft), None)
        if (found := pooch.file_hash(str(draft))) != download.sha256:
            raise UsageError(
                f"{address} is damaged or is another file: its SHA-256 is {found}, not "
                f"{download.sha256}. It was not kept."
            )
        draft.replace(target)
    except OSError as error:  # the errors of `requests` are among these
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP status {status}" if status else error.strerror or "the connection failed"
        raise UsageError(
            f"cannot fetch {address}: {cause}. SPBENCH_INPUT_MIRROR names a folder or URL to "
            "fetch from, and `-input test` needs no download."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
    observer.end("SHA-256 verified")
    return target
