"""What agents did to a repository."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, cast

from roost.client.base import Base, at, segment
from roost.errors import Invalid

if TYPE_CHECKING:
    from roost import shapes


class Work(Base):
    def diff(self, pane: str, turn: int | None = None, *, patch: bool = True) -> shapes.Diff:
        """All the pane's work since its base, committed or not; or one turn's."""
        return cast("shapes.Diff", self._call("GET", at(pane, "diff"), turn=turn, patch=patch))

    def undo(self, pane: str, turn: int | None = None, *, dry_run: bool = False, force: bool = False) -> shapes.Undone:
        """Take back the last turn that changed files, or `turn` and the later ones.

        `force` does so even where a turn's changes cannot be told from someone else's.
        """
        body = {"turn": turn, "dry_run": dry_run, "force": force}
        return cast("shapes.Undone", self._call("POST", at(pane, "undo"), body))

    def redo(self, pane: str) -> shapes.Undone:
        return cast("shapes.Undone", self._call("POST", at(pane, "redo")))

    def check(self, pane: str) -> shapes.Check:
        """Run the project's check in the pane's folder, or wait for the run that is under way."""
        return cast("shapes.Check", self._call("POST", at(pane, "check")))

    def land(
        self, pane: str, *, squash: bool = False, message: str | None = None, check: bool = True
    ) -> shapes.Landing:
        """Put the pane's work on its base branch. After a conflict or a failed check, `landed` is false."""
        body = {"squash": squash, "message": message, "check": check}
        return cast("shapes.Landing", self._call("POST", at(pane, "land"), body))

    def discard(self, pane: str) -> shapes.Discarded:
        """Remove the pane, its worktree and its branch."""
        return cast("shapes.Discarded", self._call("POST", at(pane, "discard")))

    def comment(self, pane: str, comments: Sequence[shapes.Comment]) -> shapes.Prompt:
        """Send comments on lines of a diff, as one prompt."""
        return cast("shapes.Prompt", self._call("POST", at(pane, "comments"), {"comments": list(comments)}))

    def fix(self, pane: str, what: Literal["check", "conflicts"]) -> shapes.Prompt:
        """Ask the agent to mend its failed check, or its conflicts with its base."""
        return cast("shapes.Prompt", self._call("POST", at(pane, "fix"), {"what": what}))

    def exec(self, pane: str, command: Sequence[str]) -> shapes.Ran:
        """Run a command in the pane's folder, with the pane's environment and no input."""
        return cast("shapes.Ran", self._call("POST", at(pane, "exec"), {"command": list(command)}))

    def trust(self, folder: str = ".", *, revoke: bool = False) -> shapes.Trust:
        """Let the commands of a project's `.roost.toml` run, for as long as the file stays as it is."""
        return cast(
            "shapes.Trust", self._call("POST", "/v1/project/trust", {"folder": _whole(folder), "revoke": revoke})
        )

    def up(self, folder: str = ".", *, dry_run: bool = False) -> list[shapes.Started]:
        """Start or resume each pane of the project's file that is not running."""
        body = {"folder": _whole(folder), "dry_run": dry_run, "caller": self._caller()}
        return cast("list[shapes.Started]", self._call("POST", "/v1/project/up", body))

    def save(self, folder: str = ".") -> shapes.Saved:
        """Write the project's panes, and their layout, to its file."""
        return cast("shapes.Saved", self._call("POST", "/v1/project/save", {"folder": _whole(folder)}))

    def race(
        self,
        vendors: Sequence[str],
        prompt: str,
        *,
        folder: str = ".",
        team: str | None = None,
        base: str | None = None,
        budget: shapes.Budget | None = None,
        sandbox: bool | None = None,
    ) -> list[shapes.Pane]:
        """Give one prompt to several new agents, each in a worktree. `budget` is for each."""
        body: dict[str, object] = {
            "vendors": list(vendors),
            "prompt": prompt,
            "team": team,
            "base": base,
            "budget": budget,
            "sandbox": sandbox,
        }
        body |= {"folder": _whole(folder), "caller": self._caller()}
        return cast("list[shapes.Pane]", self._call("POST", "/v1/races", body))

    def compare(self, team: str) -> list[shapes.Standing]:
        return cast("list[shapes.Standing]", self._call("GET", f"/v1/teams/{segment(team)}/comparison"))

    def worktrees(self) -> list[shapes.Worktree]:
        return cast("list[shapes.Worktree]", self._call("GET", "/v1/worktrees"))

    def prune_worktrees(self, *branches: str) -> list[shapes.Worktree]:
        """Remove the worktrees, or those of `branches`, that hold no work. Each one that stays says why in `kept`."""
        return cast("list[shapes.Worktree]", self._call("POST", "/v1/worktrees/prune", {"branches": branches}))


def _whole(folder: str) -> str:
    try:
        return os.path.abspath(folder)
    except FileNotFoundError:
        raise Invalid("The current folder no longer exists.", "Change to one that does.") from None
