"""A pane as the daemon holds it: its state, and those who wait for that to change."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from roost import shapes
from roost.errors import Conflict, NotFound, TimedOut
from roost.panes import state
from roost.panes.context import Context
from roost.panes.plan import Caller
from roost.panes.run import Run
from roost.records import views
from roost.records.queue import Queue
from roost.records.rows import Launch, PaneRow

T = TypeVar("T")


class Pane:
    def __init__(self, context: Context, pane_id: int) -> None:
        self.context, self.db, self.id = context, context.db, pane_id
        self.queue = Queue(self.db, pane_id)
        self.run: Run | None = None
        self.lifecycle = asyncio.Lock()  # one start or stop at a time
        self.caller: Caller | None = None  # kept for restarts
        self.life: asyncio.Task[None] | None = None
        self._view: shapes.Pane | None = None
        self._changed = asyncio.Event()

    @property
    def row(self) -> PaneRow:
        if row := self.db.first(PaneRow, "id = ?", self.id):
            return row
        raise NotFound("The pane has been removed.")

    @property
    def launch(self) -> Launch | None:
        return views.current_launch(self.db, self.id)

    def running(self) -> Run:
        if self.run is None or not self.run.link.running:
            raise Conflict(f"{self.row.name} has exited.", f"`roost resume {self.row.name}` starts it again.")
        return self.run

    def view(self) -> shapes.Pane:
        if self._view is None:
            self._view = views.pane(self.db, self.row)
        return self._view

    def changed(self) -> None:
        """One of this pane's events has been committed."""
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
        with self.db.transaction():
            self.db.update(self.row, **changes)
            self.db.emit(event, self.id, **data)

    def publish(self) -> None:
        """Record the state that the latest facts give, if it is new."""
        if self.run is None:
            return
        decision, waiting = self.run.decide(), self.queue.next() is not None
        held = self.run.meter.overspent or (state.why_held(decision, self.run.link.facts) if waiting else None)
        self.set_state(decision.state, decision.ask, held)

    def set_state(self, new: shapes.State, ask: shapes.Ask | None = None, held: str | None = None) -> None:
        row = self.row
        if (new, ask, held) != (row.state, row.ask, row.held):
            moved = (new, ask) != (row.state, row.ask)
            with self.db.transaction():
                self.db.update(row, state=new, ask=ask, held=held, since=time.time() if moved else row.since)
                self.db.emit("pane.state" if moved else "pane.held", self.id, state=new, ask=ask, held=held)
