"""One host's life, from its start or adoption to its exit."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from roost.panes import state
from roost.panes.agent import Agent
from roost.panes.budget import Meter
from roost.panes.context import Context, log
from roost.panes.courier import Courier
from roost.panes.facts import PLAIN, rules_of
from roost.panes.guests import Door
from roost.panes.hosts import HostGone, HostLink
from roost.records.rows import Launch, PaneRow


class Run:
    """Steps whenever the host, the store or a client wakes it. `lock` keeps other typing out of a step."""

    def __init__(self, context: Context, launch: Launch, publish: Callable[[], None]) -> None:
        self.context, self.db, self.launch, self.publish = context, context.db, launch, publish
        self.lock = asyncio.Lock()
        self.trouble: str | None = None  # why the last step failed
        self.meter = Meter(context.db, launch.pane)
        self.door = Door(context, launch) if launch.vendor == PLAIN.name else None
        self._woken = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._settled = False  # it has left `starting`

    async def connect(self) -> bool:
        link = await HostLink.connect(self.context.paths.launch(self.launch.token), self.wake)
        if link is None:
            return False
        self.link = self.context.links[self.launch.pane] = link
        guest = self.db.first(Launch, "token = ? AND guest AND ended_at IS NULL", self.launch.token)
        with suppress(HostGone):
            await self._seat(guest or self.launch)
        return True

    def wake(self) -> None:
        self._woken.set()

    async def watch(self) -> None:
        """Returns once the command or its host has ended."""
        while self.link.running:
            await self._woken.wait()
            await self.step()
        async with self.lock:
            self.context.links.pop(self.launch.pane, None)

    async def step(self) -> None:
        async with self.lock:
            if not self.link.running:
                return
            self._woken.clear()
            try:
                waits = await self._advance()
                self.trouble = None
            except HostGone:
                return
            except Exception as error:  # such as a full disk; the pane runs on, and this catches up later
                if self.trouble != str(error):
                    log.exception("A step of pane %s failed", self.launch.pane)
                self.trouble, waits = str(error), [1]
            if self._timer:
                self._timer.cancel()
            if due := [wait for wait in waits if wait is not None]:
                self._timer = asyncio.get_running_loop().call_later(min(due), self.wake)

    async def _advance(self) -> list[float | None]:
        """Each part gives the seconds after which it needs another step, even if nothing wakes one."""
        while self.door and (next_up := await self.door.attend(self.agent)):
            await self._seat(next_up)
        waits = [self.door.due() if self.door else None, await self.agent.follow()]
        row = self.db.get(PaneRow, self.launch.pane)
        if self.meter.check(row.budget) and (turn := self.agent.running_turn()) and not turn.likely:
            await self.courier.interrupt_once(turn)
        waits.append(await self.courier.deliver(sealed=row.stopped or self.meter.overspent is not None))
        if (unsettled := state.settles_in(self.agent.vendor, self.link.facts, time.time())) is None:
            self.publish()
        return [*waits, unsettled, self.courier.typing_for(), None if self._settled else state.START_LIMIT]

    def decide(self) -> state.Decision:
        agent = self.agent
        if self.courier.loading and "idle" in self.link.facts.matches:
            return state.Decision("starting", "screen", "it shows its prompt, but has not yet loaded its session")
        young = state.elapsed(time.time(), self._since) < state.START_LIMIT
        decision = state.decide(
            agent.vendor,
            self.link.facts,
            turn_open=agent.running_turn() is not None,
            typing=self.courier.typing_for() is not None,
            starting=young and not self._settled,
        )
        self._settled = self._settled or not young or decision.state in ("idle", "working", "running")
        return decision

    async def _seat(self, launch: Launch) -> None:
        self.agent = Agent(self.context, launch, self.link, self.wake)
        self.courier = Courier(self.agent, self.link)
        self._since, self._settled = launch.started_at, False
        await self.link.ask("watch", rules=rules_of(self.agent.vendor))
