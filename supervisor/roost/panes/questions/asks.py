"""The question that a pane's screen shows, and answering it by keys."""

import asyncio
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from roost import shapes
from roost.errors import Conflict
from roost.host.client import HostClient
from roost.host.messages import Terminal
from roost.panes.snapshot import elapsed
from roost.panes.starting.screen_rules import REPORTED, asks_of
from roost.policy.call import ToolUse
from roost.text import cut
from roost.vendor import Ask, Seen, Vendor

KINDS = {"permission": "tool", "auth": "auth"}
LONGEST_ASK = 4000  # characters of an ask's `text`
TAKES = 10  # seconds in which a CLI must act on an answer
KEY_GAP = 0.1


@dataclass(frozen=True)
class Question:
    """An ask that is on screen now."""

    rule: str
    ask: Ask
    since: float
    shown: str  # all that the rule yields
    call: ToolUse
    shape: shapes.Ask

    def lingers(self, now: "Question | None", last_key_at: float) -> bool:
        """Whether `now` is still this question, perhaps part of the way through the keys that answer it."""
        if now is None or now == self:
            return now is not None
        moved = now.rule != self.rule and now.shown == self.shown
        return moved or self.since < now.since < last_key_at


def question_on(terminal: Terminal, vendor: Vendor | None) -> Question | None:
    if not any(name.startswith("ask:") for name in terminal.matches):
        return None
    for name, ask in asks_of(vendor).items():
        if found := terminal.matches.get(name):
            status = terminal.status or {}
            kind = KINDS.get(status.get("kind", ""), ask.kind) if name == REPORTED else ask.kind
            shown = found.text or status.get("msg") or "It is waiting for an answer."
            read = vendor.guard.dialog if vendor and kind == "tool" else None
            seen = (read and read(shown)) or Seen(whole=kind in ("trust", "auth"))
            call = ToolUse(seen.tool or "", seen.command, dict(seen.arguments), whole=seen.whole)
            ask_id = f"{zlib.crc32(f'{name}{found.since}{cut(shown, LONGEST_ASK)!a}'.encode()):08x}"
            return Question(name, ask, found.since, shown, call, _shape(ask_id, kind, ask, shown, call))
    return None


def _shape(ask_id: str, kind: str, ask: Ask, shown: str, call: ToolUse) -> shapes.Ask:
    takes: list[shapes.Reply] = ["approve"] if ask.yes else []
    takes += ["always"] if ask.yes and kind == "tool" and call.whole else []
    takes += (["deny", "reason"] if kind == "tool" else ["deny"]) if ask.no else []
    return shapes.Ask(
        id=ask_id,
        kind=kind,
        text=cut(shown, LONGEST_ASK),
        tool=call.tool or None,
        command=call.command,
        detail=shown if len(shown) > LONGEST_ASK and not call.command else None,
        options=[],
        whole=call.whole,
        takes=takes,
    )


async def press(
    host: HostClient, vendor: Vendor | None, question: Question | None, keys: Sequence[str], name: str
) -> None:
    """Returns once the question has gone. The host checks that it is open and presses the keys as one step."""
    if not (question and keys):
        raise Conflict(
            "roost knows no safe keys for this question.", f"Answer it in `roost attach {name}`.", actions=["screen"]
        )
    await asyncio.sleep(question.ask.deaf - elapsed(time.time(), question.since))
    await await_end(host, vendor, question, name, await send(host, keys, question))


async def await_end(
    host: HostClient, vendor: Vendor | None, question: Question, name: str, last_key_at: float = 0
) -> None:
    deadline = time.monotonic() + TAKES
    while host.running and question.lingers(question_on(host.terminal, vendor), last_key_at):
        if time.monotonic() > deadline:
            raise Conflict(f"The answer was sent, but {name} still shows the question.", "Look before you repeat.")
        await asyncio.sleep(0.005)


async def send(host: HostClient, keys: Sequence[str], question: Question) -> float:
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
