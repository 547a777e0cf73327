"""What the daemon's records add to the stores: where panes keep their sessions, and which calls are whose.

Quick commands read these, so they do without `Database`, which would bring in asyncio.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from roost.errors import Unavailable
from roost.records.schema import MIGRATIONS
from roost.system.paths import Paths


class PaneSession(NamedTuple):
    """A pane's hold on a session."""

    pane: str
    vendor: str
    store: str
    session: str
    running: bool


def every(paths: Paths) -> list[PaneSession]:
    """Oldest first."""
    query = """
        SELECT name, launches.vendor, store, session, launches.ended_at IS NULL
        FROM bindings JOIN launches ON launch = launches.id JOIN panes ON pane = panes.id ORDER BY bindings.id"""
    return [PaneSession(*row) for row in _rows(paths, query)]


def stores(paths: Paths) -> list[tuple[str, str]]:
    """The vendor and place of each store in which a listed pane has had a session."""
    return list(_rows(paths, "SELECT DISTINCT vendor, store FROM bindings JOIN launches ON launch = launches.id"))


def calls(paths: Paths) -> Iterator[tuple[str, str, str]]:
    """The store, key and pane of each call that a pane made, whether or not it has been removed."""
    query = """
        SELECT store, key, name FROM calls JOIN panes ON calls.pane = panes.id
        JOIN (SELECT DISTINCT pane, store FROM launches WHERE store IS NOT NULL) USING (pane)"""
    yield from _rows(paths, "SELECT store, key, name FROM past_calls")
    yield from _rows(paths, query)


def worktrees(paths: Paths) -> dict[str, str]:
    """The repository of each worktree that roost has made, by its path."""
    former = dict(_rows(paths, "SELECT path, repository FROM former_worktrees"))
    return former | dict(_rows(paths, "SELECT path, repository FROM worktrees"))


def is_outdated(paths: Paths) -> bool:
    """Whether a daemon has yet to migrate the database. Until then, no other query here may be made."""
    return any(version < len(MIGRATIONS) for (version,) in _rows(paths, "PRAGMA user_version"))


def _rows(paths: Paths, query: str) -> Iterator[Any]:
    if not paths.database.exists():
        return
    try:  # Apple's SQLite cannot open a WAL as `ro`
        with closing(sqlite3.connect(f"{paths.database.as_uri()}?mode=rw", uri=True)) as db:
            yield from db.execute(query)
    except sqlite3.Error as error:
        raise Unavailable(f"Cannot use {paths.database}: {error}.", "Run `roost doctor`.") from None
