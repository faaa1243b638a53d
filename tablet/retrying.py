"""Sending a request again after a failure that may pass."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from time import sleep
from typing import Any, TypeVar

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential_jitter

log = logging.getLogger(__name__)

BUSY_STATUSES = (408, 429, 500, 502, 503, 504)

T = TypeVar("T")


class TransientError(Exception):
    """A failure that is worth another attempt. `headers` are those of the server's reply, if there was one."""

    def __init__(self, problem: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(problem)
        self.retry_after = _seconds_until(headers.get("retry-after", "")) if headers else 0.0


@dataclass(frozen=True)
class Patience:
    """Waits double from `first_wait` seconds, last as long as the server asks, and never pass `longest_wait`."""

    attempts: int
    first_wait: float
    longest_wait: float
    quiet: bool = False
    """Waits are not logged."""

    def retry(self, request: Callable[..., T], *arguments: Any) -> T:
        """Call `request` until it neither raises a `TransientError` nor loses its connection.

        When the attempts run out, either failure is raised as a `TransientError`.
        """
        return Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(self.attempts),
            wait=self._wait,
            before_sleep=None if self.quiet else _announce,
            sleep=sleep,
            reraise=True,
        )(_attempt, request, *arguments)

    def _wait(self, state: RetryCallState) -> float:
        # The jitter keeps requests that failed together from coming back together.
        backoff = wait_exponential_jitter(multiplier=self.first_wait, jitter=1)
        return min(max(backoff(state), _failure(state).retry_after), self.longest_wait)


def _attempt(request: Callable[..., T], *arguments: Any) -> T:
    try:
        return request(*arguments)
    except httpx2.RequestError as error:
        raise TransientError(f"{type(error).__name__}: {error}".rstrip(":. ")) from error


def _announce(state: RetryCallState) -> None:
    log.warning("A request failed (%s); waiting %.0f s.", _failure(state), state.upcoming_sleep)


def _failure(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _seconds_until(retry_after: str) -> float:
    """The header is a number of seconds or a date. Anything else asks for no wait."""
    try:
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else float(int(retry_after))
    except (ValueError, OverflowError):
        return 0.0
