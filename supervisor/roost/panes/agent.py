"""Following one launch: binding it to its session, reading that session, and ending its turns."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

from roost import shapes
from roost.panes import state
from roost.panes.binding import SLACK, Search, holder
from roost.panes.context import Context
from roost.panes.facts import Facts, vendor_or_mute
from roost.panes.hosts import HostLink
from roost.prompts import is_command
from roost.records import views
from roost.records.conversation import Conversation
from roost.records.queue import Queue
from roost.records.rows import Binding, Launch, Turn
from roost.stores.reader import StoreProblem
from roost.stores.watch import Interest

SEARCH_WINDOW = 30  # seconds after a launch, or an Enter that began no turn, for which to look for a session
HEAD_START = 0.25  # seconds that the bound session gets to explain an Enter
PATIENCE = 5  # seconds for which an unreadable store holds up the pane


class Agent:
    def __init__(self, context: Context, launch: Launch, link: HostLink | None, wake: Callable[[], None]) -> None:
        self.context, self.db, self.link = context, context.db, link
        self.launch_id, self.pane = launch.id, launch.pane
        self.vendor = vendor_or_mute(launch.vendor)
        self.reader = context.reader(self.vendor, launch.store)
        self.conversation = Conversation(self.db, launch.pane, self.vendor.failures)
        self.queue = Queue(self.db, launch.pane)
        self.search = Search(context, self.vendor, self.reader, link) if self.reader and link else None
        self.problem: str | None = None  # why the store cannot be read
        self.skipped: str | None = None  # the latest record that could not
        self._problem_since = 0.0
        self._interest = Interest(self.reader, wake) if self.reader else None
        self._explained = -1.0  # the Enter whose session is known

    @property
    def launch(self) -> Launch:
        return self.db.get(Launch, self.launch_id)

    @property
    def binding(self) -> Binding | None:
        return self.db.first(Binding, "launch = ? AND ended_at IS NULL", self.launch_id)

    @property
    def facts(self) -> Facts:
        return self.link.facts if self.link else Facts()

    @property
    def blind(self) -> bool:
        """The store has been unreadable for so long that the screen must do without it."""
        return self.problem is not None and time.monotonic() - self._problem_since > PATIENCE

    def running_turn(self) -> Turn | None:
        return None if self.blind else self.conversation.open_turn()

    async def follow(self) -> float | None:
        """Take in what has happened. Returns the seconds after which to look again even if nothing else does."""
        if self._interest is None:
            return None
        try:
            await self.read()
            waits = [await self._look_for_session(), await self._end_turn()]
            self.problem = None
        except StoreProblem as problem:
            if self.problem is None:
                self._problem_since = time.monotonic()
            self.problem = problem.message
            waits = [2.0 if self.blind else 0.1]
        self.watch()
        return min((wait for wait in waits if wait is not None), default=None)

    def watch(self) -> None:
        if self._interest:
            binding = self.binding
            expecting = bool(self.conversation.open_turn() or self.queue.in_flight())
            self.context.watcher.follow(self._interest, binding.session if binding else None, hot=expecting)

    async def read(self) -> None:
        while self.reader and (binding := self.binding):
            batch = self.reader.read(binding.session, binding.cursor)
            if self.conversation.apply(binding, batch).turn != binding.turn:
                self._explained = self.facts.entered_at
            self.skipped = batch.skipped[-1] if batch.skipped else self.skipped
            if not batch.more:
                return
            await asyncio.sleep(0)

    async def bind(self, session: str, how: str, history_before: float = math.inf) -> None:
        """From now on this launch has `session`, whose records before the given time are not this pane's."""
        assert self.reader
        found, now, launch = self.reader.find(session), time.time(), self.launch
        with self.db.transaction():
            if turn := self.conversation.open_turn():
                self.conversation.end(turn)
            if old := self.binding:
                self.db.update(old, ended_at=now)
            self.db.insert(
                Binding(
                    launch=launch.id,
                    session=session,
                    created_at=found.created_at if found else None,
                    how=how,
                    history_before=history_before,
                    started_at=now,
                )
            )
            self.db.update(launch, marker_due=False)
            self.db.emit("session.bound", self.pane, session=session, how=how)
        if self.search:
            self.search.doubt = None
        await self.read()

    async def finish(self, otherwise: shapes.Outcome, said: str) -> None:
        """The process has ended: read the store once more, and settle what it leaves open."""
        with suppress(StoreProblem):
            await self.read()
            if self.search and (self.binding is None or self.queue.in_flight()):
                self._explained = -1.0
                await self._look_for_session()
        with self.db.transaction():
            if turn := self.conversation.open_turn():
                self.conversation.end(turn, otherwise, said)
            if prompt := self.queue.in_flight():
                if is_command(prompt.text):
                    self.queue.move(prompt, "delivered")
                else:
                    self.queue.move(prompt, "uncertain", "The agent ended before it stored the prompt.")
        if self._interest:
            self.context.watcher.drop(self._interest)

    async def _look_for_session(self) -> float | None:
        if self.search is None or self.conversation.open_turn():
            return None
        launch, bound, entered_at = self.launch, self.binding, self.facts.entered_at
        found = self.search.announced(launch)
        wait = None
        if found is None and entered_at != self._explained and (entered_at or not bound):
            age = state.elapsed(time.time(), max(entered_at, launch.started_at))
            if bound and age < HEAD_START:
                return HEAD_START - age
            found = await self.search.find(launch, entered_at if bound else launch.started_at)
            if age < SEARCH_WINDOW:
                wait = min(max(age / 4, 0.05), 1)
            elif bound:
                self._explained = entered_at
        if found and not holder(self.db, launch.store, found[0]):
            await self.bind(*found, history_before=self._history_before(launch))
        return wait

    def _history_before(self, launch: Launch) -> float:
        """A session found late is this pane's from the launch, or from the last turn of the session before."""
        last = self.db.value("SELECT started_at FROM turns WHERE pane = ? ORDER BY id DESC", self.pane)
        return max(launch.started_at, (last or 0) if views.last_binding(self.db, launch) else 0) - SLACK

    async def _end_turn(self) -> float | None:
        turn = self.conversation.open_turn()
        if self.link is None or turn is None:
            return None
        if (wait := state.ends_in(turn, self.facts, self.vendor, time.time())) != 0:
            return wait
        # The screen must be newer than the prompt's record, and the store newer than the screen.
        await self.link.ask("look")
        facts = self.facts
        await self.read()
        latest = self.conversation.open_turn()
        if latest is None or latest.id != turn.id:
            return 0
        if (wait := state.ends_in(latest, facts, self.vendor, time.time())) != 0:
            return wait
        self.conversation.end(latest, *state.ending(latest, facts))
        return 0
