"""The tables of checkouts. A checkout is known by its root, and an author by a number that means nothing here."""

from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict

from roost import shapes
from roost.records.rows import Row


class Snapshot(TypedDict):
    """A checkout's files at one moment."""

    tree: str  # as git would commit them
    raw: NotRequired[str]  # as they are on the disk; see `own_bytes.py`
    head: str | None
    left_out: list[str]
    private: NotRequired[list[str]]  # uncommitted files that only their owner may read; git has no such mode
    fingerprint: int  # of the files that were not committed
    newest: float  # when one of those, or HEAD, last changed
    at: float


@dataclass(frozen=True, kw_only=True)
class ChangesetRow(Row):
    """A worktree has one, which outlives its authors. In any other checkout, each author has its own."""

    table = "changesets"
    root: str
    author: int | None = None  # the latest
    variables: dict[str, str] = field(default_factory=dict)  # those of its environment that hold no secret
    origin: Snapshot | None = None  # when it began
    latest: Snapshot | None = None  # when it last stood still
    opening: Snapshot | None = None  # just before the turn that is about to begin
    changes: shapes.Changes | None = None
    verdict: shapes.Check | None = None
    checking: bool = False
    warning: str | None = None  # why its project's commands do not run
    no_checkpoint: str | None = None  # why the last checkpoint failed
    title: str | None = None  # of the task that it is; it lands as one commit, with this subject
    shown: str | None = None  # the revision whose whole diff was last shown
    undo_shown: str | None = None  # the revision for which an undo was last tried dry


@dataclass(frozen=True, kw_only=True)
class Checkpoint(Row):
    """The two ends of a turn. Both are None once they have expired."""

    table = "checkpoints"
    changeset: int
    root: str
    author: int
    turn: int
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
    changeset: int
    root: str
    at: float
    turns: list[int]
    old: str  # the tree before it
    new: str
    raw: bool = True  # those have the files' own bytes
    files: list[str]
    left_out: list[str]
    pending: Literal["undo", "redo"] | None = None  # its files are being changed
    redone: bool = False
    told: bool = False  # the agent knows that it was undone


@dataclass(frozen=True, kw_only=True)
class CommentRow(Row):
    """One that has not yet been sent."""

    table = "comments"
    changeset: int
    key: str  # the id by which clients know it
    comment: shapes.Comment  # its text is empty once it has been deleted
    root: str  # of the checkout that has its file
    trees: list[str] | None  # the old and the new of the diff on which it was written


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
    upstream: str | None = None  # the ref that its pull request goes into, which in a fork `onto` may not follow
    merged: str | None = None  # the commit of its branch that a forge has merged
    merged_as: str | None = None  # the commit of the base that the forge made of that
    shared_folder: str | None = None  # if its work spans repositories: the folder that has a worktree of each
    position: int = 0  # among those
    race: str | None = None  # shared with the other racers', of which only one will land

    @property
    def upstream_ref(self) -> str:
        return self.upstream or f"{self.onto}@{{upstream}}"

    @property
    def tag(self) -> str:
        """Marks the git that makes it and git's hooks, which would run on after a daemon's crash."""
        return f"worktree:{self.path}"


@dataclass(frozen=True, kw_only=True)
class CleanCheckout(Row):
    """Where a repository's landings are checked."""

    table = "clean_checkouts"
    repository: str
    path: str
    holds: str | None = None  # the commit that it has; None if that is in doubt
    littered: bool = False  # it may also have files that git neither tracks nor ignores
    used_at: float
    shared_folder: str | None = None  # for work that spans repositories: the folder that has one of each


@dataclass(frozen=True, kw_only=True)
class Landing(Row):
    """One that spans repositories has a row for the whole, which has the phase and the result, and one for each."""

    table = "landings"
    part_of: int | None = None
    # What was asked for
    repository: str
    path: str  # of the worktree
    branch: str
    onto: str
    author: int | None
    name: str  # by which it was asked for
    revision: str
    tree: str
    head: str  # where the worktree was
    merging: str | None = None  # a commit of the base that the worktree was in the middle of merging
    files: list[shapes.ChangedFile]
    message: str
    squash: bool
    checked: bool
    remove: bool
    asked_at: float
    # How far it is
    phase: shapes.LandingPhase = "queued"
    old: str  # where `onto` was
    work: str | None = None  # `head`, with what was not committed
    result: str | None = None
    moved: bool = False  # a part's base has its result
    repositories: list[shapes.RepositoryLanding] = field(default_factory=list)  # of a whole: how each part stands
    checked_as: str | None = None  # the tree and the project's file that passed the check
    verdict: shapes.Check | None = None
    conflicts: list[str] = field(default_factory=list)
    why: str | None = None
    refusal: dict[str, str] | None = None  # the error that ended it
    by_hook: bool = False  # the pre-commit hook found fault with the work
    note: str | None = None
    ended_at: float | None = None

    @property
    def worktrees(self) -> dict[str, str]:
        """The folder of each, by its repository."""
        return {each["path"]: each["worktree"] for each in self.repositories} or {self.repository: self.path}

    @property
    def landed_in(self) -> list[str]:
        """Of work that spans repositories, those whose base has moved."""
        return [each["path"] for each in self.repositories if each["commit"] not in (None, each["before"])]

    @property
    def tag(self) -> str:
        """Marks its git and its check, which would run on after a daemon's crash."""
        return f"landing:{self.path}"
