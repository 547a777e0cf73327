"""The workspace's layout, which is one JSON document."""

from typing import Any

from roost import shapes
from roost.records.database import Database


def load(db: Database) -> shapes.Layout:
    revision, document = db.run("SELECT revision, document FROM layout").fetchone()
    return shapes.Layout(revision=revision, document=document)


def save(db: Database, document: dict[str, Any]) -> None:
    with db.transaction():
        db.run("UPDATE layout SET revision = revision + 1, document = ?", document)
        db.emit("layout.saved", None, revision=load(db)["revision"])
