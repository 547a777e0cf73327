"""Bringing the index up to date with a store, by reading only what is new."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from roost import marker, prices
from roost.records import scanned
from roost.records.scanned import Gleaned, PricedCall, storable
from roost.stores import open_store
from roost.stores.reader import Batch, Reader, Session, StoreProblem
from roost.text import cut
from roost.vendor import Database, Opened, Prompted, Usage, Vendor

LONGEST_PROMPT = 500  # characters of a first prompt that are kept
SETTLED = 24 * 3600  # seconds after which a database's `updated_at` is trusted to cover a session's delegates too
MOST_TOKENS = 1 << 40  # in one call; more is a damaged record

Warn = Callable[[str], None]
Progress = Callable[[str, int, int], None]  # told a vendor, and how many of how many sessions have been read


@dataclass
class Scan:
    index: sqlite3.Connection
    warn: Warn
    progress: Progress

    def refresh(self, vendor: Vendor, location: Path) -> int | None:
        """Returns the store's id in the index; None if there is no such store."""
        if vendor.store is None or not location.exists():
            scanned.forget_store(self.index, vendor.name, str(location))
            return None
        store = scanned.add_store(self.index, vendor.name, str(location), estimates=vendor.estimates)
        with closing(open_store(vendor.store, location)) as reader:
            try:
                self._read_store(vendor, reader, store)
            except StoreProblem as problem:
                self.warn(f"{problem.message} What is new in it is left out.")
        if skipped := scanned.skipped(self.index, store):
            self.warn(f"Records in {location} that could not be read, and are left out: {skipped}.")
        return store

    def _read_store(self, vendor: Vendor, reader: Reader, store: int) -> None:
        # Oldest first, so that a call counts for the session that made it and not for a fork.
        sessions = sorted(reader.sessions(), key=lambda each: each.created_at or each.updated_at)
        scanned.keep_only(self.index, store, sessions)
        stamps = scanned.stamps(self.index, store)
        stamped = [(session, stamp_of(vendor, reader, session)) for session in sessions]
        due = [(session, stamp) for session, stamp in stamped if stamp is None or stamp != stamps.get(session.id)]
        for done, (session, stamp) in enumerate(due):
            try:
                for batch in reader.batches(session.id, scanned.cursor(self.index, store, session.id)):
                    scanned.record(self.index, store, _gleaned(batch, session, None if batch.more else stamp))
                    self.progress(vendor.name, done, len(due))
            except StoreProblem as problem:
                if isinstance(vendor.store, Database):
                    raise
                self.warn(problem.message)


def _gleaned(batch: Batch, session: Session, stamp: str | None) -> Gleaned:
    new = Gleaned(session, batch.cursor, stamp, cwd=session.cwd, skipped=len(batch.skipped))
    at, calls = session.updated_at, {}
    for event in batch.events:
        match event:
            case Opened():
                new.cwd, new.parent = new.cwd or event.cwd, new.parent or event.parent
                new.twin = new.twin or (event.session if event.session != session.id else None)
                new.in_parent |= event.in_parent
            case Prompted():
                new.prompt, at = new.prompt or cut(marker.hidden(event.text), LONGEST_PROMPT), event.at or at
            case Usage() if not _is_sound(event):
                new.skipped += 1
            case Usage() if event.input or event.output:
                calls[event.key] = event, event.at or at
    for usage, at in calls.values():
        counts = (usage.input, usage.cached, usage.cache_write, usage.output, usage.reasoning)
        key, model = storable(usage.key), storable(usage.model)
        new.calls.append(PricedCall(key, at, model, *counts, prices.cost(usage), storable(usage.fingerprint)))
    return new


def stamp_of(vendor: Vendor, reader: Reader, session: Session) -> str | None:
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
