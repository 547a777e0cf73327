"""The database's migrations. `PRAGMA user_version` counts those applied; a released one is never edited.

Each is a numbered folder in `migrations/`, whose scripts run in the order of their names. All that are due run in one
transaction.
"""

from pathlib import Path

MIGRATIONS = tuple(
    "\n".join(script.read_text("utf-8") for script in sorted(folder.glob("*.sql")))
    for folder in sorted(Path(__file__).with_name("migrations").glob("[0-9]*"), key=lambda each: int(each.name))
)
