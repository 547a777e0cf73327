"""A checkpoint at each turn's start and end. The pane's own task takes them, so no prompt is typed in between."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from roost.errors import RoostError, Unavailable
from roost.host.client import HostClient
from roost.panes.work.checking import Checker
from roost.panes.work.workplace import BUSY, NO_CHECKPOINT, Place, Span
from roost.prompts import is_command
from roost.records import checkpoints
from roost.records.checkpoints import Checkpoint, Snapshot
from roost.records.rows import Launch, PaneRow, Prompt, Turn
from roost.work import diffs, snapshots, wording
from roost.work.git import TooSlow

if TYPE_CHECKING:
    from roost.panes.pane_state import PaneState

STALE = 120  # seconds after which a checkpoint that began no turn is not taken for the start of one
REST = 600  # seconds without checkpoints, after one that took too long
SLACK = 2  # seconds by which a store's times, or a commit's, may be off
LATE_START = "Its start was noticed late, so its changes may include edits made before it."
LATE_END = "Its end was noticed late, so its changes may include edits made after it."
BROUGHT_IN = "It brought in commits that it did not make, as by a merge, a pull or a change of branch."


class Tracker:
    def __init__(self, pane: PaneState) -> None:
        self.pane, self.db = pane, pane.db
        self.place = Place(pane)
        self.checker = Checker(self.place)
        self.setup: asyncio.Task[None] | None = None  # it holds up the pane's task, so a stop cancels it from outside
        self._opening: asyncio.Task[None] | None = None
        self._entered_at: float | None = None  # None until the first step
        self._rests_until = 0.0

    @property
    def landing(self) -> bool:
        return self.pane.id in self.pane.context.landing

    @property
    def busy(self) -> str | None:
        """Why the next prompt must wait."""
        return "It is being landed." if self.landing else "The check is running." if self.checker.running else None

    def has_measured(self, turn: Turn) -> bool:
        place = checkpoints.workplace(self.db, self.pane.id)
        return place is None or place.root is None or place.measured >= turn.id

    async def checked(self) -> None:
        """Wait until the turns that have ended have their changes, and their check."""
        ended = checkpoints.last_ended(self.db, self.pane.id)
        await self.pane.until(lambda: self.place.row.measured >= ended or None, None, "its checkpoint")
        await self.checker.wait()

    async def step(self, host: HostClient | None) -> None:
        if (launch := self.pane.launch) is None:
            return
        self.place.host, first = host, self._entered_at is None
        place, turns = checkpoints.workplace(self.db, self.pane.id), self._unmeasured()
        if place is None or (place.folder != launch.cwd and launch.store):  # a shell stays where its last agent was
            await self._arrive(launch)
            turns = self._unmeasured()
        entered_at = host.terminal.entered_at if host else 0
        by_hand = entered_at != (self._entered_at or 0) and not self.pane.queue.in_flight()
        self._entered_at = entered_at
        if by_hand and not (first or turns) and launch.store and self.pane.row.state not in BUSY:
            await self._arrive(launch)
            await self._open(entered_at)
        for turn, following in zip(turns, [*turns[1:], None], strict=False):
            kept = checkpoints.of_turn(self.db, turn.id) or await self._begin(turn)
            if turn.outcome is None:
                break
            # What changed after this moment is not the turn's. While roost watches, it looks before anyone else acts.
            over = following.started_at if following else (turn.ended_at or 0) + SLACK if first else math.inf
            await self._end(turn, kept, over)
        if first:
            await self.checker.recover()

    async def before_typing(self, prompt: Prompt, host: HostClient) -> Prompt | None:
        """The prompt as it is to be typed; or None if it must wait, in which case the pane is woken later."""
        await self.step(host)
        if prompt.urgent:
            await self.checker.cancel()
        if prompt.state == "queued" and self.busy:
            return None
        if (launch := self.pane.launch) is None or not launch.store:
            return prompt
        if prompt.state == "queued":
            await self._arrive(launch)  # the folder may have become a repository
            await self._open()
        news = [undo for undo in checkpoints.undos(self.db, self.pane.id) if undo.told == undo.redone]
        notes = [wording.restored(undo.files, undone=not undo.redone) for undo in news]
        return prompt if is_command(prompt.text) else replace(prompt, text="\n\n".join([prompt.text, *notes]))

    def _unmeasured(self) -> list[Turn]:
        place = checkpoints.workplace(self.db, self.pane.id)
        return checkpoints.turns_after(self.db, self.pane.id, place.measured) if place else []

    async def _arrive(self, launch: Launch) -> None:
        if not (self.place.move_to(launch.cwd) and self.place.row.root):
            return
        try:
            now = await self._snapshot() if launch.store and launch.ended_at is None else None
            self.db.update(self.place.row, origin=now or await snapshots.of_head(await self.place.git()), latest=now)
            if now and self.place.worktree:
                await self.place.sum_up(now)
        except (RoostError, OSError) as error:
            self._give_up(error)
        if launch.store or self.place.worktree:
            self.checker.warn_if_untrusted()

    async def _snapshot(self, go_on: Callable[[], object] | None = None) -> Snapshot | None:
        try:
            if self.place.row.root and time.time() > self._rests_until and self.pane.context.config().work.checkpoints:
                now = await self.place.snapshot(go_on)
                if self.place.checkpoint_failed:
                    self.place.note(warning=None)
                return now
        except (RoostError, OSError) as error:
            self._give_up(error)
        return None

    def _give_up(self, error: Exception) -> None:
        if isinstance(error, Unavailable):
            raise error
        self._rests_until = time.time() + REST * isinstance(error, TooSlow)
        self.place.note(warning=f"{NO_CHECKPOINT}: {error}")

    async def _open(self, since: float = math.inf) -> None:
        """Take what may be a turn's first checkpoint. It is no good if a file has changed `since` the turn began."""
        enough = asyncio.Event()

        async def take() -> None:
            try:
                now = None
                with suppress(snapshots.Overtaken):
                    now = await self._snapshot(enough.set)
                if place := checkpoints.workplace(self.db, self.pane.id):
                    self.db.update(place, opening=now if now and now["newest"] <= since else None)
            finally:
                enough.set()

        await self._opened()
        if self.place.row.root:
            self._opening = self.pane.context.start(take())
            await enough.wait()

    async def _opened(self) -> None:
        if self._opening:
            await asyncio.wait([self._opening])
            self._opening = None

    async def _begin(self, turn: Turn) -> Checkpoint | None:
        if (root := self.place.row.root) is None:
            return None
        await self.checker.cancel()
        await self._opened()
        opening, doubt = self.place.row.opening, None
        if opening is None or turn.started_at - opening["at"] > STALE:
            opening, before = await self._snapshot(), self.place.row.latest
            entered_at = self._entered_at or 0
            its_own = before and before["at"] < entered_at <= turn.started_at
            since = entered_at if its_own else turn.started_at - SLACK
            if opening and opening["newest"] > since and not (before and before["tree"] == opening["tree"]):
                opening, doubt = before, LATE_START
        began = min(turn.started_at, opening["at"]) if opening and not doubt else turn.started_at
        with self.db.transaction():
            self.db.update(self.place.row, opening=None)
            for undo in checkpoints.undos(self.db, self.pane.id) if wording.NOTE in turn.prompt else ():
                self.db.update(undo, told=not undo.redone)
            return self.db.insert(
                Checkpoint(turn=turn.id, pane=self.pane.id, root=root, started_at=began, opening=opening, doubt=doubt)
            )

    async def _end(self, turn: Turn, kept: Checkpoint | None, over: float) -> None:
        try:
            if kept and kept.opening and kept.root == self.place.row.root and (closing := await self._snapshot()):
                await self._measure(kept, kept.opening, closing, over)
        except (RoostError, OSError) as error:
            self._give_up(error)
        with self.db.transaction():
            self.db.update(self.place.row, measured=turn.id)
            if kept:
                self.db.update(kept, ended_at=time.time())
        self.pane.changed()

    async def _measure(self, kept: Checkpoint, opening: Snapshot, closing: Snapshot, over: float) -> None:
        span, latest = Span.between(opening, closing), self.place.row.latest
        changed = await diffs.files(await self.place.git(), span.old, span.new, span.left_out)
        doubt = await self._doubt(kept, opening, closing, over) if changed else None
        self.db.update(kept, closing=closing, changes=diffs.total(changed), doubt=doubt)
        differs = not latest or (latest["tree"], latest["head"]) != (closing["tree"], closing["head"])
        if changed or self.place.worktree or (differs and self.place.row.changes):
            await self.place.sum_up(closing)
        else:  # what others did in a shared checkout gives it no changes to show
            self.db.update(self.place.row, latest=closing)
        if changed:
            self.checker.after_turn(kept)

    async def _doubt(self, kept: Checkpoint, opening: Snapshot, closing: Snapshot, over: float) -> str | None:
        """Why the turn's changes cannot be told from someone else's. The turns that ran beside it are marked too."""
        shared = "{} worked in the same folder meanwhile, so some of the changes may be that agent's."
        doubt = self.db.get(Checkpoint, kept.id).doubt
        for other in checkpoints.alongside(self.db, kept):
            self.db.update(other, doubt=shared.format(self.pane.row.name))
            doubt = shared.format(self.db.get(PaneRow, other.pane).name)
        if not doubt and opening["head"] and closing["head"] not in (opening["head"], None):
            git = await self.place.git()
            times = await git.maybe(
                "log", "--no-show-signature", "--format=%ct", f"{opening['head']}..{closing['head']}"
            )
            doubt = BROUGHT_IN if any(int(at) < kept.started_at - SLACK for at in (times or "").split()) else None
        return doubt or (LATE_END if closing["newest"] > over else None)
