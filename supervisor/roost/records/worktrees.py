"""The worktrees that roost has made."""

from dataclasses import dataclass, field

from roost.records.database import Database
from roost.records.rows import Row


@dataclass(frozen=True, kw_only=True)
class Worktree(Row):
    table = "worktrees"
    repository: str  # its main worktree
    path: str
    branch: str
    base: str  # the commit that it set out from
    onto: str | None = None  # the branch that it lands on
    conflicts: list[str] = field(default_factory=list)  # the branches that its work collides with
    new_branch: bool
    ready: bool = False

    @property
    def tag(self) -> str:
        """Marks the git that makes it and git's hooks, which would run on after a daemon's crash."""
        return f"worktree:{self.path}"


@dataclass(frozen=True, kw_only=True)
class Landing(Row):
    """A landing under way. Each field but the first three is a commit."""

    table = "landings"
    repository: str
    path: str  # of the worktree
    onto: str
    old: str  # where `onto` was
    head: str  # where the worktree was
    work: str  # that, with what was not committed
    result: str
    decided: bool = False  # it passed its check, and from here on it is finished rather than given up


def landing_tag(path: str) -> str:
    """Marks a landing's git and check, which would run on after a daemon's crash."""
    return f"landing:{path}"


def landings(db: Database) -> list[Landing]:
    return db.select(Landing, "true ORDER BY id")


def ready(db: Database) -> list[Worktree]:
    return db.select(Worktree, "ready ORDER BY id")


def half_made(db: Database) -> list[Worktree]:
    return db.select(Worktree, "NOT ready")


def at(db: Database, path: str) -> Worktree | None:
    return db.first(Worktree, "path = ?", path)


def of_repository(db: Database, repository: str) -> list[Worktree]:
    return db.select(Worktree, "repository = ?", repository)


def forget(db: Database, tree: Worktree) -> None:
    """Sessions outlast a worktree, so its repository is remembered."""
    with db.transaction():
        db.delete(tree)
        if tree.ready:
            db.run("INSERT OR REPLACE INTO former_worktrees VALUES (?, ?)", tree.path, tree.repository)


def repositories(db: Database) -> dict[str, str]:
    """The repository of each worktree that there is or was, by the worktree's path."""
    query = "SELECT path, repository FROM former_worktrees UNION ALL SELECT path, repository FROM worktrees"
    return dict(db.run(query).fetchall())


def collisions(db: Database, path: str | None) -> list[str]:
    """What the worktree at `path` collides with: a pane where one has the branch's worktree, and else the branch."""
    if path is None or (tree := at(db, path)) is None or not tree.conflicts:
        return []
    query = """SELECT w.branch, coalesce(min(p.name), w.branch) FROM worktrees w
        LEFT JOIN workplaces ON root = w.path LEFT JOIN panes p ON p.id = pane WHERE repository = ? GROUP BY w.id"""
    names = dict(db.run(query, tree.repository).fetchall()) | {tree.onto or "": tree.onto or ""}
    return [names[branch] for branch in tree.conflicts if branch in names]
