"""The copy of the database that is made before a migration, with which a user can go back to the older release."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from roost.errors import Unavailable

SPARE = 1 << 20  # bytes


def check_room(database: Path) -> None:
    """A migration needs room for the copy, and as much again for its own log."""
    size = sum(file.stat().st_size for file in (database, Path(f"{database}-wal")) if file.exists())
    if (short := 2 * size + SPARE - shutil.disk_usage(database.parent).free) > 0:
        fix = f"Free {(short >> 20) + 1} MiB there, and try again. The database is unchanged, and the panes run on."
        raise Unavailable(f"There is no room to copy and upgrade {database}.", fix)


def make(source: sqlite3.Connection, database: Path, version: int) -> None:
    """The copy gets its name only once it is whole and on the disk."""
    draft = database.with_name(f"{database.name}.copying")
    _remove(draft)  # which an upgrade that was cut off may have left
    check_room(database)
    try:
        with closing(sqlite3.connect(draft)) as target:
            source.backup(target)
        sync(draft)
        draft.replace(database.with_name(f"{database.name}.v{version}"))
        sync(database.parent)
    except (sqlite3.Error, OSError) as error:
        _remove(draft)
        fix = "The database is unchanged, and the panes run on. See `roost doctor`."
        raise Unavailable(f"Cannot copy {database} before upgrading it: {error}.", fix) from None


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remove(draft: Path) -> None:
    for suffix in ("", "-journal", "-wal", "-shm"):
        Path(f"{draft}{suffix}").unlink(missing_ok=True)
