import time
from unittest.mock import Mock

import httpx2
import pytest

from tablet.retrying import Patience, TransientError

PATIENCE = Patience(attempts=5, first_wait=10, longest_wait=60)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr("tablet.retrying.sleep", waited.append)
    return waited


def test_waits_double_up_to_the_longest_and_the_last_failure_is_raised(waits):
    with pytest.raises(TransientError, match=r"^ReadTimeout$"):
        PATIENCE.retry(Mock(side_effect=[*[TransientError("busy")] * 4, httpx2.ReadTimeout("")]))
    assert waits == pytest.approx([10, 20, 40, 60], abs=1)


def test_another_error_is_not_retried(waits):
    with pytest.raises(KeyError):
        PATIENCE.retry(Mock(side_effect=KeyError))
    assert not waits


@pytest.mark.parametrize(
    ("header", "wait"),
    [
        ("30", 30),
        ("2", 10),
        ("600", 60),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 37),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 37),
        ("Sun Nov  6 08:49:37 1994", 37),
        ("Sun, 06 Nov 1994 07:00:00 GMT", 10),
        ("Sun, 06 Nov 99999 08:49:37 GMT", 10),
        ("nan", 10),
        ("", 10),
    ],
)
def test_retry_after_is_read_in_each_of_its_forms(header, wait, waits, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 784111740)  # 08:49:00 GMT on that day
    busy = TransientError("busy", httpx2.Headers({"Retry-After": header}))
    assert PATIENCE.retry(Mock(side_effect=[busy, "reply"])) == "reply"
    assert waits == pytest.approx([wait], abs=1)
