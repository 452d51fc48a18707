"""Fetches pinned files, from GitHub or from SPBENCH_INPUT_MIRROR, and verifies them."""

import hashlib
import math
import multiprocessing
import os
import shutil
import tarfile
from contextlib import closing, suppress
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from spbench._inputs.manifest import Download
from spbench._inputs.transfer import CONNECTIONS, Transfers, cause_of
from spbench._model.observer import Observer
from spbench._util import paths
from spbench._util.errors import UsageError

_HOME = "https://raw.githubusercontent.com"


def _origin(download: Download) -> str:
    return f"{_HOME}/{download.repository}/{download.commit}"


def _address(download: Download, name: str) -> str | Path:
    path = f"{download.folder}/{name}"
    if not (mirror := os.environ.get("SPBENCH_INPUT_MIRROR")):
        return f"{_origin(download)}/{quote(path)}"
    inside = f"{download.repository}/{path}"
    if mirror.startswith(("http://", "https://")):
        return f"{mirror.rstrip('/')}/{quote(inside)}"
    return Path(unquote(urlsplit(mirror).path) if mirror.startswith("file:") else mirror) / inside


def _sha256(path: Path) -> str | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _fetch_file(address: str | Path, target: Path, sha256: str, transfers: Transfers) -> None:
    """A partial download stays in a draft file, from which the next try continues."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.part")
    # An earlier try's draft may be what is damaged, so a resumed file gets a second try.
    for _ in range(2 if draft.exists() else 1):
        try:
            if isinstance(address, Path):
                shutil.copyfile(address, draft)
            else:
                transfers.complete(address, draft)
        except OSError as error:  # The errors of `requests` are OSErrors too.
            if error.filename == str(draft) or (error.errno and not error.filename):
                raise  # The local disk is at fault.
            raise UsageError(
                f"cannot fetch {address}: {cause_of(error)}. The same command goes on from what "
                "has arrived. SPBENCH_INPUT_MIRROR names a folder or URL to fetch from, and "
                "`-input test` needs no download."
            ) from None
        if (found := _sha256(draft)) == sha256:
            draft.replace(target)
            return
        draft.unlink()
    raise UsageError(
        f"{address} is damaged or is another file: its SHA-256 is {found}, not {sha256}. It was "
        "not kept."
    )


def _fetch_member(download: Download, folder: Path, transfers: Transfers, name: str) -> None:
    target, sha256 = folder / name, download.files()[name]
    if not download.archive_sha256 or os.environ.get("SPBENCH_INPUT_MIRROR"):
        _fetch_file(_address(download, name), target, sha256, transfers)
        return
    address = f"{_origin(download)}/{download.folder}.tar.gz"
    archive, unpacked = (target.with_name(f"{target.name}.{x}") for x in ("tar.gz", "unpacked"))
    _fetch_file(address, archive, download.archive_sha256, transfers)
    try:
        with tarfile.open(archive) as packed:
            member = next((x for x in packed if f"/{x.name}".endswith(f"/{name}")), None)
            if not member or not (file := packed.extractfile(member)):
                raise UsageError(f"{address} does not hold {name}.")
            unpacked.write_bytes(file.read())
        _fetch_file(unpacked, target, sha256, transfers)
    finally:
        archive.unlink()
        unpacked.unlink(missing_ok=True)


def fetch(download: Download, observer: Observer, force: bool = False) -> Path:
    """Returns the folder of the download's verified files. The caller holds the inputs' lock."""
    folder = paths.cache() / "inputs" / "downloads" / download.repository / download.folder
    files = download.files()
    missing = [name for name in files if force or _sha256(folder / name) != files[name]]
    if not missing:
        return folder

    observer.begin(f"Fetching {download.title} ({download.licence}. {download.credit})")
    expected_bytes = download.bytes * len(missing) / len(files)
    # Unlike an executor, this pool does not wait for a stalled connection after Ctrl-C.
    with ThreadPool(CONNECTIONS) as pool, closing(Transfers()) as transfers:
        results = pool.imap_unordered(partial(_fetch_member, download, folder, transfers), missing)
        done, was_waiting = 0, False
        while done < len(missing):
            with suppress(multiprocessing.TimeoutError):
                results.next(timeout=0.1)
                done += 1
            share = max(done / len(missing), min(transfers.received_bytes / expected_bytes, 1))
            wait_s = math.ceil(transfers.waiting_s())
            if wait_s and not was_waiting:
                observer.notice(
                    f"The server limits requests. Waiting {wait_s} s, and then going on."
                )
            was_waiting = bool(wait_s)
            waiting = f", waiting {wait_s} s for the server" * was_waiting
            observer.advance(share, f"{done:,} of {len(missing):,} files{waiting}")
    observer.end("SHA-256 verified")
    return folder
