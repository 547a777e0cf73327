"""A pane across its launches: adopting, ending, stopping, resuming and restarting."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from roost import shapes
from roost.errors import Conflict, NotFound, RoostError, Unavailable
from roost.panes import endings, launching, state
from roost.panes.agent import Agent
from roost.panes.facts import PLAIN
from roost.panes.hosts import HostLink, left_behind
from roost.panes.pane import Pane
from roost.panes.plan import Caller
from roost.panes.run import Run
from roost.records.rows import Launch
from roost.system import processes
from roost.vendor.failures import explain

QUIT_LIMIT = 4  # seconds that an agent gets to leave by itself
Ending = Mapping[str, Any] | None  # what a host left; None if it was killed


async def adopt(pane: Pane, launch: Launch) -> bool:
    """Take up a launch, whose host may have ended unwatched. Returns whether it still runs."""
    run = Run(pane.context, launch, pane.publish)
    if not await run.connect():
        await _ended(pane, launch, None, left_behind(pane.context.paths.launch(launch.token)))
        return False
    pane.run = run
    pane.life = pane.context.start(_live(pane, run))
    if not launch.pid:  # the last daemon died as it started this
        pane.db.update(launch, pid=run.link.pid)
        pane.changed()
    if pane.row.restart:
        await _keep_caller(pane, run.link)
    await run.step()
    return run.link.running


async def stop(pane: Pane) -> None:
    """Seal the queue, end the whole tree, confirm the exit, and read the store once more."""
    async with pane.lifecycle:
        run, launch = pane.run, pane.launch
        with pane.db.transaction():
            pane.db.update(pane.row, stopped=True, restart_at=None)
            pane.db.emit("pane.stopped", pane.id)
        if run and pane.life:
            await _halt(run)
            if not (await asyncio.wait([pane.life], timeout=3))[0]:
                await processes.end(processes.tree(run.link.host_pid), grace=1)
            await pane.life
        else:
            await _release(pane)
            pane.set_state("exited")
        if launch:
            await _sweep(launch)


async def resume(pane: Pane, caller: Caller) -> None:
    async with pane.lifecycle:
        if pane.run and pane.life and not pane.run.link.running:
            await pane.life
        if pane.run:
            raise Conflict(f"{pane.row.name} is still running.")
        pane.db.update(pane.row, restarts=0)
        await _resume(pane, caller)


async def restart_when_due(pane: Pane) -> None:
    with suppress(NotFound):
        while due := pane.row.restart_at:
            await asyncio.sleep(min(due - time.time(), pane.context.config().restart.max_delay))
            async with pane.lifecycle:
                if pane.row.restart_at != due:  # stopped or resumed meanwhile
                    return
                if pane.caller is None and (link := await _lingering(pane)):
                    await _keep_caller(pane, link)
                if pane.caller is None:
                    _give_up(pane, "Its environment was lost with its host.")
                    return
                try:
                    await _resume(pane, pane.caller)
                    return
                except RoostError as error:
                    pane.db.update(pane.row, error=explain((), str(error)))
                    _plan_restart(pane, uptime=0)
        await _release(pane)


async def _resume(pane: Pane, caller: Caller) -> None:
    row, planned = await launching.plan_resume(pane, caller)
    await _release(pane)
    pane.db.update(row, vendor=row.vendor, cwd=row.cwd, args=row.args)
    pane.caller = caller if row.restart else None
    await adopt(pane, await launching.spawn(pane, planned, caller))


async def _live(pane: Pane, run: Run) -> None:
    await run.watch()
    ending = run.link.exit or left_behind(pane.context.paths.launch(run.launch.token))
    while True:
        with suppress(Unavailable):  # the disk is full
            return await _ended(pane, run.launch, run.agent, ending)
        await asyncio.sleep(1)


async def _ended(pane: Pane, launch: Launch, agent: Agent | None, ending: Ending) -> None:
    seated = pane.launch or launch  # a guest, if the shell had one
    agent = agent or Agent(pane.context, seated, None, pane.changed)
    if ending is None:
        await _sweep(launch)
    said = endings.last_words(ending)
    await agent.finish(endings.outcome_of(pane.row, ending), said)
    db, row, code = pane.db, pane.row, ending["code"] if ending else None
    error = explain(agent.vendor.failures, said) if code != 0 and not row.stopped else None
    cut_off = endings.was_cut_off(ending, agent=agent.vendor is not PLAIN)
    entered = ending is None or bool(ending["facts"]["entered_at"])
    with db.transaction():
        for each in (launch, seated):
            db.update(each, ended_at=time.time(), exit_code=code, entered=entered, cut_off=cut_off or each.guest)
        db.update(row, error=error or row.error, unseen="failed" if error else row.unseen)
        db.emit("launch.exited", pane.id, exit_code=code, error=error)
        pane.set_state("exited")
        if row.restart and not row.stopped and endings.deserves_restart(ending, error, row.error):
            _plan_restart(pane, uptime=state.elapsed(time.time(), launch.started_at))
    pane.run = None
    if pane.row.restart_at:
        pane.context.start(restart_when_due(pane))
    elif row.restart:
        await _release(pane)


def _plan_restart(pane: Pane, uptime: float) -> None:
    row = pane.row
    try:
        step = endings.backoff(pane.context.config().restart, row.restarts, uptime)
    except RoostError as error:
        return _give_up(pane, str(error))
    if step is None:
        return _give_up(pane, f"It was restarted {row.restarts} times in a row.")
    attempt, delay = step
    with pane.db.transaction():
        pane.db.update(row, restarts=attempt, restart_at=time.time() + delay)
        pane.db.emit("restart.planned", pane.id, attempt=attempt, delay=delay)
        return pane.set_state("exited", held=f"Restart {attempt} follows after {delay:g} s.")


def _give_up(pane: Pane, why: str) -> None:
    row = pane.row
    fix = f"roost gave up restarting it. {why} Mend the cause, then `roost resume {row.name}`."
    error = shapes.Error(kind="gave_up", fix=fix, said=row.error["said"] if row.error else "")
    with pane.db.transaction():
        pane.db.update(row, restart_at=None, error=error, unseen="failed")
        pane.db.emit("restart.gave_up", pane.id, why=why)
        pane.set_state("exited")


async def _halt(run: Run) -> None:
    """Interrupt, quit, TERM, KILL. The whole tree is noted first, as its root's exit would scatter it."""
    family, agent, courier = processes.tree(run.link.pid), run.agent, run.courier

    async def while_there(condition: Callable[[], object]) -> None:
        while run.link.running and run.agent is agent and condition():
            await asyncio.sleep(0.01)

    with suppress(RoostError, TimeoutError):
        async with asyncio.timeout(QUIT_LIMIT):
            async with run.lock:
                if turn := agent.running_turn():
                    await courier.interrupt_once(turn)
            await while_there(agent.running_turn)
            if agent.vendor.quit and await courier.quit():
                await while_there(lambda: True)
    await processes.end([*family, *processes.tree(run.link.pid)], grace=2)


async def _sweep(launch: Launch) -> None:
    await processes.end(await asyncio.to_thread(processes.tagged, launch.token), grace=1)


# The host of a pane that restarts stays on after its command, as the only keeper of its environment.


async def _lingering(pane: Pane) -> HostLink | None:
    launch = pane.launch
    return await HostLink.connect(pane.context.paths.launch(launch.token), lambda: None) if launch else None


async def _keep_caller(pane: Pane, link: HostLink) -> None:
    if pane.caller is None:
        with suppress(RoostError):
            kept = await link.ask("env")
            pane.caller = Caller(kept["env"], kept["umask"])


async def _release(pane: Pane) -> None:
    if link := await _lingering(pane):
        await link.release()
