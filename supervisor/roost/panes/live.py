"""A launch while it runs. One step takes in what has happened, and carries out what is decided from that."""

import time
from dataclasses import replace

from roost.catalog import SHELL, registry
from roost.host.client import HostClient
from roost.panes import background, state
from roost.panes.gateway import generation
from roost.panes.pane_state import PaneState
from roost.panes.questions.open_questions import OpenQuestions
from roost.panes.queue import delivery
from roost.panes.queue.holds import Holds
from roost.panes.queue.keyboard import PaneKeyboard
from roost.panes.sandboxing.live import LiveSandbox
from roost.panes.sessions import store_location
from roost.panes.sessions.session import SessionFollower
from roost.panes.snapshot import PaneSnapshot, elapsed, soonest
from roost.panes.stalls import StallWatch
from roost.panes.starting.screen_rules import rules_of
from roost.panes.turn_tracking import TurnTracker
from roost.records import turns
from roost.records.rows import Launch, Turn

START_LIMIT = 60  # seconds for which a CLI that has shown nothing is still `starting`
RETRY = 0.1


class LiveLaunch:
    def __init__(self, pane: PaneState, launch: Launch, host: HostClient, work: TurnTracker) -> None:
        self.pane, self.launch, self.host, self.work = pane, launch, host, work
        self.vendor = registry.if_present(launch.vendor)
        self.session = SessionFollower.of(pane, launch, host)
        self.sandbox = LiveSandbox(pane, launch) if pane.row.sandbox else None
        self.keyboard = PaneKeyboard(host, self.vendor, pane.queue, self.sandbox)
        self.holds = Holds(pane)
        self.stalls = StallWatch(pane, host)
        self.gateway = generation.GatewayLink(pane, launch, host) if pane.row.gateway else None
        self.questions = OpenQuestions(pane, launch, self.vendor, host, lambda: self.turn is not None)
        self._starting = True
        fork = self.vendor.fork if self.vendor and pane.row.fork_of else None
        self._loading = bool((self.vendor and self.vendor.loaded) or (fork and fork.loaded))
        self._told_to_quit = self._placed = False

    async def begin(self) -> None:
        """A plugin may be removed while its panes run. They then have no rules, so nothing is typed into them."""
        orphaned = self.vendor is None and self.launch.vendor != SHELL
        await self.host.watch({} if orphaned else rules_of(self.vendor), agent=self.vendor is not None)
        await self.questions.begin()

    def close(self) -> None:
        self.questions.close()
        if self.sandbox:
            self.sandbox.network.close()

    @property
    def turn(self) -> Turn | None:
        return self.session.running_turn() if self.session else None

    def snapshot(self) -> PaneSnapshot:
        queue, front = self.pane.queue, self.holds.front()
        seen = PaneSnapshot(
            vendor=self.vendor,
            terminal=self.host.terminal,
            turn=self.turn,
            in_flight=queue.in_flight(),
            next=front.prompt,
            hold=front.why,
            stranded=self.keyboard.stranded,
            starting=self._starting and elapsed(time.time(), self.launch.started_at) < START_LIMIT,
            noted=self.questions.noted() or (self.sandbox.network.asked() if self.sandbox else None),
            loading=self._loading,
            unconfirmable=self.session.unconfirmable if self.session else None,
            refusal=self.session.refusal if self.session else None,
        )
        stuck_at = self.stalls.stuck_at(seen)
        return seen if stuck_at is None else replace(seen, stuck_at=stuck_at)

    async def step(self) -> float | None:
        """Returns the seconds after which to step again even if nothing happens."""
        if not self._placed and self.host.terminal.matches.keys() - {"active"}:
            await self._find_store()
        if self.pane.row.state in ("idle", "working") and not self.pane.row.task_taken:
            self.pane.db.update(self.pane.row, task_taken=True)
        wait = await self.questions.step()
        if self.sandbox:  # first, so that a turn's commits are there when its end is known
            wait = soonest(wait, await self.sandbox.commits.sync())
        if self.session:
            wait = soonest(wait, await self.session.follow(self.keyboard.interrupted_at))
        if self.sandbox:
            typed = self.pane.queue.in_flight() or "busy" in self.host.terminal.matches
            self.sandbox.network.step(at_work=bool(self.vendor is None or self.turn or typed))
        wait = soonest(wait, await self._obey_features(), await self._deliver())
        return soonest(wait, await self.stalls.step(self.snapshot()))

    def publish(self) -> float | None:
        """Show the state that the pane is in now. Returns the seconds after which time alone may change it."""
        self.questions.see()
        if self.questions.unsettled:
            return self.questions.unsettled
        seen, now = self.snapshot(), time.time()
        decided = state.decide(seen, now)
        self._starting = seen.starting and decided.state not in ("idle", "working", "running")
        if seen.next and not (seen.hold or decided.ask) and seen.stuck_at is None and (busy := self.work.busy):
            self.pane.set_state("working", why_waiting=busy)
        else:
            self.pane.set_state(decided.state, decided.ask, state.why_held(seen, decided.state))
        self.holds.publish(seen)
        return soonest(delivery.typing_for(seen, now), START_LIMIT if self._starting else None)

    async def call_off(self) -> bool:
        """If subagents are at work in the background, stop them and end the turn. Returns whether any were."""
        if not (self.session and background.is_at_work(self.session)):
            return False
        await background.call_off(self.session, self.keyboard)
        return True

    async def wind_down(self) -> bool:
        """Interrupt the turn, and once that has ended, tell the CLI to quit. Returns whether it may yet do so."""
        await self.call_off()
        if turn := self.turn:
            await self.keyboard.interrupt_once(turn)
        elif not self._told_to_quit:
            if self.session and self.session.binding and not self.pane.queue.in_flight():
                self.session.searching = False  # on its way out, a CLI may fall back to an older session
            self._told_to_quit = await self.keyboard.quit()
        return turn is not None or self._told_to_quit

    async def _obey_features(self) -> float | None:
        pane = self.pane
        taken = generation.take_in(pane) if self.gateway else 0
        pane.announce_turns()
        orders = await pane.context.features.step(pane.id, self.turn, self.host.terminal)
        if self.gateway:
            await self.gateway.amend(orders.stop, taken if orders.call_by_call else None)
        turn = self.turn
        must_stop = orders.stop and not (turn and self.gateway and self.gateway.can_stop(turn))
        if (must_stop or self._interrupted_last()) and await self.call_off():
            return 0
        if must_stop and turn and not turn.likely:
            return soonest(orders.wait, await self.keyboard.interrupt_once(turn))
        return orders.wait

    def _interrupted_last(self) -> bool:
        """Nothing has been asked since roost's interrupt. A subagent that was just starting may be stored after it."""
        at = self.keyboard.interrupted_at
        return at > self.host.terminal.entered_at and at >= turns.last_start(self.pane.db, self.pane.id)

    async def _find_store(self) -> None:
        """Once the CLI has drawn something, and before it has a turn in which it could start others like it."""
        self._placed, session = True, self.session
        if not (session and self.vendor) or ((binding := session.binding) and binding.turn):
            return
        if moved := await store_location.moved(self.pane, session.launch, self.vendor):
            session.unwatch()
            self.launch, self.session = moved, SessionFollower.of(self.pane, moved, self.host)

    async def _deliver(self) -> float | None:
        if self._loading and delivery.loads_in(self.snapshot(), time.time()) == 0:
            self._loading = False
        match delivery.decide(self.snapshot(), time.time()):
            case delivery.Type(queued):
                if (prompt := await self.work.before_typing(queued)) is None:
                    return None
                if queued.state == "queued" and self.holds.front().why:  # it arose meanwhile, as when a check failed
                    return 0
                await self.keyboard.type(prompt, self.pane.db.get(Launch, self.launch.id))
                if self.session:
                    self.session.watch()
                return RETRY
            case delivery.Settle(prompt, settled, why):
                self.pane.queue.move(prompt, settled, why)
                self.keyboard.stranded = settled != "delivered"
                if settled == "refused" and self.session and not self.session.binding:  # its marker was not stored
                    self.pane.db.update(self.session.launch, marker_due=True)
                return await self._deliver()
            case delivery.PressMore(prompt, seconds):
                await self.keyboard.confirm(prompt)
                return seconds
            case delivery.Retype(prompt):
                self.pane.queue.retype_as_text(prompt)
                return await self._deliver()
            case delivery.Clear():
                return RETRY if await self.keyboard.clear() else None
            case delivery.Wait(seconds):
                return seconds
