"""What agents did to a repository."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.meanings import Advice, PaneName, Time


class Worktree(TypedDict):
    branch: str
    path: str
    repository: str
    panes: list[str]
    changes: int  # uncommitted and untracked files
    unmerged: int  # commits
    kept: str | None  # why a prune leaves it; None if a prune removes it
    trash: str | None  # once it is pruned: the folder that has those of its files that no commit has
    trashed: list[str]  # their names


class Changes(TypedDict):
    """How many files changed, and how many lines."""

    files: int
    added: int
    removed: int


class Check(TypedDict):
    """A run of the project's check."""

    passed: bool
    exit_code: int | None  # None if it ran past its deadline
    output: str  # its end, without colours
    command: str
    merged_with: str | None  # the branch that a landing had merged in first


class DiffLine(TypedDict):
    kind: Literal["added", "removed", "same", "note"]
    number: int | None  # in the new file, or for a removed line in the old; None for a note
    text: str  # without its sign and its line's end


class Hunk(TypedDict):
    old: int  # the number of its first line in the old file
    new: int
    heading: str  # what it is inside of, such as a function
    lines: list[DiffLine]


class ChangedFile(TypedDict):
    path: str  # from the repository's root; in a further repository, it begins with `../NAME/`
    status: Literal["added", "modified", "deleted", "renamed"]
    added: int
    removed: int
    binary: bool
    was: str | None  # its path before a rename
    hunks: NotRequired[list[Hunk]]  # in a diff that was asked for with `hunks`
    notes: NotRequired[list[str]]  # with those, what they do not show, such as a new mode


class Comment(TypedDict):
    """A reviewer's words on one line of a diff."""

    path: str
    line: int
    text: str
    code: NotRequired[str]  # the line itself
    removed: NotRequired[bool]  # the line was removed, so its number is in the old file


class RepositoryDiff(TypedDict):
    """One repository's part of work that spans several."""

    path: str  # of the repository
    worktree: str
    revision: str | None  # of this part alone
    files: list[ChangedFile]  # from its own root


class Draft(Comment):
    """A comment as a client writes it. With no text, it deletes the one of its id."""

    id: NotRequired[str]  # of the one that it replaces, or a new one of the client's choosing
    was: NotRequired[str]  # the text that it replaces; it is refused if that has been edited since


class WaitingComment(TypedDict):
    """One that has not been sent. Its path and line are those in the diff that it comes with."""

    id: str
    path: str
    line: int
    text: str
    code: str  # the line, as its writer saw it
    removed: bool
    outdated: bool  # that line is not in this version of the file, and `line` is where it stood


class Diff(TypedDict):
    base: str  # the commit that the work, or the turn, set out from
    revision: str | None  # the id of all the work as it is here; None for one turn's
    files: list[ChangedFile]
    patch: str  # as git prints it, with the files in the same order
    whole: bool  # false if the patch was cut for its size
    left_out: list[str]  # files that are too large for a checkpoint, and nested repositories
    doubt: str | None  # why some of this may be someone else's work
    comments: list[WaitingComment]
    repositories: list[RepositoryDiff]  # all of them, if the work spans several; otherwise none


class Undone(TypedDict):
    """What an undo or a redo did to the files, or with `dry_run` would do."""

    turns: list[int]
    files: list[ChangedFile]
    left_out: list[str]  # it left these alone
    committed: bool  # the turns made commits, which stay
    revision: str  # of the work before it
    trash: str | None  # the folder that has the files as they were before it


LandingPhase = Literal[
    "queued", "preparing", "checking", "publishing", "removing", "cancelling", "landed", "failed", "cancelled"
]


class RepositoryLanding(TypedDict):
    """One repository's part of a landing that spans several."""

    path: str  # of the repository
    worktree: str
    base: str
    before: str
    commit: str | None  # once it has landed; the same as `before` if it had nothing to land


class Landing(TypedDict):
    id: int | None  # None for a dry run
    pane: PaneName  # the pane or the branch by which it was asked for
    phase: LandingPhase
    landed: bool
    why: Advice | None  # why not; nothing has then changed, unless one of `repositories` has moved
    refusal: dict[str, Advice] | None  # the `code`, `message` and `fix` of the error that ended it
    branch: str
    base: str  # the branch that it lands on
    revision: str
    files: list[ChangedFile]
    message: str | None  # the one given; for a dry run, one to offer, or None if no commit needs one
    before: str  # the commit that the base was at, which is the way back
    commit: str | None  # the one that it is at now
    conflicts: list[str]  # files
    check: Check | None
    note: Advice | None  # what else you should know
    repositories: list[RepositoryLanding]  # all of them, if the work spans several; otherwise none
    asked_at: Time
    ended_at: Time | None


class WorkStatus(TypedDict):
    landing: Landing | None  # the latest
    overtaken: bool  # the work has gone on since that ended
    redo: list[int]  # the turns that a redo would bring back
    redo_files: list[str]  # and their files
    base_conflicts: list[str]  # those of its `conflicts` that are its base or that one's upstream, which `fix` mends


class Discarded(TypedDict):
    pane: PaneName  # or the branch, if the worktree had no pane
    branch: str
    commit: str  # has all its work, committed or not
    restore: str  # a shell command that brings the work back as a branch
    trash: str | None  # the folder that has its other files, such as those that git ignores
    trashed: list[str]  # their names


class Ran(TypedDict):
    exit_code: int | None  # None if it ran past its deadline
    output: str  # the end of its stdout and stderr, together


class Trust(TypedDict):
    file: str
    trusted: bool
    commands: list[str]  # all that the file would run or allow
    sandbox: bool  # its check, setup and hooks are confined


class Started(TypedDict):
    """What `up` did about one pane of the project's file."""

    pane: PaneName
    action: Literal["start", "resume", "none"]
    error: str | None


class Saved(TypedDict):
    file: str
    panes: list[str]
    trusted: bool


class Standing(TypedDict):
    """One member of a team, as `compare` shows it."""

    pane: PaneName
    vendor: str
    model: str | None  # that it was given
    branch: str | None
    state: str
    outcome: str | None  # of its last turn
    changes: Changes | None
    check: Check | None
    checking: bool
    tokens: int
    cost: float | None  # dollars; None if a model has no known price
    seconds: float  # of its turns, less the time for which its questions were open
