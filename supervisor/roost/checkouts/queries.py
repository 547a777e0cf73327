"""Queries about changesets, checkpoints, worktrees and landings."""

from collections.abc import Sequence

from roost.checkouts.rows import ChangesetRow, Checkpoint, Landing, Undo, Worktree
from roost.records.database import Database

CHANGED = "json_extract(changes, '$.files') > 0"


def changesets(db: Database, root: str | None = None) -> list[ChangesetRow]:
    return db.select(ChangesetRow, "root = coalesce(?, root) ORDER BY id", root)


def of_turn(db: Database, changeset: int, turn: int) -> Checkpoint | None:
    return db.first(Checkpoint, "turn = ? AND changeset = ?", turn, changeset)


def not_undone(
    db: Database, changeset: int, author: int | None = None, since: int = 0, most: int = -1
) -> list[Checkpoint]:
    """Of the turns from `since` on that changed files and have not been undone, the latest first."""
    where = f"changeset = ? AND author = coalesce(?, author) AND turn >= ? AND NOT undone AND {CHANGED}"
    return db.select(Checkpoint, f"{where} ORDER BY turn DESC LIMIT ?", changeset, author, since, most)


def running_in(db: Database, root: str) -> list[Checkpoint]:
    return db.select(Checkpoint, "root = ? AND ended_at IS NULL", root)


def alongside(db: Database, own: Checkpoint) -> list[Checkpoint]:
    """Other authors' turns that may have changed the same checkout during this one."""
    ended = db.select(Checkpoint, f"root = ? AND ended_at > ? AND {CHANGED}", own.root, own.started_at)
    return [each for each in (*running_in(db, own.root), *ended) if each.author != own.author]


def undos(db: Database, changeset: int) -> list[Undo]:
    return db.select(Undo, "changeset = ? AND pending IS NOT 'undo' ORDER BY id", changeset)


def pending_undos(db: Database) -> list[Undo]:
    return db.select(Undo, "pending IS NOT NULL")


def expire(db: Database, root: str, before: float) -> None:
    with db.transaction():
        where = "root = ? AND ended_at < ? AND opening IS NOT NULL"
        db.run(f"UPDATE checkpoints SET opening = NULL, closing = NULL WHERE {where}", root, before)
        db.run("DELETE FROM undos WHERE root = ? AND at < ?", root, before)


def wanted_objects(db: Database, root: str) -> set[str]:
    """The trees and revisions of a checkout that something still refers to."""
    snapshots = {"changesets": ("origin", "latest", "opening"), "checkpoints": ("opening", "closing")}
    columns = [("old", "undos"), ("new", "undos"), ("shown", "changesets"), ("undo_shown", "changesets")]
    for table, names in snapshots.items():
        columns += [(f"json_extract({name}, '$.{part}')", table) for name in names for part in ("tree", "raw")]
    queries = [f"SELECT {what} FROM {table} WHERE root = ?" for what, table in columns]
    queries.append("SELECT revision FROM landings WHERE path = ? AND ended_at IS NULL")
    queries.append("SELECT value FROM comments, json_each(trees) WHERE comments.root = ?")
    return {found for query in queries for (found,) in db.run(query, root) if found}


def worktrees(db: Database, repository: str | None = None) -> list[Worktree]:
    return db.select(Worktree, "repository = coalesce(?, repository) ORDER BY id", repository)


def ready(db: Database, repository: str | None = None) -> list[Worktree]:
    return [tree for tree in worktrees(db, repository) if tree.ready]


def worktree_at(db: Database, path: str) -> Worktree | None:
    return db.first(Worktree, "path = ?", path)


def together(db: Database, tree: Worktree) -> Sequence[Worktree]:
    """The worktrees of one piece of work, one for each of its repositories. The first stands for them all."""
    if tree.shared_folder is None:
        return [tree]
    return db.few(Worktree, "shared_folder = ? ORDER BY position", tree.shared_folder) or [tree]


def beside(db: Database, root: str) -> list[str]:
    """The folders of the other worktrees that belong with a checkout."""
    tree = worktree_at(db, root)
    return [each.path for each in together(db, tree) if each.path != root] if tree else []


def forget_worktree(db: Database, tree: Worktree) -> None:
    """Sessions outlast a worktree, so its repository is remembered."""
    with db.transaction():
        db.delete(tree)
        db.run("DELETE FROM changesets WHERE root = ?", tree.path)
        if tree.ready:
            db.run("INSERT OR REPLACE INTO former_worktrees VALUES (?, ?)", tree.path, tree.repository)


def repositories(db: Database) -> dict[str, str]:
    """The repository of each worktree that there is or was, by the worktree's path."""
    query = "SELECT path, repository FROM former_worktrees UNION ALL SELECT path, repository FROM worktrees"
    return dict(db.run(query).fetchall())


def open_landings(db: Database) -> Sequence[Landing]:
    return db.few(Landing, "ended_at IS NULL AND part_of IS NULL ORDER BY id")


def parts_of(db: Database, landing: Landing) -> list[Landing]:
    """A landing in one repository is its own only part."""
    return db.select(Landing, "part_of = ? ORDER BY id", landing.id) if landing.repositories else [landing]


def landings_since(db: Database, since: float) -> list[Landing]:
    return db.select(Landing, "(ended_at IS NULL OR ended_at >= ?) AND part_of IS NULL ORDER BY id", since)


def last_landing(db: Database, path: str) -> Landing | None:
    return db.first(Landing, "path = ? AND part_of IS NULL ORDER BY id DESC", path)


def passed(db: Database, repository: str, checked_as: str) -> Landing | None:
    return db.first(Landing, "checked_as = ? AND repository = ?", checked_as, repository)


def expire_landings(db: Database, before: float) -> None:
    with db.transaction():
        db.run("DELETE FROM landings WHERE ended_at < ?", before)
