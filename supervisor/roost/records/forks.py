"""What a fork's pane must not take for its own."""

from collections.abc import Iterable

from roost.records.database import Database


def inherit(db: Database, pane: int, prompts: Iterable[str], calls: Iterable[str]) -> None:
    """The keys of the prompts and calls that its CLI is about to copy."""
    keys = [*(f"prompt:{key}" for key in prompts), *(f"call:{key}" for key in calls)]
    db.run("INSERT OR IGNORE INTO history SELECT ?, value FROM json_each(?)", pane, keys)
