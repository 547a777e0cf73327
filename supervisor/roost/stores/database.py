"""A store that is one SQLite file."""

import json
import sqlite3
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from roost.stores.reader import Bookmark, Part, Reader, Session, StoreProblem
from roost.vendor import Database, Rows

BATCH = 2000  # rows
TROUBLES = {
    sqlite3.SQLITE_BUSY: "locked",
    sqlite3.SQLITE_LOCKED: "locked",
    sqlite3.SQLITE_CORRUPT: "corrupt",
    sqlite3.SQLITE_NOTADB: "corrupt",
    sqlite3.SQLITE_ERROR: "unfamiliar",
}


class Held(threading.local):
    """A connection serves one thread."""

    connection: sqlite3.Connection | None = None
    inode = 0
    opened = 0
    frozen = False  # it takes the file for one that never changes, and so serves a single read


class DatabaseReader(Reader):
    shares_stamp = True

    def __init__(self, store: Database, location: Path) -> None:
        super().__init__(location)
        self.store = store
        self._held = Held()

    def _parts(self, session: str, cursor: Bookmark) -> list[Part]:
        parts = []
        with self._snapshot() as database:
            for index, rows in self._queries(database):
                parts.append(self._part(database, rows, session, f"{session}/{index}", cursor))
                if parts[-1].more:
                    break
        return parts

    def _version(self, database: sqlite3.Connection) -> object:
        return self.store.schema and database.execute(self.store.schema[0]).fetchone()[0]

    def _queries(self, database: sqlite3.Connection) -> list[tuple[int, Rows]]:
        """Those that fit this file, each with its place among them all."""
        version = self._version(database) if any(rows.schemas for rows in self.store.rows) else None
        return [each for each in enumerate(self.store.rows) if each[1].schemas is None or version in each[1].schemas]

    def _part(self, database: sqlite3.Connection, rows: Rows, session: str, name: str, cursor: Bookmark) -> Part:
        place = cursor.get(name, {})
        part = Part(
            name, dict(place) if place.get("inode") == self._held.inode else {"inode": self._held.inode, "after": -1}
        )
        settled = None
        for count, row in enumerate(database.execute(rows.sql, {"session": session, "after": part.place["after"]})):
            if count >= BATCH and settled is None:
                part.more = True
                break
            record = dict(row)
            if record.get("open") and settled is None:
                settled = dict(part.place)
            try:
                record |= {column: json.loads(record[column] or "null") for column in rows.json}
            except (ValueError, RecursionError) as error:
                part.skip(row["seq"], error)
            else:
                part.take(rows.read, record, row["seq"])
            part.place["after"] = row["seq"]
        part.place = settled or part.place
        return part

    def sessions(self, since: float = 0) -> list[Session]:
        return self._sessions("updated_at >= ?", since)

    def find(self, session: str) -> Session | None:
        return next(iter(self._sessions("id = ?", session)), None)

    def _sessions(self, condition: str, value: object) -> list[Session]:
        query = f"SELECT id, updated_at, created_at, name, cwd FROM ({self.store.sessions}) WHERE {condition}"
        with self._snapshot() as database:
            return [Session(*row) for row in database.execute(query, (value,))]

    def records(self, session: str) -> Iterator[str]:
        with self._snapshot() as database:
            for _, rows in self._queries(database):
                for row in database.execute(rows.sql, {"session": session, "after": -1}):
                    yield json.dumps(dict(row), ensure_ascii=False, default=bytes.hex) + "\n"

    def stamp(self, session: str | None) -> Hashable:
        with self._snapshot() as database:
            if self._held.frozen:
                return self.location.stat().st_mtime_ns
            return self._held.opened, database.execute("PRAGMA data_version").fetchone()[0]

    def folder(self, session: str | None) -> Path:
        return self.location.parent

    def notes(self) -> list[str]:
        if self.store.schema is None:
            return []
        with self._snapshot() as database:
            version = self._version(database)
        return [] if version in self.store.schema[1] else [f"{self.location} has the unfamiliar schema {version}."]

    def close(self) -> None:
        if self._held.connection:
            self._held.connection.close()
        self._held.connection = None

    @contextmanager
    def _snapshot(self) -> Iterator[sqlite3.Connection]:
        try:
            database = self._connect()
            database.execute("BEGIN")
            try:
                yield database
            finally:
                database.rollback()
        except FileNotFoundError:
            self.close()
            raise StoreProblem(f"{self.location} is missing.") from None
        except OSError as error:
            raise StoreProblem(f"{self.location} is unreadable: {error.strerror}.") from None
        except sqlite3.Error as error:
            self.close()  # its cached pages may be of a file that has since been mended
            trouble = TROUBLES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "unreadable")
            raise StoreProblem(f"{self.location} is {trouble}: {error}.") from None

    def _connect(self) -> sqlite3.Connection:
        inode = self.location.stat().st_ino
        if self._held.connection is None or inode != self._held.inode or self._held.frozen:
            self.close()
            self._held.connection, self._held.frozen = _open(self.location)
            self._held.connection.row_factory = sqlite3.Row
            self._held.connection.text_factory = lambda raw: raw.decode(errors="replace")
            self._held.inode, self._held.opened = inode, self._held.opened + 1
        return self._held.connection


def _open(location: Path) -> tuple[sqlite3.Connection, bool]:
    """A connection that cannot write, and whether it is frozen.

    A WAL database that nobody has open has no log beside it. A read-only connection must then make one, which Apple's
    SQLite refuses to do, as does any in a read-only folder. `immutable` ignores the log, so it is for that case alone.
    """
    # No timeout: a locked store must not hold up other panes.
    connect = partial(sqlite3.connect, uri=True, timeout=0, isolation_level=None)
    log = Path(f"{location}-wal")
    connection = connect(f"{location.as_uri()}?mode=ro")
    try:
        connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        connection.close()
        refused = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
        if not refused or (log.exists() and log.stat().st_size):
            raise
        return connect(f"{location.as_uri()}?immutable=1"), True
    return connection, False
