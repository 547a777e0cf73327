"""What follows the end of a turn: a limit is met or lifted, and a limited turn is taken up again.

A prompt that takes up another is its sequel. Whoever waits for the first goes on to wait for the sequel.
"""

import os
import time
from dataclasses import replace

from roost import shapes
from roost.limits import accounts, queries, rate_limits
from roost.panes.pane_state import PaneState
from roost.records import views
from roost.records.queue import Queue
from roost.records.rows import Prompt, Turn

GO_ON = "A rate limit cut the last turn short. Go on from where it stopped, and do not repeat what is already done."


def is_taken_up(on_limit: str | None, prompt: Prompt | None, most: int, *, acted: bool) -> bool:
    """Whether a limited turn gets another try. Under `pause`, only a prompt that was let go too early does."""
    if prompt and prompt.tries >= most:
        return False
    return on_limit not in (None, accounts.PAUSE) or bool(prompt and prompt.waited and not acted)


def follow(queue: Queue, earlier: Prompt | None, sequel: Prompt) -> Prompt:
    fresh = replace(sequel, pane=queue.pane, message=os.urandom(16).hex(), state="queued", why=None, attempt=0)
    with queue.db.transaction():
        added = queue.add(replace(fresh, turn=None, typed_at=None, sequel=None))
        if earlier:
            queue.db.update(earlier, sequel=added.id)
    return added


def after_success(pane: PaneState, turn: Turn, prompt: Prompt | None) -> None:
    if pane.row.moved_to and not turn.unprompted:  # it is at work again
        pane.db.update(pane.row, moved_to=None)
    rate_limits.lift(pane, prompt.typed_at if prompt and prompt.typed_at else turn.started_at)
    if prompt is None and (due := queries.next_try(pane.db, pane.id)):
        if turn.unprompted:  # which may have done all of that work, some, or none
            pane.db.update(due, text=GO_ON)
        else:
            pane.queue.move(due, "cancelled", "The conversation went on without it.")


def take_up(pane: PaneState, turn: Turn, error: shapes.Error, prompt: Prompt | None) -> bool:
    """Returns whether the failed turn is to be tried again."""
    if error["kind"] not in rate_limits.KINDS:
        return False
    db, most = pane.db, rate_limits.policy_of(pane.context).attempts
    rate_limits.meet(pane, error["said"], turn.resets_at, turn.ended_at, spent=error["kind"] == "quota")
    if turn.unprompted and (pane.row.moved_to or queries.next_try(db, pane.id)):
        return True  # the work that it would have gone on with is already seen to
    # Not every store has tool calls, so any answer from the model is taken for one.
    acted = turn.acted or views.usage(db, "turn", turn.id)["output"] > 0
    if not is_taken_up(pane.row.on_limit, prompt, most, acted=acted) or not queries.is_latest(db, turn):
        return False
    if prompt is None and queries.next_try(db, pane.id):
        return False
    asked = prompt or Prompt(pane=pane.id, text=turn.prompt, message="", queued_at=time.time())
    text = GO_ON if acted or turn.unprompted else asked.text
    follow(pane.queue, prompt, replace(asked, text=text, urgent=True, waited=True, tries=asked.tries + 1))
    db.update(pane.row, error=None, unseen=None)
    return True
