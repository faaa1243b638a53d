"""Requests sent as Wikimedia asks: identified, one at a time, spaced out, and held back whenever the server says."""

import time
from collections.abc import Mapping
from typing import NamedTuple

import httpx2
from filelock import FileLock

from tablet import __version__
from tablet.errors import TabletError
from tablet.retrying import BUSY_STATUSES, Patience, TransientError
from tablet.system import cache_folder
from tablet.wikipedia.settings import Recovery

MAX_BYTES = 32 * 2**20
PATIENCE = Patience(attempts=8, first_wait=5, longest_wait=3600)
_SLOW_REQUEST = 1.0
_REST_AFTER_SLOW_REQUEST = 5.0
# The API reports these with HTTP 200, and names them in a header.
_BUSY_ERRORS = ("maxlag", "ratelimited", "concurrency-limit", "readonly", "internal_api_error")


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes | None
    """None if it is longer than `MAX_BYTES`."""


class Session:
    """Follows no redirect: the caller decides which hosts may be asked."""

    def __init__(self, settings: Recovery) -> None:
        self._settings = settings
        self._http = httpx2.Client(timeout=60)
        # Builds that share a cache take turns, so together they still send one request at a time.
        self._turn = FileLock(cache_folder("wikipedia") / "requests.lock")

    def close(self) -> None:
        self._http.close()

    def get(self, url: str, params: Mapping[str, str] | None = None) -> Reply:
        with self._turn:
            try:
                return PATIENCE.retry(self._unless_busy, url, params)
            except TransientError as error:
                raise _outage(url, error) from error

    def _unless_busy(self, url: str, params: Mapping[str, str] | None) -> Reply:
        reply = self._paced(url, params)
        code = reply.headers.get("mediawiki-api-error", "")
        if reply.status not in BUSY_STATUSES and not code.startswith(_BUSY_ERRORS):
            return reply
        busy = TransientError(code or f"HTTP {reply.status}", reply.headers)
        # To come back sooner than asked would be impolite, so a longer wait ends the run.
        raise busy if busy.retry_after <= PATIENCE.longest_wait else _outage(url, busy)

    def _paced(self, url: str, params: Mapping[str, str] | None) -> Reply:
        agent = f"tablet-bot/{__version__} ({self._settings.identity()}) httpx2/{httpx2.__version__}"
        started = time.monotonic()
        with self._http.stream("GET", url, params=params, headers={"User-Agent": agent}) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    break
        took = time.monotonic() - started
        strained = took > _SLOW_REQUEST and self._settings.is_wikimedia
        time.sleep(max(60 / self._settings.requests_per_minute - took, _REST_AFTER_SLOW_REQUEST if strained else 0))
        return Reply(response.status_code, response.headers, bytes(body) if len(body) <= MAX_BYTES else None)


def _outage(url: str, error: TransientError) -> TabletError:
    return TabletError(f"{httpx2.URL(url).host} is not answering ({error}). Run again later: what was fetched is kept.")
