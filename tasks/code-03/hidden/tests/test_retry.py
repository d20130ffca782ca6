import pytest

from net.retry import retry


class Script:
    """A callable that raises or returns each of its outcomes in turn."""

    def __init__(self, *outcomes):
        self.outcomes = outcomes
        self.calls = 0

    def __call__(self):
        self.calls += 1
        outcome = self.outcomes[self.calls - 1]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def test_returns_first_success():
    func, pauses = Script("first", "second"), []
    assert retry(func, sleep=pauses.append) == "first"
    assert func.calls == 1
    assert pauses == []


def test_retries_then_succeeds():
    func, pauses = Script(ConnectionError(), ConnectionResetError(), "ok"), []
    assert retry(func, sleep=pauses.append) == "ok"
    assert func.calls == 3
    assert pauses == [0.5, 1.0]

    func, pauses = Script(TimeoutError(), "ok"), []
    assert retry(func, retry_on=(KeyError, TimeoutError), sleep=pauses.append) == "ok"
    assert pauses == [0.5]


def test_raises_after_the_last_attempt():
    last = ConnectionError("third")
    func, pauses = Script(ConnectionError("first"), ConnectionError("second"), last), []
    with pytest.raises(ConnectionError) as caught:
        retry(func, sleep=pauses.append)
    assert caught.value is last
    assert func.calls == 3
    assert pauses == [0.5, 1.0]

    func, pauses = Script(ConnectionError(), "too late"), []
    with pytest.raises(ConnectionError):
        retry(func, attempts=1, sleep=pauses.append)
    assert pauses == []


def test_does_not_retry_other_errors():
    func, pauses = Script(ValueError("bad input"), "ok"), []
    with pytest.raises(ValueError, match="bad input"):
        retry(func, sleep=pauses.append)
    assert func.calls == 1
    assert pauses == []

    func, pauses = Script(ConnectionError(), "ok"), []
    with pytest.raises(ConnectionError):
        retry(func, retry_on=(TimeoutError,), sleep=pauses.append)
    assert pauses == []


def test_delay_is_capped():
    func, pauses = Script(*[ConnectionError()] * 7, "ok"), []
    assert retry(func, attempts=8, sleep=pauses.append) == "ok"
    assert pauses == [0.5, 1.0, 2.0, 4.0, 8.0, 8.0, 8.0]

    func, pauses = Script(ConnectionError(), ConnectionError(), "ok"), []
    assert retry(func, base_delay=5, max_delay=3, sleep=pauses.append) == "ok"
    assert pauses == [3, 3]
