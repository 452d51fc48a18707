"""HTTP downloads that resume where they were interrupted, and wait out a rate limit."""

import threading
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import Retry
from requests.exceptions import ProxyError, SSLError
from urllib3.exceptions import InvalidHeader, NewConnectionError

CONNECTIONS = 6
_TIMEOUT_S = 30
_PAUSES_S = (
    0.25,
    1,
    2,
    4,
)  # A passing fault is tried again after each, or for as long as it gains.
_PASSING = (408, 500, 502, 503, 504)
_FIRST_WAIT_S, _LONGEST_WAIT_S, _MOST_WAITING_S = 2, 120, 3600


def _causes(error: BaseException) -> list[BaseException]:
    """The error, and then each that lies behind it."""
    behind = error.__cause__ or error.__context__
    return [error, *(_causes(behind) if behind else ())]


def cause_of(error: OSError) -> str:
    if (reply := getattr(error, "response", None)) is not None:
        return f"HTTP status {reply.status_code}" + ", a limit on requests" * _is_rate_limit(reply)
    if not isinstance(error, requests.RequestException):
        return error.strerror or str(error)
    first = _causes(error)[-1]
    detail = getattr(first, "strerror", None) or first
    if isinstance(error, SSLError):
        return f"TLS failed ({detail}). REQUESTS_CA_BUNDLE names other certificates to trust"
    return f"the {'proxy' if isinstance(error, ProxyError) else 'connection'} failed ({detail})"


def _is_rate_limit(reply: requests.Response) -> bool:
    told_to_wait = (
        "Retry-After" in reply.headers or reply.headers.get("X-RateLimit-Remaining") == "0"
    )
    return reply.status_code == 429 or (reply.status_code in (403, 503) and told_to_wait)


def _is_passing(error: requests.RequestException) -> bool:
    if error.response is not None:
        return error.response.status_code in _PASSING
    lasting = SSLError, ProxyError, NewConnectionError, ValueError
    return not any(isinstance(each, lasting) for each in _causes(error))


class Transfers:
    """Several threads may download at once. After `close`, they write nothing more."""

    def __init__(self) -> None:
        self.received_bytes = 0
        self._resume_at = 0.0
        self._closed = threading.Event()
        self._session = requests.Session()

    def close(self) -> None:
        self._closed.set()
        self._session.close()

    def waiting_s(self) -> float:
        """How much longer all downloads wait, since the server limits requests."""
        return max(self._resume_at - time.monotonic(), 0)

    def complete(self, url: str, draft: Path) -> None:
        """Appends to `draft` the bytes that it lacks. Raises OSError."""
        furthest, faults, waited_s = _size(draft), 0, 0.0
        while True:
            self._closed.wait(self.waiting_s())
            self._check_open()
            try:
                return self._append(url, draft)
            except requests.RequestException as error:
                if error.response is not None and _is_rate_limit(error.response):
                    wait_s = min(max(waited_s, _FIRST_WAIT_S), _LONGEST_WAIT_S)
                    with suppress(KeyError, InvalidHeader):
                        wait_s = (
                            Retry().parse_retry_after(error.response.headers["Retry-After"]) or 1
                        )
                    if (waited_s := waited_s + wait_s) > _MOST_WAITING_S:
                        raise
                    self._resume_at = max(self._resume_at, time.monotonic() + wait_s)
                    continue
                if _size(draft) > furthest:
                    furthest, faults = _size(draft), 0
                    continue
                if faults == len(_PAUSES_S) or not _is_passing(error):
                    raise
                self._closed.wait(_PAUSES_S[faults])
                faults += 1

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
        if self._closed.is_set():
            raise InterruptedError


def _size(draft: Path) -> int:
    return draft.stat().st_size if draft.exists() else 0
