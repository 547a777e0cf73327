"""Queries about what a pane did in a period."""

import json
from typing import Any

from roost.records.database import Database
from roost.records.rows import Turn

IN_PERIOD = "pane = ? AND (outcome IS NULL OR ended_at >= ?)"
Happened = tuple[float, str, dict[str, Any]]  # an event's time, kind and data


def turn_ids(db: Database, pane: int, since: float) -> list[int]:
    return [turn for (turn,) in db.run(f"SELECT id FROM {Turn.table} WHERE {IN_PERIOD} ORDER BY id", pane, since)]


def stops(db: Database, name: str) -> list[Happened]:
    """The events at which a pane began or ceased to wait, oldest first, under whichever names it has had."""
    query = """
        SELECT seq, at, kind, data FROM events WHERE pane = ? AND seq < ?
        AND kind IN ('pane.hold', 'pane.state', 'pane.renamed', 'pane.created') ORDER BY seq DESC"""
    found: list[Happened] = []
    rows = db.run(query, name, 1 << 62)
    while (row := rows.fetchone()) and row["kind"] != "pane.created":
        data = json.loads(row["data"])
        if row["kind"] == "pane.renamed":
            rows = db.run(query, data["was"], row["seq"])
        else:
            found.append((row["at"], row["kind"], data))
    return found[::-1]
