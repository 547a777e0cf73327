"""Cutting a blocking call short, when its time is up or a signal comes."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(BaseException):
    """Not an `Exception`, so that nothing on the way retries the call."""

    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)
        self.late = number == signal.SIGALRM


class Deadline:
    """While this lives, signals act only inside `within`; elsewhere they wait for the next such block."""

    def __init__(self) -> None:
        self._armed = False
        self._pending: int | None = None
        for number in (*SIGNALS, signal.SIGALRM):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._hear)

    @contextmanager
    def within(self, seconds: float | None, *, cancellable: bool = True) -> Iterator[None]:
        """Raises `Stopped`, at most once."""
        self._cancellable = cancellable
        try:
            self._armed = True
            if self._pending:
                self._hear(self._pending)
            signal.setitimer(signal.ITIMER_REAL, 0 if seconds is None else max(seconds, 1e-3))
            yield
        finally:
            self._armed = False
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _hear(self, number: int, _frame: object = None) -> None:
        if self._armed and (self._cancellable or number == signal.SIGALRM):
            self._armed = False
            raise Stopped(number)
        if number != signal.SIGALRM:
            self._pending = number
