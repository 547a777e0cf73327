"""Sending: one message, with a delivery for each pane that it goes to."""

import os
import time
from collections.abc import Sequence

from roost import shapes
from roost.daemon.fleet import Fleet
from roost.errors import Conflict, Forbidden, Invalid, NotFound
from roost.records import views
from roost.records.prompts import vetted
from roost.records.rows import Prompt
from roost.supervision import controls
from roost.supervision.facts import PLAIN
from roost.supervision.pane import Pane
from roost.text import excerpt

LONGEST_QUEUE = 1000
LONGEST_KEY = 200


def members(fleet: Fleet, team: str, sender: str | None) -> list[Pane]:
    """Those that can take a message; an agent gets no copy of its own."""
    own = fleet.calling(sender) if sender is not None else None
    panes = [
        pane for pane in fleet.panes.values() if pane.row.team == team and pane is not own and _takes_prompts(pane)
    ]
    if not panes:
        raise NotFound(f"No running pane is in the team '{excerpt(team, 80)}'.", "`roost new --team` puts one there.")
    return panes


async def send(fleet: Fleet, panes: Sequence[Pane], message: shapes.Message) -> list[shapes.Prompt]:
    prompts = _repeated(fleet, panes, message)
    if not prompts:
        for pane in panes:
            _check_takes(pane, message)
        prompts = enqueue(fleet, panes, message)
        for pane, prompt in zip(panes, prompts, strict=True):
            if message.get("interrupt") and pane.run:
                await controls.interrupt(pane)
            if pane.run:
                await pane.run.step()  # so that a `wait` which follows sees the turn
            if not message.get("queue", True) and pane.queue.get(prompt.id).state == "queued":
                pane.queue.cancel(prompt.id)
                raise Conflict(f"{pane.row.name} cannot take a prompt now. Someone is typing.")
    return [views.prompt(fleet.panes[each.pane].row, fleet.db.get(Prompt, each.id)) for each in prompts]


def enqueue(fleet: Fleet, panes: Sequence[Pane], message: shapes.Message) -> list[Prompt]:
    sender = fleet.calling(token).row.name if (token := message.get("sender")) is not None else None
    key, now, urgent = message.get("key") or os.urandom(16).hex(), time.time(), message.get("interrupt", False)
    with fleet.db.transaction():
        return [
            pane.queue.add(
                Prompt(
                    pane=pane.id,
                    text=_text(pane, message, sender),
                    message=key,
                    sender=sender,
                    urgent=urgent,
                    queued_at=now,
                )
            )
            for pane in panes
        ]


def signed(text: str, sender: str) -> str:
    """Every line of an agent's text is quoted, so none can pass for the heading, or be a slash command."""
    return "\n".join([f"Message from the agent in the pane {sender}:", *(f"> {line}" for line in text.splitlines())])


def _text(pane: Pane, message: shapes.Message, sender: str | None) -> str:
    text = vetted(message["text"])
    if sender is None:
        return text
    if pane.view()["vendor"] != PLAIN.name:
        return signed(text, sender)
    # A line sent to a plain command is keys, which could answer a question; so only the agent's own commands get one.
    if pane.view()["parent"] != sender:
        raise Forbidden("An agent may type only into the plain commands that it started.")
    return text


def _repeated(fleet: Fleet, panes: Sequence[Pane], message: shapes.Message) -> list[Prompt]:
    key = message.get("key")
    if key and len(key) > LONGEST_KEY:
        raise Invalid(f"An idempotency key has at most {LONGEST_KEY} characters.")
    ids = {pane.id for pane in panes}
    earlier = [each for each in fleet.db.select(Prompt, "message = ? ORDER BY id", key) if each.pane in ids]
    if any(each.text != _text(fleet.panes[each.pane], message, each.sender) for each in earlier):
        raise Conflict("That idempotency key was used for another text.")
    return earlier


def _takes_prompts(pane: Pane) -> bool:
    row = pane.row
    return not row.stopped and (row.state != "exited" or row.restart_at is not None)


def _check_takes(pane: Pane, message: shapes.Message) -> None:
    vetted(message["text"])
    view = pane.view()
    if not _takes_prompts(pane):
        raise Conflict(f"{view['name']} has exited.", f"`roost resume {view['name']}` starts it again.")
    if view["queued"] >= LONGEST_QUEUE:
        raise Conflict(f"{view['name']} already has {LONGEST_QUEUE} prompts queued.")
    if not message.get("queue", True) and not message.get("interrupt"):
        ready = pane.run and "ready" in pane.run.link.facts.matches and view["state"] in ("idle", "running")
        if not ready or view["queued"] or view["held"]:
            raise Conflict(f"{view['name']} cannot take a prompt now: it is {view['state']}.", view["held"] or "")
