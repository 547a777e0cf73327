"""Queries about what a pane did in a period, whether or not it has been removed."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from roost import shapes
from roost.records import spending
from roost.records.database import Database
from roost.records.rows import Turn
from roost.vendor import Usage

KEPT_FOR = 30 * 86400  # seconds since a pane was removed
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


class Past(NamedTuple):
    """A pane that has been removed."""

    id: int
    report: shapes.PaneReport
    turn_ends: list[float]  # also of the turns that the report leaves out


def keep(db: Database, pane: int, report: shapes.PaneReport, now: float) -> None:
    """A call has no time of its own, so it gets that of its turn's end."""
    ends = [at for (at,) in db.run("SELECT coalesce(ended_at, ?) FROM turns WHERE pane = ? ORDER BY id", now, pane)]
    db.run("INSERT OR REPLACE INTO past_panes VALUES (?, ?, ?, ?)", pane, now, report, ends)
    at = "coalesce((SELECT ended_at FROM turns WHERE turns.id = turn), ?)"
    db.run(f"INSERT INTO past_pane_calls SELECT pane, {at}, {spending.USED} FROM calls WHERE pane = ?", now, pane)


def removed_since(db: Database, since: float) -> list[Past]:
    rows = db.run("SELECT id, report, turn_ends FROM past_panes WHERE removed_at >= ? ORDER BY id", since)
    return [Past(*row) for row in rows]


def past_calls(db: Database, pane: int, since: float) -> Iterator[Usage]:
    return spending.usages(
        db.run(f"SELECT {spending.USED} FROM past_pane_calls WHERE pane = ? AND at >= ?", pane, since)
    )


def expire_past_panes(db: Database, now: float) -> None:
    with db.transaction():
        db.run("DELETE FROM past_panes WHERE removed_at < ?", now - KEPT_FOR)
