"""The task that owns a pane. All else sends it work, which it does one piece at a time, with a step after each.

starting ──▶ live ──▶ stopping ──▶ exited ──▶ starting, on a resume or a restart
              ▲▼
          unreachable
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from roost import shapes
from roost.errors import Conflict, NotFound, RoostError, Unavailable
from roost.host.client import ANSWER_LIMIT, HostClient, HostGone, HostSilent, host_lives
from roost.host.messages import Exit
from roost.panes import exits, restart
from roost.panes.context import Context, log
from roost.panes.gateway import generation
from roost.panes.live import LiveLaunch
from roost.panes.pane_state import PaneState
from roost.panes.questions import guard
from roost.panes.queue.holds import RESTARTING
from roost.panes.sandboxing.live import Commits
from roost.panes.shell import GuestWatch
from roost.panes.snapshot import soonest
from roost.panes.starting import launch
from roost.panes.starting.plan import Caller
from roost.panes.turn_tracking import TurnTracker
from roost.records import launches
from roost.records.rows import Launch

T = TypeVar("T")
GREETING = 1  # seconds after which a host that is being adopted counts as unreachable
RETRY = 1  # seconds after a step that failed


class Pane(PaneState):
    def __init__(self, context: Context, pane_id: int) -> None:
        super().__init__(context, pane_id)
        self.work = TurnTracker(self)
        self.live: LiveLaunch | None = None  # the guest's, while a shell has one
        self.caller: Caller | None = None  # kept for restarts
        self.trouble: str | None = None  # why the last step failed
        self._hosted = launches.hosted(self.db, pane_id)  # until its end is on record
        self._guests: GuestWatch | None = None
        self._starter: Caller | None = None  # kept in case the CLI refuses its hook
        self._stop: exits.Stop | None = None
        self._inbox: deque[tuple[Callable[[], Awaitable[Any]], asyncio.Future[Any]]] = deque()
        self.removed_as: shapes.Pane | None = None  # its last view
        if self.launch and not self._hosted:
            self.presence.phase = "exited"
        context.start(self._own())

    # What anyone may call

    async def do(self, work: Callable[[], Awaitable[T]]) -> T:
        """Have the pane's task do `work`. It returns after the step that follows, so the pane shows the effect."""
        if self.removed_as:
            raise NotFound("The pane has been removed.")
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._inbox.append((work, done))
        self.woken.set()
        return await done

    async def catch_up(self) -> None:
        await self.do(lambda: asyncio.sleep(0))

    async def stop(self) -> None:
        """Seal the queue, end the whole tree, confirm the exit, and read the store once more."""
        landings = self.work.call_off()
        with suppress(NotFound):  # one that is stopped before it has started is removed
            await self.do(self._begin_stop)
            await self.until(lambda: self.phase != "stopping" or None, None, "it to stop")
        for landing in landings:
            await self.context.landings.settled(landing)

    async def resume(self, caller: Caller) -> None:
        async def work() -> None:
            if self._hosted:
                await self._advance()  # it may have ended a moment ago
            if self._hosted:
                if self.phase == "unreachable":
                    raise self.why_unreachable()
                raise Conflict(f"{self.row.name} is still running.")
            self.db.update(self.row, restarts=0)
            await self._relaunch(caller)

        await self.do(work)

    def view(self) -> shapes.Pane:
        if self.removed_as:
            return self.removed_as
        if self.phase == "exited" and self._hosted:  # its end is not yet on record
            ended = self.host and self.host.exit
            return {**super().view(), "pid": None, "exit_code": ended.code if ended else None}
        return super().view()

    def why_unreachable(self) -> HostSilent:
        if self.host and self.host.hello and not self.host.hello.supported:
            fix = f"`roost stop {self.row.name}` and then `roost resume {self.row.name}` carry it on."
            return HostSilent("roost 0.1 started this pane, and this release cannot drive it.", fix)
        return HostSilent()

    def reachable(self) -> HostClient:
        if self.host and self.host.hello and self.host.running:
            return self.host
        if self.phase == "unreachable":
            raise HostSilent
        if self.phase == "starting":
            raise Conflict(f"{self.row.name} is still starting.")
        raise self.has_exited()

    def has_exited(self) -> Conflict:
        name = self.row.name
        return Conflict(f"{name} has exited.", f"`roost resume {name}` starts it again.", actions=["resume"])

    # What only work in the inbox may call

    async def running(self) -> LiveLaunch:
        if self.phase == "unreachable":
            await self._reach(ANSWER_LIMIT)
        if not (self.reachable() and self.live):
            raise HostSilent
        return self.live

    async def take_up(self, started: Launch, caller: Caller) -> None:
        self._hosted, self.caller = started, caller if self.row.restart else None
        self._starter = caller
        self._enter("starting")
        with suppress(HostSilent, HostGone):  # the next step finds out which
            await self._reach(ANSWER_LIMIT)

    def retire(self, last: shapes.Pane) -> None:
        """The pane's row has gone, and its task ends."""
        self.removed_as = {**last, "state": "exited", "phase": "exited"}
        del self.context.presences[self.id]
        self.woken.set()

    # The task

    async def _own(self) -> None:
        timer = None
        while not self.removed_as or self._inbox:
            if not self._inbox:
                await self.woken.wait()
            work, done = self._inbox.popleft() if self._inbox else (None, None)
            result = failure = None
            try:
                result = await work() if work and self.row else None
            except Exception as error:
                failure = error
            if timer:
                timer.cancel()
            self.woken.clear()
            if not self.removed_as and (wait := await self._step()) is not None:
                timer = asyncio.get_running_loop().call_later(wait, self.woken.set)
            if done and not done.cancelled():
                if failure:
                    done.set_exception(failure)
                else:
                    done.set_result(result)

    async def _step(self) -> float | None:
        """Whatever goes wrong, the pane goes on to show its state, and tries again."""
        wait, trouble = None, None
        for part in (self._advance, self._track, self._publish):
            try:
                wait = soonest(wait, await part())
            except HostSilent:
                self._enter("stopping" if self._stop else "unreachable")
            except HostGone:
                wait = 0
            except Exception as error:
                if self.trouble != str(error):
                    log.error(
                        "A step of pane %s failed: %s", self.id, error, exc_info=not isinstance(error, Unavailable)
                    )
                wait, trouble = RETRY, trouble or str(error)
        self.trouble = trouble
        return wait

    async def _advance(self) -> float | None:
        if self._hosted is None:
            return await self._restart_when_due() if self.phase == "exited" else None
        if self.row.stopped and not self._stop and self.phase != "exited":  # the last daemon died as it stopped this
            await self._begin_stop()
        if self.row.restart_at and not self._stop and self.phase == "live":
            await self._begin_restart(self._hosted)
        if self._stop:
            return await self._go_on_stopping(self._stop, self._hosted)
        if self.host and self.host.silent and self.phase != "exited":
            raise HostSilent  # whatever it sends next wakes this
        if self.phase != "exited" and (self.phase != "live" or not (self.host and self.host.running)):
            await self._reach(GREETING)
        if self.phase == "exited":
            return await self._record_exit(self._hosted)
        return await self._step_live() if self.phase == "live" else RETRY / 10

    async def _track(self) -> None:
        await self.work.step()

    async def _publish(self) -> float | None:
        wait = None
        if self.phase == "exited":
            row = self.row
            why = f"Restart {row.restarts} follows." if row.restarts else RESTARTING
            self.set_state("exited", why_waiting=why if row.restart_at else None)
        elif self.phase == "unreachable":
            self.set_state("unknown", why_waiting=str(self.why_unreachable()))
        elif self.live:
            wait = self.live.publish()
        self.save()
        return wait

    def _enter(self, phase: shapes.Phase) -> None:
        if phase != self.phase:
            self.presence.phase = phase
            self.changed()

    async def _reach(self, patience: float) -> None:
        """Connect to the host if need be, and enter the phase that it gives. Its lock says whether it lives."""
        assert self._hosted
        folder = self.context.paths.launch(self._hosted.token)
        if self.host is None or (self.host.wire.ended and not self.host.exit):
            if (fresh := HostClient.connect(folder)) is None:
                return self._enter("unreachable" if host_lives(folder) and not Exit.left_in(folder) else "exited")
            fresh.listen(lambda _: self.woken.set())
            self.presence.host = fresh
        assert self.host
        hello = await self.host.greeted(patience)
        if not self.host.exit:
            if not hello.supported:
                raise self.why_unreachable()
            await self._make_live(self.launch or self._hosted)
        if self.host.exit:
            return self._enter("exited")
        self._enter("live")
        if not self._hosted.pid:  # the last daemon died as it started this
            self._hosted = self.db.update(self._hosted, pid=hello.pid)
        if self.row.restart and self.caller is None:
            self.caller = Caller(*await self.host.environment())
        return None

    async def _make_live(self, running: Launch) -> None:
        assert self.host and self._hosted
        if self.live and self.live.session:
            self.live.session.unwatch()
        if self.live:
            self.live.close()
        self.live = LiveLaunch(self, running, self.host, self.work)
        self._guests = self._guests or GuestWatch.of(self, self._hosted)
        await self.live.begin()

    async def _step_live(self) -> float | None:
        assert self.live
        while self._guests and (newcomer := await self._guests.successor(self.live)):
            await self._make_live(newcomer)
        return soonest(self._guests.due() if self._guests else None, await self.live.step())

    async def _begin_stop(self) -> None:
        await self.work.cancel_checks()
        if not (self._hosted and self.row.stopped):
            self.amend_or_defer("pane.stopped", {}, stopped=True, restart_at=None)
        if self.phase == "exited" or self._hosted is None:
            await exits.release(self)
            await exits.sweep(self.launch)
        elif self._stop is None:
            if self.phase == "starting":
                with suppress(HostSilent, HostGone):
                    await self._reach(GREETING)
            await generation.seal(self)
            self._stop = await exits.Stop.of(self._hosted, self.host, politely=self.phase == "live")
            self._enter("stopping")

    async def _begin_restart(self, hosted: Launch) -> None:
        """A restart is planned while the CLI still runs, to be rid of its subagents."""
        assert self.host
        self.caller = self._starter or Caller(*await self.host.environment())
        self._stop = await exits.Stop.of(hosted, self.host, politely=True)
        self._enter("stopping")

    async def _go_on_stopping(self, stop: exits.Stop, hosted: Launch) -> float | None:
        if (left := stop.deadline - time.monotonic()) > 0 and self.live and self.live.host.running:
            with suppress(Exception):  # nothing may keep a pane from being stopped
                async with asyncio.timeout(left):
                    with suppress(Unavailable):
                        await self._step_live()
                    if await self.live.wind_down():
                        return min(left, RETRY / 10)
        await stop.force(hosted, self.host)
        self._stop = None
        try:
            return await self._record_exit(hosted)
        finally:
            self._enter("exited")

    async def _record_exit(self, hosted: Launch) -> float | None:
        ended = (self.host and self.host.exit) or Exit.left_in(self.context.paths.launch(hosted.token))
        self.save()
        if self.live:
            self.live.close()
        if self.row.sandbox:
            await Commits(self, hosted).sync()
        stopped = self.row.stopped or self.row.restart_at is not None
        if self._starter and not stopped and guard.refused(self.context.paths.launch(hosted.token), ended):
            self.caller = replace(self._starter, hooks=False)
            self.db.update(self.row, restart_at=time.time())
        session, revivable = self.live.session if self.live else None, bool(ended or self.caller)
        await exits.record(self, hosted, session, ended, stopped=stopped, revivable=revivable)
        if self.host:
            self.host.close()
        await generation.close(self)
        self._hosted = self._guests = self.presence.host = self.live = None
        if self.row.restart and not self.row.restart_at:
            await exits.release(self)
        return 0 if self.row.restart_at else None

    async def _restart_when_due(self) -> float | None:
        if (due := self.row.restart_at) is None:
            return None
        if 0 < (left := due - time.time()) <= self.context.config().restart.max_delay:
            return left
        try:
            self.caller = self.caller or await exits.kept_caller(self)
            if self.caller:
                await self._relaunch(self.caller)
                return 0
            restart.record(self, restart.GiveUp("Its environment was lost with its host."))
        except RoostError as error:
            restart.after_failed_start(self, error)
        if not self.row.restart_at:
            await exits.release(self)
        return 0

    async def _relaunch(self, caller: Caller) -> None:
        row, planned = await launch.plan_resume(self, caller)
        await exits.release(self)
        self.db.update(row, vendor=row.vendor, cwd=row.cwd, args=row.args)
        await self.take_up(await launch.start(self, planned, caller), caller)
