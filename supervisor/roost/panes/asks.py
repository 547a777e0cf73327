"""The question that a pane is showing, and answering it."""

import asyncio
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from roost import shapes
from roost.errors import Conflict
from roost.host.client import HostClient
from roost.host.messages import Terminal
from roost.panes.screen_rules import REPORTED, asks_of
from roost.panes.snapshot import elapsed
from roost.text import cut
from roost.vendor import Ask, Vendor

KINDS = {"permission": "tool", "auth": "auth"}
LONGEST_ASK = 4000
TAKES = 10  # seconds in which a CLI must act on keys
KEY_GAP = 0.1


@dataclass(frozen=True)
class Question:
    """An ask that is on screen now."""

    rule: str
    ask: Ask
    since: float
    shape: shapes.Ask

    def lingers(self, shown: "Question | None", last_key_at: float) -> bool:
        """Whether `shown` is still this question, perhaps part of the way through the keys that answer it."""
        if shown is None or shown == self:
            return shown is not None
        moved = shown.rule != self.rule and shown.shape["text"] == self.shape["text"]
        return moved or self.since < shown.since < last_key_at


def question_on(terminal: Terminal, vendor: Vendor | None) -> Question | None:
    if not any(name.startswith("ask:") for name in terminal.matches):
        return None
    for name, ask in asks_of(vendor).items():
        if found := terminal.matches.get(name):
            status = terminal.status or {}
            kind = KINDS.get(status.get("kind", ""), ask.kind) if name == REPORTED else ask.kind
            text = cut(found.text or status.get("msg") or "It is waiting for an answer.", LONGEST_ASK)
            ask_id = f"{zlib.crc32(f'{name}{found.since}{text!a}'.encode()):08x}"
            takes: list[shapes.Reply] = ["approve"] if ask.yes else []
            takes += ["deny"] if ask.no else []
            shape = shapes.Ask(
                id=ask_id,
                kind=kind,
                text=text,
                tool=None,
                command=None,
                detail=None,
                options=[],
                whole=False,
                takes=takes,
            )
            return Question(name, ask, found.since, shape)
    return None


def settles_in(terminal: Terminal, vendor: Vendor | None, now: float) -> float | None:
    """Seconds until a fresh question will no longer be redrawn with other text; None if there is no such question."""
    question = question_on(terminal, vendor)
    left = question.ask.redrawn - elapsed(now, question.since) if question else 0
    return left if left > 0 else None


async def answer(host: HostClient, vendor: Vendor | None, name: str, approve: bool, ask_id: str | None) -> shapes.Ask:
    """Returns the question, once it has gone. The host checks that it is open and presses the keys as one step."""
    question = question_on(await host.look(), vendor)
    if question is None:
        raise Conflict(f"{name} is not asking anything.")
    if ask_id not in (None, question.shape["id"]):
        raise Conflict(f"{name} now asks something else.", f"Read it with `roost show {name}`.")
    keys = question.ask.yes if approve else question.ask.no
    if not keys:
        raise Conflict("roost knows no safe keys for this question.", f"Answer it in `roost attach {name}`.")
    await asyncio.sleep(question.ask.deaf - elapsed(time.time(), question.since))
    last_key_at, deadline = await _press(host, keys, question), time.monotonic() + TAKES
    while host.running and question.lingers(question_on(host.terminal, vendor), last_key_at):
        if time.monotonic() > deadline:
            raise Conflict(f"The keys were pressed, but {name} still shows the question.", "Look before you repeat.")
        await asyncio.sleep(0.005)
    return question.shape


async def _press(host: HostClient, keys: Sequence[str], question: Question) -> float:
    """Returns the earliest time at which the last key can have been pressed."""
    deadline = time.monotonic() + 4
    while True:
        began = time.time()
        pressed = await host.press(keys, gap=KEY_GAP, guard=question.rule, since=question.since)
        if pressed.typed:
            return began + KEY_GAP * (len(keys) - 1)
        if pressed.why != "typing":
            raise Conflict("The question changed before it could be answered.")
        if time.monotonic() > deadline:
            raise Conflict("Someone is typing in the pane.")
        await asyncio.sleep(0.05)
