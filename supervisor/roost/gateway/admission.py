"""Which calls may go on to the provider. One that waits here holds no connection to it."""

import asyncio
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path

from roost.gateway.journal import Journal
from roost.gateway.messages import Spec, Terms
from roost.gateway.protocols import Refusal

MOST_WAITING = 5
LONGEST_WAIT = 5  # seconds
POLL = 0.05  # seconds between looks at the store, while a request waits
DEEPEST = 16  # of children of children


class Admission:
    def __init__(self, spec: Spec, journal: Journal) -> None:
        self.spec, self.journal = spec, journal
        self.terms = Terms(sessions=[], store=None, sealed=False, spent=None, judged=None)
        self.children: set[str] = set()
        self._waiting = 0
        self._changed = asyncio.Event()

    def amend(self, terms: Terms) -> None:
        if terms["sealed"] and not self.terms["sealed"]:
            self.journal.event("gateway.sealed")
        self.terms = terms
        self._changed.set()
        self._changed = asyncio.Event()

    async def admit(self, session: str | None, *, billed: bool) -> None:
        """Return if the request may go on, or raise a `Refusal`."""
        self._check_open()
        waits = False
        if session and self.spec["parent_query"] and (waits := not await self._knows(session)):
            await self._await_registration(session)
        if billed:
            await self._wait_until(self._is_judged, LONGEST_WAIT)
        self._check_open()
        if billed and self.terms["spent"]:
            raise Refusal(400, "budget_spent", self.terms["spent"])
        if waits or session in self.children:
            self.journal.event("gateway.admitted", session=session)

    def _check_open(self) -> None:
        if self.terms["sealed"]:
            raise Refusal(410, "generation_sealed", "The pane is being stopped.")

    def _is_judged(self) -> bool:
        """Whether the budget's verdict has taken in every call so far."""
        return self.terms["judged"] is None or self.terms["judged"] >= self.journal.billed

    async def _await_registration(self, session: str) -> None:
        try:
            if self._waiting >= MOST_WAITING:
                raise Refusal(429, "child_pending_full", "Too many requests wait for their sessions to be recognised.")
            self._waiting += 1
            self.journal.event("gateway.waiting", session=session)
            try:
                async with asyncio.timeout(LONGEST_WAIT):
                    while not await self._knows(session):
                        await self._wait_until(lambda: session in self.terms["sessions"], POLL)
            except TimeoutError:
                raise Refusal(504, "child_unregistered", f"The session {session} is not this pane's.") from None
            finally:
                self._waiting -= 1
        except Refusal as refusal:
            self.journal.event("gateway.refused", session=session, code=refusal.code)
            raise

    async def _wait_until(self, condition: Callable[[], bool], seconds: float) -> None:
        self._check_open()
        if not condition():
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while not condition():
                        await self._changed.wait()
                        self._check_open()

    async def _knows(self, session: str) -> bool:
        """The gateway reads the store itself, so that a child can start while the daemon is down."""
        if session in self.terms["sessions"] or session in self.children:
            return True
        known = {*self.terms["sessions"], *self.children}
        store, query = self.terms["store"], self.spec["parent_query"]
        ancestor = await asyncio.to_thread(_ancestor, store, query, session, known) if store and query else None
        if ancestor and session not in self.children:
            self.children.add(session)
            self.journal.event("gateway.registered", session=session, parent=ancestor)
        return ancestor is not None


def _ancestor(path: str, query: str, session: str, known: Collection[str]) -> str | None:
    """The nearest known session from which this one descends."""
    address = f"{Path(path).as_uri()}?mode=ro"
    with suppress(sqlite3.Error, UnicodeError), closing(sqlite3.connect(address, uri=True, timeout=0)) as store:
        for _ in range(DEEPEST):
            if (row := store.execute(query, {"session": session}).fetchone()) is None:
                break
            if (session := str(row[0])) in known:
                return session
    return None
