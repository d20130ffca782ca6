"""Retry a call with exponential backoff."""

import time


def retry(
    func,
    attempts=3,
    base_delay=0.5,
    max_delay=8.0,
    retry_on=(ConnectionError,),
    sleep=time.sleep,
):
    """Call ``func`` until it succeeds, at most ``attempts`` times, and return its result."""
    for i in range(attempts):
        try:
            return func()
        except Exception:
            sleep(base_delay * 2**i)
    return None
