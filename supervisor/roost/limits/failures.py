"""Failed turns and checks: holding the queue at one, trying a turn again, and going on without it."""

from contextlib import suppress

from roost.errors import Conflict, Unavailable
from roost.limits import queries
from roost.panes.exits import CUT_OFF
from roost.panes.features import Front
from roost.panes.pane_state import PaneState
from roost.panes.queue.holds import doubt
from roost.panes.sessions.binding import SLACK
from roost.records import turns
from roost.records.rows import Launch, Prompt, Turn


def holding(pane: PaneState, prompt: Prompt) -> Front | None:
    """The hold that keeps a prompt back, if one does. An urgent prompt gets past."""
    why = None if prompt.urgent else _why_held(pane)
    return Front(prompt, "failure", why, lasts=True) if why else None


def after_failure(pane: PaneState, turn: Turn) -> None:
    pane.db.update(turn, unseen_failure=True)
    if pane.row.on_fail == "hold":
        _hold_at(pane, turn, "A turn failed.")


def after_exit(pane: PaneState, launch: Launch) -> None:
    """What is queued may build on a turn that was cut off. Only a pane that restarts by itself goes on without it."""
    turn = turns.last(pane.db, pane.id)
    if not (turn and turn.error and turn.error["kind"] == CUT_OFF and turn.started_at > launch.started_at - SLACK):
        return
    if pane.queue.next() and not pane.row.restart_at:
        _hold_at(pane, turn, "A turn was cut off.")


def retry(pane: PaneState, prompt_id: int) -> None:
    """Queue a prompt again. One that failed goes first, and sets a held queue going."""
    prompt = pane.queue.get(prompt_id)
    if prompt.sequel:
        raise Conflict(f"Prompt {prompt_id} has been taken up by prompt {prompt.sequel}.")
    with pane.db.transaction():
        if prompt.turn and prompt in pane.queue.failed():
            pane.db.update(pane.db.get(Turn, prompt.turn), unseen_failure=False)
            pane.db.update(prompt, state="cancelled", turn=None, urgent=True)
            if pane.row.failure_hold:
                pane.amend("queue.released", {}, failure_hold=None)
        pane.db.update(pane.queue.retry(prompt_id), waited=False, tries=0)


def release(pane: PaneState) -> None:
    """The user knows what has failed, and goes on without it."""
    with pane.db.transaction():
        if pane.row.failure_hold or _check_holds(pane):
            pane.amend("queue.released", {}, failure_hold=None, check_waived=_check_failed(pane))
        if pane.view()["unseen"] == "failed":
            pane.mark_seen()


def end_waiver(pane: PaneState) -> None:
    """Going on past a failed check does not cover the next check."""
    if pane.row.check_waived and not _check_failed(pane):
        with suppress(Unavailable):
            pane.db.update(pane.row, check_waived=False)


def _why_held(pane: PaneState) -> str | None:
    row = pane.row
    if row.failure_hold or row.on_fail != "hold":
        return row.failure_hold
    if doubted := pane.queue.untaken():
        return doubt(row, doubted)
    if _check_holds(pane):
        mend = f"`roost send {row.name} --interrupt TEXT` sends a fix first"
        return f"Its check failed. {mend}, and `roost queue {row.name} --go` goes on anyway."
    return None


def _check_holds(pane: PaneState) -> bool:
    return pane.row.on_fail == "hold" and not pane.row.check_waived and _check_failed(pane)


def _check_failed(pane: PaneState) -> bool:
    view = pane.view()
    return view["check"] is not None and not view["check"]["passed"] and not view["checking"]


def _hold_at(pane: PaneState, turn: Turn, what: str) -> None:
    name, prompt = pane.row.name, queries.prompt_of(pane.db, turn)
    again = f"`roost queue {name} --retry {prompt.id}` tries it again, and " if prompt else ""
    pane.amend("queue.halted", {"turn": turn.id}, failure_hold=f"{what} {again}`roost queue {name} --go` goes on.")
