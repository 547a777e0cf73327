"""One landing, from the front of its queue to its end: prepare, check, publish."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from roost.checkouts import confining, diffs, doubts, hooks, merging, queries, store
from roost.checkouts.changeset import Changeset
from roost.checkouts.git import Git
from roost.checkouts.landing import clean_checkout, preparing, publishing
from roost.checkouts.landing.publishing import BaseMoved
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Landing
from roost.errors import Conflict, RoostError
from roost.sandbox.launcher import Environment

TRIES = 3  # for a base that keeps moving


class NotLanded(Exception):
    """The work is at fault: it conflicts, or fails its check."""


class Steps:
    def __init__(
        self,
        checkouts: Checkouts,
        changeset: Changeset,
        row: Landing,
        caller: Environment | None,
        told: Callable[[Landing], None],
    ) -> None:
        self.checkouts, self.changeset, self.db, self.row, self._told = checkouts, changeset, checkouts.db, row, told
        self.git = Git(row.path, changeset.environment(caller).tagged(row.tag))
        self.notes = [row.note]

    async def run(self) -> None:
        """Returns once the base has moved. If it raises, nothing has changed."""
        for _ in range(TRIES):
            with suppress(BaseMoved):
                note = None
                if self.row.phase != "publishing":
                    note = await self._prepare()
                    await self._check()
                    if queries.running_in(self.db, self.row.path):
                        raise Conflict("A turn began during the landing, so nothing was changed.")
                    self._note(phase="publishing")
                    await self.db.flush()
                await self._publish()
                self.notes.append(note)
                return
            self._note(phase="queued")
        raise Conflict(f"{self.row.onto} kept moving during the landing, so nothing was changed.", "Land again.")

    def _note(self, **changes: object) -> None:
        with self.db.transaction():
            row = self.db.update(self.row, **changes)
            if "phase" in changes:
                self._told(row)
        self.row = row

    async def _with_hooks(self) -> Git:
        changeset = self.changeset
        return await hooks.for_agents_work(
            self.git, changeset.checkout.location, changeset.project(), changeset.services.paths
        )

    async def _prepare(self) -> str | None:
        row, location = self.row, self.changeset.checkout.location
        self._note(phase="preparing")
        old, git, folder, _ = await asyncio.gather(
            self.git.commit(f"refs/heads/{row.onto}"),
            self._with_hooks(),
            publishing.holder(self.git, row.onto),
            store.hand_over(self.changeset.git(), location, row.tree, row.head),
        )
        if old is None:
            raise Conflict(f"There is no branch {row.onto} to land on.")
        await preparing.check_nothing_dropped(git, row, old)
        self._note(old=old)
        work, result, conflicts, note = await preparing.prepare(git, location, self.row)
        self._note(work=work, result=result, conflicts=conflicts)
        if conflicts:
            raise NotLanded(f"It conflicts with {row.onto} in: {diffs.listed(conflicts)}.")
        changes = await diffs.changes(git, old, result)
        await publishing.check_room(git, self.row, folder, changes)
        return note

    async def _check(self) -> None:
        row, project = self.row, self.changeset.project()
        if not (row.checked and project.settings.check):
            return
        if not project.trusted:
            raise project.distrust("its check cannot run before landing")
        assert row.result
        tree = await self.git.tree(row.result)
        key = clean_checkout.key(tree, project)
        if not (verdict := (earlier := queries.passed(self.db, row.repository, key)) and earlier.verdict):
            self._note(phase="checking")
            services, location = self.checkouts.services, self.changeset.checkout.location
            verdict = await clean_checkout.check(services, self.git, location, row.repository, row.result, project)
        verdict = {**verdict, "merged_with": None if tree == row.tree else row.onto}
        self._note(verdict=verdict, checked_as=key if verdict["passed"] else None)
        self.changeset.note("check.ended", verdict=verdict)
        if not verdict["passed"]:
            raise NotLanded("The check failed." if tree == row.tree else f"The check failed with {row.onto} merged in.")

    async def _publish(self) -> None:
        row, git, own = self.row, (await self._with_hooks()).at(self.row.repository), self.changeset.checkout
        assert row.work and row.result
        if folder := await publishing.holder(git, row.onto):
            base = self.checkouts.at(folder)
            self.notes.append(await base.do(partial(publishing.move_checkout, git, base, row, row.result)))
        else:
            await publishing.move_branch(git, row, row.result)
        try:
            self.notes.append(await own.do(partial(publishing.catch_up, git, own, row, row.work, row.result)))
        except RoostError as error:
            self.notes.append(f"{error.message} Commit what the worktree has, and merge {row.onto} into it.")
        self.notes.append(await confining.update_clone(self.checkouts.services.paths, own.location))
        with suppress(RoostError, OSError):
            await self._set_apart(folder, row.result)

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
