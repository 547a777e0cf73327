"""What a plugin alone makes of a screen or a store, with no daemon and no CLI."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from roost import rules
from roost.errors import RoostError
from roost.rules import Rule, Sight
from roost.stores import open_store
from roost.vendor import Continued, Event, Prompted, Replied, TurnEnded, Usage, Vendor
from roost.vendor.store import Store
from roost.verify.model.protocols import Tokens, total


def shows(vendor: Vendor, sight: Sight, scene: str) -> bool:
    """Whether the vendor's rules read `sight` as `scene`: ready, draft, working, or `ask:` and a kind."""

    def holds(rule: Rule | None) -> bool:
        return rule is not None and rules.match(rule.form, sight) is not None

    asked = next((f"ask:{ask.kind}" for ask in vendor.asks if holds(ask.rule)), None)
    if asked or scene.startswith("ask:"):
        return scene == asked and not holds(vendor.ready)
    if scene == "working":
        return not holds(vendor.ready) and not holds(vendor.idle)
    return holds(vendor.ready) == (scene == "ready") and not holds(vendor.busy)


class Expected(TypedDict):
    """A turn as it really went."""

    prompt: str
    outcome: str | None
    reply: str | None


@dataclass
class StoredTurn:
    prompt: str
    outcome: str | None = None  # None where only the screen tells
    reply: str | None = None
    step: str | None = None


@dataclass
class StoredSession:
    turns: dict[str | None, StoredTurn] = field(default_factory=dict)
    calls: dict[str | None, Usage] = field(default_factory=dict)

    @property
    def tokens(self) -> Tokens:
        return total(self.calls.values())


def read_session(store: Store, location: Path, session: str) -> StoredSession:
    with closing(open_store(store, location)) as reader:
        if reader.find(session) is None:
            raise RoostError(f"{location} has no session {session}.")
        batches = list(reader.batches(session, {}))
    if skipped := [skip for batch in batches for skip in batch.skipped]:
        raise RoostError(f"The plugin failed on {skipped[0]}.")
    return fold(event for batch in batches for event in batch.events)


def fold(events: Iterable[Event]) -> StoredSession:
    session = StoredSession()
    latest = StoredTurn("")
    for event in events:
        key = getattr(event, "turn", None)
        turn = session.turns.get(key, StoredTurn("")) if key else latest
        match event:
            case Prompted():
                latest = session.turns.setdefault(event.key, StoredTurn(event.text))
            case Usage():
                session.calls[event.key] = event
            case Replied():
                before = turn.reply if event.step and event.step == turn.step else None
                turn.reply, turn.step = (before or "") + event.text, event.step
            case Continued():
                turn.outcome = turn.reply = None
            case TurnEnded():
                turn.outcome, turn.reply = event.outcome, turn.reply if event.reply is None else event.reply
    return session
