"""How long to wait for a forge that does not answer, and when to give up."""

import time
from collections import Counter
from collections.abc import Callable

from roost.forge.services.service import RateLimited, Unreachable

TRIES = 10
LONGEST_WAIT = 900  # seconds


class Backoff:
    """Each key has its own count of failures. The wait begins as `interval`, and doubles."""

    def __init__(self, interval: Callable[[], float]) -> None:
        self._interval, self._failures = interval, Counter[int]()

    def after_failure(self, key: int, error: Unreachable | RateLimited) -> float | None:
        """The seconds until the next try; None if that was the last."""
        self._failures[key] += 1
        if self._failures[key] >= TRIES:
            self.reset(key)
            return None
        wait = min(self._interval() * 2.0 ** (self._failures[key] - 1), LONGEST_WAIT)
        return max(wait, error.until - time.time()) if isinstance(error, RateLimited) else wait

    def reset(self, key: int) -> None:
        del self._failures[key]


def will_try_again(error: Unreachable | RateLimited) -> str:
    return f"{error.message} roost will try again."
