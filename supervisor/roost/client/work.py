"""What agents did to a repository."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, cast
from urllib.parse import quote

from roost.client.base import Base, segment
from roost.errors import Invalid, error_class

if TYPE_CHECKING:
    from roost import shapes


class Work(Base):
    """Where these take a `pane`, a worktree's branch will do too."""

    def diff(
        self, pane: str, turn: int | None = None, *, patch: bool = True, binary: bool = False, hunks: bool = False
    ) -> shapes.Diff:
        """All the work since its base, committed or not; or one turn's.

        `binary` is for `git apply`. With `hunks`, each file has those, and there is no patch.
        """
        asked: dict[str, Any] = {"turn": turn, "patch": patch, "binary": binary, "hunks": hunks}
        return cast("shapes.Diff", self._call("GET", at_work(pane, "diff"), **asked))

    def work_status(self, pane: str) -> shapes.WorkStatus:
        """Its latest landing, what a redo would bring back, and whether it conflicts with its base."""
        return cast("shapes.WorkStatus", self._call("GET", at_work(pane, "work")))

    def undo(
        self,
        pane: str,
        turn: int | None = None,
        *,
        revision: str | None = None,
        dry_run: bool = False,
        force: bool = False,
    ) -> shapes.Undone:
        """Take back the last turn that changed files, or `turn` and the later ones.

        It is refused unless the work is still at `revision`, which by default is that of a dry run just before.
        `force` undoes even a turn whose changes cannot be told from someone else's.
        """
        body = {"turn": turn, "revision": revision, "dry_run": dry_run, "force": force}
        return cast("shapes.Undone", self._call("POST", at_work(pane, "undo"), body))

    def redo(self, pane: str, turns: Sequence[int] | None = None) -> shapes.Undone:
        """Take back the last undo; with `turns`, only if it is the one that undid those."""
        return cast("shapes.Undone", self._call("POST", at_work(pane, "redo"), {"turns": turns and list(turns)}))

    def check(self, pane: str) -> shapes.Check:
        """Run the project's check in the pane's folder, or wait for the run that is under way."""
        return cast("shapes.Check", self._call("POST", at_work(pane, "check"), self._caller()))

    def land(
        self,
        pane: str,
        *,
        revision: str | None = None,
        squash: bool = False,
        message: str | None = None,
        check: bool = True,
        remove: bool = False,
        dry_run: bool = False,
        wait: bool = True,
    ) -> shapes.Landing:
        """Put a revision on its base branch. After a conflict or a failed check, `landed` is false.

        By default the revision is the one whose diff was last shown, or else the latest.
        """
        asked = {"revision": revision, "squash": squash, "message": message, "check": check, "remove": remove}
        body = {**asked, "dry_run": dry_run, "wait": False, **self._caller()}
        queued = cast("shapes.Landing", self._call("POST", at_work(pane, "land"), body))
        return self.landing(queued["id"], pane) if wait and queued["id"] else queued

    def landing(self, landing: int, pane: str | None = None, *, timeout: float | None = None) -> shapes.Landing:
        """Wait for it to end, and raise the error that ended it, if any. On another machine, it needs its `pane`."""
        ended = cast("shapes.Landing", self._wait(f"/v1/landings/{landing}", timeout, pane=pane))
        if refusal := ended["refusal"]:
            raise error_class(refusal["code"])(refusal["message"], refusal["fix"])
        return ended

    def landings(self, pane: str | None = None) -> list[shapes.Landing]:
        """Those that are under way, and those of the last 30 days, oldest first."""
        return cast("list[shapes.Landing]", self._call("GET", "/v1/landings", pane=pane))

    def cancel_landing(self, landing: int, pane: str | None = None) -> shapes.Landing:
        return cast("shapes.Landing", self._call("POST", f"/v1/landings/{landing}/cancel", repeat=True, pane=pane))

    def discard(self, pane: str) -> shapes.Discarded:
        """Remove the pane, its worktree and its branch."""
        return cast("shapes.Discarded", self._call("POST", at_work(pane, "discard")))

    def draft_comments(
        self, pane: str, comments: Sequence[shapes.Draft], *, turn: int | None = None, revision: str | None = None
    ) -> list[shapes.WaitingComment]:
        """Write, edit or delete comments on the diff of that turn or revision. Returns all that wait."""
        named = [{"id": os.urandom(8).hex(), **each} for each in comments]  # so that a repeat adds none
        body = {"comments": named, "turn": turn, "revision": revision}
        return cast("list[shapes.WaitingComment]", self._call("POST", at_work(pane, "drafts"), body, repeat=True))

    def comment(self, pane: str, comments: Sequence[shapes.Comment | shapes.WaitingComment]) -> shapes.Prompt:
        """Send comments on lines of a diff, as one prompt. Those that wait are sent once, at their present lines."""
        return cast("shapes.Prompt", self._call("POST", at_work(pane, "comments"), {"comments": list(comments)}))

    def fix(self, pane: str, what: Literal["check", "conflicts"]) -> shapes.Prompt:
        """Ask the agent to mend its failed check, or its conflicts with its base."""
        return cast("shapes.Prompt", self._call("POST", at_work(pane, "fix"), {"what": what}))

    def exec(self, pane: str, command: Sequence[str]) -> shapes.Ran:
        """Run a command in the pane's folder, with the pane's environment and no input."""
        return cast(
            "shapes.Ran", self._call("POST", at_work(pane, "exec"), {"command": list(command), **self._caller()})
        )

    def trust(self, folder: str = ".", *, revoke: bool = False, sandbox: bool = True) -> shapes.Trust:
        """Let the commands of a project's `.roost.toml` run, for as long as the file stays as it is."""
        body = {"folder": whole(folder), "revoke": revoke, "sandbox": sandbox}
        return cast("shapes.Trust", self._call("POST", "/v1/project/trust", body))

    def up(self, folder: str = ".", *, dry_run: bool = False) -> list[shapes.Started]:
        """Start or resume each pane of the project's file that is not running."""
        body = {"folder": whole(folder), "dry_run": dry_run, "caller": self._caller()}
        return cast("list[shapes.Started]", self._call("POST", "/v1/project/up", body))

    def save(self, folder: str = ".") -> shapes.Saved:
        """Write the project's panes, and their layout, to its file."""
        return cast("shapes.Saved", self._call("POST", "/v1/project/save", {"folder": whole(folder)}))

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
        on_ask: shapes.OnAsk = "wait",
    ) -> list[shapes.Pane]:
        """Give one prompt to several new agents, each in a worktree. A vendor may be VENDOR:MODEL.

        `budget` is for each.
        """
        body: dict[str, object] = {
            "vendors": list(vendors),
            "prompt": prompt,
            "team": team,
            "base": base,
            "budget": budget,
            "sandbox": sandbox,
            "on_ask": on_ask,
        }
        body |= {"folder": whole(folder), "caller": self._caller()}
        return cast("list[shapes.Pane]", self._call("POST", "/v1/races", body))

    def compare(self, team: str) -> list[shapes.Standing]:
        return cast("list[shapes.Standing]", self._call("GET", f"/v1/teams/{segment(team)}/comparison"))

    def worktrees(self) -> list[shapes.Worktree]:
        return cast("list[shapes.Worktree]", self._call("GET", "/v1/worktrees"))

    def prune_worktrees(self, *branches: str) -> list[shapes.Worktree]:
        """Remove the worktrees, or those of `branches`, that hold no work. Each one that stays says why in `kept`."""
        return cast("list[shapes.Worktree]", self._call("POST", "/v1/worktrees/prune", {"branches": branches}))


def at_work(name: str, verb: str) -> str:
    """Unlike a pane's name, a branch may have slashes."""
    return f"/v1/panes/{quote(name or ' ', safe='', errors='replace')}/{verb}"


def whole(folder: str) -> str:
    try:
        return os.path.abspath(folder)
    except FileNotFoundError:
        raise Invalid("The current folder no longer exists.", "Change to one that does.") from None
