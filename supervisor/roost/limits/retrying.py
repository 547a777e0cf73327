"""Showing that a CLI is trying a refused call again by itself."""

import re

from roost import shapes
from roost.host.messages import Terminal
from roost.panes.pane_state import PaneState
from roost.records.rows import Turn


class RetryWatch:
    def __init__(self, pane: PaneState) -> None:
        self.pane = pane
        self._relayed: shapes.Retrying | None = None  # as a gateway has seen it

    def saw_call(self, status: int) -> None:
        earlier, passing = self._relayed["attempts"] if self._relayed else 0, status in (408, 429) or status >= 500
        self._relayed = shapes.Retrying(status=status, attempts=earlier + 1) if passing else None

    def show(self, turn: Turn | None, terminal: Terminal) -> None:
        if turn is None:
            self._relayed = None
        drawn = terminal.matches.get("retrying") if turn else None
        retrying = self._relayed or (retries_in(drawn.text) if drawn else None)
        if retrying != self.pane.row.retrying:
            self.pane.insist("pane.retrying", {"retrying": retrying}, retrying=retrying)


def retries_in(text: str) -> shapes.Retrying | None:
    """From the text of a vendor's `retrying` rule, whose last number is the attempt."""
    status, numbers = re.search(r"\b[45]\d\d\b", text), re.findall(r"\d{1,6}", text)
    return shapes.Retrying(status=int(status[0]) if status else None, attempts=int(numbers[-1])) if numbers else None
