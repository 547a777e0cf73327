"""What keeps a pane's queue from going on and needs the user: a budget, a failure, a limit, a draft or a doubt."""

import re
import time
from typing import NamedTuple

from roost import shapes
from roost.panes.pane_state import PaneState
from roost.panes.queue import accounts, limits, retries
from roost.panes.queue.budget import Meter
from roost.panes.snapshot import Snapshot
from roost.records import limits as waiting
from roost.records.rows import PaneRow, Prompt
from roost.text import moment

APART = 3  # seconds between the starts of the panes that waited for one limit
LOOK = 5  # seconds; timers stand still while a laptop sleeps, so a long wait reads the clock this often


class Front(NamedTuple):
    """The prompt that is next, and what holds it."""

    prompt: Prompt | None
    kind: shapes.HoldKind | None = None
    why: str | None = None


class Holds:
    def __init__(self, pane: PaneState, meter: Meter) -> None:
        self.pane, self.meter = pane, meter

    def front(self) -> Front:
        pane, row, prompt = self.pane, self.pane.row, self.pane.queue.next()
        if row.stopped:
            return Front(prompt, None, "It is being stopped.")
        if self.meter.overspent:
            return Front(prompt, "budget", self.meter.overspent)
        if prompt is None:
            return Front(None)
        if not prompt.urgent and (why := self._halted(row)):
            return Front(prompt, "failure", why)
        limit = limits.of(pane)
        if row.owner and row.on_limit is None:  # a run waits only if it was told to
            return Front(prompt)
        if time.time() >= limit.until:
            return Front(prompt, "limit", "The limit has passed; it starts soon.") if waits(row) else Front(prompt)
        if (fresh := waiting.sent_since_refusal(pane.db, pane.id)) and is_tried_at_once(row.on_limit, prompt, fresh):
            return Front(fresh) if fresh.urgent or not row.halted else Front(fresh, "failure", row.halted)
        whose = accounts.Target(limit.vendor, limit.account)
        ends = "resets" if limit.resets_at == limit.until else "is tried again"
        return Front(prompt, "limit", f"The limit of {whose} {ends} at {moment(limit.until)}.")

    def step(self) -> float | None:
        """Returns the seconds after which to step again even if nothing happens."""
        pane = self.pane
        retries.judge(pane)
        row, limit, now = pane.row, limits.of(pane), time.time()
        if now < limit.until:
            return min(limit.until - now, LOOK)
        if waits(row):
            if 0 < limit.gate - now <= APART:
                return limit.gate - now
            waiting.save(pane.db, limit, gate=now + APART)
            pane.amend("pane.hold", {"hold": None}, hold=None)
        return LOOK if self.meter.overspent else None  # the price that it lacks may be added to the config

    def publish(self, seen: Snapshot) -> None:
        pane, row = self.pane, self.pane.row
        _, kind, why = self.front()
        if kind is None and row.state == "idle" and seen.next and not (row.stopped or seen.in_flight):
            kind, why = "draft", row.held
        elif kind is None and (doubted := waiting.uncertain(pane.db, pane.id)):
            kind, why = "uncertain", _doubt(row, doubted)
        if (hold := shapes.Hold(kind=kind, why=why or "") if kind else None) != row.hold:
            pane.insist("pane.hold", {"hold": hold}, hold=hold)
        until = limits.of(pane).until
        if (shown := until if time.time() < until else None) != row.limited_until:
            pane.insist("pane.limited", {"until": shown}, limited_until=shown)
        drawn = seen.terminal.matches.get("retrying")
        retrying = (pane.retries_seen or (retries_in(drawn.text) if drawn else None)) if seen.turn else None
        if not seen.turn:
            pane.retries_seen = None
        if retrying != row.retrying:
            pane.insist("pane.retrying", {"retrying": retrying}, retrying=retrying)

    def _halted(self, row: PaneRow) -> str | None:
        doubted = waiting.uncertain(self.pane.db, row.id) if row.on_fail == "hold" else None
        return row.halted or (_doubt(row, doubted) if doubted else None)


def waits(row: PaneRow) -> bool:
    return row.hold is not None and row.hold["kind"] == "limit"


def is_tried_at_once(on_limit: str | None, first: Prompt, fresh: Prompt) -> bool:
    """Whether a prompt that was sent in spite of a limit goes ahead of those that wait.

    It does not come between a limited turn and the rest of it, nor stay behind when the work moves.
    """
    if fresh.urgent or on_limit in (None, accounts.PAUSE):
        return True
    return on_limit == accounts.CONTINUE and not first.tries


def retries_in(text: str) -> shapes.Retrying | None:
    """From the text of a vendor's `retrying` rule, whose last number is the attempt."""
    status, numbers = re.search(r"\b[45]\d\d\b", text), re.findall(r"\d{1,6}", text)
    return shapes.Retrying(status=int(status[0]) if status else None, attempts=int(numbers[-1])) if numbers else None


def _doubt(row: PaneRow, prompt: int) -> str:
    return f"Prompt {prompt} is uncertain. `roost queue {row.name}` can retry or cancel it."
