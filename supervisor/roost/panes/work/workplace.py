"""The checkout that a pane works in: its row, its git, and the sum of the pane's work there."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from roost.errors import Conflict, Invalid, RoostError
from roost.host.client import HostClient
from roost.panes.starting.plan import Caller
from roost.panes.work import conflicts
from roost.records import checkpoints, worktrees
from roost.records.checkpoints import Snapshot, Workplace
from roost.records.rows import PaneRow
from roost.records.worktrees import Worktree
from roost.system import processes
from roost.work import diffs, merging, project, snapshots
from roost.work.checkout import Checkout, locate, project_of
from roost.work.git import Git

if TYPE_CHECKING:
    from roost.panes.pane_state import PaneState

BUSY = ("working", "awaiting_input")
NO_CHECKPOINT = "No checkpoint"  # how the warning of a failed checkpoint begins
TIME_LIMIT = 20  # seconds for each git command of a checkpoint, for which a prompt may be waiting


class Span(NamedTuple):
    """Two trees to compare."""

    base: str  # the commit that the first goes with
    old: str
    new: str
    left_out: list[str]

    @classmethod
    def between(cls, old: Snapshot, new: Snapshot) -> Span:
        return cls(old["head"] or old["tree"], old["tree"], new["tree"], sorted({*old["left_out"], *new["left_out"]}))


class Place:
    def __init__(self, pane: PaneState) -> None:
        self.pane, self.db = pane, pane.db
        self.host: HostClient | None = None
        self._caller = Caller(os.environ)
        self._asked: HostClient | None = None
        self._last: Snapshot | None = None

    @property
    def row(self) -> Workplace:
        if row := checkpoints.workplace(self.db, self.pane.id):
            return row
        raise Conflict(f"{self.pane.row.name} is still starting.")

    @property
    def checkout(self) -> Checkout:
        row = self.row
        folder = row.root or row.folder
        if not os.path.isdir(folder):
            raise Invalid(f"The folder of {self.pane.row.name}, {folder}, no longer exists.")
        if found := locate(folder):
            return found
        raise Invalid(f"The folder of {self.pane.row.name}, {folder}, is not in a git repository.")

    @property
    def worktree(self) -> Worktree | None:
        return worktrees.at(self.db, self.row.root or "")

    @property
    def checkpoint_failed(self) -> bool:
        return (self.row.warning or "").startswith(NO_CHECKPOINT)

    def project(self) -> project.Project:
        return project.require(self.checkout.root, self.pane.context.paths)

    def note(self, event: str = "work.changed", **changes: object) -> None:
        """Change the row, and tell of it."""
        row = self.row
        if any(getattr(row, name) != value for name, value in changes.items()):
            with self.db.transaction():
                row = self.db.update(row, **changes)
                self.db.emit(event, self.pane.id, changes=row.changes, passed=row.verdict and row.verdict["passed"])

    def move_to(self, folder: str) -> bool:
        """Returns whether that is another checkout than before."""
        found, row = locate(folder), checkpoints.workplace(self.db, self.pane.id)
        root = str(found.root) if found else None
        if row and row.root == root:
            self.note(folder=folder)
            return False
        home, ended = project_of(folder, worktrees.repositories(self.db)), checkpoints.last_ended(self.db, self.pane.id)
        with self.db.transaction():
            if row:
                self.db.delete(row)
            fresh = Workplace(pane=self.pane.id, folder=folder, root=root, project=home, measured=ended)
            self.db.insert(replace(fresh, measured=row.measured) if row else fresh)
        self._last = None
        self.pane.changed()
        return True

    async def caller(self, tag: str = "") -> Caller:
        """The pane's environment, or the daemon's if it has not run since the daemon started.

        `tag` marks the processes that get it, in place of the pane's secret.
        """
        if (host := self.host) and host is not self._asked and host.running and not host.silent:
            with suppress(RoostError):
                self._caller, self._asked = Caller(*await host.environment()), host
        row = self.pane.row
        ours = {"ROOST_PANE": row.name, "ROOST_PORT": str(row.port or ""), processes.TAG: tag}
        return Caller({**self._caller.env, **ours}, self._caller.umask)

    async def git(self) -> Git:
        """One that has the checkpoints, and writes nothing to the repository."""
        caller = await self.caller()
        return replace(snapshots.borrowing(self.checkout, self.pane.context.paths, caller.env), umask=caller.umask)

    async def snapshot(self, go_on: Callable[[], object] | None = None) -> Snapshot:
        git = replace(await self.git(), limit=TIME_LIMIT)
        kept = self._last and time.time() - self._last["at"] < 60  # an older tree may since have been deleted
        self._last = await snapshots.take(git, self.checkout, self._last if kept else self.row.latest, go_on)
        return self._last

    async def whole(self, now: Snapshot) -> Span:
        """All the pane's work: in a worktree, since its branch left its base; elsewhere, since the pane came."""
        git = await self.git()
        if tree := self.worktree:
            fork = await merging.fork_point(git, tree, now["head"])
            return Span(fork, fork, now["tree"], now["left_out"])
        return Span.between(self.row.origin or await snapshots.of_head(git), now)

    async def sum_up(self, now: Snapshot) -> None:
        """Put on record how the pane's work stands, and look for conflicts in the background."""
        git, span = await self.git(), await self.whole(now)
        self.note(changes=diffs.total(await diffs.files(git, span.old, span.new, span.left_out)))
        self.db.update(self.row, latest=now)
        if tree := self.worktree:
            self.pane.context.start(conflicts.foresee(self.db, git, [tree]))

    def check_at_rest(self) -> None:
        """Nobody may be changing the checkout: no agent, and no merge or rebase."""
        checkout = self.checkout
        for place in checkpoints.workplaces(self.db, str(checkout.root)):
            other = self.db.get(PaneRow, place.pane)
            if other.id in self.pane.context.landing:
                raise Conflict(f"{other.name} is being landed.", "Wait for that.")
            if other.state in BUSY:
                raise Conflict(f"{other.name} is in the middle of a turn.", "Wait for it, or interrupt it.")
        if what := checkout.unfinished:
            raise Conflict(f"A {what} is under way in {checkout.root}.", "Finish it, or abort it.")
