"""Polling: one task for each repository that has an open pull request, and none for any other."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace

from roost import config
from roost.errors import RoostError
from roost.forge import decisions
from roost.forge.connections import Connections
from roost.forge.recorder import PullRecorder, target_of
from roost.forge.remote import Remote
from roost.forge.services.service import ForgeRepository, PullStatus, RateLimited, SignedOut
from roost.records import pulls
from roost.records.pulls import PullRow
from roost.text import moment

SHORTEST, LONGEST = 0.2, 900  # seconds between polls; after each failure the wait doubles
NOTICEABLE = 300  # seconds by which a rate limit may put off a poll before the user is told
Place = tuple[str, ForgeRepository]  # a repository's folder, and the repository that has its pull requests
log = logging.getLogger("roost")


class Polling:
    def __init__(self, recorder: PullRecorder, connections: Connections) -> None:
        self.recorder, self.db, self.connections = recorder, recorder.db, connections
        self._pushed: dict[Place, asyncio.Event] = {}  # for each that is being polled

    def settings(self) -> config.Forge:
        """While the config is being edited, the defaults: they let no bot through."""
        with suppress(RoostError):
            return self.recorder.context.config().forge
        return config.Forge()

    def interval(self) -> float:
        return max(SHORTEST, self.settings().poll)

    def watch(self, row: PullRow, *, at_once: bool = False) -> None:
        """It is open. After a push, which shows that the forge answers again, a long wait is cut short."""
        place = row.repository, target_of(row).base
        if place in self._pushed:
            self._pushed[place].set()
        else:
            self._pushed[place] = asyncio.Event()
            self.recorder.context.start(self._run(place, 0 if at_once else self.interval()))

    async def take_in(self, row: PullRow, status: PullStatus | None) -> PullRow:
        if status and status.pull.state == "merged":
            await self._note_merge(row, status)
        elif status and decisions.has_new_failure(row, status) and await self._has_moved_on(row, status.pull.head):
            status = replace(status, checks=())
        old = self.db.get(PullRow, row.id)
        if (old.number, old.state) != (row.number, "open"):
            return old
        new = self.recorder.change(old, **decisions.after_poll(old, status, self.settings().bots, time.time()))
        if said := decisions.notice(self.recorder.work(new), old, new):
            self.recorder.notify(new, said)
        return new

    def _rows(self, place: Place) -> list[PullRow]:
        return [row for row in pulls.watched(self.db) if (row.repository, target_of(row).base) == place]

    async def _run(self, place: Place, pause: float) -> None:
        failures, pushed = 0, self._pushed[place]
        try:
            while rows := self._rows(place):
                await asyncio.sleep(max(pause, *(row.not_before - time.time() for row in rows)))
                pushed.clear()
                pause, went_well = await self._poll(place)
                failures = 0 if went_well else min(failures + 1, 20)
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(self.interval() * 2**failures, LONGEST) - pause if failures else 0):
                        await pushed.wait()
        finally:
            del self._pushed[place]
        await self.connections.release_all_but(row.repository for row in pulls.watched(self.db))

    async def _poll(self, place: Place) -> tuple[float, bool]:
        """Returns the seconds until the next, and whether the forge answered."""
        rows = self._rows(place)
        try:
            service = self.connections.service(await self.connections.git(place[0]), place[1])
            found = await service.poll([row.number for row in rows if row.number]) if rows else {}
            for row in rows:
                await self.take_in(row, found.get(row.number or 0))
            if (pause := service.pause(self.interval(), now := time.time())) > self.interval() + NOTICEABLE:
                raise RateLimited(f"To spare your allowance, roost asks again at {moment(now + pause)}.", now + pause)
        except Exception as error:
            with suppress(RoostError):  # the disk is full
                self._note_trouble(rows, error)
            return self.interval(), isinstance(error, RateLimited)
        return pause, True

    def _note_trouble(self, rows: list[PullRow], error: Exception) -> None:
        said = str(error)
        if not isinstance(error, RoostError):
            log.exception("A poll failed")
            said = f"roost failed: {error!r}. The daemon's log has more."
        if isinstance(error, SignedOut):
            said += " If that takes a variable, `roost pr NAME` gives roost your environment."
        trouble = f"Its state may be out of date. {said}"
        for row in rows:
            self.recorder.change(row, trouble=trouble, not_before=error.until if isinstance(error, RateLimited) else 0)
        if isinstance(error, SignedOut) and rows and rows[0].trouble != trouble:
            self.recorder.notify(rows[0], trouble)

    async def _has_moved_on(self, row: PullRow, head: str) -> bool:
        """A push cancels the runs on the commit before it. A forge calls those failed, and may still give that head."""
        with suppress(RoostError):
            return await (await self._remote(row)).tip(row.branch) not in (head, None)
        return False

    async def _note_merge(self, row: PullRow, status: PullStatus) -> None:
        """A squash or a rebase leaves git no sign that the branch was merged, so the worktree's row says it."""
        remote = await self._remote(row)
        with suppress(RoostError):  # without these, a prune may keep a worktree that it could remove
            await remote.fetch_head(status.pull.number, status.pull.head)
        with suppress(RoostError):
            await remote.fetch_base(status.pull.base)
        if (changeset := self.recorder.changeset(row)) and (tree := changeset.worktree):
            self.db.update(tree, merged=status.pull.head, merged_as=status.merge_commit)

    async def _remote(self, row: PullRow) -> Remote:
        return self.connections.remote(await self.connections.git(row.repository), target_of(row))
