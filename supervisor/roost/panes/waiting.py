"""Waiting for a state, or for a prompt's own turn."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from roost import shapes
from roost.errors import Conflict, NotFound
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.records import views
from roost.records.rows import Prompt, Turn
from roost.text import failure


async def for_state(pane: Pane, states: Collection[shapes.Awaited], timeout: float | None) -> shapes.Pane:
    def reached() -> shapes.Pane | None:
        if pane.row.state in states or ("done" in states and _is_done(pane)):
            return pane.view()
        _check_alive(pane)
        return None

    return await pane.until(reached, timeout, " or ".join(states))


async def for_turn(fleet: Fleet, prompt_id: int, timeout: float | None, waiter: str | None) -> shapes.Turn | None:
    asked = fleet.db.find(Prompt, prompt_id)
    if asked is None:
        raise NotFound(f"There is no prompt {prompt_id}.", "Its pane may have been removed.")
    pane = fleet.panes[asked.pane]

    def ended() -> tuple[shapes.Turn | None] | int | None:
        row, prompt = pane.row, pane.queue.get(prompt_id)
        turn = fleet.db.get(Turn, prompt.turn) if prompt.turn else None
        if prompt.sequel:
            return prompt.sequel
        if pane.phase == "live" and turn and turn.outcome == "failed" and not turn.judged:
            return None  # it may yet get a sequel
        if prompt.state == "delivered" and (turn is None or (turn.outcome and pane.work.has_measured(turn))):
            return (views.turn(fleet.db, row, turn) if turn else None,)
        if prompt.state in ("uncertain", "refused", "cancelled"):
            raise Conflict(f"Prompt {prompt_id} is {prompt.state}. {prompt.why}", f"See `roost queue {row.name}`.")
        _check_alive(pane)
        if pane.live and prompt.state == "queued" and (front := pane.live.holds.front()).lasts:
            raise Conflict(f"Prompt {prompt_id} is held. {front.why}", front.fix, actions=pane.view()["actions"])
        if pane.live and turn and pane.live.session and pane.live.session.blind:
            raise Conflict(f"The turn cannot be read: {pane.live.session.problem}")
        return None

    began = time.monotonic()
    if not (over := ended()):
        with _waiting(fleet, waiter, pane):
            over = await pane.until(ended, timeout, "the turn to end")
    if isinstance(over, int):
        return await for_turn(fleet, over, timeout and max(0, began + timeout - time.monotonic()), waiter)
    return over[0]


def _is_done(pane: Pane) -> bool:
    return pane.row.state == "idle" and not (pane.queue.next() or pane.queue.in_flight()) and pane.work.is_settled


def _check_alive(pane: Pane) -> None:
    row = pane.row
    if row.state == "exited" and row.restart_at is None:
        raise Conflict(
            f"{row.name} has exited.", failure(row.error, row.vendor) if row.error else "", actions=["resume"]
        )


@contextmanager
def _waiting(fleet: Fleet, waiter: str | None, target: Pane) -> Iterator[None]:
    """An agent that waits is in the middle of its own turn, so a ring of them would wait for ever."""
    if waiter is None:
        yield
        return
    source, reached = fleet.calling(waiter), {target.id}
    if source is target:
        raise Conflict("An agent cannot wait for a turn of its own.", "End your turn.")
    while further := {to for at, to in fleet.waits if at in reached} - reached:
        reached |= further
    if source.id in reached:
        raise Conflict(
            f"{target.row.name} is waiting for {source.row.name}, so this would never end.", "End your turn."
        )
    fleet.waits.append((source.id, target.id))
    try:
        yield
    finally:
        fleet.waits.remove((source.id, target.id))
