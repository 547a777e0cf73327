"""What roost makes of a recorded screen or store, with no daemon and no CLI. The decisions are those of a pane."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from roost import matching
from roost.errors import RoostError
from roost.host.messages import Match, Terminal
from roost.matching import Sight
from roost.panes import state
from roost.panes.snapshot import PaneSnapshot
from roost.panes.starting.screen_rules import rules_of
from roost.records import turns
from roost.records.replay import replayed
from roost.records.rows import CallRow, Turn
from roost.stores import open_store
from roost.stores.reader import Batch
from roost.vendor import Vendor
from roost.vendor.store import Store
from roost.verify.model.protocols import Tokens, total


class Expected(TypedDict):
    """A turn as it really went."""

    prompt: str
    outcome: str | None
    reply: str | None


@dataclass(frozen=True)
class StoredSession:
    turns: dict[str, Turn]  # the outcome is None where only the screen tells
    calls: dict[str, CallRow]

    @property
    def tokens(self) -> Tokens:
        return total(self.calls.values())


def terminal_of(vendor: Vendor, sight: Sight) -> Terminal:
    found = {name: matching.match(form, sight) for name, form in rules_of(vendor).items()}
    status = {"state": sight.status} if sight.status else None
    return Terminal({name: Match(text, 0) for name, text in found.items() if text is not None}, status)


def shows(vendor: Vendor, sight: Sight, scene: str) -> bool:
    """Whether a pane would take `sight` for `scene`: ready, draft, working, or `ask:` and a kind."""
    terminal = terminal_of(vendor, sight)
    decided, ready = state.decide(PaneSnapshot(vendor=vendor, terminal=terminal), 0), "ready" in terminal.matches
    if decided.ask or scene.startswith("ask:"):
        return decided.ask is not None and scene == f"ask:{decided.ask['kind']}"
    if scene == "working":
        return decided.state != "idle"
    return ready == (scene == "ready") and decided.state != "working"


def read_session(store: Store, location: Path, session: str) -> StoredSession:
    with closing(open_store(store, location)) as reader:
        if reader.find(session) is None:
            raise RoostError(f"{location} has no session {session}.")
        return fold_batches(list(reader.batches(session, {})))


def fold_batches(batches: list[Batch]) -> StoredSession:
    if skipped := [skip for batch in batches for skip in batch.skipped]:
        raise RoostError(f"The plugin failed on {skipped[0]}.")
    with replayed("", batches) as replay:
        return StoredSession(
            {turn.key: replace(turn, outcome=turn.likely) for turn in replay.turns()},
            {call.key: call for call in turns.calls(replay.db, replay.pane)},
        )
