"""Bringing the index up to date with a store, by reading only what is new."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from roost.history import workers
from roost.history.extract import extract
from roost.history.price_list import PriceList
from roost.records import scanned
from roost.records.scanned import Extracted
from roost.stores import open_store
from roost.stores.reader import Reader, Session, StoreProblem
from roost.vendor import Database, Vendor

SETTLED = 24 * 3600  # seconds after which a database's `updated_at` is trusted to cover a session's delegates too

Warn = Callable[[str], None]
Progress = Callable[[str, int, int], None]  # told a vendor, and how many of how many sessions have been read


@dataclass
class Scan:
    index: sqlite3.Connection
    prices: PriceList
    warn: Warn
    progress: Progress

    def refresh(self, vendor: Vendor, location: Path) -> int | None:
        """Returns the store's id in the index; None if there is no such store."""
        if vendor.store is None or not location.exists():
            scanned.forget_store(self.index, vendor.name, str(location))
            return None
        store = scanned.add_store(self.index, vendor.name, str(location), estimates=vendor.estimates)
        with closing(open_store(vendor.store, location, only="calls")) as reader:
            try:
                self._read_store(vendor, reader, store)
            except StoreProblem as problem:
                self.warn(f"{problem.message} What is new in it is left out.")
        if skipped := scanned.skipped(self.index, store):
            self.warn(f"Records in {location} that could not be read, and are left out: {skipped}.")
        if puzzles := scanned.puzzles(self.index, store):
            others = f" The same goes for {len(puzzles) - 1} more." if puzzles[1:] else ""
            self.warn(f"{puzzles[0]} looks like a session, but roost finds no prompt or tokens in it.{others}")
        return store

    def _read_store(self, vendor: Vendor, reader: Reader, store: int) -> None:
        # Oldest first, so that a call counts for the session that made it and not for a fork.
        sessions = sorted(reader.sessions(), key=lambda each: each.created_at or each.updated_at)
        scanned.keep_only(self.index, store, sessions)
        jobs = scanned.due(self.index, store, [(each, stamp_of(vendor, reader, each)) for each in sessions])
        if count := workers_for(vendor, len(jobs)):
            self.prices.import_aside()
        schedules = cache(partial(scanned.schedule, self.index, self.prices.look_up))
        with closing(workers.in_order(partial(extract, reader), jobs, count)) as results:
            scanned.record(self.index, store, self._reported(vendor, results, len(jobs)), schedules)

    def _reported(self, vendor: Vendor, results: Iterable[Extracted | str], jobs: int) -> Iterator[Extracted]:
        for done, found in enumerate(results):
            self.progress(vendor.name, done, jobs)
            if isinstance(found, Extracted):
                yield found
            elif isinstance(vendor.store, Database):
                self.warn(f"{found} What is new in it is left out.")
                return
            else:
                self.warn(found)


def workers_for(vendor: Vendor, jobs: int) -> int:
    """A connection to a database does not outlive a fork."""
    return 0 if isinstance(vendor.store, Database) else workers.count_for(jobs)


def stamp_of(vendor: Vendor, reader: Reader, session: Session) -> str | None:
    """A value that stays the same for as long as there is nothing new to read; None if there is no telling."""
    if not isinstance(vendor.store, Database):
        return repr(reader.stamp(session.id))
    return repr(session.updated_at) if time.time() - session.updated_at > SETTLED else None
