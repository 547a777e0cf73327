"""The history index's file. It holds nothing that the stores do not, so one that is stale or damaged is made anew."""

import fcntl
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

import roost
from roost.errors import Unavailable
from roost.system.paths import Paths

FORMAT = 5
PAGE = 16384  # bytes; a first scan is quicker with fewer pages to split and to write
SCHEMA = """
    CREATE TABLE stores (id INTEGER PRIMARY KEY, vendor TEXT NOT NULL, location TEXT NOT NULL, estimates INTEGER);
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY, store INTEGER NOT NULL REFERENCES stores ON DELETE CASCADE, session TEXT NOT NULL,
        created_at REAL, updated_at REAL, cwd TEXT, prompt TEXT,
        parent TEXT,  -- of a subagent
        in_parent INTEGER NOT NULL DEFAULT 0,  -- its calls count there
        twin TEXT,  -- the id under which another vendor's store may have it too
        stamp TEXT,  -- how its records stood when they were last read to the end
        cursor TEXT NOT NULL DEFAULT '{}',
        skipped INTEGER NOT NULL DEFAULT 0,
        puzzle TEXT,  -- its file, if that looks like a conversation and yet gave nothing
        borrows INTEGER NOT NULL DEFAULT 0,  -- it repeats calls that count for another session, as a fork does
        UNIQUE (session, store)
    );
    CREATE TABLE calls (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE, store INTEGER NOT NULL, key TEXT NOT NULL,
        at REAL NOT NULL, model TEXT, input INTEGER, cached INTEGER, cache_write INTEGER, output INTEGER,
        reasoning INTEGER, cost REAL, fingerprint TEXT,
        PRIMARY KEY (session, key), UNIQUE (store, key)
    ) WITHOUT ROWID;
    CREATE UNIQUE INDEX calls_by_fingerprint ON calls (store, fingerprint) WHERE fingerprint IS NOT NULL;
    CREATE TABLE prices (model TEXT PRIMARY KEY, schedule TEXT NOT NULL) WITHOUT ROWID;
"""


@contextmanager
def opened(paths: Paths, name: str = "history", schema: str = SCHEMA) -> Iterator[sqlite3.Connection]:
    """The index, for one user at a time."""
    path = paths.state / f"{name}.db"
    try:
        paths.make_state()
        with (paths.state / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_current(path):
                _make(path, schema)
            with closing(sqlite3.connect(path)) as index:
                index.executescript("PRAGMA foreign_keys=ON; PRAGMA synchronous=NORMAL")
                yield index
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT:
            path.unlink(missing_ok=True)
            raise Unavailable(f"The index {path} was damaged, and has been deleted.", "Try again.") from None
        raise Unavailable(f"Cannot use the index {path}: {error}.") from None


def _edition() -> int:
    """Other plugins or other prices would give other figures."""
    return zlib.crc32(f"{roost.__version__} {version('genai-prices')}".encode()) >> 1


def _is_current(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with closing(sqlite3.connect(path)) as index:
            found = index.execute("SELECT * FROM pragma_user_version, pragma_application_id").fetchall()
    except sqlite3.DatabaseError:
        return False
    return found == [(FORMAT, _edition())]


def _make(path: Path, schema: str) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path)) as index:
        index.executescript(f"PRAGMA page_size={PAGE}; PRAGMA journal_mode=WAL; {schema}")
        index.executescript(f"PRAGMA application_id={_edition()}; PRAGMA user_version={FORMAT}")
