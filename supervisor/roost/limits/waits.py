"""A queue that waits for its account's limit: what is held, what is tried anyway, and when it goes on."""

import time

from roost.limits import accounts, failures, queries, rate_limits
from roost.panes.features import Front
from roost.panes.pane_state import PaneState
from roost.records.rows import PaneRow, Prompt
from roost.text import moment

APART = 3  # seconds between the starts of the panes that waited for one limit
LOOK = 5  # seconds; timers stand still while a laptop sleeps, so a long wait reads the clock this often


def waits(row: PaneRow) -> bool:
    return row.hold is not None and row.hold["kind"] == "limit"


def is_tried_at_once(on_limit: str | None, first: Prompt, fresh: Prompt) -> bool:
    """Whether a prompt that was sent in spite of a limit goes ahead of those that wait.

    It does not come between a limited turn and the rest of it, nor stay behind when the work moves.
    """
    if fresh.urgent or on_limit in (None, accounts.PAUSE):
        return True
    return on_limit == accounts.CONTINUE and not first.tries


def front(pane: PaneState, prompt: Prompt) -> Front:
    row, limit = pane.row, rate_limits.of(pane)
    if row.owner and row.on_limit is None:  # a run waits only if it was told to
        return Front(prompt)
    if time.time() >= limit.until:
        return Front(prompt, "limit", "The limit has passed; it starts soon.") if waits(row) else Front(prompt)
    if (fresh := queries.sent_since_refusal(pane.db, pane.id)) and is_tried_at_once(row.on_limit, prompt, fresh):
        return failures.holding(pane, fresh) or Front(fresh)
    whose = accounts.MoveTarget(limit.vendor, limit.account)
    ends = "resets" if limit.resets_at == limit.until else "is tried again"
    return Front(prompt, "limit", f"The limit of {whose} {ends} at {moment(limit.until)}.")


def step(pane: PaneState) -> float | None:
    """Returns the seconds after which to step again even if nothing happens."""
    row, limit, now = pane.row, rate_limits.of(pane), time.time()
    if (shown := limit.until if now < limit.until else None) != row.limited_until:
        pane.amend_or_defer("pane.limited", {"until": shown}, limited_until=shown)
    if now < limit.until:
        return min(limit.until - now, LOOK)
    if waits(row):
        if 0 < limit.gate - now <= APART:
            return limit.gate - now
        queries.save(pane.db, limit, gate=now + APART)
        pane.amend("pane.hold", {"hold": None}, hold=None)
    return None
