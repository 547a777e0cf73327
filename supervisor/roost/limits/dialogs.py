"""Closing the dialogs that a CLI opens at a limit, which would keep its pane from the next prompt."""

import time
from contextlib import suppress

from roost.errors import Conflict
from roost.panes.live import LiveLaunch
from roost.panes.questions.open_questions import STEADY
from roost.panes.snapshot import elapsed
from roost.records import turns
from roost.records.rows import Turn
from roost.vendor import Given
from roost.vendor.resets import reset_time

PROMPTLY = 5  # seconds within which a command opens its dialog
LOOK = 0.2  # seconds; the record of a turn may follow its dialog


def is_called_up(since: float, entered_at: float, last: Turn | None) -> bool:
    """Whether a dialog answers a command: it follows an Enter that was pressed between turns and began none."""
    between = last is None or (last.outcome is not None and (last.ended_at or 0) < entered_at - 1)
    return between and 0 <= since - entered_at < PROMPTLY


class DialogCloser:
    def __init__(self) -> None:
        self._tried: str | None = None  # a dialog that stays in spite of its keys is left to the user

    async def step(self, live: LiveLaunch) -> float | None:
        """Returns the seconds after which to step again."""
        found, pane, now = live.questions.open, live.pane, time.time()
        if not (found and (dialog := found.dialog) and dialog.ask.at_limit) or found.shape["id"] == self._tried:
            return None
        if (left := STEADY - elapsed(now, dialog.since)) > 0:
            return left
        if is_called_up(dialog.since, live.host.terminal.entered_at, turns.last(pane.db, pane.id)):
            return LOOK if elapsed(now, dialog.since) < PROMPTLY else None
        if (turn := live.turn) and (resets_at := reset_time(dialog.shown, dialog.since)):
            pane.db.update(turn, resets_at=resets_at)  # what the CLI then stores may not say
        self._tried = found.shape["id"]
        with suppress(Conflict):
            await live.questions.answer(found, Given(False), "policy")
        return 0
