"""Hashes of an input's files, each of which is read again only if its signature has changed."""

import hashlib
import os
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from spbench._model.observer import Observer
from spbench._util import paths
from spbench._util.files import is_draft, replacing

UNREADABLE = b""  # This is the hash of a file that cannot be read.
_CACHED_FROM_BYTES = 1 << 20  # A smaller input is quick enough to read in each command.
_ANNOUNCED_FROM_BYTES = 200 << 20


class Signature(NamedTuple):
    """What any write to a file changes. No program can set the ctime back."""

    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    in_linked_folder: bool

    def is_settled(self) -> bool:
        """Whether the file system's clock has moved on, so that a new write gets another ctime."""
        tick_ns = 20_000_000 if self.ctime_ns % 10**9 else 2 * 10**9
        return abs(time.time_ns() - self.ctime_ns) > tick_ns


# The keys are paths relative to the input. An input that is one file has the key ".".
Signatures = dict[str, Signature]
Hashes = dict[str, bytes]


def signatures_of(root: Path, ignored: Collection[str]) -> Signatures:
    """The regular files at or below `root`, but for drafts and the real paths in `ignored`."""
    found: Signatures = {}
    top = os.path.realpath(root)

    def add(path: str, name: str, linked: bool, above: tuple[str, ...]) -> None:
        """`above` has the real path of each folder on the way from the root."""
        try:  # Paths are strings here, since a Path would cost more than the call of stat.
            status = os.stat(path)  # noqa: PTH116
            if stat.S_ISREG(status.st_mode):
                found[name] = Signature(
                    status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, linked
                )
            elif stat.S_ISDIR(status.st_mode) and (real := os.path.realpath(path)) not in above:
                prefix, way = f"{name}/" if above else "", (*above, real)
                for each in os.listdir(real):  # noqa: PTH208
                    if (inner := f"{real}/{each}") not in ignored and not is_draft(each):
                        add(inner, prefix + each, linked or real != path, way)
        except OSError:
            pass  # What cannot be reached is missing, for the application too.

    add(top, ".", False, ())
    return found


def hashes_folder() -> Path:
    return paths.cache() / "inputs" / ".hashes"


def _sha256(file: Path) -> bytes:
    # A pipe that has just taken the file's place is neither waited for nor read.
    with (
        suppress(OSError),
        open(file, "rb", opener=lambda x, flags: os.open(x, flags | os.O_NONBLOCK)) as opened,
    ):
        if stat.S_ISREG(os.fstat(opened.fileno()).st_mode):
            return hashlib.file_digest(opened, "sha256").digest()
    return UNREADABLE


class FileHashes:
    """The hashes of one input. Those of a large input are kept on disk for later commands."""

    def __init__(self, root: Path) -> None:
        self._root = root
        name = hashlib.sha256(os.fsencode(os.path.realpath(root))).hexdigest()[:32]
        self._file = hashes_folder() / name
        self._known: dict[tuple[str, Signature], bytes] = {}
        self._last: tuple[Signatures, Hashes] | None = None
        with suppress(OSError, msgspec.DecodeError):
            shape = list[tuple[bytes, Signature, bytes]]
            stored = msgspec.msgpack.decode(self._file.read_bytes(), type=shape)
            self._known = {(os.fsdecode(x), signature): digest for x, signature, digest in stored}

    def of(self, signatures: Signatures, observer: Observer) -> Hashes:
        if self._last and self._last[0] == signatures:
            return self._last[1]
        known = {each: self._known[each] for each in signatures.items() if each in self._known}
        hashes = {name: digest for (name, _), digest in known.items()}
        unknown = [each for each in signatures.items() if each not in known]
        size = sum(signature.size for _, signature in unknown)
        if size >= _ANNOUNCED_FROM_BYTES:
            observer.begin(f"Hashing {self._root}")
        for name, signature in unknown:
            settled = signature.is_settled()
            hashes[name] = _sha256(self._root / name)
            if settled and hashes[name] != UNREADABLE:
                known[name, signature] = hashes[name]
        if size >= _ANNOUNCED_FROM_BYTES:
            observer.end(f"{size / 1e6:,.1f} MB")
        self._last = (signatures, hashes) if len(known) == len(signatures) else None
        if known != self._known:
            self._known = known
            self._save()
        return hashes

    def _save(self) -> None:
        if sum(signature.size for _, signature in self._known) < _CACHED_FROM_BYTES:
            return
        stored = [(os.fsencode(name), x, digest) for (name, x), digest in self._known.items()]
        with suppress(OSError):  # Without the cache, the next command reads the input again.
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._file) as draft:
                draft.write_bytes(msgspec.msgpack.encode(stored))
