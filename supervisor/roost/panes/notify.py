"""The user's own command, run when a pane asks, finishes, fails or is held."""

import asyncio
import os
from asyncio.subprocess import DEVNULL
from collections.abc import Callable, Sequence
from contextlib import suppress

from roost import shapes
from roost.errors import RoostError
from roost.panes.context import Context, log
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.records import turns
from roost.records.rows import PaneRow
from roost.text import excerpt

GRACE = 0.3  # seconds in which a client that shows the pane marks it as seen
DRAFT_GRACE = 10  # seconds in which whoever is typing may finish
TIME_LIMIT = 30
EVENTS = ("pane.state", "pane.hold", "turn.ended", "launch.exited")

Listener = Callable[[str, str, str], object]  # told a pane's name, the kind of notice, and its text


def listen(fleet: Fleet, *also: Listener) -> None:
    limited: set[int] = set()  # a limit is news once, however often its prompt is tried

    def hear(pane_id: int | None, event: str) -> None:
        if event not in EVENTS or not (pane := fleet.panes.get(pane_id or 0)):
            return
        kind = _kind(event, row := pane.row)
        if kind == "finished":
            limited.discard(pane.id)
        elif kind == "held" and row.hold and row.hold["kind"] == "limit":
            if pane.id in limited:
                return
            limited.add(pane.id)
        if kind:
            fleet.context.start(_notify(pane, kind, row, also))

    fleet.db.listeners.append(hear)


def announce(context: Context, listeners: Sequence[Listener], name: str, kind: str, text: str, ask: str = "") -> None:
    for listener in listeners:
        listener(name, kind, excerpt(text, 200))
    context.start(_run_command(context, name, kind, text, ask))


async def _run_command(context: Context, pane: str, kind: str, text: str, ask: str) -> None:
    with suppress(RoostError):  # the config is being edited
        if command := context.config().notify.command:
            # The agent's words travel in the environment, so that a shell never parses them.
            told = {"PANE": pane, "KIND": kind, "TEXT": excerpt(text, 200), "ASK": ask}
            env = os.environ | {f"ROOST_NOTIFY_{name}": value for name, value in told.items()}
            process = await asyncio.create_subprocess_shell(command, env=env, stderr=DEVNULL)
            context.as_user.add(process.pid)
            try:
                if status := await asyncio.wait_for(process.wait(), TIME_LIMIT):
                    log.warning("The notify command exited with %s", status)
            except TimeoutError:
                process.kill()
            finally:
                context.as_user.discard(process.pid)


def _kind(event: str, row: PaneRow) -> str | None:
    if event == "pane.state":
        return "asks" if row.ask else None
    if event == "pane.hold":
        return "held" if row.hold else None
    if row.unseen == "failed" and row.error:
        return "failed"
    return "finished" if event == "turn.ended" and row.unseen == "completed" else None


async def _notify(pane: Pane, kind: str, then: PaneRow, also: Sequence[Listener]) -> None:
    last = turns.last_completed(pane.db, pane.id) if kind == "finished" else None
    await asyncio.sleep(DRAFT_GRACE if kind == "held" and then.hold and then.hold["kind"] == "draft" else GRACE)
    with suppress(RoostError):  # the pane has been removed
        if kind == "finished":
            await pane.catch_up()  # the turn may have spent its budget
            await pane.work.checked()
        text = _text(kind, then, pane.view(), (last and last.reply) or "")
        if kind == "finished" and (check := pane.view()["check"]) and not check["passed"] and text is not None:
            kind, text = "failed", f"The check failed: {check['output'][-160:]}"
        if text is not None:
            announce(pane.context, also, pane.row.name, kind, text, then.ask["id"] if then.ask else "")


def _text(kind: str, then: PaneRow, now: shapes.Pane, reply: str) -> str | None:
    """None if the news has been seen or overtaken since."""
    if kind == "asks":
        return then.ask.get("command") or then.ask["text"] if then.ask and now["ask"] else None
    if kind == "held":
        return now["hold"]["why"] if now["hold"] and then.hold and now["hold"]["kind"] == then.hold["kind"] else None
    if kind == "failed":
        return then.error["fix"] or then.error["said"] if then.error and now["unseen"] else None
    return reply if now["unseen"] and not (now["hold"] and now["hold"]["kind"] == "budget") else None
