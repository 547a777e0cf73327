"""What a fork and its source must not take from each other."""

from collections.abc import Iterable

from roost.records.database import Database
from roost.records.rows import Launch


def made_from(db: Database, launch: Launch) -> list[tuple[str, float]]:
    """For each running fork of a launch's sessions: its marker, and the time of the last record that it copied."""
    query = """
        SELECT marker, copied_until FROM panes JOIN launches ON pane = panes.id
        WHERE ended_at IS NULL AND fork_of IN (SELECT session FROM bindings WHERE launch = ?)"""
    return [(marker, until) for marker, until in db.run(query, launch.id)]


def inherit(db: Database, pane: int, prompts: Iterable[str], calls: Iterable[str]) -> None:
    """The keys of the prompts and calls that its CLI is about to copy."""
    keys = [*(f"prompt:{key}" for key in prompts), *(f"call:{key}" for key in calls)]
    db.run("INSERT OR IGNORE INTO history SELECT ?, value FROM json_each(?)", pane, keys)
