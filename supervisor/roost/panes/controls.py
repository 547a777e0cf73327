"""What a client can do to a pane by hand: answer, interrupt, press keys, look, and bind."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from roost import marker
from roost.errors import Conflict, Invalid, NotFound, TimedOut
from roost.panes import launching, state
from roost.panes.agent import Agent
from roost.panes.binding import SLACK, holder
from roost.panes.facts import PLAIN, Question
from roost.panes.hosts import HostGone, left_behind
from roost.panes.pane import Pane
from roost.panes.run import Run
from roost.records import views
from roost.stores.reader import StoreProblem

TAKES = 10  # seconds in which a CLI must act on keys
KEY_GAP = 0.1
PRESS_AGAIN = 2


async def answer(pane: Pane, *, approve: bool, ask_id: str | None) -> None:
    """The host checks that this very question is still open, and presses the keys, as one step."""
    run, name = pane.running(), pane.row.name
    async with run.lock:
        await run.link.ask("look")
        question = run.link.facts.question(run.agent.vendor)
        if question is None:
            raise Conflict(f"{name} is not asking anything.")
        if ask_id not in (None, question.shape["id"]):
            raise Conflict(f"{name} now asks something else.", f"Read it with `roost show {name}`.")
        keys = question.ask.yes if approve else question.ask.no
        if not keys:
            raise Conflict("roost knows no safe keys for this question.", f"Answer it in `roost attach {name}`.")
        await asyncio.sleep(question.ask.deaf - state.elapsed(time.time(), question.since))
        last_key_at = await _press(run, keys, question)
        with pane.db.transaction():
            pane.db.emit("ask.answered", pane.id, ask=question.shape, approved=approve)
        # Under the lock, so that a second answer cannot land on whatever comes next.
        deadline = time.monotonic() + TAKES
        while run.link.running and question.lingers(run.link.facts.question(run.agent.vendor), last_key_at):
            if time.monotonic() > deadline:
                raise Conflict(
                    f"The keys were pressed, but {name} still shows the question.", "Look before you repeat."
                )
            await asyncio.sleep(0.005)
    await run.step()


async def _press(run: Run, keys: Sequence[str], question: Question) -> float:
    """Returns the earliest time at which the last key can have been pressed."""
    deadline = time.monotonic() + 4
    while True:
        began = time.time()
        reply = await run.link.ask("keys", keys=keys, gap=KEY_GAP, guard=question.rule, since=question.since)
        if reply["typed"]:
            return began + KEY_GAP * (len(keys) - 1)
        if reply["why"] != "typing":
            raise Conflict("The question changed before it could be answered.")
        if time.monotonic() > deadline:
            raise Conflict("Someone is typing in the pane.")
        await asyncio.sleep(0.05)


async def interrupt(pane: Pane) -> None:
    """End the running turn, if there is one, and return once it has ended."""
    run = pane.running()
    if run.agent.vendor is PLAIN:
        await run.courier.interrupt()
        return
    # Keys pressed between Enter and the turn's start would meet the line editor instead.
    with suppress(TimedOut):
        await pane.until(lambda: None if pane.queue.in_flight() else True, TAKES / 2, "the turn to start")
    turn = run.agent.running_turn()
    if turn is None and pane.row.state != "working":
        return

    def ended() -> bool | None:
        now = run.agent.running_turn()
        return (now is None or now.id != turn.id if turn else pane.row.state != "working") or None

    deadline, pressed = time.monotonic() + TAKES, False
    while not ended():
        if time.monotonic() > deadline:
            raise Conflict(f"{pane.row.name} has not stopped for the interrupt.", "`roost stop` ends it.")
        async with run.lock:
            if not ended() and (not pressed or run.agent.vendor.interrupt_again):
                pressed = await run.courier.interrupt()
        with suppress(TimedOut):
            await pane.until(ended, PRESS_AGAIN if pressed else 0.05, "the turn to end")


async def keys(pane: Pane, names: Sequence[str]) -> None:
    await pane.running().link.ask("keys", keys=names, gap=0.02, person=True)


async def screen(pane: Pane, *, ansi: bool, history: int) -> str:
    if pane.run:
        with suppress(HostGone):
            return marker.hidden((await pane.run.link.ask("screen", ansi=ansi, history=history))["text"])
    ending = pane.launch and left_behind(pane.context.paths.launch(pane.launch.token))
    if not ending:
        return ""
    rows = ending["ansi"].count("\n") + 1
    return marker.hidden(ending["ansi"] if ansi else "\n".join(ending["text"].split("\n")[-rows - history :]))


async def bind(pane: Pane, session: str) -> None:
    """Say which session is the pane's. Its turns since the launch become the pane's own."""
    async with pane.lifecycle, pane.run.lock if pane.run else asyncio.Lock():
        launch = pane.launch
        if launch is None:
            raise NotFound("The pane has been removed.")
        agent = pane.run.agent if pane.run else Agent(pane.context, launch, None, pane.changed)
        if agent.reader is None:
            raise Invalid(f"{pane.row.name} runs nothing that has sessions.")
        try:
            if agent.reader.find(session) is None:
                raise NotFound(f"{launch.vendor} has no session {session!r} in {launch.store}.")
        except StoreProblem as problem:
            raise NotFound(f"Cannot find the session {session!r}: {problem.message}") from None
        if (binding := views.last_binding(pane.db, launch)) and binding.session == session:
            return
        if name := holder(pane.db, launch.store, session):
            raise Conflict(f"The session {session} is open in the pane {name}.")
        await agent.bind(session, launching.BY_HAND, history_before=launch.started_at - SLACK)
        if pane.run is None:
            await agent.finish("interrupted", "")
    if pane.run:
        await pane.run.step()
