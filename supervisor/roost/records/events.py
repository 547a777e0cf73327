"""Reading the event log. Only its oldest end is ever cut, so `seq` has no gaps."""

import json

from roost.records.database import Database

KEPT = 200_000
PAGE = 1000


def latest(db: Database) -> int:
    return int(db.value("SELECT max(seq) FROM events") or 0)


def before(db: Database, at: float) -> int:
    return int(db.value("SELECT seq FROM events WHERE at < ? ORDER BY seq DESC", at) or 0)


def page(db: Database, after: int, pane: str | None = None, limit: int = PAGE) -> list[tuple[int, str]]:
    """Each event's `seq`, and the event as one line of JSON."""
    where, values = ("pane = ? AND seq > ?", (pane, after)) if pane else ("seq > ?", (after,))
    rows = db.run(f"SELECT seq, at, kind, pane, data FROM events WHERE {where} ORDER BY seq LIMIT ?", *values, limit)
    return [
        (seq, f'{{"seq": {seq}, "at": {at}, "kind": "{kind}", "pane": {json.dumps(name)}, "data": {data}}}')
        for seq, at, kind, name, data in rows
    ]


def prune(db: Database) -> None:
    with db.transaction():
        db.run("DELETE FROM events WHERE seq <= ?", latest(db) - KEPT)
