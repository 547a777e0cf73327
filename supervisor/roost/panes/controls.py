"""What a client can do to a pane by hand: interrupt, press keys, look, and bind."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from roost import marker
from roost.errors import Conflict, Invalid, NotFound, TimedOut
from roost.host.client import HostGone
from roost.host.messages import Exit
from roost.panes import exits
from roost.panes.pane import Pane
from roost.panes.questions import asks
from roost.panes.sessions.binding import SLACK
from roost.panes.sessions.session import SessionFollower
from roost.panes.starting import launch
from roost.records import launches
from roost.stores.reader import StoreProblem
from roost.terminal.keys import check_keys

PRESS_AGAIN = 2  # seconds
RESTART_LIMIT = 30  # seconds for which to wait for a CLI that is restarted to stop its subagents


async def interrupt(pane: Pane, wanted: Callable[[], bool] = lambda: True) -> None:
    """End the running turn, if there is one, and return once it has ended or that is no longer `wanted`."""
    live = await pane.do(pane.running)
    if live.vendor is None:
        if wanted():
            await pane.do(live.keyboard.interrupt)
        return
    # Keys pressed between Enter and the turn's start would meet the line editor instead.
    with suppress(TimedOut):
        await pane.until(lambda: None if pane.queue.in_flight() else True, asks.TAKES / 2, "the turn to start")
    turn, again = live.turn, live.vendor.interrupt_again

    def ended() -> bool | None:
        over = live.turn is None or live.turn.id != turn.id if turn else pane.row.state != "working"
        return over or not wanted() or None

    async def press() -> bool:
        if pane.live is live and wanted() and await live.call_off():  # subagents may have outlived their turn
            return True
        return not ended() and await live.keyboard.interrupt()

    def is_back() -> bool | None:
        return not (pane.row.restart_at or (pane.live is not live and pane.row.state == "starting")) or None

    deadline, pressed = time.monotonic() + asks.TAKES, await pane.do(press)
    while not ended():
        if time.monotonic() > deadline:
            keys, where = " ".join(live.vendor.interrupt), live.vendor.composer.settings or "its settings"
            fix = f"`roost stop` ends it. See that {keys} still interrupts, in {where}."
            raise Conflict(f"{pane.row.name} has not stopped for the interrupt.", fix, actions=["stop"])
        with suppress(TimedOut):
            await pane.until(ended, PRESS_AGAIN if pressed else 0.05, "the turn to end")
        if (again or not pressed) and not ended():
            pressed = await pane.do(press)
    with suppress(TimedOut):
        await pane.until(is_back, RESTART_LIMIT, "it to be restarted")


async def keys(pane: Pane, names: Sequence[str]) -> None:
    """These go straight to the host, as a person's do."""
    try:
        check_keys(names)
    except ValueError as error:
        raise Invalid(str(error)) from None
    await pane.reachable().press(names, gap=0.02, person=True)


async def screen(pane: Pane, *, ansi: bool, history: int) -> str:
    if pane.phase == "unreachable" or (pane.host and pane.host.hello and pane.host.running):
        with suppress(HostGone):
            return marker.hidden(await pane.reachable().screen(ansi=ansi, history=history))
    ended = pane.launch and Exit.left_in(pane.context.paths.launch(pane.launch.token))
    if not ended:
        return ""
    rows = ended.ansi.count("\n") + 1
    return marker.hidden(ended.ansi if ansi else "\n".join(ended.text.split("\n")[-rows - history :]))


async def bind(pane: Pane, session: str) -> None:
    """Say which session is the pane's. Its turns since the launch become the pane's own."""

    async def work() -> None:
        bound = pane.launch
        follower = pane.live.session if pane.live else bound and SessionFollower.of(pane, bound, None)
        if not (bound and follower):
            raise Invalid(f"{pane.row.name} runs nothing that has sessions.")
        try:
            if await pane.context.off_loop(follower.reader.find, session) is None:
                raise NotFound(f"{bound.vendor} has no session {session!r} in {bound.store}.")
        except StoreProblem as problem:
            raise NotFound(f"Cannot find the session {session!r}: {problem.message}") from None
        if (binding := launches.last_binding(pane.db, bound)) and binding.session == session:
            return
        if not await follower.bind(session, launch.BY_HAND, history_before=bound.started_at - SLACK):
            raise Conflict(
                f"The session {session} is open in the pane {launches.holder(pane.db, bound.store, session)}."
            )
        if pane.phase == "exited":
            await exits.settle(pane, follower, "interrupted")

    await pane.do(work)
