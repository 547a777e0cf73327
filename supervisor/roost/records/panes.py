"""Queries about panes."""

from roost.records.database import Database
from roost.records.rows import PaneRow


def every(db: Database) -> list[PaneRow]:
    return db.select(PaneRow, "true ORDER BY id")


def id_of(db: Database, name: str) -> int | None:
    return db.value("SELECT id FROM panes WHERE name = ?", name) or None


def spawned_and_running(db: Database) -> int:
    """How many of the panes that agents started still run, or are about to again."""
    query = "SELECT count(*) FROM panes WHERE depth > 0 AND (state != 'exited' OR restart_at IS NOT NULL)"
    return int(db.value(query))


def ports(db: Database) -> set[int]:
    return {port for (port,) in db.run("SELECT port FROM panes")}
