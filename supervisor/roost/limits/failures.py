"""Failed turns: holding the queue at one, trying it again, and going on without it."""

from roost.errors import Conflict
from roost.panes.features import Front
from roost.panes.pane_state import PaneState
from roost.panes.queue.holds import doubt
from roost.records.rows import Prompt, Turn


def holding(pane: PaneState, prompt: Prompt) -> Front | None:
    """The hold that keeps a prompt back, if one does. An urgent prompt gets past."""
    row = pane.row
    doubted = pane.queue.uncertain() if row.on_fail == "hold" else None
    why = row.failure_hold or (doubt(row, doubted) if doubted else None)
    return Front(prompt, "failure", why, lasts=True) if why and not prompt.urgent else None


def after_failure(pane: PaneState, turn: Turn, prompt: Prompt | None) -> None:
    if pane.row.on_fail == "hold":
        name = pane.row.name
        again = f"`roost queue {name} --retry {prompt.id}` tries it again, and " if prompt else ""
        why = f"A turn failed. {again}`roost queue {name} --go` goes on."
        pane.amend("queue.halted", {"turn": turn.id}, failure_hold=why)


def retry(pane: PaneState, prompt_id: int) -> None:
    """Queue a prompt again. One that failed goes first, and sets a held queue going."""
    prompt = pane.queue.get(prompt_id)
    if prompt.sequel:
        raise Conflict(f"Prompt {prompt_id} has been taken up by prompt {prompt.sequel}.")
    with pane.db.transaction():
        if prompt in pane.queue.failed():
            pane.db.update(prompt, state="cancelled", turn=None, urgent=True)
            release(pane)
        pane.db.update(pane.queue.retry(prompt_id), waited=False, tries=0)


def release(pane: PaneState) -> None:
    if pane.row.failure_hold:
        pane.amend("queue.released", {}, failure_hold=None)
