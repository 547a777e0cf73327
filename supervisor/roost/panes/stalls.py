"""Noticing that a prompt is stuck behind a screen which no rule knows, as a CLI's new dialog is.

A CLI that is only slow looks much the same, so this goes by what tells them apart: one that waits for a person has
drawn something, prints nothing new, and leaves the processor alone.

A pane is held after about 11 seconds. A blank screen gets a minute, and so does a spinner while the CLI has not
turned on bracketed paste. If new words keep coming, or its processes keep computing, it gets three minutes. Once
a turn has begun, only a screen that stands quite still counts.
"""

import re
import time
from dataclasses import dataclass, replace
from typing import Literal

from roost import marker
from roost.host.client import HostClient
from roost.matching import match
from roost.panes.pane_state import PaneState
from roost.panes.snapshot import PaneSnapshot
from roost.records import subagents
from roost.rules import PASTE_MODE
from roost.system.activity import Activity

QUIET = 10  # seconds without a sign of life, after which the user is needed
PATIENT = 60  # the same, where the screen does not look like a question
LONGEST = 180  # seconds after which a CLI that takes no prompt needs the user, however hard it works
LOOK = 1  # seconds between looks
WORD = re.compile(r"[^\W\d_]{3,}")  # spinners and clocks have none
# The end of a screen on which a program that prints lines waits for an answer.
ASKING = re.compile(
    r"(?i)(?:[\[(]y(?:es)?/no?\b.{0,30}|\(y\)es/\(n\)o.{0,80}|pass(?:word|phrase)\b.{0,80}:|press enter.{0,40})\s*\Z"
)

# What is stuck: a prompt that is yet to be typed, one that is typed and not yet stored, or one whose turn has begun.
Stage = Literal["queued", "typed", "running"]


@dataclass(frozen=True)
class Look:
    at: float
    screen: str
    takes_keys: bool = False  # it has bracketed paste on, as a CLI does that reads keys while it draws
    computing: bool = False


@dataclass(frozen=True)
class Spell:
    """A time for which no rule has held."""

    stage: Stage
    began: float
    last: Look
    words: frozenset[str] = frozenset()  # all that it has shown
    quiet: float = 0  # seconds
    stuck_at: str | None = None  # the screen, once it needs the user


def stage_of(seen: PaneSnapshot) -> Stage | None:
    """None unless a prompt waits on a CLI that is neither idle, nor at work, nor asking what roost knows."""
    matches, status = seen.terminal.matches, seen.terminal.status
    if (
        seen.vendor is None
        or seen.noted
        or any(name in ("idle", "busy") or name.startswith("ask:") for name in matches)
    ):
        return None
    if status and status["state"] == "working":
        return None
    if seen.turn:
        return None if subagents.in_background(seen.turn) else "running"
    if seen.in_flight:
        return "typed"
    return "queued" if seen.next and not seen.hold else None


def after(spell: Spell, look: Look) -> Spell:
    words, moved = spell.words | words_in(look.screen), look.screen != spell.last.screen
    overdue = spell.stage != "running" and look.at - spell.began >= LONGEST
    if spell.stuck_at is not None and (overdue or words == spell.words):
        return replace(spell, last=look)
    passed = look.at - spell.last.at
    if words != spell.words or (spell.stage == "running" and (moved or not may_ask(look))):
        quiet = 0.0  # a turn may be silent for long, so there only a frozen screen that may be a question counts
    elif look.computing:
        quiet = max(0.0, spell.quiet - passed)
    else:
        quiet = spell.quiet + passed
    is_question = bool(look.screen.strip()) and (look.takes_keys or (spell.stage == "queued" and not moved))
    stuck = overdue or quiet >= (QUIET if is_question else PATIENT)
    return replace(spell, last=look, words=words, quiet=quiet, stuck_at=look.screen if stuck else None)


def may_ask(look: Look) -> bool:
    return look.takes_keys or ASKING.search(look.screen) is not None


def words_in(screen: str) -> frozenset[str]:
    return frozenset(WORD.findall(screen))


class StallWatch:
    def __init__(self, pane: PaneState, host: HostClient) -> None:
        self.pane, self.host = pane, host
        self._spell: Spell | None = None
        self._activity = Activity()
        # A hold that the last daemon found goes on, and is not news a second time.
        self._inherited = pane.row.hold.get("screen") if pane.row.hold else None

    def stuck_at(self, seen: PaneSnapshot) -> str | None:
        return self._spell.stuck_at if self._spell and self._spell.stage == stage_of(seen) else None

    async def step(self, seen: PaneSnapshot) -> float | None:
        """Returns the seconds after which to step again even if nothing happens."""
        stage, spell, now = stage_of(seen), self._spell, time.monotonic()
        inherited, self._inherited = self._inherited, None
        if stage is None:
            self._spell = None
            return None
        if spell is None or spell.stage != stage:
            screen = inherited or ""
            self._spell = Spell(stage, now, Look(now, screen), words_in(screen), stuck_at=inherited)
        elif (left := spell.last.at + LOOK - now) > 0:
            return left
        else:
            self._spell = after(spell, await self._look(spell))
        return LOOK

    async def _look(self, spell: Spell) -> Look:
        sight, hello = await self.host.sight(), self.host.hello
        screen, takes_keys = marker.hidden("\n".join(sight.lines)), match(PASTE_MODE.form, sight) is not None
        computing = False
        if hello and spell.stuck_at is None and (takes_keys or spell.stage != "running" or ASKING.search(screen)):
            computing = await self.pane.context.off_loop(self._activity.is_computing, hello.pid)
        return Look(time.monotonic(), screen, takes_keys, computing)
