"""Deciding when and how a turn has ended, where its store leaves that to the screen."""

from roost import shapes
from roost.host.messages import Terminal
from roost.panes.snapshot import elapsed
from roost.records import subagents
from roost.records.rows import Turn
from roost.vendor import Vendor

LAST_RESORT = 30  # seconds of idleness that end a turn whose end the store should have had
UNSEEN_START = 5  # how many times longer to wait on a turn during which the CLI never looked busy
FOLLOW_UP = 2  # seconds that a CLI gets to take up what its last subagent found
LINGER = 1  # seconds of work after a reply, as for a user's hook, from which another reply may yet be stored
LOOK_AGAIN = 2  # seconds; a subagent's own file may appear after the record that names it


def ends_in(turn: Turn, terminal: Terminal, vendor: Vendor, now: float, stored_at: float = 0) -> float | None:
    """Seconds until an idle CLI proves that its open turn is over; None while it is not idle.

    `stored_at` is when its store last grew, as a brief follow-up to a subagent may never show on the screen.
    """
    if subagents.in_background(turn):
        return LOOK_AGAIN
    idle = terminal.matches.get("idle")
    if idle is None:
        return None
    if subagents.unheard(turn):
        return max(0.0, FOLLOW_UP - elapsed(now, max(idle.since, turn.ended_at or 0)))
    came_back = idle.since > terminal.entered_at  # or else the screen may only be lagging behind the store
    if turn.likely and came_back and idle.since - (turn.ended_at or idle.since) < LINGER:
        return 0
    patience = vendor.settle
    if vendor.stores_ends and not turn.likely and "returned" not in terminal.matches:
        patience = LAST_RESORT
    elif not (turn.likely or came_back):
        patience *= UNSEEN_START
    return max(0.0, patience - elapsed(now, max(idle.since, terminal.entered_at, turn.started_at, stored_at)))


def ending(turn: Turn, terminal: Terminal, interrupted_at: float = 0) -> tuple[shapes.Outcome, str | None]:
    """How the screen says that a turn ended, and its words on a failure. It need not show roost's own interrupt."""
    if failed := terminal.matches.get("failed"):
        return "failed", failed.text
    whole = turn.reply and "finished" in terminal.matches and interrupted_at <= terminal.entered_at
    return "completed" if whole else "interrupted", None
