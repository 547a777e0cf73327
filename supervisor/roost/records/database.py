"""SQLite, with rows as dataclasses. A change and its event commit together. Only the daemon writes."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from roost.errors import Unavailable
from roost.records import backup
from roost.records.rows import Row
from roost.records.schema import MIGRATIONS

LOG_SIZE = 8 << 20  # bytes to which the write-ahead log shrinks back
KEPT = 1000  # answers
P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", bound=Row)
Listener = Callable[[int | None, str], None]  # told the pane and kind of each event, once it is committed

sqlite3.register_converter("JSON", json.loads)
sqlite3.register_converter("BOOLEAN", lambda stored: stored != b"0")


class Database:
    def __init__(self, path: Path | str, *, writes: bool = True) -> None:
        self.path, self._writes = path, writes
        self._kept: dict[object, Sequence[Row]] = {}
        self._kept_at: int | None = None  # the count of changes
        self.listeners: list[Listener] = []
        self._emitted: list[tuple[int | None, str]] = []
        try:
            address = path if writes else f"{Path(path).as_uri()}?mode=rw"  # Apple's SQLite cannot open a WAL as `ro`
            self._connection = sqlite3.connect(
                address, uri=not writes, isolation_level=None, detect_types=sqlite3.PARSE_DECLTYPES
            )
        except sqlite3.Error as error:
            raise Unavailable(f"Cannot open {path}: {error}.") from None
        self._connection.row_factory = sqlite3.Row
        if writes:
            self._migrate()
        else:
            self.script("PRAGMA query_only=ON")

    def _migrate(self) -> None:
        applied = self.value("PRAGMA user_version")
        if applied > len(MIGRATIONS):
            raise Unavailable(f"{self.path} was written by a later roost.", "Upgrade roost.")
        if 0 < applied < len(MIGRATIONS):
            backup.make(self._connection, Path(self.path), applied)
        if not self.value("PRAGMA auto_vacuum"):
            with suppress(Unavailable):  # this copies the file, and there may be no room for that today
                self.script("PRAGMA auto_vacuum=INCREMENTAL; VACUUM")
        self.script("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")
        self.script(f"PRAGMA journal_size_limit={LOG_SIZE}")
        if scripts := ";\n".join(MIGRATIONS[applied:]):  # as one, so that the older release can go on if any fails
            self.script(f"BEGIN; {scripts}; PRAGMA user_version={len(MIGRATIONS)}; COMMIT")

    def close(self) -> None:
        self._connection.close()

    async def flush(self) -> None:
        """Put all that is committed on the disk itself. Without this a commit outlasts a crash, but not a power cut."""
        await asyncio.to_thread(backup.sync, Path(f"{self.path}-wal"))

    async def read_aside(self, read: Callable[Concatenate["Database", P], T], *args: P.args, **named: P.kwargs) -> T:
        """Do a long read in a thread, on a connection of its own."""

        def work() -> T:
            with closing(Database(self.path, writes=False)) as db:
                return read(db, *args, **named)

        return await asyncio.to_thread(work)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. It may nest, and must not span an `await`."""
        if self._connection.in_transaction:
            yield
            return
        try:
            self._connection.execute("BEGIN")
            yield
            self._connection.commit()
        except BaseException as error:
            self._connection.rollback()
            self._kept_at = None
            if isinstance(error, sqlite3.DatabaseError):
                raise self._explained(error) from error
            raise
        finally:
            emitted, self._emitted = self._emitted, []
        for pane, kind in emitted:
            for listener in self.listeners:
                listener(pane, kind)

    def emit(self, kind: str, pane: int | None, /, **data: object) -> None:
        self.run(
            "INSERT INTO events (at, kind, pane, data) VALUES (?, ?, (SELECT name FROM panes WHERE id = ?), ?)",
            *(time.time(), kind, pane, data),
        )
        self._emitted.append((pane, kind))

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, [*map(_storable, values)])
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def script(self, sql: str) -> None:
        try:
            self._connection.executescript(sql)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        if isinstance(error, sqlite3.OperationalError):
            return Unavailable(f"roost cannot write its database: {error}.", "Make room, and try again.")
        if type(error) is sqlite3.DatabaseError:
            return Unavailable(f"Cannot use {self.path}: {error}.", "Run `roost doctor`.")
        return RuntimeError(error)  # a fault in roost, such as a broken constraint

    def value(self, sql: str, *values: object) -> Any:
        row = self.run(sql, *values).fetchone()
        return row and row[0]

    def select(self, kind: type[R], where: str, *values: object) -> list[R]:
        return list(self.each(kind, where, *values))

    def each(self, kind: type[R], where: str, *values: object) -> Iterator[R]:
        cursor = self.run(f"SELECT * FROM {kind.table} WHERE {where}", *values)
        return (kind(**dict(zip(row.keys(), row, strict=True))) for row in cursor)  # a row looks up a name slowly

    def few(self, kind: type[R], where: str, *values: object) -> Sequence[R]:
        """A pane's step asks for the same few rows many times, so they are kept until anything is written."""
        changes = self._connection.total_changes
        if changes != self._kept_at or not self._writes or len(self._kept) >= KEPT:
            self._kept_at, self._kept = changes, {}
        if (rows := self._kept.get(key := (where, kind, values))) is None:
            rows = self._kept[key] = tuple(self.each(kind, where, *values))
        return cast("Sequence[R]", rows)

    def first(self, kind: type[R], where: str, *values: object) -> R | None:
        rows = self.few(kind, f"{where} LIMIT 1", *values)
        return rows[0] if rows else None

    def find(self, kind: type[R], row_id: int) -> R | None:
        return self.first(kind, "id = ?", row_id)

    def get(self, kind: type[R], row_id: int) -> R:
        if (row := self.find(kind, row_id)) is None:
            raise LookupError(f"{kind.table} has no row {row_id}.")
        return row

    def insert(self, row: R) -> R:
        values = {name: value for name, value in vars(row).items() if name != "id"}
        sql = f"INSERT INTO {row.table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        with self.transaction():
            return replace(row, id=self.run(sql, *values.values()).lastrowid or 0)

    def update(self, row: R, **changes: Any) -> R:
        sql = f"UPDATE {row.table} SET {', '.join(f'{name} = ?' for name in changes)} WHERE id = ?"
        with self.transaction():
            self.run(sql, *changes.values(), row.id)
        return replace(row, **changes)

    def delete(self, row: Row) -> None:
        with self.transaction():
            self.run(f"DELETE FROM {row.table} WHERE id = ?", row.id)


def _storable(value: object) -> object:
    if isinstance(value, dict | list):
        return json.dumps(value)
    # JSON can hold half a surrogate pair, which UTF-8 cannot.
    return value.encode(errors="replace").decode() if isinstance(value, str) and not value.isascii() else value
