"""Bringing the index up to date with a store, by reading only what is new."""

import json
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from roost import marker, prices
from roost.stores import open_store
from roost.stores.reader import Batch, Reader, Session, StoreProblem
from roost.text import cut
from roost.vendor import Database, Opened, Prompted, Usage, Vendor

LONGEST_PROMPT = 500  # characters of a first prompt that are kept
SETTLED = 24 * 3600  # seconds after which a database's `updated_at` is trusted to cover a session's delegates too
MOST_TOKENS = 1 << 40  # in one call; more is a damaged record

Warn = Callable[[str], None]
Progress = Callable[[str, int, int], None]  # told a vendor, and how many of how many sessions have been read

# The latest figures under a key win, unless they are a fork's copy of a call that was not yet whole.
RECORD = """
    INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (store, key) DO UPDATE
    SET (model, input, cached, cache_write, output, reasoning, cost) = (
        excluded.model, excluded.input, excluded.cached, excluded.cache_write, excluded.output, excluded.reasoning,
        excluded.cost)
    WHERE session = excluded.session OR excluded.output > output"""


@dataclass
class Scan:
    index: sqlite3.Connection
    warn: Warn
    progress: Progress

    def refresh(self, vendor: Vendor, location: Path) -> int | None:
        """Returns the store's id in the index; None if there is no such store."""
        where, place = "vendor = ? AND location = ?", (vendor.name, _storable(str(location)))
        with self.index:
            if vendor.store is None or not location.exists():
                self.index.execute(f"DELETE FROM stores WHERE {where}", place)
                return None
            known = self.index.execute(f"SELECT id FROM stores WHERE {where}", place).fetchone()
            added = "INSERT INTO stores VALUES (NULL, ?, ?, ?)"
            store = known[0] if known else self.index.execute(added, (*place, vendor.estimates)).lastrowid or 0
        with closing(open_store(vendor.store, location)) as reader:
            try:
                self._read_store(vendor, reader, store)
            except StoreProblem as problem:
                self.warn(f"{problem.message} What is new in it is left out.")
        (skipped,) = self.index.execute("SELECT total(skipped) FROM sessions WHERE store = ?", (store,)).fetchone()
        if skipped:
            self.warn(f"Records in {location} that could not be read, and are left out: {skipped:.0f}.")
        return store

    def _read_store(self, vendor: Vendor, reader: Reader, store: int) -> None:
        # Oldest first, so that a call counts for the session that made it and not for a fork.
        sessions = sorted(reader.sessions(), key=lambda each: each.created_at or each.updated_at)
        self._forget_others(store, sessions)
        stamps = dict(self.index.execute("SELECT session, stamp FROM sessions WHERE store = ?", (store,)))
        stamped = [(session, _stamp(vendor, reader, session)) for session in sessions]
        due = [(session, stamp) for session, stamp in stamped if stamp is None or stamp != stamps.get(session.id)]
        for done, (session, stamp) in enumerate(due):
            try:
                row, cursor = self._enrol(store, session)
                for batch in reader.batches(session.id, json.loads(cursor)):
                    with self.index:
                        self._take(batch, store, row, session, None if batch.more else stamp)
                    self.progress(vendor.name, done, len(due))
            except StoreProblem as problem:
                if isinstance(vendor.store, Database):
                    raise
                self.warn(problem.message)

    def _forget_others(self, store: int, sessions: list[Session]) -> None:
        """A session is known by its birth too, as some CLIs give a deleted session's id to the next."""
        present = {(session.id, session.created_at) for session in sessions}
        known = self.index.execute("SELECT id, session, created_at FROM sessions WHERE store = ?", (store,))
        if gone := [(row,) for row, session, created_at in known if (session, created_at) not in present]:
            with self.index:
                self.index.executemany("DELETE FROM sessions WHERE id = ?", gone)
                again = "UPDATE sessions SET (stamp, cursor, skipped) = (NULL, '{}', 0) WHERE store = ? AND borrows"
                self.index.execute(again, (store,))

    def _enrol(self, store: int, session: Session) -> tuple[int, str]:
        """Its row, and how far it has been read."""
        name = (_storable(session.id), store)
        with self.index:
            added = "INSERT OR IGNORE INTO sessions (session, store, created_at) VALUES (?, ?, ?)"
            self.index.execute(added, (*name, session.created_at))
        row, cursor = self.index.execute(
            "SELECT id, cursor FROM sessions WHERE session = ? AND store = ?", name
        ).fetchone()
        return row, cursor

    def _take(self, batch: Batch, store: int, row: int, session: Session, stamp: str | None) -> None:
        """Record a batch together with the cursor that follows it."""
        cwd, at = session.cwd, session.updated_at
        prompt = parent = twin = None
        skipped, calls, in_parent = len(batch.skipped), {}, False
        for event in batch.events:
            match event:
                case Opened():
                    cwd, parent, twin = cwd or event.cwd, parent or event.parent, twin or event.session
                    in_parent |= event.in_parent
                case Prompted():
                    prompt, at = prompt or cut(marker.hidden(event.text), LONGEST_PROMPT), event.at or at
                case Usage() if not _is_sound(event):
                    skipped += 1
                case Usage() if event.input or event.output:
                    calls[event.key] = event, event.at or at
        borrows = False
        for usage, at in calls.values():
            counts = (usage.input, usage.cached, usage.cache_write, usage.output, usage.reasoning)
            key, model = _storable(usage.key), _storable(usage.model)
            borrows |= not self.index.execute(
                RECORD, (row, store, key, at, model, *counts, prices.cost(usage))
            ).rowcount
        self.index.execute(
            """UPDATE sessions SET cwd = coalesce(cwd, ?), prompt = coalesce(prompt, ?), parent = coalesce(parent, ?),
               twin = coalesce(twin, ?), updated_at = ?, stamp = ?, cursor = ?, skipped = skipped + ?,
               borrows = borrows OR ?, in_parent = in_parent OR ? WHERE id = ?""",
            (
                *map(_storable, (cwd, prompt, parent, twin if twin != session.id else None)),
                *(session.updated_at, stamp, json.dumps(batch.cursor), skipped, borrows, in_parent, row),
            ),
        )


def _stamp(vendor: Vendor, reader: Reader, session: Session) -> str | None:
    """A value that stays the same for as long as there is nothing new to read; None if there is no telling."""
    if not isinstance(vendor.store, Database):
        return repr(reader.stamp(session.id))
    return repr(session.updated_at) if time.time() - session.updated_at > SETTLED else None


def _is_sound(usage: Usage) -> bool:
    """A plugin passes on whatever a record holds."""
    counts = (usage.input, usage.cached, usage.cache_write, usage.cache_write_1h, usage.output, usage.reasoning)
    numbers = (*counts, usage.cost or 0, usage.at or 0)
    return isinstance(usage.model, str | None) and all(
        isinstance(number, int | float) and 0 <= number < MOST_TOKENS for number in numbers
    )


def _storable(text: object) -> str | None:
    """JSON and file names can hold half a surrogate pair, which UTF-8 cannot."""
    return None if text is None else str(text).encode(errors="replace").decode()
