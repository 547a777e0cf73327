"""Moving the waiting work of a limited pane to the next vendor or account that its user named."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from roost import shapes
from roost.errors import NotFound, RoostError
from roost.limits import accounts, handoff, queries
from roost.limits.accounts import MoveTarget
from roost.limits.exports import Source
from roost.limits.waits import waits
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.starting import spawning

EVENTS = ("pane.hold", "pane.state", "prompt.queued")


def listen(fleet: Fleet, leaving: set[int]) -> None:
    """Call it once the panes are adopted, as a daemon may have died before it could move one.

    A pane is in `leaving` while its successor starts. Its prompts must wait even if its limit ends meanwhile.
    """
    moving: set[int] = set()

    async def move(pane: Pane) -> None:
        try:
            with suppress(NotFound):  # it has been removed
                await asyncio.sleep(0)
                while target := _due(pane):
                    leaving.add(pane.id)
                    if not await _move(fleet, pane, target):
                        break
        finally:
            if pane.id in leaving:
                leaving.remove(pane.id)
                pane.woken.set()
            moving.discard(pane.id)

    def hear(pane_id: int | None, event: str) -> None:
        pane = fleet.panes.get(pane_id or 0) if event in EVENTS else None
        if pane and pane.id not in moving and accounts.targets(pane.row.on_limit) and waits(pane.row):
            moving.add(pane.id)
            fleet.context.start(move(pane))

    async def catch_up(pane: Pane) -> None:
        await pane.catch_up()
        hear(pane.id, EVENTS[0])

    fleet.db.listeners.append(hear)
    for pane in fleet.panes.values():
        fleet.context.start(catch_up(pane))


def _due(pane: Pane) -> MoveTarget | None:
    """Nothing moves while a turn runs, nor to an account that is limited too."""
    row, now = pane.row, time.time()
    if not (pane.live and waits(row) and pane.queue.next()) or pane.live.turn or pane.queue.in_flight():
        return None
    limited = {MoveTarget(each.vendor, each.account) for each in queries.every(pane.db) if now < each.until}
    if MoveTarget(row.vendor, row.account) not in limited:
        return None
    return next((target for target in accounts.targets(row.on_limit) if target not in limited), None)


async def _move(fleet: Fleet, pane: Pane, target: MoveTarget) -> bool:
    """Returns whether to try another target."""
    others = [each for each in accounts.targets(pane.row.on_limit) if each != target]
    try:
        async with handoff.briefed(pane, Source.of(pane)) as briefing:
            new = fleet.panes.get(pane.row.moved_to or 0)
            if new is None or new.phase == "exited":
                new = await _start(fleet, pane, target, others)
            elif not queries.next_try(pane.db, pane.id):
                briefing = None  # it has been told all that happened here
            await handoff.pass_queue(pane, new, briefing)
    except RoostError as error:
        why = f"Its work could not move to {target}: {error}"
        pane.amend("move.failed", {"why": why}, on_limit=_policy(others), warning=why)
        return True
    return False


async def _start(fleet: Fleet, pane: Pane, target: MoveTarget, others: Sequence[MoveTarget]) -> Pane:
    row, caller = pane.row, await spawning.inherited(pane)
    options: shapes.PaneOptions = {
        "on_limit": _policy(others),
        "owner": int(row.owner[0]) if row.owner else None,
    }
    return await handoff.successor(fleet, pane, target, caller.env, caller.umask, options)


def _policy(targets: Sequence[MoveTarget]) -> str:
    return ",".join(map(str, targets)) or accounts.CONTINUE
