"""Writing comments on a diff that was shown, and sending them to the agent."""

import hashlib
from collections.abc import Sequence
from functools import partial

from roost import shapes
from roost.checkouts import comments, revisions, wording
from roost.errors import Conflict, Invalid
from roost.panes.fleet import Fleet
from roost.panes.queue import messages
from roost.records import queue, views
from roost.review import telling
from roost.review.subjects import Subject


async def draft(
    subject: Subject, drafts: Sequence[shapes.Draft], turn: int | None, revision: str | None
) -> list[shapes.WaitingComment]:
    changeset = subject.changeset_of(turn)
    shown = await revisions.spans_shown(changeset, turn, revision)
    comments.write(changeset, drafts, shown)
    return await comments.waiting(changeset, shown)


async def send(fleet: Fleet, subject: Subject, given: Sequence[shapes.Draft], key: str | None) -> shapes.Prompt:
    """Those that wait are told at their present lines, and once: the same ones again, from any client, send nothing."""
    if not all(each["text"].strip() for each in given):
        raise Invalid("A comment is empty.")
    pane, changeset = telling.agent_of(subject), subject.changeset
    named = {(each["id"], each["text"]) for each in given if "id" in each}
    if not named:
        return (await messages.send(fleet, [pane], {"text": wording.review(given), "key": key}))[0]
    present = await revisions.spans_shown(changeset, None, None)
    placed = {each["id"]: each for each in await comments.waiting(changeset, present)}
    key, forget = _key_of(given), partial(comments.forget, changeset, named)
    # Nothing waits from here until the prompt is on record, so no other request comes between.
    if earlier := next((each for each in queue.of_message(fleet.db, key) if each.pane == pane.id), None):
        forget()
        return views.prompt(pane.row, earlier)
    if not named <= comments.texts(changeset).items() or any(each not in placed for each, _ in named):
        raise Conflict("Some of these comments have been sent, edited or deleted since.", "Nothing was sent.")
    text = wording.review([placed[each["id"]] if "id" in each else each for each in given])
    return (await messages.send(fleet, [pane], {"text": text, "key": key}, once_queued=forget))[0]


def _key_of(given: Sequence[shapes.Draft]) -> str:
    return hashlib.sha256(ascii(sorted((each.get("id", ""), each["text"]) for each in given)).encode()).hexdigest()
