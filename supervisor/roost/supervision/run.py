"""One host's life, from its start or adoption to its exit."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from roost import processes
from roost.errors import RoostError
from roost.records import views
from roost.records.prompts import is_command
from roost.records.rows import Launch, PaneRow
from roost.supervision import budget, guests, state
from roost.supervision.agent import Agent
from roost.supervision.context import Context, log
from roost.supervision.courier import Courier
from roost.supervision.facts import PLAIN, rules_of
from roost.supervision.hosts import HostGone, HostLink

# A shell hands over the terminal before the new program has replaced it, so look more than once.
GUEST_LOOKS = (0.1, 0.4, 1.5)
HANDOVER = 1.5  # seconds


class Run:
    """Steps whenever the host, the store or a client wakes it. `lock` keeps other typing out of a step."""

    def __init__(self, context: Context, launch: Launch, publish: Callable[[], None]) -> None:
        self.context, self.db, self.launch, self.publish = context, context.db, launch, publish
        self.lock = asyncio.Lock()
        self.trouble: str | None = None  # why the last step failed
        self.overspent: str | None = None
        self._woken = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._loading = False
        self._interrupted_at = 0.0
        self._settled = False  # it has left `starting`
        self._foreground: int | None = None
        self._looks: list[float] = []
        self._spending: object = None  # what `overspent` was worked out from
        self._cut_turn: int | None = None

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
        waits = [await self._mind_guests(), await self.agent.follow()]
        row = self.db.get(PaneRow, self.launch.pane)
        await self._keep_budget(row)
        if self._loading:
            waits.append(left := state.loads_in(self.link.facts, time.time()))
            self._loading = left != 0 and self.agent.running_turn() is None
        waits.append(await self.courier.deliver(sealed=row.stopped or self._loading or self.overspent is not None))
        self.publish()
        return [*waits, self._typing_for(), None if self._settled else state.START_LIMIT]

    def _typing_for(self) -> float | None:
        """For how many more seconds roost's own typing makes the pane `working`; None if it does not."""
        now, idle, prompt = time.time(), self.link.facts.matches.get("idle"), self.agent.queue.in_flight()
        if prompt and (idle or not is_command(prompt.text)):
            return HANDOVER
        if prompt:  # a command may open a menu, of which only the screen can tell
            left = HANDOVER - state.elapsed(now, prompt.typed_at or now)
        elif idle and not self.overspent and self.agent.queue.next():  # so that it does not flash idle between turns
            left = HANDOVER - state.elapsed(now, idle.since)
        else:
            return None
        return left if left > 0 else None

    def decide(self) -> state.Decision:
        agent = self.agent
        if self._loading and "idle" in self.link.facts.matches:
            return state.Decision("starting", "screen", "it shows its prompt, but has not yet loaded its session")
        young = state.elapsed(time.time(), self._since) < state.START_LIMIT
        decision = state.decide(
            agent.vendor,
            self.link.facts,
            turn_open=agent.running_turn() is not None,
            typing=self._typing_for() is not None,
            starting=young and not self._settled,
        )
        self._settled = self._settled or not young or decision.state in ("idle", "working", "running")
        return decision

    async def interrupt(self) -> bool:
        """The guard matters: at an idle prompt, the same keys make some CLIs quit."""
        await asyncio.sleep(self._interrupted_at + self.agent.vendor.interrupt_gap - time.monotonic())
        guard = None if self.agent.vendor is PLAIN else "active"
        reply = await self.link.ask("keys", keys=self.agent.vendor.interrupt, gap=0.2, guard=guard, person=False)
        if reply["typed"]:
            self._interrupted_at = time.monotonic()
        return bool(reply["typed"])

    async def _seat(self, launch: Launch) -> None:
        self.agent = Agent(self.context, launch, self.link, self.wake)
        self.courier = Courier(self.agent, self.link)
        self._since, self._settled = launch.started_at, False
        self._loading = self.agent.vendor.loaded is not None
        await self.link.ask("watch", rules=rules_of(self.agent.vendor))

    async def _keep_budget(self, row: PaneRow) -> None:
        spending = row.budget and (row.budget, views.usage(self.db, "pane", row.id))
        if spending != self._spending:
            overspent = budget.overspent(self.db, row.id, row.budget)
            if overspent and not self.overspent:
                with self.db.transaction():
                    self.db.emit("budget.passed", row.id, why=overspent)
            self._spending, self.overspent = spending, overspent
        turn = self.agent.running_turn() if self.overspent else None
        if turn and not turn.likely and turn.id != self._cut_turn and await self.interrupt():
            self._cut_turn = turn.id

    async def _mind_guests(self) -> float | None:
        if self.launch.vendor != PLAIN.name:
            return None
        foreground, seated = self.link.facts.foreground, self.agent.launch
        if seated.guest and foreground != seated.pid:
            await self._see_off(seated)
        elif seated.guest:
            return None
        if foreground != self._foreground:
            self._foreground, self._looks = foreground, [time.monotonic() + delay for delay in (0, *GUEST_LOOKS)]
        if self._looks and self._looks[0] <= time.monotonic():
            del self._looks[0]
            if foreground and (guest := await guests.recognise(self.context, self.launch, foreground)):
                self._foreground, self._looks = None, []
                with self.db.transaction():
                    guest = self.db.insert(guest)
                    self.db.emit("launch.started", guest.pane, vendor=guest.vendor, pid=guest.pid)
                await self._seat(guest)
        return max(0, self._looks[0] - time.monotonic()) if self._looks else None

    async def _see_off(self, guest: Launch) -> None:
        await self.agent.finish("interrupted", "")
        stopped = self.db.get(PaneRow, guest.pane).stopped  # then the guest is what a resume brings back
        with self.db.transaction():
            while not stopped and (prompt := self.agent.queue.next()):  # the shell would run it as a command
                self.agent.queue.move(prompt, "cancelled", f"{guest.vendor} left the shell before its turn.")
            self.db.update(guest, ended_at=time.time(), cut_off=stopped)
            self.db.emit("launch.exited", guest.pane, exit_code=None)
        await self._seat(self.launch)

    async def halt(self) -> None:
        """Interrupt, quit, TERM, KILL. The whole tree is noted first, as its root's exit would scatter it."""
        family = processes.tree(self.link.pid)
        with suppress(RoostError, TimeoutError):
            async with asyncio.timeout(4):
                await self._quit()
        await processes.end([*family, *processes.tree(self.link.pid)], grace=2)

    async def _quit(self) -> None:
        vendor = self.agent.vendor
        if vendor.quit is None:
            return
        async with self.lock:
            if self.agent.running_turn():
                await self.interrupt()
        while self.link.running and self.agent.running_turn():
            await asyncio.sleep(0.02)
        if self.agent.binding and not self.agent.queue.in_flight():
            self.agent.search = None  # on its way out, a CLI may fall back to an older session
        typed = await self.link.ask(
            "submit", id="quit", text=vendor.quit, guard="ready", pause=vendor.enter_pause, paste=True, lines=False
        )
        while typed["typed"] and self.link.running and self.agent.vendor is vendor:
            await asyncio.sleep(0.01)
