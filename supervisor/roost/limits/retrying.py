"""Showing that a CLI is trying a refused call again by itself."""

import re
import time

from roost import shapes
from roost.host.messages import Terminal
from roost.limits import rate_limits
from roost.panes.pane_state import PaneState
from roost.records.rows import Turn
from roost.vendor.resets import reset_time

LONG = 300  # seconds; a CLI that waits longer has met its account's limit


class RetryWatch:
    def __init__(self, pane: PaneState) -> None:
        self.pane = pane
        self._relayed: shapes.Retrying | None = None  # as a gateway has seen it
        self._met = False  # the wait after this attempt is on record as a limit

    def saw_call(self, status: int) -> None:
        earlier, passing = self._relayed["attempts"] if self._relayed else 0, status in (408, 429) or status >= 500
        self._relayed = shapes.Retrying(status=status, attempts=earlier + 1) if passing else None

    def show(self, turn: Turn | None, terminal: Terminal) -> None:
        if turn is None:
            self._relayed = None
        drawn = terminal.matches.get("retrying") if turn else None
        retrying = self._relayed or (retries_in(drawn.text) if drawn else None)
        if retrying != self.pane.row.retrying:
            self.pane.amend_or_defer("pane.retrying", {"retrying": retrying}, retrying=retrying)
            self._met = False
        # The time may be drawn a moment after the attempt.
        if drawn and not (self._met or self._relayed) and (until := long_wait_in(drawn.text, time.time())):
            rate_limits.meet(self.pane, "The CLI is waiting to try a refused call again.", until)
            self._met = True


def long_wait_in(text: str, now: float) -> float | None:
    """When it ends, from the text of a vendor's `retrying` rule."""
    until = reset_time(f"retry {text}", now)
    return until if until and until - now > LONG else None


def retries_in(text: str) -> shapes.Retrying | None:
    """From the text of a vendor's `retrying` rule, whose last number is the attempt."""
    status, numbers = re.search(r"\b[45]\d\d\b", text), re.findall(r"\d{1,6}", text)
    return shapes.Retrying(status=int(status[0]) if status else None, attempts=int(numbers[-1])) if numbers else None
