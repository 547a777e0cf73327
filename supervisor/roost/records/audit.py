"""Every decision on a tool call. It outlasts the pane."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from roost import shapes
from roost.policy import post
from roost.records.database import Database
from roost.text import cut

KEPT = 200_000
LONGEST = 20_000  # characters of a command
PAGE = 500  # decisions
NAMED, NAME = "audit LEFT JOIN panes ON panes.id = pane_id", "coalesce(panes.name, audit.pane)"


def add(db: Database, pane_id: int, key: str, told: Mapping[str, Any]) -> None:
    """`told` has the fields of a `Decision`. It takes the place of an earlier one with that key."""
    name = db.value("SELECT name FROM panes WHERE id = ?", pane_id) or told["pane"]
    with db.transaction():
        added = db.run(
            "INSERT OR REPLACE INTO audit (key, pane_id, at, pane, command, decision, by, rule)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(
                key,
                pane_id,
                told["at"],
                name,
                cut(told["command"], LONGEST),
                told["decision"],
                told["by"],
                told["rule"],
            ),
        )
        db.run("DELETE FROM audit WHERE id <= ?", (added.lastrowid or 0) - KEPT)


def announce(db: Database, key: str) -> None:
    with db.transaction():
        for pane_id, *values in db.run(
            "SELECT pane_id, command, decision, by, rule FROM audit WHERE key = ?", key
        ).fetchall():
            db.emit("call.decided", pane_id, **dict(zip(("command", "decision", "by", "rule"), values, strict=True)))


def take_back(db: Database, key: str) -> None:
    with db.transaction():
        db.run("DELETE FROM audit WHERE key = ?", key)


def collect(db: Database, state: Path) -> None:
    """Take in the decisions that hooks have left."""
    for path in (state / "decisions").glob("*.json"):
        with suppress(ValueError):  # a power cut can leave it empty
            told = post.get(str(path))
            add(db, told["pane_id"], path.stem, told | {"by": "policy"})
            announce(db, path.stem)
        os.unlink(path)


def ids(db: Database, pane: str | None, since: float) -> list[int]:
    """Oldest first. `pane` is the name that a pane has now, or last had."""
    query = f"SELECT audit.id FROM {NAMED} WHERE at >= ?1 AND (?2 IS NULL OR {NAME} = ?2) ORDER BY at"
    return [number for (number,) in db.run(query, since, pane)]


def pages(db: Database, ids: list[int]) -> Iterator[list[shapes.Decision]]:
    for first in range(0, len(ids), PAGE):
        yield _entries(db, "audit.id IN (SELECT value FROM json_each(?))", ids[first : first + PAGE])


def denials(db: Database, pane: int, since: float) -> list[shapes.Decision]:
    return _entries(db, "pane_id = ? AND decision = 'deny' AND at >= ?", pane, since)


def _entries(db: Database, where: str, *values: object) -> list[shapes.Decision]:
    query = f"SELECT at, {NAME} AS pane, command, decision, by, rule FROM {NAMED} WHERE {where} ORDER BY at"
    return [cast("shapes.Decision", dict(row)) for row in db.run(query, *values)]
