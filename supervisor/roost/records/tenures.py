"""What the daemon's records add to the stores: where panes keep their sessions, and which calls are whose."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from roost.records.database import Database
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
    with closing(Database(paths.database, writes=False)) as db:
        yield from map(tuple, db.run(query))
