"""Foreseeing conflicts: each worktree's work is test-merged with its base, and with the other worktrees."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from roost.checkouts import bases, diffs, merging, queries, snapshots
from roost.checkouts.bases import Base
from roost.checkouts.git import Git
from roost.checkouts.rows import Snapshot, Worktree
from roost.errors import RoostError
from roost.records.database import Database


class MergeCandidate(NamedTuple):
    """A worktree's work, ready to be merged."""

    tree: str
    head: str | None
    base: Base
    files: frozenset[str]

    async def commit(self, git: Git) -> str:
        return await snapshots.as_commit(git, self.tree, self.head, self.base.merging)


class Conflicts:
    def __init__(self, db: Database, tell: Callable[[Worktree], None]) -> None:
        self.db, self._tell = db, tell
        self._one_at_a_time = asyncio.Lock()  # or an older finding could overwrite a newer one
        # By the worktree's id, with what it was worked out from: among fifty, each turn would cost 200 runs of git.
        self._trials: dict[int, tuple[object, MergeCandidate]] = {}

    async def foresee(self, git: Git, changed: Iterable[Worktree], *, base_only: bool = False) -> None:
        async with self._one_at_a_time:
            for tree in changed:
                with suppress(RoostError):  # it has been removed, or git is too old to merge this way
                    await self._foresee(git, tree, base_only)

    def forget(self, tree: Worktree) -> None:
        self._trials.pop(tree.id, None)
        for other in queries.worktrees(self.db, tree.repository):
            self._mark(other, tree.branch, collides=False)

    async def _foresee(self, git: Git, tree: Worktree, base_only: bool) -> None:
        self._trials.pop(tree.id, None)  # its base may have moved
        own = await self._trial(git, tree)
        colliding = await with_base(git, tree, own.base, await own.commit(git)) if own.files else {}
        for name in filter(None, (tree.onto, own.base.upstream_name)):
            self._mark(tree, name, collides=name in colliding)
        for other in [] if base_only else queries.ready(self.db, tree.repository):
            if other.id != tree.id and not (tree.race and tree.race == other.race):
                with suppress(RoostError):
                    collide = await _collide(git, own, await self._trial(git, other))
                    self._mark(tree, other.branch, collides=collide)
                    self._mark(other, tree.branch, collides=collide)

    async def _trial(self, git: Git, tree: Worktree) -> MergeCandidate:
        """As of the last turn that ended there; with none, what is committed."""
        latest: Snapshot | None = next((each.latest for each in queries.changesets(self.db, tree.path)), None)
        head = latest["head"] if latest else await git.commit(f"refs/heads/{tree.branch}")
        basis, known = latest or head, self._trials.get(tree.id)
        if known and known[0] == basis:
            return known[1]
        files = latest["tree"] if latest else await git.tree(head or tree.base)
        base = await bases.of(git.at(tree.path), tree, head)
        trial = MergeCandidate(files, head, base, frozenset(diffs.paths(await diffs.files(git, base.fork, files))))
        self._trials[tree.id] = basis, trial
        return trial

    def _mark(self, tree: Worktree, branch: str, *, collides: bool) -> None:
        row = self.db.find(Worktree, tree.id)
        if row and (branch in row.conflicts) != collides:
            with self.db.transaction():
                self._tell(self.db.update(row, conflicts=sorted({*row.conflicts} ^ {branch})))


async def with_base(git: Git, tree: Worktree, base: Base, work: str) -> dict[str, list[str]]:
    """The files that conflict, by the name of the base or of its upstream. One that the other has is not tried."""
    tips = base.by_name(tree.onto)
    if base.tip and base.upstream and await git.contains(base.tip, base.upstream):
        del tips[base.upstream_name or ""]
    found = {name: (await merging.merge(git, tip, work)).conflicts for name, tip in tips.items()}
    return {name: files for name, files in found.items() if files}


async def _collide(git: Git, one: MergeCandidate, other: MergeCandidate) -> bool:
    """One of them may have taken in a newer base, and a conflict with that is not a conflict with its work."""
    if not (both := one.files & other.files):
        return False
    merged = await merging.merge(git, await one.commit(git), await other.commit(git))
    return bool(both.intersection(merged.conflicts))
