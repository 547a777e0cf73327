"""One landing, from the front of its queue to its end: prepare, check, publish.

Work that spans repositories takes each step in all of them before the next step in any.
"""

from collections.abc import Callable
from contextlib import suppress

from roost.checkouts import checks, diffs, queries
from roost.checkouts.changeset import placed
from roost.checkouts.landing import admission, clean_checkout
from roost.checkouts.landing.publishing import BaseMoved
from roost.checkouts.landing.steps import Steps
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Landing
from roost.errors import Conflict
from roost.sandbox.launcher import Environment

TRIES = 3  # for a base that keeps moving


class NotLanded(Exception):
    """The work is at fault: it conflicts, or fails its check."""


class Run:
    def __init__(
        self, checkouts: Checkouts, row: Landing, caller: Environment | None, told: Callable[[Landing], None]
    ) -> None:
        self.services, self.db, self.row, self._told = checkouts.services, checkouts.db, row, told
        self.parts = [Steps(checkouts, each, caller, row.tag) for each in queries.parts_of(self.db, row)]

    @property
    def notes(self) -> str | None:
        """What the user should know."""
        return (
            " ".join(placed(each.changeset.prefix, note) for each in self.parts for note in each.notes if note) or None
        )

    @property
    def _left(self) -> list[Steps]:
        return [each for each in self.parts if not each.row.moved]

    async def to_its_end(self) -> None:
        """Returns once every base has moved. If it raises, none has but those in the row's `landed_in`."""
        for each in self.parts:
            await checks.cancel(each.changeset)
        for _ in range(TRIES):
            with suppress(BaseMoved):
                if self.row.phase != "publishing":
                    await self._prepare()
                    await self._check()
                    await self._decide()
                return await self._publish()
            self._note(phase="queued")
        raise Conflict(f"{self.row.onto} kept moving during the landing, so nothing was changed.", "Land again.")

    def _note(self, **changes: object) -> None:
        with self.db.transaction():
            row = self.db.update(self.row, **changes)
            if "phase" in changes:
                self._told(row)
        self.row = row

    def _sum_up(self) -> None:
        """The row of the whole has what those of its parts do."""
        if self.row.repositories:
            self._note(
                old=self.parts[0].row.old,
                result=self.parts[0].row.result,
                conflicts=[each.changeset.prefix + path for each in self.parts for path in each.row.conflicts],
                repositories=[admission.part_view(each.row) for each in self.parts],
            )

    async def _prepare(self) -> None:
        self._note(phase="preparing")
        for each in self._left:
            with each.changeset.named_in_errors():
                await each.prepare()
        self._sum_up()
        if conflicting := [each for each in self.parts if each.row.conflicts]:
            bases = " and ".join(dict.fromkeys(each.row.onto for each in conflicting))
            files = [each.changeset.prefix + path for each in conflicting for path in each.row.conflicts]
            raise NotLanded(f"It conflicts with {bases} in: {diffs.listed(files)}.")
        if not any(each.moves_base for each in self.parts):
            raise Conflict(f"There is nothing to land: {self.row.onto} has all of this work.")

    async def _check(self) -> None:
        if not self.row.checked:
            return
        parts = [
            clean_checkout.CommitToCheck.of(each.changeset, each.row.result or "", each.git) for each in self.parts
        ]
        if not clean_checkout.has_check(parts):
            return
        key = await clean_checkout.key(parts)
        if not (verdict := (earlier := queries.passed(self.db, self.row.repository, key)) and earlier.verdict):
            self._note(phase="checking")
            verdict = await clean_checkout.check(self.services, parts)
        trees = [(each.row, await each.git.tree(each.row.result or "")) for each in self.parts]
        merged = next((row.onto for row, tree in trees if tree != row.tree), None)
        verdict = {**verdict, "merged_with": merged}
        self._note(verdict=verdict, checked_as=key if verdict["passed"] else None)
        for each in self.parts:
            each.changeset.note("check.ended", verdict=verdict)
        if not verdict["passed"]:
            raise NotLanded(f"The check failed with {merged} merged in." if merged else "The check failed.")

    async def _decide(self) -> None:
        """From here on it is finished, if need be by the next daemon."""
        for each in self._left if self.row.repositories else ():
            with each.changeset.named_in_errors():
                await each.check_publishable()
        if any(queries.running_in(self.db, each.row.path) for each in self.parts):
            raise Conflict("A turn began during the landing, so nothing was changed.")
        self._note(phase="publishing")
        await self.db.flush()

    async def _publish(self) -> None:
        for each in self._left:
            with each.changeset.named_in_errors():
                await each.publish()
            if self.row.repositories:
                with self.db.transaction():
                    each.note(moved=True)
                    self._sum_up()
