"""Following a launch's session: binding to it, reading it, and ending its turns."""

import math
import time

from roost import shapes
from roost.catalog import registry
from roost.host.client import HostClient
from roost.host.messages import Terminal
from roost.panes import turns
from roost.panes.pane_state import PaneState
from roost.panes.sessions.binding import SLACK, SessionSearch
from roost.panes.snapshot import elapsed, soonest
from roost.records import launches
from roost.records.conversation import Conversation
from roost.records.rows import Binding, Launch, Turn
from roost.records.subagents import in_background
from roost.records.turns import last_start
from roost.stores.reader import Reader, StoreProblem
from roost.stores.watch import Interest
from roost.vendor import Refused, Vendor

SEARCH_WINDOW = 30  # seconds after a launch, or an Enter that began no turn, for which to look for a session
HEAD_START = 0.25  # seconds that the bound session gets to explain an Enter
ANSWER_WINDOW = 10  # seconds after a question for which to look for a session that its answer began
PATIENCE = 5  # seconds for which an unreadable store holds up the pane


class SessionFollower:
    def __init__(
        self, pane: PaneState, launch: Launch, vendor: Vendor, reader: Reader, host: HostClient | None
    ) -> None:
        self.pane, self.context, self.db, self.launch_id = pane, pane.context, pane.db, launch.id
        self.vendor, self.reader, self.host = vendor, reader, host
        self.conversation = Conversation(self.db, pane.id, vendor.failures)
        self.search = SessionSearch(self.context, vendor, reader, host)
        self.searching = True
        self.problem: str | None = None  # why the store cannot be read
        self.skipped: str | None = None  # the latest record that could not
        self.refusal: Refused | None = None  # the latest
        self._problem_since = self._stored_at = 0.0
        self._interest = Interest(reader, pane.woken.set)
        self._explained = -1.0  # the Enter whose session is known
        # When a question was last open, or 0 once that is long past. One may have been while no daemon ran.
        self._asked_at = time.time() if self.conversation.open_turn() else 0
        self._asking = False
        self._calling_since = 0.0  # of the latest call that the screen has shown

    @classmethod
    def of(cls, pane: PaneState, launch: Launch, host: HostClient | None) -> "SessionFollower | None":
        """None for a program that has no store."""
        vendor = registry.if_present(launch.vendor)
        reader = vendor and pane.context.reader(vendor, launch.store)
        return cls(pane, launch, vendor, reader, host) if vendor and reader else None

    @property
    def launch(self) -> Launch:
        return self.db.get(Launch, self.launch_id)

    @property
    def binding(self) -> Binding | None:
        return launches.open_binding(self.db, self.launch_id)

    @property
    def terminal(self) -> Terminal:
        return self.host.terminal if self.host else Terminal()

    @property
    def blind(self) -> bool:
        """The store has been unreadable for so long that the screen must do without it."""
        return self.problem is not None and time.monotonic() - self._problem_since > PATIENCE

    @property
    def unconfirmable(self) -> str | None:
        return self.problem if self.blind else self.search.doubt

    def running_turn(self) -> Turn | None:
        return None if self.blind else self.conversation.open_turn()

    async def follow(self, interrupted_at: float) -> float | None:
        """Take in what has happened. Returns the seconds after which to look again even if nothing else does."""
        try:
            await self.read()
            self._note_call_on_screen()
            wait = soonest(await self._follow_answer(), await self._look_for_session())
            wait = soonest(wait, await self._end_turn(interrupted_at))
            self.problem = None
        except StoreProblem as problem:
            if self.problem is None:
                self._problem_since = time.monotonic()
            self.problem = problem.message
            wait = 2.0 if self.blind else 0.1
        self.watch()
        return wait

    def watch(self) -> None:
        binding, turn, typed = self.binding, self.conversation.open_turn(), self.pane.queue.in_flight()
        stays = turn and not (turn.likely or typed or self.problem)  # otherwise another session may be beginning
        session, cursor = (binding.session, binding.cursor if stays else None) if binding else (None, None)
        self.context.watcher.follow(self._interest, session, hot=bool(turn or typed), cursor=cursor)

    def unwatch(self) -> None:
        self.context.watcher.drop(self._interest)

    async def read(self) -> None:
        while binding := self.binding:
            entered_at = self.terminal.entered_at
            batch = await self.context.off_loop(self.reader.read, binding.session, binding.cursor)
            if self.conversation.apply(binding, batch).turn != binding.turn:
                self._explained = entered_at
            self._stored_at = time.time() if batch.events else self._stored_at
            self.context.features.store_read(self.pane.id, batch.events)
            self.refusal = next((each for each in reversed(batch.events) if isinstance(each, Refused)), self.refusal)
            self.skipped = batch.skipped[-1] if batch.skipped else self.skipped
            if not batch.more:
                return

    async def read_last(self) -> None:
        """The process has ended, perhaps before its session was found."""
        self.search.in_vain = self.binding is None and not self.reader.location.exists()
        if self.search.in_vain:  # it died before it had made its store
            return
        await self.read()
        if self.binding is None or self.pane.queue.in_flight():
            self._explained = -1.0
            await self._look_for_session()

    def end_open_turn(self, otherwise: shapes.Outcome = "interrupted", cause: shapes.Error | None = None) -> None:
        self.conversation.end_all(otherwise, cause)

    async def bind(self, session: str, how: str, history_before: float = math.inf, *, turn: Turn | None = None) -> bool:
        """From now on this launch has `session`, whose records before the given time are not this pane's.

        Open turns end, unless one is given to go on there. Returns False, and does nothing, if a running pane has it.
        """
        found, now, launch = await self.context.off_loop(self.reader.find, session), time.time(), self.launch
        if launches.holder(self.db, launch.store, session):
            return False
        with self.db.transaction():
            if turn is None:
                self.end_open_turn()
            if old := self.binding:
                self.db.update(old, ended_at=now)
            self.db.insert(
                Binding(
                    launch=launch.id,
                    session=session,
                    created_at=found.created_at if found else None,
                    how=how,
                    turn=turn.id if turn else None,
                    history_before=history_before,
                    started_at=now,
                )
            )
            self.db.update(launch, marker_due=False)
            self.db.emit("session.bound", self.pane.id, session=session, how=how)
        self.search.doubt = None
        await self.read()
        return True

    def _note_call_on_screen(self) -> None:
        shown = self.terminal.matches.get("calling")
        if shown and shown.since != self._calling_since and (turn := self.conversation.open_turn()):
            self.conversation.tool_steps.call_on_screen(turn, shown.text, shown.since)
            self._calling_since = shown.since

    async def _follow_answer(self) -> float | None:
        """An answer may begin another session with no Enter, as one to clear the context and carry out a plan does."""
        asked, self._asking = self._asking, any(name.startswith("ask:") for name in self.terminal.matches)
        self._asked_at = time.time() if asked else self._asked_at
        if self._asking or not (self._asked_at and self.searching and self.binding and self.vendor.clues):
            return None
        if (age := elapsed(time.time(), self._asked_at)) > ANSWER_WINDOW:
            self._asked_at = 0
        if session := await self.search.begun(self.launch):
            await self.read()
            turn, since = self.conversation.open_turn(), last_start(self.db, self.pane.id) - SLACK
            await self.bind(session, "its process names it", since, turn=None if turn and turn.likely else turn)
        return max(age / 2, 0.2) if self._asked_at else None

    async def _look_for_session(self) -> float | None:
        turn = self.conversation.open_turn()
        # While a turn only waits for its subagents, a person can still begin another session.
        free = turn is None or (turn.likely and in_background(turn) and self.terminal.entered_at != self._explained)
        if not (self.searching and free):
            return None
        launch, bound, entered_at = self.launch, self.binding, self.terminal.entered_at
        found = await self.search.announced(launch)
        wait = None
        if found is None and entered_at != self._explained and (entered_at or not bound):
            age = elapsed(time.time(), max(entered_at, launch.started_at))
            if bound and age < HEAD_START:
                return HEAD_START - age
            found = await self.search.find(launch, entered_at if bound else launch.started_at)
            if age < SEARCH_WINDOW:
                wait = min(max(age / 4, 0.05), 1)
            elif bound:
                self._explained = entered_at
        if found and not (bound and bound.session == found[0]):
            # A session found late is this pane's from the launch, or from the last turn of the session before.
            since = max(launch.started_at, last_start(self.db, self.pane.id) if bound else 0)
            await self.bind(*found, history_before=since - SLACK)
        return wait

    async def _end_turn(self, interrupted_at: float) -> float | None:
        turn = self.conversation.open_turn()
        if self.host is None or turn is None:
            return None
        if (wait := turns.ends_in(turn, self.terminal, self.vendor, time.time(), self._stored_at)) != 0:
            return wait
        # The screen must be newer than the prompt's record, and the store newer than the screen.
        terminal = await self.host.look()
        await self.read()
        latest = self.conversation.open_turn()
        if latest is None or latest.id != turn.id:
            return 0
        if (wait := turns.ends_in(latest, terminal, self.vendor, time.time(), self._stored_at)) != 0:
            return wait
        outcome, said = turns.ending(latest, terminal, interrupted_at)
        self.conversation.end(latest, outcome, self.conversation.failure(said) if said else None)
        return 0
