"""What agents did to a repository."""

from typing_extensions import TypedDict


class Worktree(TypedDict):
    branch: str
    path: str
    repository: str
    panes: list[str]
    changes: int  # uncommitted and untracked files
    unmerged: int  # commits
    kept: str | None  # why a prune leaves it; None if a prune removes it
