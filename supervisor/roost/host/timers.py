"""Calls that are due later. With none set, a loop sleeps until something happens."""

from collections.abc import Callable
from time import monotonic


class Timers:
    def __init__(self) -> None:
        self._due: dict[Callable[[], object], float] = {}

    def __contains__(self, call: Callable[[], object]) -> bool:
        return call in self._due

    def within(self, seconds: float, call: Callable[[], object]) -> None:
        """Make `call` once, in `seconds` or as much sooner as was asked for before."""
        due = monotonic() + seconds
        if due < self._due.get(call, due + 1):
            self._due[call] = due

    def cancel(self, call: Callable[[], object]) -> None:
        self._due.pop(call, None)

    def run(self) -> float | None:
        """Make the calls that are due, and return how long the loop may sleep."""
        if not self._due:
            return None
        now = monotonic()
        if (wait := min(self._due.values()) - now) > 0:
            return wait
        for call in [call for call, due in self._due.items() if due <= now]:
            if self._due.pop(call, None) is not None:
                call()
        return max(0, min(self._due.values()) - monotonic()) if self._due else None
