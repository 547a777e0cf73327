"""Finding a conversation by what was said in it. The index catches up with the stores first, which blocks."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice

from roost import marker
from roost.history import words
from roost.history.places import Place, ignore, places
from roost.history.scan import Progress, Warn, stamp_of
from roost.history.words import Term
from roost.records.texts import Followed, Match, Message, Texts
from roost.shapes import Hit
from roost.stores import open_store
from roost.stores.reader import Reader, Session, StoreProblem
from roost.system.paths import Paths
from roost.vendor import Database, Event, Opened, Prompted, Replied, TurnEnded

PIECE = 16_000  # characters; larger pieces make a smaller index, and smaller ones a quicker snippet


def search(
    paths: Paths,
    env: Mapping[str, str],
    query: str,
    vendor: str | None = None,
    since: float = 0,
    limit: int | None = None,
    *,
    warn: Warn = ignore,
    progress: Progress = ignore,
) -> list[Hit]:
    """The sessions that have all the words, best first."""
    terms = words.terms(query)
    stores = {(each.vendor.name, str(each.location)): each for each in places(paths, env, vendor, warn)}
    with Texts.file(paths) as connection:
        texts = Texts(connection, words.indexed)
        for place in stores.values():
            _refresh(texts, place, warn, progress)
        listed = texts.listed()

        def hits() -> Iterator[Hit]:
            for match in _ranked(texts, terms, since):
                where = listed.get(match.session)
                place = where and stores.get((where.vendor, where.location))
                if where and place and (found := _best(texts.messages(match.piece), terms, since)):
                    yield Hit(
                        vendor=where.vendor,
                        account=place.account,
                        session=where.session,
                        cwd=where.cwd,
                        at=found[0],
                        snippet=found[1],
                    )

        return list(islice(hits(), limit))


def _ranked(texts: Texts, terms: Sequence[Term], since: float) -> list[Match]:
    """Each session's best piece. Words that stand in one piece count for more than those strewn over several."""
    held: Counter[int] = Counter()
    pieces: defaultdict[tuple[int, int, float], list[float]] = defaultdict(list)
    for term in terms:
        matches = list(texts.matches(term.phrase, prefix=term.prefix, since=since))
        held.update({match.session for match in matches})
        for match in matches:
            pieces[match.session, match.piece, match.at].append(match.score)
    best: dict[int, Match] = {}
    for piece, scores in sorted(
        pieces.items(), key=lambda each: (len(each[1]), sum(each[1]), each[0][2]), reverse=True
    ):
        if held[piece[0]] == len(terms):
            best.setdefault(piece[0], Match(*piece, sum(scores)))
    return list(best.values())


def _best(messages: Iterable[Message], terms: Sequence[Term], since: float) -> Message | None:
    """The time and snippet of the latest message that has most of the words."""
    found = [
        (len(spots), at, spots, text) for at, text in messages if at >= since if (spots := words.places(text, terms))
    ]
    if not found:
        return None
    _, at, spots, text = max(found, key=lambda each: each[:2])
    return at, words.snippet(text, min(spots))


def _refresh(texts: Texts, place: Place, warn: Warn, progress: Progress) -> None:
    vendor, location = place.vendor, place.location
    known = texts.known(vendor.name, str(location))
    if vendor.store is None or not location.exists():
        return texts.forget([row for row, _ in known.values()])
    in_database = isinstance(vendor.store, Database)
    with closing(open_store(vendor.store, location)) as reader:
        try:
            due = []
            for session in reader.sessions():
                # Of a session's files only the transcript has what was said, and `updated_at` is that one's time.
                stamp = stamp_of(vendor, reader, session) if in_database else repr(session.updated_at)
                if known.pop((session.id, session.created_at), (0, None))[1] != stamp or stamp is None:
                    due.append((session, stamp))
            texts.forget([row for row, _ in known.values()])
            for done, (session, stamp) in enumerate(due):
                progress(vendor.name, done, len(due))
                try:
                    _read(texts, place, reader, session, stamp)
                except StoreProblem as problem:
                    if in_database:
                        raise
                    warn(problem.message)
        except StoreProblem as problem:
            warn(f"{problem.message} What is new in it is left out.")
    return None


def _read(texts: Texts, place: Place, reader: Reader, session: Session, stamp: str | None) -> None:
    followed = texts.follow(place.vendor.name, str(place.location), session.id, session.created_at)
    followed.cwd = followed.cwd or session.cwd
    for batch in reader.batches(session.id, followed.cursor):
        pieces = list(_pieces(_unseen(followed, _said(followed, session, batch.events))))
        followed.cursor, followed.stamp = dict(batch.cursor), None if batch.more else stamp
        texts.add(followed, [] if followed.is_child else pieces)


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
