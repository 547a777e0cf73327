"""Queries by which a scan keeps the history index up to date."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from sqlite3 import Connection

from roost.prices import Counts, Rates, Schedule, cost_of
from roost.stores.reader import Bookmark, Session

COMMIT = 256  # sessions
CACHE = 8000  # kilobytes, which hold the keys of 100,000 calls
# The latest figures under a key win, unless they are a fork's copy of a call that was not yet whole.
RECORD = """
    INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))
    ON CONFLICT (store, key) DO UPDATE SET (model, input, cached, cache_write, output, reasoning, cost) = (
        excluded.model, excluded.input, excluded.cached, excluded.cache_write, excluded.output, excluded.reasoning,
        excluded.cost)
    WHERE session = excluded.session OR excluded.output > output
    ON CONFLICT DO NOTHING"""
ADVANCE = """
    UPDATE sessions SET cwd = coalesce(cwd, ?), prompt = coalesce(prompt, ?), parent = coalesce(parent, ?),
        twin = coalesce(twin, ?), updated_at = ?, stamp = ?, cursor = ?, skipped = skipped + ?,
        borrows = borrows OR ?, in_parent = in_parent OR ?, puzzle = ?
    WHERE id = ?"""


# Its key, fingerprint, time, model and counts, and the cost and time that its record has, if any. It is a plain tuple
# because one with names takes five times as long to pass from a worker. No fingerprint is "", as None is slow to bind.
ScannedCall = tuple[str | None, str, float, str | None, Counts, float | None, float | None]
Schedules = Callable[[str], Schedule]


@dataclass
class Extracted:
    """What the index keeps of a stretch of one session, and the cursor that follows that stretch."""

    session: Session
    cursor: Bookmark
    stamp: str | None = None
    cwd: str | None = None
    prompt: str | None = None
    parent: str | None = None
    twin: str | None = None
    in_parent: bool = False
    skipped: int = 0
    puzzle: str | None = None
    calls: list[ScannedCall] = field(default_factory=list)


def add_store(index: Connection, vendor: str, location: str, *, estimates: bool) -> int:
    """Returns its id."""
    place = (vendor, storable(location))
    with index:
        known = index.execute("SELECT id FROM stores WHERE vendor = ? AND location = ?", place).fetchone()
        added = "INSERT INTO stores VALUES (NULL, ?, ?, ?)"
        return int(known[0] if known else index.execute(added, (*place, estimates)).lastrowid or 0)


def forget_store(index: Connection, vendor: str, location: str) -> None:
    with index:
        index.execute("DELETE FROM stores WHERE vendor = ? AND location = ?", (vendor, storable(location)))


def keep_only(index: Connection, store: int, sessions: Collection[Session]) -> None:
    """A session is known by its birth too, as some CLIs give a deleted session's id to the next."""
    present = {(session.id, session.created_at) for session in sessions}
    known = index.execute("SELECT id, session, created_at FROM sessions WHERE store = ?", (store,))
    if gone := [(row,) for row, session, created_at in known if (session, created_at) not in present]:
        with index:
            index.executemany("DELETE FROM sessions WHERE id = ?", gone)
            again = "UPDATE sessions SET (stamp, cursor, skipped) = (NULL, '{}', 0) WHERE store = ? AND borrows"
            index.execute(again, (store,))


def due(index: Connection, store: int, stamped: Iterable[tuple[Session, str | None]]) -> list[Extracted]:
    """The sessions that may have something new, each with how far it has been read."""
    rows = index.execute("SELECT session, stamp, cursor FROM sessions WHERE store = ?", (store,))
    known, jobs = {session: (stamp, cursor) for session, stamp, cursor in rows}, []
    for session, stamp in stamped:
        before, cursor = known.get(storable(session.id), (None, "{}"))
        if stamp is None or stamp != before:
            jobs.append(Extracted(session, json.loads(cursor), stamp))
    return jobs


def schedule(index: Connection, look_up: Schedules, model: str) -> Schedule:
    """A model's list prices. They are kept, so that the price list is imported only for a new model."""
    if kept := index.execute("SELECT schedule FROM prices WHERE model = ?", (model,)).fetchone():
        return [(since, [[Rates(*each) for each in period] for period in day]) for since, day in json.loads(kept[0])]
    found = look_up(model)
    index.execute("INSERT INTO prices VALUES (?, ?)", (model, json.dumps(found)))
    return found


def record(index: Connection, store: int, extracted: Iterable[Extracted], schedules: Schedules) -> None:
    """Keys are random, so a commit writes much of the index, and is best shared by many sessions."""
    index.executescript(f"PRAGMA cache_size=-{CACHE}; PRAGMA foreign_keys=OFF")  # it deletes nothing
    try:
        with index:
            for count, new in enumerate(extracted, 1):
                _record(index, store, new, schedules)
                if count % COMMIT == 0:
                    index.commit()
    finally:
        index.executescript("PRAGMA cache_size=-2000; PRAGMA foreign_keys=ON")  # what follows reads each page once


def _record(index: Connection, store: int, new: Extracted, schedules: Schedules) -> None:
    name = (storable(new.session.id), store)
    added = "INSERT OR IGNORE INTO sessions (session, store, created_at) VALUES (?, ?, ?)"
    index.execute(added, (*name, new.session.created_at))
    (row,) = index.execute("SELECT id FROM sessions WHERE session = ? AND store = ?", name).fetchone()
    calls = []
    for key, fingerprint, at, model, counts, own_cost, own_at in new.calls:
        tokens, cached, written, _, output, reasoning = counts
        cost = cost_of(model, counts, own_cost, own_at, schedules)
        calls.append((row, store, key, at, model, tokens, cached, written, output, reasoning, cost, fingerprint))
    borrows = index.executemany(RECORD, calls).rowcount < len(calls)
    texts = map(storable, (new.cwd, new.prompt, new.parent, new.twin))
    read = (new.session.updated_at, new.stamp, json.dumps(new.cursor), new.skipped)
    index.execute(ADVANCE, (*texts, *read, borrows, new.in_parent, storable(new.puzzle), row))


def skipped(index: Connection, store: int) -> int:
    return int(index.execute("SELECT total(skipped) FROM sessions WHERE store = ?", (store,)).fetchone()[0])


def puzzles(index: Connection, store: int) -> list[str]:
    query = """
        SELECT puzzle FROM sessions WHERE store = ? AND puzzle IS NOT NULL AND prompt IS NULL AND NOT borrows
          AND NOT skipped AND NOT EXISTS (SELECT 1 FROM calls WHERE calls.session = sessions.id) ORDER BY 1"""
    return [path for (path,) in index.execute(query, (store,))]


def storable(text: str | None) -> str | None:
    """JSON and file names can hold half a surrogate pair, which UTF-8 cannot."""
    return text if text is None or text.isascii() else text.encode(errors="replace").decode()
