"""Reading what was said in a session, as pieces for the search index."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from roost import marker
from roost.history import words
from roost.records.texts import Followed, Message, Stretch, pack
from roost.stores.reader import Reader, Session, StoreProblem
from roost.vendor import Event, Opened, Prompted, Replied, TurnEnded

PIECE = 16_000  # characters; larger pieces make a smaller index, and smaller ones a quicker snippet
STRETCH = 250_000  # characters after which the rest of a session is left for another call


def read_on(reader: Reader, session: Session, followed: Followed) -> Stretch | str:
    """What follows its cursor, or why that could not be read."""
    stretch, size = Stretch(session, replace(followed, seen=set(followed.seen), cwd=followed.cwd or session.cwd)), 0
    followed = stretch.followed
    try:
        for batch in reader.batches(session.id, followed.cursor):
            messages = list(_unseen(followed, _said(followed, session, batch.events)))
            followed.cursor, stretch.more = dict(batch.cursor), batch.more
            if not followed.is_child:
                stretch.pieces += [pack(piece, words.indexed) for piece in _pieces(messages)]
            if (size := size + sum(len(text) for _, text in messages)) >= STRETCH:
                break
    except StoreProblem as problem:
        return problem.message
    return stretch


def _said(followed: Followed, session: Session, events: Iterable[Event]) -> Iterator[tuple[str, float, str]]:
    """Each prompt and reply, with its turn's key and its time. `followed` learns the rest on the way."""
    at, step, parts = None, None, list[str]()
    for event in (*events, None):
        if parts and (isinstance(event, Prompted | TurnEnded | None) or getattr(event, "step", step) != step):
            yield followed.turn, at or session.updated_at, "".join(parts)
            parts = []
        at = getattr(event, "at", None) or at
        match event:
            case Opened():
                followed.cwd, followed.is_child = followed.cwd or event.cwd, followed.is_child or bool(event.parent)
                followed.twin = followed.twin or (event.session if event.session != session.id else None)
            case Prompted(key=key):
                followed.turn = key or ""
                yield followed.turn, at or session.updated_at, marker.hidden(event.text)
            case Replied(text=text, step=None) | TurnEnded(reply=str(text)):
                yield followed.turn, at or session.updated_at, text
            case Replied():
                step = event.step
                parts.append(event.text)


def _unseen(followed: Followed, said: Iterable[tuple[str, float, str]]) -> Iterator[Message]:
    for turn, at, text in said:
        raw = text.encode(errors="replace")  # JSON can hold half a surrogate pair
        if text and (digest := zlib.crc32(raw, zlib.crc32(turn.encode(errors="replace")))) not in followed.seen:
            followed.seen.add(digest)
            yield at, raw.decode()


def _pieces(messages: Iterable[Message]) -> Iterator[list[Message]]:
    piece: list[Message] = []
    size = 0
    for message in messages:
        piece.append(message)
        if (size := size + len(message[1])) >= PIECE:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece
