"""Queries about accounts' limits, and the prompts that wait for them."""

from dataclasses import dataclass, field

from roost import shapes
from roost.records.database import Database
from roost.records.rows import Prompt, Row, Turn

ON_ACCOUNT = """
    SELECT panes.id FROM panes JOIN launches ON launches.id = (SELECT max(id) FROM launches WHERE pane = panes.id)
    WHERE launches.vendor = ? AND coalesce(account, store, '') = ?"""


@dataclass(frozen=True, kw_only=True)
class Limit(Row):
    """What is known of one account's limits."""

    table = "limits"
    vendor: str
    account: str | None
    home: str  # the account's name; or if it has none, its store
    said: str | None = None
    since: float = 0  # the latest refusal
    until: float = 0
    resets_at: float | None = None  # as the CLI gave it
    refusals: int = 0  # in a row
    gate: float = 0  # the next waiting pane starts no sooner
    windows: list[shapes.LimitWindow] = field(default_factory=list)


def every(db: Database) -> list[Limit]:
    return db.select(Limit, "true ORDER BY id")


def of(db: Database, vendor: str, account: str | None, store: str | None) -> Limit:
    """It has no id if nothing is known yet."""
    home = account or store or ""
    return db.first(Limit, "vendor = ? AND home = ?", vendor, home) or Limit(vendor=vendor, account=account, home=home)


def save(db: Database, limit: Limit, **changes: object) -> Limit:
    return db.update(limit if limit.id else db.insert(limit), **changes)


def panes_on(db: Database, limit: Limit) -> list[int]:
    return [pane for (pane,) in db.run(ON_ACCOUNT, limit.vendor, limit.home)]


def set_waiting(db: Database, limit: Limit, *, waited: bool) -> None:
    """Mark, or unmark, all that is queued on an account."""
    query = f"UPDATE prompts SET waited = ? WHERE state = 'queued' AND pane IN ({ON_ACCOUNT})"
    db.run(query, waited, limit.vendor, limit.home)


def sent_since_refusal(db: Database, pane: int) -> Prompt | None:
    return db.first(Prompt, "pane = ? AND state = 'queued' AND NOT waited ORDER BY urgent DESC, id", pane)


def queued(db: Database, pane: int) -> list[Prompt]:
    return db.select(Prompt, "pane = ? AND state = 'queued' ORDER BY urgent DESC, id", pane)


def next_try(db: Database, pane: int) -> Prompt | None:
    """The prompt by which roost is to finish a limited turn."""
    return db.first(Prompt, "pane = ? AND state = 'queued' AND tries", pane)


def is_latest(db: Database, turn: Turn) -> bool:
    return not db.value("SELECT 1 FROM turns WHERE pane = ? AND id > ?", turn.pane, turn.id)


def prompt_of(db: Database, turn: Turn) -> Prompt | None:
    return db.first(Prompt, "turn = ?", turn.id)


def texts_with(db: Database, pane: int, words: str) -> list[str]:
    return [text for (text,) in db.run("SELECT text FROM prompts WHERE pane = ? AND instr(text, ?)", pane, words)]


def is_mentioned(db: Database, words: str, besides: int | None) -> bool:
    """By a prompt of any pane but that one."""
    return bool(db.value("SELECT 1 FROM prompts WHERE pane IS NOT ? AND instr(text, ?)", besides, words))
