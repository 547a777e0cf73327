"""Sending: one message, with a delivery for each pane that it goes to."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from roost import shapes
from roost.catalog import SHELL
from roost.errors import Conflict, Forbidden, Invalid, NotFound, TimedOut
from roost.panes import controls
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.questions import asks
from roost.panes.queue.keyboard import check_fits
from roost.panes.starting.spawning import is_agents_command
from roost.prompts import vetted, with_images
from roost.records import queue, views
from roost.records.rows import Prompt
from roost.text import excerpt

LONGEST_QUEUE = 1000
LONGEST_KEY = 200


def members(fleet: Fleet, team: str, sender: str | None) -> list[Pane]:
    """Those that can take a message. An agent gets no copy of its own, and a command that one started gets none."""
    own = fleet.calling(sender) if sender is not None else None

    def hears(pane: Pane) -> bool:
        deaf = pane.row.vendor == SHELL if own else is_agents_command(pane.row)
        return pane is not own and not deaf and _takes_prompts(pane)

    if panes := [pane for pane in fleet.panes.values() if pane.view()["team"] == team and hears(pane)]:
        return panes
    raise NotFound(
        f"No {'other agent' if own else 'running pane'} is in the team '{excerpt(team, 80)}'.",
        "`roost new --team` puts one there.",
    )


async def send(
    fleet: Fleet, panes: Sequence[Pane], message: shapes.Message, once_queued: Callable[[], None] = lambda: None
) -> list[shapes.Prompt]:
    """Every delivery is queued, or none is. What `once_queued` writes is in the same transaction."""
    if earlier := _repeated(fleet, panes, message):
        return [views.prompt(fleet.panes[each.pane].row, each) for each in earlier]
    sender = fleet.calling(token).row.name if (token := message.get("sender")) is not None else None
    text, urgent = worded(message["text"], sender), message.get("interrupt", False)
    now_or_never, images = not message.get("queue", True), message.get("attach", [])
    text = with_images(text, images)
    for pane in panes:
        check_fits(pane.view()["vendor"], images=bool(images))
        if sender:
            _check_agent_may_send(pane, urgent)
        _check_takes(pane, at_once=now_or_never and not urgent)
    with fleet.db.transaction():
        prompts = enqueue(fleet, panes, text, sender, key=message.get("key"), urgent=urgent)
        once_queued()
    deliveries = [_deliver(pane, prompt, now_or_never) for pane, prompt in zip(panes, prompts, strict=True)]
    return await asyncio.gather(*deliveries)


def enqueue(
    fleet: Fleet, panes: Sequence[Pane], text: str, sender: str | None, *, key: str | None = None, urgent: bool = False
) -> list[Prompt]:
    key, now = key or _fresh_key(), time.time()
    with fleet.db.transaction():
        return [
            pane.queue.add(Prompt(pane=pane.id, text=text, message=key, sender=sender, urgent=urgent, queued_at=now))
            for pane in panes
        ]


async def revise(pane: Pane, prompt: int, change: Callable[[int], object]) -> shapes.Prompt:
    """Cancel or retry a prompt, between two of the pane's steps."""

    async def work() -> None:
        change(prompt)

    await pane.do(work)
    return views.prompt(pane.row, pane.queue.get(prompt))


def worded(text: str, sender: str | None) -> str:
    """What is typed. Every line of an agent's text is quoted, so none can pass for the heading, or be a command."""
    text = vetted(text)
    if sender is None:
        return text
    return "\n".join([f"Message from the agent in the pane {sender}:", *(f"> {line}" for line in text.splitlines())])


async def _deliver(pane: Pane, prompt: Prompt, now_or_never: bool) -> shapes.Prompt:
    def waiting() -> bool:
        return pane.queue.get(prompt.id).state == "queued"

    async def withdraw() -> None:
        if waiting():
            why = pane.row.why_waiting or ""
            pane.db.update(pane.queue.cancel(prompt.id), message=_fresh_key())  # the sender may try its key again
            raise Conflict(f"{pane.row.name} cannot take a prompt now.", why)

    if prompt.urgent:
        # The turn to cut may not have begun yet, and if it is brief, the one to begin next is this prompt's own.
        with suppress(TimedOut):
            await pane.until(lambda: not (waiting() and pane.queue.in_flight()) or None, asks.TAKES, "a turn")
        if pane.phase == "live" and waiting():
            await controls.interrupt(pane, wanted=waiting)
    await pane.catch_up()  # so that a `wait` which follows sees the turn
    if now_or_never:
        await pane.do(withdraw)
    return views.prompt(pane.row, pane.queue.get(prompt.id))


def _repeated(fleet: Fleet, panes: Sequence[Pane], message: shapes.Message) -> list[Prompt]:
    key = message.get("key")
    if key and len(key) > LONGEST_KEY:
        raise Invalid(f"An idempotency key has at most {LONGEST_KEY} characters.")
    ids = {pane.id for pane in panes}
    earlier = [each for each in queue.of_message(fleet.db, key) if each.pane in ids]
    images = message.get("attach", [])
    if any(each.text != with_images(worded(message["text"], each.sender), images) for each in earlier):
        raise Conflict("That idempotency key was used for another text.", "Give each message a key of its own.")
    return earlier


def _fresh_key() -> str:
    return os.urandom(16).hex()


def _check_agent_may_send(pane: Pane, urgent: bool) -> None:
    # Even while an agent runs in the shell: it may exit first, and the shell would then run the text.
    if pane.row.vendor == SHELL:
        raise Forbidden(f"{pane.row.name} is a shell pane, where text acts as keys. Agents may not send to one.")
    if urgent:  # to a CLI that is asking, an interrupt is a no
        raise Forbidden("Agents may not interrupt.")


def _takes_prompts(pane: Pane) -> bool:
    row = pane.row
    return not row.stopped and (row.state != "exited" or row.restart_at is not None)


def _check_takes(pane: Pane, *, at_once: bool) -> None:
    view = pane.view()
    if not _takes_prompts(pane):
        raise pane.has_exited()
    if view["queued"] >= LONGEST_QUEUE:
        raise Conflict(f"{view['name']} already has {LONGEST_QUEUE} prompts queued.", "See `roost queue`.")
    if at_once:
        ready = pane.host and "ready" in pane.host.terminal.matches and view["state"] in ("idle", "running")
        if not ready or view["queued"] or view["held"]:
            why = view["held"] or "Wait, or let the prompt queue."
            raise Conflict(f"{view['name']} cannot take a prompt now: it is {view['state']}.", why)
