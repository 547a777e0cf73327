"""Stopping the subagents that a CLI runs in the background. In most CLIs, an interrupt leaves them at work."""

import asyncio
import time

from roost.panes.queue.keyboard import AGAIN, PaneKeyboard
from roost.panes.sessions.programs import unshared
from roost.panes.sessions.session import SessionFollower
from roost.panes.snapshot import elapsed
from roost.records import subagents
from roost.system import processes


def is_at_work(session: SessionFollower) -> bool:
    turn = session.running_turn()
    return bool(session.launch.subagents or (turn and subagents.in_background(turn)))


async def call_off(session: SessionFollower, keyboard: PaneKeyboard) -> None:
    """By the CLI's own keys, or else by restarting it on its session. No record ends the turn, so this does."""
    pane, launch, means = session.pane, session.launch, session.vendor.background
    if elapsed(time.time(), keyboard.interrupted_at) > AGAIN:  # a quick second one may open a menu
        await keyboard.interrupt()
    if means.stop:
        await keyboard.host.press(means.stop, gap=0.2)
    must_end = not (means.stop or means.interrupted or pane.row.stopped or pane.row.restart_at)
    if must_end and launch.guest:  # only whoever typed its command can start it as it was
        tree = await asyncio.to_thread(processes.tree, launch.pid)
        await processes.end(await asyncio.to_thread(unshared, tree), grace=2)
    with pane.db.transaction():
        session.end_open_turn()
        pane.db.update(launch, subagents=[])
        if must_end and not launch.guest:
            pane.amend("restart.planned", {"attempt": 0, "delay": 0}, restart_at=time.time())
    pane.woken.set()
