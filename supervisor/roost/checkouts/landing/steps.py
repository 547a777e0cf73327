"""The steps of a landing in one repository: preparing its commit, and publishing that."""

import asyncio
from contextlib import suppress
from functools import partial

from roost.checkouts import confining, diffs, doubts, hooks, merging, queries, store
from roost.checkouts.git import Git
from roost.checkouts.landing import preparing, publishing
from roost.checkouts.landing.publishing import BaseMoved
from roost.checkouts.location import locate
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Landing
from roost.errors import Conflict, NotFound, RoostError
from roost.sandbox.launcher import Environment


class Steps:
    def __init__(self, checkouts: Checkouts, row: Landing, caller: Environment | None, tag: str) -> None:
        if (tree := queries.worktree_at(checkouts.db, row.path)) is None:
            raise NotFound(f"The worktree of {row.branch} has been removed.")
        self.checkouts, self.changeset, self.db, self.row = checkouts, checkouts.of_worktree(tree), checkouts.db, row
        self.git = Git(row.path, self.changeset.environment(caller).tagged(tag))
        self.notes = [row.note]
        self._about_result: str | None = None

    @property
    def moves_base(self) -> bool:
        """One of several repositories may have nothing to land."""
        return self.row.result != self.row.old

    def note(self, **changes: object) -> None:
        self.row = self.db.update(self.row, **changes)

    async def _with_hooks(self) -> Git:
        changeset = self.changeset
        return await hooks.for_agents_work(
            self.git, changeset.checkout.location, changeset.project(), changeset.services.paths
        )

    async def prepare(self) -> None:
        """The row then has its result, or its conflicts."""
        row, location = self.row, self.changeset.checkout.location
        old, git, folder, _ = await asyncio.gather(
            self.git.commit(f"refs/heads/{row.onto}"),
            self._with_hooks(),
            publishing.holder(self.git, row.onto),
            store.hand_over(self.changeset.git(), location, row.tree, row.head),
        )
        if old is None:
            raise Conflict(f"There is no branch {row.onto} to land on.")
        await preparing.check_nothing_dropped(git, row, old)
        self.note(old=old)
        tree = self.changeset.worktree
        assert tree
        work, result, conflicts, self._about_result = await preparing.prepare(git, location, self.row, tree)
        self.note(work=work, result=result, conflicts=conflicts)
        if self.moves_base:
            await publishing.check_room(git, self.row, folder, await diffs.changes(git, old, result))

    async def check_publishable(self) -> None:
        """Look again for whatever would stop `publish`, as the checks have taken time."""
        row, git = self.row, self.git
        assert row.result
        if await git.commit(f"refs/heads/{row.onto}") != row.old:
            raise BaseMoved
        if self.moves_base:
            folder, changes = await publishing.holder(git, row.onto), await diffs.changes(git, row.old, row.result)
            await publishing.check_room(git, row, folder, changes)
            await publishing.check_unhindered(git, row, locate(folder) if folder else None, changes)

    async def publish(self) -> None:
        row, git, own = self.row, (await self._with_hooks()).at(self.row.repository), self.changeset.checkout
        assert row.work and row.result
        folder = await publishing.holder(git, row.onto) if self.moves_base else None
        if folder:
            base = self.checkouts.at(folder)
            self.notes.append(await base.do(partial(publishing.move_checkout, git, base, row, row.result)))
        elif self.moves_base:
            await publishing.move_branch(git, row, row.result)
        try:
            self.notes.append(await own.do(partial(publishing.catch_up, git, own, row, row.work, row.result)))
        except RoostError as error:
            self.notes.append(f"{error.message} Commit what the worktree has, and merge {row.onto} into it.")
        self.notes.append(await confining.update_clone(self.checkouts.services.paths, own.location))
        with suppress(RoostError, OSError):
            await self._set_apart(folder, row.result)
        self.notes.append(self._about_result)

    async def _set_apart(self, folder: str | None, result: str) -> None:
        """What landed is no work of those whom it landed among."""
        for kept in queries.running_in(self.db, folder or ""):
            self.db.update(kept, doubt=doubts.LANDED.format(self.row.name))
        for there in self.checkouts.changesets(folder or ""):
            if origin := there.row.origin:
                git = there.git()
                moved = await merging.replay(git, origin["tree"], await git.tree(self.row.old), await git.tree(result))
                if not moved.conflicts:
                    self.db.update(there.row, origin={**origin, "tree": moved.tree})
