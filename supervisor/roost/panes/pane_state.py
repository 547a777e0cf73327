"""A pane as others see it: its row, its view, and waiting for those to change."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from roost import shapes
from roost.errors import NotFound, TimedOut, Unavailable
from roost.host.client import HostClient
from roost.panes.context import Context
from roost.panes.presence import Presence
from roost.records import launches, turns, views
from roost.records.queue import Queue
from roost.records.rows import Launch, PaneRow

T = TypeVar("T")


class PaneState:
    def __init__(self, context: Context, pane_id: int) -> None:
        self.context, self.db, self.id = context, context.db, pane_id
        self.queue = Queue(self.db, pane_id)
        self.presence = context.presences[pane_id] = Presence()
        self.woken = self.presence.woken
        self.calls_counted = 0  # it grows whenever the pane's tokens change
        self.unsaved: list[tuple[str, Mapping[str, object], dict[str, Any]]] = []
        self._view: shapes.Pane | None = None
        self._changed = asyncio.Event()

    @property
    def phase(self) -> shapes.Phase:
        return self.presence.phase

    @property
    def host(self) -> HostClient | None:
        return self.presence.host

    @property
    def row(self) -> PaneRow:
        if (row := self.db.find(PaneRow, self.id)) is None:
            raise NotFound("The pane has been removed.")
        for _, _, changes in self.unsaved:
            row = replace(row, **changes)
        return row

    @property
    def launch(self) -> Launch | None:
        return launches.current(self.db, self.id)

    def view(self) -> shapes.Pane:
        if self._view is None:
            self._view = views.pane(self.db, self.row, self.phase)
        return self._view

    def changed(self) -> None:
        self._view = None
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, found: Callable[[], T | None], timeout: float | None, what: str) -> T:
        """Wait for `found` to give something. It is asked again after each of this pane's events."""
        try:
            async with asyncio.timeout(timeout):
                while (result := found()) is None:
                    await self._changed.wait()
                return result
        except TimeoutError:
            raise TimedOut(f"Timed out waiting for {what}; {self.row.name} is {self.row.state}.") from None

    def amend(self, event: str, data: Mapping[str, object], **changes: object) -> None:
        """Change the row, with the event that tells of it."""
        with self.db.transaction():
            if changes:
                self.db.update(self.row, **changes)
            self.db.emit(event, self.id, **data)

    def amend_or_defer(self, event: str, data: Mapping[str, object], **changes: object) -> None:
        """Amend the row with what is so whether or not it can be written. On a full disk it is saved later."""
        self.unsaved.append((event, data, changes))
        with suppress(Unavailable):
            return self.save()
        self.woken.set()
        return self.changed()

    def save(self) -> None:
        while self.unsaved:
            event, data, changes = self.unsaved[0]
            self.amend(event, data, **changes)
            del self.unsaved[0]

    def set_state(self, new: shapes.State, ask: shapes.Ask | None = None, why_waiting: str | None = None) -> None:
        row, shown = self.row, {"state": new, "ask": ask, "held": why_waiting}
        if (new, ask) != (row.state, row.ask):
            now = time.time()
            waited = turns.waited(self.db, row, now)
            self.amend_or_defer(
                "pane.state", shown, state=new, ask=ask, why_waiting=why_waiting, since=now, waited=waited
            )
        elif why_waiting != row.why_waiting:
            self.amend_or_defer("pane.held", shown, why_waiting=why_waiting)

    def mark_seen(self) -> None:
        if self.view()["unseen"]:
            with self.db.transaction():
                turns.mark_seen(self.db, self.id)
                self.amend("pane.seen", {}, unseen=None)

    def mark_unseen(self, outcome: shapes.Outcome) -> None:
        with self.db.transaction():
            if outcome == "failed" and not self.row.error and (turn := turns.last_failed(self.db, self.id)):
                self.db.update(turn, unseen_failure=True)
            self.amend("pane.unseen", {}, unseen=outcome)

    def announce_turns(self) -> None:
        """Tell the features of each turn's start and end: once, in order, and in one transaction with what they do."""
        features = self.context.features
        while due := turns.unannounced(self.db, self.id):
            with self.db.transaction():
                for turn in due:
                    if not turn.announced:
                        features.turn_started(turn)
                    if turn.outcome:
                        features.turn_ended(turn)
                    self.db.update(turn, announced=True, judged=turn.outcome is not None)
            self.changed()
