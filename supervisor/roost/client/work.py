"""What agents did to a repository."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from roost.client.base import Base

if TYPE_CHECKING:
    from roost import shapes


class Work(Base):
    def worktrees(self) -> list[shapes.Worktree]:
        return cast("list[shapes.Worktree]", self._call("GET", "/v1/worktrees"))

    def prune_worktrees(self, *branches: str) -> list[shapes.Worktree]:
        """Remove the worktrees, or those of `branches`, that hold no work. Each one that stays says why in `kept`."""
        return cast("list[shapes.Worktree]", self._call("POST", "/v1/worktrees/prune", {"branches": branches}))
