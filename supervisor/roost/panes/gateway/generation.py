"""A launch's generation at the gateway: opening it, taking in its journal, and retiring it.

opened ──▶ sealed, as a stop begins ──▶ closed, once the process has exited
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from roost.errors import Unavailable
from roost.gateway.messages import BROKEN, HUNG_UP, JOURNAL, JournalCall, Terms
from roost.host.client import HostClient
from roost.panes.gateway import routing
from roost.panes.pane_state import PaneState
from roost.records import gateway as records
from roost.records.rows import Launch, Turn

BATCH = 1 << 18  # bytes of a journal that are taken in at a time
FIELDS = ("session", "child", "model", "status", "first_byte", "seconds")


class GatewayLink:
    """Keeps the gateway's terms for a live launch up to date, and brings the gateway back if it dies."""

    def __init__(self, pane: PaneState, launch: Launch, host: HostClient) -> None:
        self.pane, self.launch, self.host = pane, launch, host
        self._told: Terms | None = None

    def can_stop(self, turn: Turn) -> bool:
        """The gateway cannot stop a turn whose calls it never sees."""
        return bool(records.served(self.pane.db, turn))

    async def amend(self, spent: str | None, judged: int | None) -> None:
        client, token = self.pane.context.gateway, self.launch.token
        terms = _terms(self.pane, self.launch.id, self.pane.row.stopped, spent, judged)
        if token not in client.opened:
            env, _ = await self.host.environment()
            await _open(self.pane, token, env, terms)
        elif terms != self._told:
            await client.tell(token, terms=terms)
        self._told = terms


async def begin(pane: PaneState, launch: Launch, env: Mapping[str, str]) -> None:
    """Before the CLI starts, as some call their provider at once."""
    if pane.row.gateway:
        records.begin(pane.db, pane.id, launch.token)
        await _open(pane, launch.token, env, _terms(pane, launch.id, sealed=False))


async def seal(pane: PaneState) -> None:
    if current := records.generation(pane.db, pane.id):
        with suppress(Unavailable):  # nothing may keep a pane from being stopped
            terms = Terms(sessions=[], store=None, sealed=True, spent=None, judged=None)
            await pane.context.gateway.tell(current.launch, terms=terms)
            take_in(pane)


async def close(pane: PaneState) -> None:
    if current := records.generation(pane.db, pane.id):
        await pane.context.gateway.close(current.launch)
        while take_in(pane) > current.taken:
            current = pane.db.get(records.Generation, current.id)
        records.abandon(pane.db, pane.id, BROKEN)
        pane.db.delete(current)


def hear(pane: PaneState, kind: str) -> None:
    """Called as an event commits, so that nobody who waits for it sees the store's calls ahead of the gateway's."""
    if kind in ("usage.recorded", "turn.ended", "launch.exited"):
        with suppress(Unavailable):
            take_in(pane)


def take_in(pane: PaneState) -> int:
    """Record what is new in the journal, together with the place that it has been read to. Returns that place."""
    if (current := records.generation(pane.db, pane.id)) is None:
        return 0
    lines = []
    with suppress(FileNotFoundError), open(pane.context.paths.launch(current.launch) / JOURNAL, "rb") as journal:
        journal.seek(current.taken)
        lines = [line for line in journal.readlines(BATCH) if line.endswith(b"\n")]
    taken = current.taken + sum(map(len, lines))
    with pane.db.transaction():
        for entry in map(_parsed, lines):
            if "call" in entry:
                _record(pane, entry["call"])
            elif "event" in entry:
                pane.db.emit(entry["event"], pane.id, **entry["data"])
                if entry["event"] == "gateway.opened":
                    records.abandon(pane.db, pane.id, BROKEN)
        records.pair(pane.db, current)
        if lines:
            pane.db.update(current, taken=taken)
    if lines:
        pane.changed()
        pane.woken.set()
    return taken


def _parsed(line: bytes) -> dict[str, Any]:
    """A gateway that was killed as it wrote may have left half a line."""
    with suppress(ValueError):
        return dict(json.loads(line))
    return {}


def _record(pane: PaneState, call: JournalCall) -> None:
    db = pane.db
    known = records.find(db, pane.id, call["key"])
    known = known or db.insert(records.Relayed(pane=pane.id, key=call["key"], at=call["at"]))
    row = db.update(known, **{name: value for name, value in call.items() if name in FIELDS})
    if call["usage"]:
        records.count(db, row, cast("Mapping[str, int]", call["usage"]))
        pane.calls_counted += 1
    if known.status is None and row.status is not None:
        db.emit("gateway.called", pane.id, call=row.id, status=row.status, model=row.model, child=row.child)
        if not call["refused"] and row.status != HUNG_UP:
            pane.context.features.call_answered(pane.id, call)


def _terms(pane: PaneState, launch: int, sealed: bool, spent: str | None = None, judged: int | None = None) -> Terms:
    sessions, store = records.sessions(pane.db, launch), pane.db.get(Launch, launch).store
    return Terms(sessions=sessions, store=store, sealed=sealed, spent=spent, judged=judged)


async def _open(pane: PaneState, token: str, env: Mapping[str, str], terms: Terms) -> None:
    pane.context.gateway.wakers[token] = pane.woken.set
    await pane.context.gateway.open(token, open=routing.spec_in(env), terms=terms)
