"""Where each pane works, the checkpoints of its turns, and its undos."""

import time
from dataclasses import dataclass
from typing import TypedDict

from roost import shapes
from roost.records.database import Database
from roost.records.rows import Row, Turn


class Snapshot(TypedDict):
    """A checkout's files at one moment."""

    tree: str
    head: str | None
    left_out: list[str]
    fingerprint: int  # of the files that were not committed
    newest: float  # when one of those, or HEAD, last changed
    at: float


@dataclass(frozen=True, kw_only=True)
class Workplace(Row):
    table = "workplaces"
    pane: int
    folder: str
    root: str | None  # of its checkout; None outside a repository
    project: str
    origin: Snapshot | None = None  # when the pane came here
    latest: Snapshot | None = None  # when it last finished
    opening: Snapshot | None = None  # just before the turn that is about to begin
    measured: int = 0  # the last turn whose changes are on record, or never will be
    changes: shapes.Changes | None = None
    verdict: shapes.Check | None = None
    checking: bool = False
    warning: str | None = None


@dataclass(frozen=True, kw_only=True)
class Checkpoint(Row):
    """The two ends of a turn. Both are None once they have expired."""

    table = "checkpoints"
    turn: int
    pane: int
    root: str
    started_at: float
    ended_at: float | None = None
    opening: Snapshot | None
    closing: Snapshot | None = None
    changes: shapes.Changes | None = None
    verdict: shapes.Check | None = None
    doubt: str | None = None
    undone: bool = False


@dataclass(frozen=True, kw_only=True)
class Undo(Row):
    table = "undos"
    pane: int
    root: str
    at: float
    turns: list[int]
    old: str  # the tree before it
    new: str
    files: list[str]
    left_out: list[str]
    redone: bool = False
    told: bool = False  # the agent knows that it was undone; a redo's row stays only until the agent knows better


CHANGED = "json_extract(changes, '$.files') > 0"


def workplace(db: Database, pane: int) -> Workplace | None:
    return db.first(Workplace, "pane = ?", pane)


def workplaces(db: Database, root: str | None = None) -> list[Workplace]:
    return db.select(Workplace, "root = coalesce(?, root)", root)


def ports(db: Database) -> set[int]:
    return {port for (port,) in db.run("SELECT port FROM panes")}


def of_turn(db: Database, turn: int) -> Checkpoint | None:
    return db.first(Checkpoint, "turn = ?", turn)


def turns_after(db: Database, pane: int, turn: int) -> list[Turn]:
    return list(db.few(Turn, "pane = ? AND id > ? ORDER BY id", pane, turn))


def last_ended(db: Database, pane: int) -> int:
    return int(db.value("SELECT max(id) FROM turns WHERE pane = ? AND outcome IS NOT NULL", pane) or 0)


def standing(db: Database, pane: int, since: int = 0, most: int = -1) -> list[Checkpoint]:
    """Of the turns from `since` on that changed files and have not been undone, the latest first."""
    where = f"pane = ? AND turn >= ? AND NOT undone AND {CHANGED} ORDER BY turn DESC LIMIT ?"
    return db.select(Checkpoint, where, pane, since, most)


def running_in(db: Database, root: str) -> list[Checkpoint]:
    return db.select(Checkpoint, "root = ? AND ended_at IS NULL", root)


def alongside(db: Database, own: Checkpoint) -> list[Checkpoint]:
    """Other panes' turns that may have changed the same checkout during this one."""
    ended = db.select(Checkpoint, f"root = ? AND ended_at > ? AND {CHANGED}", own.root, own.started_at)
    return [each for each in (*running_in(db, own.root), *ended) if each.pane != own.pane]


def undos(db: Database, pane: int) -> list[Undo]:
    return db.select(Undo, "pane = ? ORDER BY id", pane)


def expire(db: Database, root: str, before: float) -> None:
    with db.transaction():
        where = "root = ? AND ended_at < ? AND closing IS NOT NULL"
        db.run(f"UPDATE checkpoints SET opening = NULL, closing = NULL WHERE {where}", root, before)
        db.run("DELETE FROM undos WHERE root = ? AND at < ?", root, before)


def roots(db: Database) -> list[str]:
    query = "SELECT root FROM workplaces WHERE root IS NOT NULL UNION SELECT root FROM checkpoints"
    return [root for (root,) in db.run(query)]


def trees(db: Database, root: str) -> set[str]:
    """All that is still wanted of a checkout's snapshots."""
    kept = {"workplaces": ("origin", "latest", "opening"), "checkpoints": ("opening", "closing")}
    columns = [(f"json_extract({name}, '$.tree')", table) for table, names in kept.items() for name in names]
    queries = (
        f"SELECT {what} FROM {table} WHERE root = ?" for what, table in [*columns, ("old", "undos"), ("new", "undos")]
    )
    return {tree for query in queries for (tree,) in db.run(query, root) if tree}


def effort(db: Database, pane: int) -> tuple[float, str | None]:
    """The seconds that a pane's turns have taken so far, and the outcome of its last."""
    query = "SELECT total(coalesce(ended_at, ?) - started_at) FROM turns WHERE pane = ?"
    outcome = db.value("SELECT outcome FROM turns WHERE pane = ? ORDER BY id DESC", pane)
    return db.value(query, time.time(), pane), outcome
