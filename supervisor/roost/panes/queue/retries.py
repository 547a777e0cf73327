"""What follows the end of a turn: a limit is met or lifted, the turn is taken up again, or the queue is halted.

A prompt that takes up another is its sequel. Whoever waits for the first goes on to wait for the sequel.
"""

import os
import time
from dataclasses import replace

from roost import shapes
from roost.errors import Conflict
from roost.panes.pane_state import PaneState
from roost.panes.queue import accounts, limits
from roost.records import limits as waiting
from roost.records import views
from roost.records.queue import Queue
from roost.records.rows import Prompt, Turn

GO_ON = "A rate limit cut the last turn short. Go on from where it stopped, and do not repeat what is already done."


def is_taken_up(on_limit: str | None, prompt: Prompt | None, most: int, *, acted: bool) -> bool:
    """Whether a limited turn gets another try. Under `pause`, only a prompt that was let go too early does."""
    if prompt and prompt.tries >= most:
        return False
    return on_limit not in (None, accounts.PAUSE) or bool(prompt and prompt.waited and not acted)


def judge(pane: PaneState) -> None:
    """Act once on each turn that has ended."""
    while turns := waiting.unjudged(pane.db, pane.id):
        with pane.db.transaction():
            for turn in turns:
                _judge(pane, turn, waiting.prompt_of(pane.db, turn))
                pane.db.update(turn, judged=True)
        pane.changed()


def follow(queue: Queue, earlier: Prompt | None, sequel: Prompt) -> Prompt:
    fresh = replace(sequel, pane=queue.pane, message=os.urandom(16).hex(), state="queued", why=None, attempt=0)
    with queue.db.transaction():
        added = queue.add(replace(fresh, turn=None, typed_at=None, sequel=None))
        if earlier:
            queue.db.update(earlier, sequel=added.id)
    return added


def retry(pane: PaneState, prompt_id: int) -> None:
    """Queue a prompt again. One that failed goes first, and sets a halted queue going."""
    prompt = pane.queue.get(prompt_id)
    if prompt.sequel:
        raise Conflict(f"Prompt {prompt_id} has been taken up by prompt {prompt.sequel}.")
    with pane.db.transaction():
        if prompt in waiting.failed(pane.db, pane.id):
            pane.db.update(prompt, state="cancelled", turn=None, urgent=True)
            release(pane)
        pane.db.update(pane.queue.retry(prompt_id), waited=False, tries=0)


def release(pane: PaneState) -> None:
    if pane.row.halted:
        pane.amend("queue.released", {}, halted=None)


def _judge(pane: PaneState, turn: Turn, prompt: Prompt | None) -> None:
    if turn.outcome == "completed":
        if pane.row.moved_to:  # it is at work again
            pane.db.update(pane.row, moved_to=None)
        limits.lift(pane, prompt.typed_at if prompt and prompt.typed_at else turn.started_at)
        if prompt is None and (due := waiting.next_try(pane.db, pane.id)):
            pane.queue.move(due, "cancelled", "The conversation went on without it.")
    elif turn.error and not _waits(pane, turn, turn.error, prompt) and pane.row.on_fail == "hold":
        name = pane.row.name
        again = f"`roost queue {name} --retry {prompt.id}` tries it again, and " if prompt else ""
        why = f"A turn failed. {again}`roost queue {name} --go` goes on."
        pane.amend("queue.halted", {"turn": turn.id}, halted=why)


def _waits(pane: PaneState, turn: Turn, error: shapes.Error, prompt: Prompt | None) -> bool:
    """Returns whether the failed turn is to be tried again."""
    if error["kind"] not in limits.KINDS:
        return False
    db, most = pane.db, limits.policy_of(pane.context).attempts
    limits.meet(pane, error["said"], at=turn.ended_at)
    # Not every store has tool calls, so any answer from the model is taken for one.
    acted = turn.acted or views.usage(db, "turn", turn.id)["output"] > 0
    if not is_taken_up(pane.row.on_limit, prompt, most, acted=acted) or not waiting.is_latest(db, turn):
        return False
    if prompt is None and waiting.next_try(db, pane.id):
        return False
    asked = prompt or Prompt(pane=pane.id, text=turn.prompt, message="", queued_at=time.time())
    text = GO_ON if acted else asked.text
    follow(pane.queue, prompt, replace(asked, text=text, urgent=True, waited=True, tries=asked.tries + 1))
    db.update(pane.row, error=None, unseen=None)
    return True
