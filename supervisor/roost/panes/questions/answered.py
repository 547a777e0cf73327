"""Who answered a pane's latest questions, and how. Whoever answers one of them too late is told."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from roost import shapes
from roost.panes.pane_state import PaneState
from roost.text import excerpt
from roost.vendor import Given

KEPT = 20  # answers of each pane


class Answerer(NamedTuple):
    by: shapes.Decider
    device: str | None = None  # the paired one on which a person answered


def record(pane: PaneState, ask: shapes.Ask, given: Given, who: Answerer, allowed: str | None = None) -> None:
    """`allowed` is the id of what the answer allows from now on."""
    answer = shapes.Answered(ask=ask["id"], text=in_words(given, who, always=bool(allowed)), allowed=allowed)
    told = {"ask": ask, "approved": given.approve, "by": who.by, "device": who.device}
    pane.amend_or_defer("ask.answered", told, answered=[*pane.row.answered, answer][-KEPT:])


def allowed_id(kind: str, subject: str) -> str:
    return hashlib.sha256(ascii((kind, subject)).encode()).hexdigest()[:12]


def in_words(given: Given, who: Answerer, *, always: bool) -> str:
    how = "Always allowed" if always else "Answered" if given.chosen else "Approved" if given.approve else "Denied"
    person = f"on the device {who.device}" if who.device else "in the workspace or by a command"
    where = {"person": person, "policy": "by the policy", "on-ask": "by roost, unattended"}[who.by]
    said = "; ".join(", ".join(labels) for labels in given.chosen) or given.reason
    return f'{how} {where}: "{excerpt(said, 200)}".' if said else f"{how} {where}."


def outcome(answers: Sequence[shapes.Answered], ask: str) -> str:
    """For one who is too late for that question."""
    text = next((each["text"] for each in answers if each["ask"] == ask), "Answered in its terminal, or withdrawn.")
    return f"That question was {text[0].lower()}{text[1:]} Your answer did not count."
