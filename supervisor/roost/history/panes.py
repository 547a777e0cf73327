"""What the daemon's records add to the stores: where panes keep their sessions, and which calls are whose."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from roost.errors import Unavailable
from roost.system.paths import Paths


class Tenure(NamedTuple):
    """A pane's hold on a session."""

    pane: str
    vendor: str
    store: str
    session: str
    running: bool


def tenures(paths: Paths) -> list[Tenure]:
    """Oldest first."""
    query = """
        SELECT name, launches.vendor, store, session, launches.ended_at IS NULL
        FROM bindings JOIN launches ON launch = launches.id JOIN panes ON pane = panes.id ORDER BY bindings.id"""
    return [Tenure(*row) for row in _rows(paths, query)]


def calls(paths: Paths) -> Iterator[tuple[str, str, str]]:
    """The store, key and pane of each call that a pane made."""
    query = """
        SELECT store, key, name FROM calls JOIN panes ON calls.pane = panes.id
        JOIN (SELECT DISTINCT pane, store FROM launches WHERE store IS NOT NULL) USING (pane)"""
    return _rows(paths, query)


def _rows(paths: Paths, query: str) -> Iterator[Any]:
    if not paths.database.exists():
        return
    try:
        with closing(sqlite3.connect(f"{paths.database.as_uri()}?mode=ro", uri=True)) as database:
            yield from database.execute(query)
    except sqlite3.Error as error:
        raise Unavailable(f"Cannot read {paths.database}: {error}.") from None
