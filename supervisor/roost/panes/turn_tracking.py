"""Telling a pane's checkouts where its turns begin and end. The pane's own task does, so nothing is typed between."""

import asyncio
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from roost.checkouts import checkpoints, checks, queries
from roost.checkouts.changeset import Changeset
from roost.checkouts.doubts import SLACK, Beginning
from roost.checkouts.location import locate, project_of
from roost.checkouts.undo import undoing
from roost.errors import RoostError
from roost.host.client import HostClient
from roost.panes import folders
from roost.panes.pane_state import PaneState
from roost.prompts import is_command, with_notes
from roost.records import turns, workplaces
from roost.records.rows import Launch, Prompt, Turn
from roost.records.workplaces import PaneChangeset, Workplace
from roost.sandbox.environment import MARK
from roost.sandbox.launcher import Environment

BUSY = ("working", "awaiting_input")


class TurnTracker:
    """To its checkouts, this is an `Author`."""

    def __init__(self, pane: PaneState) -> None:
        self.pane, self.db, self.id, self.checkouts = pane, pane.db, pane.id, pane.context.checkouts
        self.making: asyncio.Task[Any] | None = None  # its worktree, which holds up the pane's task
        self._entered_at: float | None = None  # None until the first step
        self._typing = False
        self._asked: HostClient | None = None  # for its environment
        for changeset in self.changesets:
            changeset.checkout.authors[self] = changeset.id

    @property
    def name(self) -> str:
        return self.pane.row.name

    @property
    def in_turn(self) -> bool:
        return self._typing or self.pane.row.state in BUSY or self.pane.queue.in_flight() is not None

    @property
    def variables(self) -> Mapping[str, str]:
        row = self.pane.row
        return {"ROOST_PANE": self.name, "ROOST_PORT": str(row.port or "")} | ({MARK: "1"} if row.sandbox else {})

    def wake(self) -> None:
        self.pane.woken.set()
        self.pane.changed()

    @property
    def changesets(self) -> list[Changeset]:
        """One for each repository that it works in."""
        return [
            self.checkouts.changeset(each.changeset) for each in workplaces.changesets(self.db, self.id) if each.present
        ]

    @property
    def busy(self) -> str | None:
        """Why the next prompt must wait."""
        return next(filter(None, (each.busy for each in self.changesets)), None)

    @property
    def is_settled(self) -> bool:
        """Each turn has its changes on record, and no check or landing is under way."""
        return not (self.busy or self._unmeasured())

    def has_measured(self, turn: Turn) -> bool:
        place = workplaces.of(self.db, self.id)
        return place is None or not self.changesets or place.measured >= turn.id

    async def checked(self) -> None:
        """Wait until the turns that have ended have their changes, and their check."""
        ended = turns.last_ended(self.db, self.id)
        await self.pane.until(
            lambda: all(each.id > ended for each in self._unmeasured()) or None, None, "its checkpoint"
        )
        for changeset in self.changesets:
            await checks.wait(changeset)

    def call_off(self) -> list[int]:
        """The pane is being stopped: cancel what goes on for it outside its task. Returns the ids of its landings."""
        if self.making and not self.making.cancelling():
            self.making.cancel()
        under_way = filter(None, (each.checkout.landing for each in self.changesets))
        landings = [each.id for each in under_way if each.author == self.id]
        for landing in landings:
            self.pane.context.landings.call_off(landing)
        return landings

    async def cancel_checks(self) -> None:
        for changeset in self.changesets:
            await checks.cancel(changeset)

    async def step(self) -> None:
        self._typing = False
        if (launch := self.pane.launch) is None:
            return
        host, first, place = self.pane.host, self._entered_at is None, workplaces.of(self.db, self.id)
        if place is None or (place.folder != launch.cwd and launch.store):  # a shell stays where its last agent was
            await self.arrive(launch)
        await self._share_environment()
        unmeasured, entered_at = self._unmeasured(), host.terminal.entered_at if host else 0
        by_hand = entered_at != (self._entered_at or 0) and not self.pane.queue.in_flight()
        self._entered_at = entered_at
        if by_hand and not (first or unmeasured) and launch.store and self.pane.row.state not in BUSY:
            await self._open(launch, entered_at)
        for turn, following in zip(unmeasured, [*unmeasured[1:], None], strict=False):
            await self._begin(turn)
            if turn.outcome is None:
                break
            # What changed after this moment is not the turn's. While roost watches, it looks before anyone else acts.
            over = (turn.ended_at or 0) + SLACK if first else math.inf
            await self._end(turn, following.started_at if following else over)
        for changeset in self.changesets if first else ():
            await checks.recover(changeset)

    async def before_typing(self, prompt: Prompt) -> Prompt | None:
        """The prompt as it is to be typed; or None if it must wait, in which case the pane is woken later."""
        await self.step()
        if prompt.urgent:
            await self.cancel_checks()
        if prompt.state == "queued" and self.busy:
            return None
        if (launch := self.pane.launch) is None or not launch.store:
            return prompt
        self._typing = True
        if prompt.state == "queued":
            await self._open(launch)
        notes = [note for changeset in self.changesets for note in undoing.news(changeset)]
        notes += folders.notes(self.db, self.pane.row, launch)
        return prompt if is_command(prompt.text) else replace(prompt, text=with_notes(prompt.text, notes))

    async def arrive(self, launch: Launch) -> None:
        """Put the launch's folder on record. It may be another than before, or have become a repository."""
        place, own, found = workplaces.of(self.db, self.id), self.changesets, locate(launch.cwd)
        root = str(found.root) if found else None
        if place and (root in [each.root for each in own] if own else root is None):
            if place.folder != launch.cwd:
                self.db.update(place, folder=launch.cwd)
            return
        project = project_of(launch.cwd, queries.repositories(self.db))
        with self.db.transaction():
            if place:
                self.db.update(place, folder=launch.cwd, project=project)
            else:
                measured = turns.last_ended(self.db, self.id)
                self.db.insert(Workplace(pane=self.id, folder=launch.cwd, project=project, measured=measured))
            entered = self.checkouts.enter(root, self) if root else []
            self._link(entered)
        for changeset in own:
            changeset.checkout.authors.pop(self, None)
        self.pane.changed()
        for changeset in entered:
            changeset.checkout.authors[self], self._asked = changeset.id, None
        await self._share_environment()
        takes_turns = bool(launch.store) and launch.ended_at is None
        for changeset in entered:
            await checkpoints.arrive(self.checkouts, changeset, takes_turns=takes_turns)

    def _link(self, entered: list[Changeset]) -> None:
        links = {each.changeset: each for each in workplaces.changesets(self.db, self.id)}
        for link in links.values():
            self.db.update(link, present=any(each.id == link.changeset for each in entered))
        for changeset in entered:
            if changeset.id not in links:
                self.db.insert(PaneChangeset(pane=self.id, changeset=changeset.id))

    async def _share_environment(self) -> None:
        """Only its host has it, and a check may run when that has long gone."""
        host = self.pane.host
        if host and host is not self._asked and self.pane.phase == "live" and self.changesets and not host.silent:
            with suppress(RoostError):
                environment = Environment(*await host.environment())
                for changeset in self.changesets:
                    changeset.learn(environment)
                self._asked = host

    def _unmeasured(self) -> list[Turn]:
        place = workplaces.of(self.db, self.id)
        return turns.after(self.db, self.id, place.measured) if place else []

    async def _open(self, launch: Launch, since: float = math.inf) -> None:
        await self.arrive(launch)
        await asyncio.gather(*(checkpoints.open_turn(changeset, since) for changeset in self.changesets))

    async def _begin(self, turn: Turn) -> None:
        for changeset in self.changesets:
            if await checkpoints.begin(changeset, self, Beginning(turn.id, turn.started_at, self._entered_at or 0)):
                undoing.hear_prompt(changeset, turn.prompt)

    async def _end(self, turn: Turn, over: float) -> None:
        await checkpoints.end(self.checkouts, self.changesets, turn.id, over, check=not self.pane.row.stopped)
        if place := workplaces.of(self.db, self.id):
            self.db.update(place, measured=turn.id)
        self.pane.changed()
