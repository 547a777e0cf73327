"""Looking after the database's file: giving space back, and setting a damaged one aside."""

import asyncio
import time
from contextlib import closing, suppress
from pathlib import Path

from roost.errors import Unavailable
from roost.records.database import Database

SLICE = 500  # pages that are given back at a time, so that other work goes on in between


async def give_back_space(db: Database) -> None:
    with suppress(Unavailable):
        if db.value("PRAGMA auto_vacuum") and db.value("PRAGMA freelist_count") > SLICE:
            while db.value("PRAGMA freelist_count"):
                db.script(f"PRAGMA incremental_vacuum({SLICE})")
                await asyncio.sleep(0)
            db.script("PRAGMA wal_checkpoint(TRUNCATE)")


def damage(path: Path) -> str | None:
    """What is wrong with the file, if it is there and is not a sound database."""
    if not path.exists():
        return None
    try:
        with closing(Database(path, writes=False)) as db:
            verdict = db.value("PRAGMA quick_check(1)")
    except Unavailable as error:
        return error.message
    return None if verdict == "ok" else f"{path} is damaged: {verdict}."


def set_aside(path: Path) -> Path:
    """Rename a database that nothing has open, with its log. Returns its new path."""
    kept = path.with_name(f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-{path.name}")
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{kept}{suffix}")
    return kept
