"""Requests that came with a key, and their answers."""

from typing import NamedTuple

from roost.records.database import Database

KEPT_FOR = 86400  # seconds


class Earlier(NamedTuple):
    digest: str
    status: int | None  # None if it was cut off
    answer: bytes | None


def find(db: Database, key: str) -> Earlier | None:
    row = db.run("SELECT digest, status, answer FROM keyed_requests WHERE key = ?", key).fetchone()
    return Earlier(*row) if row else None


def begin(db: Database, key: str, digest: str, now: float) -> None:
    with db.transaction():
        db.run("DELETE FROM keyed_requests WHERE at < ?", now - KEPT_FOR)
        db.run("INSERT INTO keyed_requests (key, digest, at) VALUES (?, ?, ?)", key, digest, now)


def finish(db: Database, key: str, status: int, answer: bytes) -> None:
    db.run("UPDATE keyed_requests SET status = ?, answer = ? WHERE key = ?", status, answer, key)


def forget(db: Database, key: str) -> None:
    db.run("DELETE FROM keyed_requests WHERE key = ?", key)
