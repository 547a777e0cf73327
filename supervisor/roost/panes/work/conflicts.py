"""Foreseeing conflicts: each worktree's work is test-merged with its base, and with the other worktrees."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from roost.errors import RoostError
from roost.records import checkpoints, worktrees
from roost.records.database import Database
from roost.records.worktrees import Worktree
from roost.work import diffs, merging, snapshots
from roost.work.git import Git

_foreseeing = asyncio.Lock()  # or an older finding could overwrite a newer one


class Work(NamedTuple):
    tree: str
    head: str | None
    files: frozenset[str]

    async def commit(self, git: Git) -> str:
        return await snapshots.as_commit(git, self.tree, self.head)


# By the worktree's id, with what it was worked out from: among fifty, each turn would cost 200 runs of git.
_known: dict[int, tuple[object, Work]] = {}


async def foresee(db: Database, git: Git, changed: Iterable[Worktree], *, base_only: bool = False) -> None:
    async with _foreseeing:
        for tree in changed:
            with suppress(RoostError):  # it has been removed, or git is too old to merge this way
                await _foresee(db, git, tree, base_only)


async def with_base(git: Git, tree: Worktree, commit: str) -> list[str]:
    """The files that conflict."""
    onto = tree.onto and await git.commit(f"refs/heads/{tree.onto}")
    return (await merging.merge(git, onto, commit)).conflicts if onto else []


async def _foresee(db: Database, git: Git, tree: Worktree, base_only: bool) -> None:
    own = await _work(db, git, tree)
    mark(db, tree, tree.onto or "", bool(own.files and await with_base(git, tree, await own.commit(git))))
    for other in [] if base_only else worktrees.of_repository(db, tree.repository):
        if other.id == tree.id or not other.ready:
            continue
        with suppress(RoostError):
            theirs = await _work(db, git, other)
            # One of them may have taken in a newer base, and a conflict with that is not a conflict with its work.
            both = own.files & theirs.files
            merged = await merging.merge(git, await own.commit(git), await theirs.commit(git)) if both else None
            collide = bool(merged and both.intersection(merged.conflicts))
            mark(db, tree, other.branch, collide)
            mark(db, other, tree.branch, collide)


async def _work(db: Database, git: Git, tree: Worktree) -> Work:
    """As of the last turn that ended there; with no pane, what is committed."""
    taken = [place.latest for place in checkpoints.workplaces(db, tree.path) if place.latest]
    latest = max(taken, key=lambda each: each["at"], default=None)
    head = latest["head"] if latest else await git.commit(f"refs/heads/{tree.branch}")
    basis, known = latest or head, _known.get(tree.id)
    if known and known[0] == basis:
        return known[1]
    files = latest["tree"] if latest else await git.tree(head or tree.base)
    fork = await merging.fork_point(git, tree, head)
    changed = await diffs.files(git, fork, files)
    paths = frozenset(path for file in changed for path in (file["path"], file["was"]) if path)
    _known[tree.id] = basis, (work := Work(files, head, paths))
    return work


def mark(db: Database, tree: Worktree, branch: str, collides: bool) -> None:
    row = db.find(Worktree, tree.id)
    if row and (branch in row.conflicts) != collides:
        with db.transaction():
            db.update(row, conflicts=sorted({*row.conflicts} ^ {branch}))
            for place in checkpoints.workplaces(db, row.path):
                db.emit("conflicts.changed", place.pane, conflicts=worktrees.collisions(db, row.path))
