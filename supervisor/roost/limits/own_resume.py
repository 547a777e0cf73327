"""Some CLIs take up a limited turn by themselves. They may, unless roost has other plans for the pane or its work."""

import time

from roost.panes.live import LiveLaunch
from roost.panes.snapshot import elapsed

RULE = "own_resume"
AGAIN = 2  # seconds between presses, as two in quick succession may mean something else


class ResumeCanceller:
    def __init__(self) -> None:
        self._pressed_at = 0.0

    async def step(self, live: LiveLaunch) -> float | None:
        """Returns the seconds after which to step again."""
        pane, own, turn = live.pane, live.vendor and live.vendor.own_resume, live.turn
        # Whatever has woken the agent, it would find the moved prompt unanswered, and do that work a second time.
        if turn and turn.unprompted and pane.row.moved_to and not turn.likely:
            return await live.keyboard.interrupt_once(turn)
        if not (own and RULE in live.host.terminal.matches and (pane.row.moved_to or pane.queue.next())):
            return None
        if elapsed(time.time(), self._pressed_at) >= AGAIN:
            self._pressed_at = time.time()
            await live.host.press(own.cancel, guard=RULE)
        return AGAIN
