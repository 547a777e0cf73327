"""Finding a conversation by what was said in it. The index catches up with the stores first, which blocks."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice

from roost.history import words, workers
from roost.history.places import Place, ignore, places
from roost.history.said import read_on
from roost.history.scan import Progress, Warn, stamp_of, workers_for
from roost.history.words import Term
from roost.records.texts import Match, Message, Stretch, Texts
from roost.shapes import Hit
from roost.stores import open_store
from roost.stores.reader import Reader, Session, StoreProblem
from roost.system.paths import Paths
from roost.vendor import Database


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
    with closing(open_store(vendor.store, location, only="speech")) as reader:
        try:
            due = []
            for session in reader.sessions():
                # Of a session's files only the transcript has what was said, and `updated_at` is that one's time.
                stamp = stamp_of(vendor, reader, session) if in_database else repr(session.updated_at)
                if known.pop((session.id, session.created_at), (0, None))[1] != stamp or stamp is None:
                    due.append((session, stamp))
            texts.forget([row for row, _ in known.values()])
            stretches = _stretches(texts, place, reader, due, warn, progress)
            with closing(stretches):
                texts.add(vendor.name, str(location), stretches)
        except StoreProblem as problem:
            warn(f"{problem.message} What is new in it is left out.")
    return None


def _stretches(
    texts: Texts,
    place: Place,
    reader: Reader,
    due: Sequence[tuple[Session, str | None]],
    warn: Warn,
    progress: Progress,
) -> Generator[Stretch, None, None]:
    vendor = place.vendor
    jobs = [(session, texts.followed(vendor.name, str(place.location), session.id, stamp)) for session, stamp in due]
    count = workers_for(vendor, len(jobs))
    with closing(workers.in_order(lambda job: read_on(reader, *job), jobs, count)) as results:
        for done, found in enumerate(results):
            progress(vendor.name, done, len(jobs))
            while isinstance(found, Stretch):
                yield found
                if not found.more:
                    break
                found = read_on(reader, found.session, found.followed)
            if isinstance(found, str):
                if isinstance(vendor.store, Database):
                    warn(f"{found} What is new in it is left out.")
                    return
                warn(found)
