"""HTTP downloads that resume where they were interrupted."""

from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry

CONNECTIONS = 6
_TIMEOUT_S = 30
_TRIES_WITHOUT_PROGRESS = 3


class Transfers:
    """Several threads may download at once. After `close`, they write nothing more."""

    def __init__(self) -> None:
        self.received_bytes = 0
        self._closed = False
        self._session = requests.Session()
        busy = Retry(3, status_forcelist=(429, 502, 503), backoff_factor=0.3, raise_on_status=False)
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=busy))

    def close(self) -> None:
        self._closed = True
        self._session.close()

    def complete(self, url: str, draft: Path) -> None:
        """Appends to `draft` the bytes that it lacks. Raises OSError."""
        furthest, tries_left = _size(draft), _TRIES_WITHOUT_PROGRESS
        while True:
            try:
                return self._append(url, draft)
            except requests.exceptions.ChunkedEncodingError:  # The body was cut short.
                tries_left = _TRIES_WITHOUT_PROGRESS if _size(draft) > furthest else tries_left - 1
                furthest = max(furthest, _size(draft))
                if not tries_left:
                    raise

    def _append(self, url: str, draft: Path) -> None:
        headers = {"Accept-Encoding": "identity"}  # A range must not count compressed bytes.
        if start := _size(draft):
            headers["Range"] = f"bytes={start}-"
        with self._session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_S) as reply:
            if start and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # The server has no more bytes. The hash will tell if the file is whole.
            reply.raise_for_status()
            self._check_open()
            mode = "ab" if reply.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
            with draft.open(mode, 0) as file:
                for chunk in reply.iter_content(16384):
                    self._check_open()
                    file.write(chunk)
                    self.received_bytes += len(chunk)

    def _check_open(self) -> None:
        if self._closed:
            raise InterruptedError


def _size(draft: Path) -> int:
    return draft.stat().st_size if draft.exists() else 0
