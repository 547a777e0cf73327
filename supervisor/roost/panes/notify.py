"""The user's own command, run when a pane asks, finishes or fails."""

import asyncio
import os
from asyncio.subprocess import DEVNULL
from contextlib import suppress

from roost.errors import RoostError
from roost.panes.context import log
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.records import turns
from roost.text import excerpt

GRACE = 0.3  # seconds in which a client that shows the pane marks it as seen
TIME_LIMIT = 30


def listen(fleet: Fleet) -> None:
    def hear(pane_id: int | None, kind: str) -> None:
        if kind in ("pane.state", "turn.ended", "launch.exited") and (pane := fleet.panes.get(pane_id or 0)):
            row = pane.row
            if kind == "pane.state" and row.ask:
                fleet.context.start(_notify(pane, "asks", row.ask["text"]))
            elif kind != "pane.state" and row.unseen == "failed" and row.error:
                fleet.context.start(_notify(pane, "failed", row.error["fix"] or row.error["said"]))
            elif kind == "turn.ended" and row.unseen == "completed":
                turn = turns.last_completed(pane.db, pane.id)
                fleet.context.start(_notify(pane, "finished", (turn and turn.reply) or ""))

    fleet.context.db.listeners.append(hear)


async def _notify(pane: Pane, kind: str, text: str) -> None:
    await asyncio.sleep(GRACE)
    with suppress(RoostError):  # the pane has been removed, or the config is being edited
        row, command = pane.row, pane.context.config().notify.command
        if command and (row.ask if kind == "asks" else row.unseen):
            # The agent's words travel in the environment, so that a shell never parses them.
            told = {"ROOST_NOTIFY_PANE": row.name, "ROOST_NOTIFY_KIND": kind, "ROOST_NOTIFY_TEXT": excerpt(text, 200)}
            process = await asyncio.create_subprocess_shell(command, env=os.environ | told, stderr=DEVNULL)
            try:
                if status := await asyncio.wait_for(process.wait(), TIME_LIMIT):
                    log.warning("The notify command exited with %s", status)
            except TimeoutError:
                process.kill()
