"""What is kept here of other machines: how to reach them, their panes as last seen, their events and their prompts."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from roost import shapes
from roost.records.database import Database
from roost.records.rows import Row


@dataclass(frozen=True, kw_only=True)
class MachineRow(Row):
    table = "machines"
    name: str
    destination: str
    command: str | None = None
    version: str | None = None
    cursor: int | None = None  # the last of its events that has been copied
    seen_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class RemotePrompt(Row):
    """The id that a prompt for a remote pane has here, and the prompt itself until that machine has it."""

    table = "remote_prompts"
    machine: int
    pane: int
    key: str
    number: int | None = None  # its id there
    message: shapes.Message | None = None
    tried: bool = False  # it may have arrived
    refusal: str | None = None  # why it will not be delivered
    queued_at: float = 0


def every(db: Database) -> list[MachineRow]:
    return db.select(MachineRow, "1 ORDER BY id")


def panes(db: Database, machine: int) -> dict[int, shapes.Pane]:
    return dict(db.run("SELECT id, view FROM remote_panes WHERE machine = ? ORDER BY id", machine).fetchall())


def save_panes(db: Database, machine: int, changed: Iterable[shapes.Pane], gone: Iterable[int]) -> None:
    for pane in changed:
        db.run("INSERT OR REPLACE INTO remote_panes VALUES (?, ?, ?)", machine, pane["id"], pane)
    for pane_id in gone:
        db.run("DELETE FROM remote_panes WHERE machine = ? AND id = ?", machine, pane_id)
        db.run("DELETE FROM remote_prompts WHERE pane = ? AND number IS NOT NULL", pane_id)


def log(db: Database, at: float | None, kind: str, address: str | None, data: object) -> None:
    """Add an event for a pane that is not in this database."""
    db.run("INSERT INTO events (at, kind, pane, data) VALUES (?, ?, ?, ?)", at or time.time(), kind, address, data)


def add_prompt(db: Database, prompt: RemotePrompt) -> RemotePrompt:
    """It gets an id that no local prompt has or will have."""
    with db.transaction():
        db.run("UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'prompts'")
        prompt_id = db.value("SELECT seq FROM sqlite_sequence WHERE name = 'prompts'")
        values = {**vars(prompt), "id": prompt_id}
        marks = ", ".join("?" * len(values))
        db.run(f"INSERT INTO remote_prompts ({', '.join(values)}) VALUES ({marks})", *values.values())
    return db.get(RemotePrompt, prompt_id)


def prompt_numbered(db: Database, machine: int, number: int) -> RemotePrompt | None:
    return db.first(RemotePrompt, "machine = ? AND number = ?", machine, number)


def prompt_keyed(db: Database, pane: int, key: str) -> RemotePrompt | None:
    return db.first(RemotePrompt, "pane = ? AND key = ? ORDER BY id DESC", pane, key)


def kept(db: Database, machine: int) -> list[RemotePrompt]:
    """The prompts that wait here for a machine, in order."""
    return db.select(RemotePrompt, "machine = ? AND number IS NULL AND refusal IS NULL ORDER BY id", machine)


def kept_counts(db: Database, machine: int) -> dict[int, int]:
    """How many wait for each of its panes."""
    where = "machine = ? AND number IS NULL AND refusal IS NULL"
    return dict(db.run(f"SELECT pane, count(*) FROM remote_prompts WHERE {where} GROUP BY pane", machine).fetchall())


def first_kept(db: Database, pane: int) -> RemotePrompt | None:
    return db.first(RemotePrompt, "pane = ? AND number IS NULL AND refusal IS NULL ORDER BY id", pane)
