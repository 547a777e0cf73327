"""SQLite, with rows as dataclasses. A change and its event commit together."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from roost.errors import Unavailable
from roost.records.rows import Row
from roost.records.schema import MIGRATIONS

R = TypeVar("R", bound=Row)
Listener = Callable[[int | None, str], None]  # told the pane and kind of each event, once it is committed

sqlite3.register_converter("JSON", json.loads)
sqlite3.register_converter("BOOLEAN", lambda stored: stored != b"0")


class Database:
    def __init__(self, path: Path) -> None:
        self.listeners: list[Listener] = []
        self._emitted: list[tuple[int | None, str]] = []
        try:
            self._connection = sqlite3.connect(path, isolation_level=None, detect_types=sqlite3.PARSE_DECLTYPES)
            self._connection.row_factory = sqlite3.Row
            self._connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")
            applied = self.value("PRAGMA user_version")
            if applied > len(MIGRATIONS):
                raise Unavailable(f"{path} was written by a later roost.", "Upgrade roost.")
            for version, script in enumerate(MIGRATIONS[applied:], applied + 1):
                self._connection.executescript(f"BEGIN; {script}; PRAGMA user_version={version}; COMMIT")
        except sqlite3.Error as error:
            raise Unavailable(f"Cannot open {path}: {error}.") from None

    def close(self) -> None:
        self._connection.close()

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
        except sqlite3.OperationalError as error:
            raise Unavailable(f"roost cannot write its database: {error}.", "Make room, and try again.") from error
        finally:
            self._connection.rollback()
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
        return self._connection.execute(sql, _storable(values))

    def value(self, sql: str, *values: object) -> Any:
        row = self.run(sql, *values).fetchone()
        return row and row[0]

    def select(self, kind: type[R], where: str, *values: object) -> list[R]:
        return [kind(**row) for row in self.run(f"SELECT * FROM {kind.table} WHERE {where}", *values)]

    def first(self, kind: type[R], where: str, *values: object) -> R | None:
        return next(iter(self.select(kind, f"{where} LIMIT 1", *values)), None)

    def get(self, kind: type[R], row_id: int) -> R:
        return self.select(kind, "id = ?", row_id)[0]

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


def _storable(values: Sequence[object]) -> list[object]:
    def one(value: object) -> object:
        if isinstance(value, dict | list):
            return json.dumps(value)
        # JSON can hold half a surrogate pair, which UTF-8 cannot.
        return value.encode(errors="replace").decode() if isinstance(value, str) and not value.isascii() else value

    return [one(value) for value in values]
