"""The worktrees that roost has made."""

from dataclasses import dataclass

from roost.records.database import Database
from roost.records.rows import Row


@dataclass(frozen=True, kw_only=True)
class Worktree(Row):
    table = "worktrees"
    repository: str  # its main worktree
    path: str
    branch: str
    base: str  # the commit that it set out from
    new_branch: bool
    ready: bool = False

    @property
    def tag(self) -> str:
        """Marks the git that makes it and git's hooks, which would run on after a daemon's crash."""
        return f"worktree:{self.path}"


def ready(db: Database) -> list[Worktree]:
    return db.select(Worktree, "ready ORDER BY id")


def half_made(db: Database) -> list[Worktree]:
    return db.select(Worktree, "NOT ready")


def at(db: Database, path: str) -> Worktree | None:
    return db.first(Worktree, "path = ?", path)


def of_repository(db: Database, repository: str) -> list[Worktree]:
    return db.select(Worktree, "repository = ?", repository)
