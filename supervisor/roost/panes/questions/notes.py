"""A hook's notes of what its CLI is asking, and which of them the dialog on screen is about."""

import json
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from roost import shapes
from roost.matching import FRAME
from roost.panes.questions.asks import LONGEST_ASK, Question
from roost.policy import post
from roost.policy.call import ToolUse
from roost.text import cut
from roost.vendor import Hook, Request

LONGEST_DETAIL = 1 << 20  # characters
PIECE = 16  # characters that are looked for at a time
PIECES = 400
FRESH = 3  # seconds between a note and its dialog
UNSEEN = dict.fromkeys(map(ord, FRAME + "\r\n"))


@dataclass(frozen=True)
class Note:
    stem: str  # its path, less the ending
    at: float
    call: ToolUse
    request: Request
    shape: shapes.Ask


def read(folder: str, hook: Hook, known: dict[str, Note]) -> dict[str, Note]:
    """The open notes by id, oldest first. This is for a thread."""
    notes = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        ask_id, _, ending = name.partition(".")
        if ending == "ask":
            with suppress(FileNotFoundError):
                stem = f"{folder}/{ask_id}"
                notes.append(known.get(ask_id) or _note(stem, post.get(f"{stem}.ask"), hook))
    return {note.shape["id"]: note for note in sorted(notes, key=lambda note: note.at)}


def _note(stem: str, told: dict[str, Any], hook: Hook) -> Note:
    call = ToolUse(**told["call"])
    try:
        request = hook.read(call.tool, call.arguments) or Request()
    except (LookupError, TypeError, AttributeError):  # a model may send any arguments
        request = Request()
    detail = request.detail
    if detail is None and call.command is None and not request.choices and call.arguments:
        detail = json.dumps(call.arguments, indent=2, ensure_ascii=False)
    options = [
        shapes.Option(label=label, description=description, question=choice.question, multiple=choice.multiple)
        for choice in request.choices
        for label, description in choice.options
    ]
    text = "\n".join(choice.question for choice in request.choices) or call.subject
    if request.kind == "plan":
        text = "Go ahead with this plan? " + (detail or "").strip().partition("\n")[0].lstrip("# ")
    whole = max(len(call.command or ""), len(detail or "")) <= LONGEST_DETAIL
    shape = shapes.Ask(
        id=os.path.basename(stem),
        kind=request.kind,
        text=cut(text, LONGEST_ASK),
        tool=call.tool,
        command=call.command and cut(call.command, LONGEST_DETAIL),
        detail=detail and cut(detail, LONGEST_DETAIL),
        options=options,
        whole=whole,
        takes=[],
    )
    return Note(stem, told["at"], call._replace(whole=whole), request, shape)


def behind(
    dialog: Question, notes: Iterable[Note], spent: Collection[str], waits: Callable[[Note], bool]
) -> Note | None:
    """The note that the dialog is about. `spent` are those whose own dialog has been seen, and was another.

    Keys go to whatever is on screen. So a note whose hook no longer `waits` counts only if the screen tells it
    from every other.
    """
    shown = _squashed(dialog.shown)
    fitting = [note for note in notes if note.request.kind != "tool" or dialog.ask.kind == "tool" or waits(note)]
    scored = [(score, note) for note in fitting if (score := _likeness(note, shown))[0]]
    if scored:
        top = max(score for score, _ in scored)
        best = [note for score, note in scored if score == top]
    else:  # a dialog may name a tool in words of its own
        fresh = [note for note in fitting if note.shape["id"] not in spent and abs(dialog.since - note.at) < FRESH]
        best = [note for note in fresh if note.call.command is None or waits(note)]
    if best and not waits(best[-1]) and any(note.call != best[0].call for note in best):
        return None
    return best[-1] if best else None


def _likeness(note: Note, shown: str) -> tuple[int, int]:
    """How much of the note is on screen, and how little is not."""
    if command := _squashed(note.shape["command"] or ""):
        pieces = [command[at : at + PIECE] for at in range(0, len(command), PIECE)]
        pieces = pieces[: PIECES // 2] + pieces[PIECES // 2 :][-PIECES // 2 :]
        if command[:PIECE] not in shown and command[-PIECE:] not in shown:
            return 0, 0
    else:
        labels = [option["label"] for option in note.shape["options"]]
        asked = [choice.question for choice in note.request.choices]
        lines = [line.lstrip("+-# ") for line in (note.shape["detail"] or "").split("\n")]
        lines = [line for line in lines[:PIECES] + lines[PIECES:][-PIECES:] if len(line) > 3]
        pieces = [
            _squashed(each)[: 2 * PIECE] for each in (*map(os.path.basename, note.call.paths), *asked, *labels, *lines)
        ]
    found = sum(len(piece) for piece in pieces if piece in shown)
    return found, found - sum(map(len, pieces))


def _squashed(text: str) -> str:
    return text.translate(UNSEEN)
