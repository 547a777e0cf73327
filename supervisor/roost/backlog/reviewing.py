"""A second agent judges a revision. It gets a fresh session and a copy of the files, and both are then thrown away."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from roost import shapes
from roost.backlog import opening, queries, verdicts, wording
from roost.backlog.rows import ReviewRow
from roost.checkouts import comments, revisions
from roost.checkouts.changeset import Changeset
from roost.checkouts.queries import worktrees
from roost.checkouts.rows import ChangesetRow
from roost.checkouts.worktrees import making
from roost.errors import Conflict, NotFound, RoostError, TimedOut, Unavailable
from roost.limits import budgets
from roost.panes import waiting
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.queue import messages
from roost.panes.starting import creation
from roost.records import turns
from roost.records.rows import PaneRow
from roost.sandbox.launcher import Environment

LOOK = 1  # seconds between looks at what holds a reviewer
LONGEST_REPLY = 20_000  # characters


class Reviews:
    def __init__(self, fleet: Fleet, told: Callable[[], None]) -> None:
        self.fleet, self.db, self.checkouts, self._told = fleet, fleet.db, fleet.context.checkouts, told
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def begin(
        self, changeset: Changeset, asked: ReviewRow, environment: Environment, team: str | None
    ) -> ReviewRow:
        """Of the work as it is now. A review of it by the same vendor that is under way is joined."""
        changeset.checkout.check_nobody_works()
        shown = await revisions.diff(self.checkouts, changeset, None, patch=False)
        if not (shown["files"] and shown["revision"]):
            raise Conflict("There are no changes to review.")
        asked = replace(asked, revision=shown["revision"], branch=f"review-{os.urandom(3).hex()}")
        for row in queries.open_reviews(self.db):
            if (row.changeset, row.revision, row.vendor) == (asked.changeset, asked.revision, asked.vendor):
                return row
        self.take_up(row := self.db.insert(asked), environment, team)
        return row

    def take_up(self, row: ReviewRow, environment: Environment | None, team: str | None) -> None:
        self._tasks[row.id] = task = self.fleet.context.start(self._see_through(row, environment, team))
        task.add_done_callback(lambda _: self._tasks.pop(row.id))

    async def ended(self, review: int, timeout: float | None) -> ReviewRow:
        if (task := self._tasks.get(review)) and not (await asyncio.wait([task], timeout=timeout))[0]:
            raise TimedOut(f"Timed out; review {review} goes on.")
        if row := self.db.find(ReviewRow, review):
            return row
        raise NotFound(f"There is no review {review}.")

    async def call_off(self, task: int) -> None:
        for row in queries.open_reviews(self.db):
            if row.task == task:
                if pane := self.fleet.panes.get(row.pane or 0):
                    await pane.stop()
                await self.ended(row.id, None)

    async def _see_through(self, row: ReviewRow, environment: Environment | None, team: str | None) -> None:
        while row.ended_at is None:
            try:
                if not row.judged:
                    await self._judge(row, environment, team)
                await self._clean_up(self.db.get(ReviewRow, row.id))
            except Unavailable:  # the disk is full
                await asyncio.sleep(LOOK)
            row = self.db.get(ReviewRow, row.id)
        self._told()

    async def _judge(self, row: ReviewRow, environment: Environment | None, team: str | None) -> None:
        try:
            changeset = self._changeset(row)
            pane = self.fleet.panes.get(row.pane or 0)
            if row.prompt is None or pane is None or (pane.row.state == "exited" and not pane.row.stopped):  # a reboot
                row = await self._ask(row, changeset, environment or changeset.environment(), team)
            reply = await self._reply(row, self.fleet.panes[row.pane or 0], changeset.project().settings.tasks.patience)
        except RoostError as error:
            self.db.update(row, judged=True, reply=str(error))
            return
        found = [await _with_code(changeset, row.revision, each) for each in verdicts.comments(reply)]
        shown: comments.Shown = {}
        with suppress(RoostError):
            shown = await revisions.spans_shown(changeset, None, row.revision) if found else {}
        with self.db.transaction():
            self.db.update(
                row, judged=True, verdict=verdicts.verdict(reply), comments=found, reply=reply[-LONGEST_REPLY:]
            )
            with suppress(RoostError):  # it has been removed, or has too many
                comments.add(changeset, row.vendor, shown, found)

    def _changeset(self, row: ReviewRow) -> Changeset:
        if self.db.find(ChangesetRow, row.changeset) is None:
            raise NotFound("The work has been removed.")
        return self.checkouts.changeset(row.changeset)

    async def _ask(self, row: ReviewRow, changeset: Changeset, environment: Environment, team: str | None) -> ReviewRow:
        await self._remove_copy(row)  # which a crash may have left

        def prepare(new: PaneRow) -> None:
            self.db.update(row, pane=new.id, prompt=None)
            budgets.derive(self.db, new.id, row.author)

        request = opening.request(row.vendor, row.branch, changeset.root, environment, team, sandbox=row.sandbox)
        request["on_ask"] = "approve" if row.sandbox else "deny"
        pane = await creation.create(self.fleet, request, changeset.root, prepare)
        shown = await revisions.diff(self.checkouts, changeset, None, patch=True)
        if shown["revision"] != row.revision:
            raise Conflict("The work changed before the review began.", "Ask for another.")
        asked = self._what_was_asked(row)
        with self.db.transaction():
            (prompt,) = messages.enqueue(self.fleet, [pane], wording.review(asked, shown["patch"]), None)
            row = self.db.update(row, pane=pane.id, prompt=prompt.id)
        pane.woken.set()
        return row

    def _what_was_asked(self, row: ReviewRow) -> str | None:
        if row.task:
            return queries.text_of(self.db, row.task)
        last = turns.last_completed(self.db, row.author or 0)
        return last.prompt[: shapes.LONGEST_TASK] if last else None

    async def _reply(self, row: ReviewRow, pane: Pane, patience: float) -> str:
        alive_at, used = time.time(), None
        while True:
            with suppress(TimedOut):
                turn = await waiting.for_turn(self.fleet, row.prompt or 0, LOOK, None)
                if turn and turn["outcome"] == "completed":
                    return turn["reply"] or ""
                raise Conflict(f"Its turn did not complete. {turn['error']['said'] if turn and turn['error'] else ''}")
            view = pane.view()
            if view["ask"] and view["ask"]["kind"] == "trust" and row.sandbox:
                await opening.trust(pane)
            if view["hold"] and view["hold"]["kind"] not in ("limit", "draft"):
                raise Conflict(view["hold"]["why"])
            if view["hold"] or view["ask"] or view["usage"] != used:
                alive_at, used = time.time(), view["usage"]
            elif time.time() - alive_at > patience:
                raise Conflict(f"It showed no sign of life for {patience / 60:g} min.")

    async def _clean_up(self, row: ReviewRow) -> None:
        await self._remove_copy(row)
        with self.db.transaction():
            self.db.update(row, ended_at=time.time())
            self.db.emit(
                "review.ended",
                row.author if row.author in self.fleet.panes else None,
                review=row.id,
                verdict=row.verdict,
            )

    async def _remove_copy(self, row: ReviewRow) -> None:
        if pane := self.fleet.panes.get(row.pane or 0):
            await self.fleet.remove(pane)
        for tree in worktrees(self.db):
            if tree.branch == row.branch:
                await making.throw_away(self.checkouts, tree)


async def _with_code(changeset: Changeset, revision: str, comment: shapes.Comment) -> shapes.Comment:
    """The agent is told a comment with the text of its line."""
    with suppress(RoostError, ValueError, IndexError):
        part, path = changeset.holding(comment["path"])
        asked = ["cat-file", "blob", f"{await revisions.of_part(part, revision) or revision}:{path}"]
        lines = (await part.git().run("read a file", asked, first=1 << 20)).output.decode(errors="replace").split("\n")
        return {**comment, "code": lines[comment["line"] - 1].removesuffix("\r"), "removed": False}
    return comment


def view(row: ReviewRow) -> shapes.Review:
    return shapes.Review(
        id=row.id,
        by=row.vendor,
        revision=row.revision,
        verdict=row.verdict,
        comments=row.comments,
        reply=row.reply,
        ended_at=row.ended_at,
    )
