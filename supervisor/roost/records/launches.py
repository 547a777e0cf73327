"""Queries about launches, and the sessions that they are bound to."""

from roost.records.database import Database
from roost.records.rows import Binding, Launch

BOUND = "bindings JOIN launches ON launch = launches.id"


def current(db: Database, pane: int) -> Launch | None:
    """The latest launch, unless that is a guest who left the shell."""
    return db.first(Launch, "pane = ? AND (NOT guest OR ended_at IS NULL OR cut_off) ORDER BY id DESC", pane)


def hosted(db: Database, pane: int) -> Launch | None:
    """The launch that a pane's host was started for, unless its end is on record."""
    return db.first(Launch, "pane = ? AND NOT guest AND ended_at IS NULL", pane)


def by_token(db: Database, token: str) -> Launch | None:
    return db.first(Launch, "token = ? AND NOT guest", token)


def guests(db: Database, shell: Launch) -> list[Launch]:
    return db.select(Launch, "token = ? AND guest", shell.token)


def tokens(db: Database) -> set[str]:
    return {token for (token,) in db.run("SELECT token FROM launches")}


def sharing_store(db: Database, launch: Launch) -> list[Launch]:
    """The other running launches that write to the same store."""
    return db.select(Launch, "store = ? AND ended_at IS NULL AND id != ?", launch.store, launch.id)


def open_binding(db: Database, launch: int) -> Binding | None:
    return db.first(Binding, "launch = ? AND ended_at IS NULL", launch)


def last_binding(db: Database, launch: Launch) -> Binding | None:
    return db.first(Binding, "launch = ? ORDER BY id DESC", launch.id)


def has_had(db: Database, launch: Launch, session: str) -> bool:
    return bool(db.value("SELECT 1 FROM bindings WHERE launch = ? AND session = ?", launch.id, session))


def bound_since(db: Database, store: str | None, session: str, since: float) -> bool:
    query = f"SELECT 1 FROM {BOUND} WHERE session = ? AND store = ? AND bindings.started_at > ?"
    return bool(db.value(query, session, store, since))


def holder(db: Database, store: str | None, session: str) -> str | None:
    """The name of the running pane that has a session."""
    query = f"""
        SELECT name FROM {BOUND} JOIN panes ON pane = panes.id
        WHERE session = ? AND store = ? AND bindings.ended_at IS NULL AND launches.ended_at IS NULL"""
    return db.value(query, session, store) or None


def former_folder(db: Database, store: str | None, session: str) -> str | None:
    """Where a pane that has been removed had this session."""
    return db.value("SELECT cwd FROM former_sessions WHERE store = ? AND session = ?", store, session) or None
