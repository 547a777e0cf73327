"""All the panes: finding them, taking them up after a restart, and removing them."""

import asyncio
import shutil
from contextlib import suppress
from difflib import get_close_matches

import psutil

from roost import shapes
from roost.errors import Forbidden, NotFound, RoostError
from roost.panes import lifecycle
from roost.panes.context import Context, log
from roost.panes.pane import Pane
from roost.panes.plan import Caller
from roost.records.rows import Launch, PaneRow
from roost.system import processes
from roost.text import excerpt

OWNER_POLL = 0.25  # seconds


class Fleet:
    def __init__(self, context: Context) -> None:
        self.context, self.db = context, context.db
        self.panes: dict[int, Pane] = {}
        self.waits: list[tuple[int, int]] = []  # which agent's pane waits on which pane
        self.start_report: dict[str, list[str]] = {"adopted": [], "lost": [], "repaired": []}
        self.news = asyncio.Event()  # set, and replaced, at each event
        self.db.listeners.append(self._hear)

    def _hear(self, pane_id: int | None, kind: str) -> None:
        for pane in self.panes.values() if kind in ("pane.renamed", "pane.removed") else [self.panes.get(pane_id or 0)]:
            if pane:  # a pane's view names its parent
                pane.changed()
        self.news.set()
        self.news = asyncio.Event()

    def named(self, name: str) -> Pane:
        if pane := self.panes.get(self.db.value("SELECT id FROM panes WHERE name = ?", name)):
            return pane
        near = get_close_matches(name[:100], [pane.row.name for pane in self.panes.values()], n=1)
        raise NotFound(
            f"No pane is named '{excerpt(name, 80)}'.", f"Did you mean {near[0]}?" if near else "See `roost ls`."
        )

    def calling(self, token: str) -> Pane:
        """The pane of an agent that gives its launch. A dead launch speaks for none."""
        if launch := self.db.first(Launch, "token = ? AND ended_at IS NULL", token):
            return self.panes[launch.pane]
        raise Forbidden("The caller is not a running pane.")

    def enrol(self, row: PaneRow) -> Pane:
        pane = self.panes[row.id] = Pane(self.context, row.id)
        if row.owner:
            self.context.start(self._follow_owner(pane, *row.owner))
        return pane

    async def adopt_all(self) -> None:
        panes = [self.enrol(row) for row in self.db.select(PaneRow, "true ORDER BY id")]
        for outcome in await asyncio.gather(*map(self._adopt, panes), return_exceptions=True):
            if isinstance(outcome, Exception):
                log.error("A pane could not be adopted", exc_info=outcome)
        known = {token for (token,) in self.db.run("SELECT token FROM launches")}
        for folder in self.context.paths.launch("any").parent.glob("*"):
            if folder.name not in known:
                shutil.rmtree(folder, ignore_errors=True)

    async def _adopt(self, pane: Pane) -> None:
        row = pane.row
        launch = self.db.first(Launch, "pane = ? AND NOT guest AND ended_at IS NULL", pane.id)
        if pane.launch is None:
            self.forget(pane)
            self.start_report["repaired"].append(f"Removed {row.name}, which had not got as far as starting.")
        elif launch and await lifecycle.adopt(pane, launch):
            self.start_report["adopted"].append(row.name)
            if row.stopped:
                self.context.start(lifecycle.stop(pane))
                self.start_report["repaired"].append(f"Went on stopping {row.name}.")
        elif launch:
            self.start_report["lost"].append(row.name)
        elif row.restart_at:
            self.context.start(lifecycle.restart_when_due(pane))

    async def restore(self, caller: Caller) -> list[shapes.Restored]:
        async def bring_back(pane: Pane) -> shapes.Restored:
            name = pane.row.name
            try:
                await lifecycle.resume(pane, caller)
            except RoostError as error:
                return shapes.Restored(pane=name, error=str(error))
            return shapes.Restored(pane=name, error=None)

        gone = [pane for pane in self.panes.values() if not pane.row.stopped and pane.launch and pane.launch.cut_off]
        return [await bring_back(pane) for pane in gone]

    async def remove(self, pane: Pane) -> shapes.Pane:
        await lifecycle.stop(pane)
        last = pane.view()
        self.forget(pane)
        return last

    def forget(self, pane: Pane) -> None:
        launch = pane.launch
        with self.db.transaction():
            self.db.emit("pane.removed", pane.id)
            self.db.delete(pane.row)
        del self.panes[pane.id]
        if launch:
            shutil.rmtree(self.context.paths.launch(launch.token), ignore_errors=True)

    async def _follow_owner(self, pane: Pane, pid: int, started_at: float) -> None:
        with suppress(psutil.Error):
            owner = psutil.Process(pid)
            while pane.id in self.panes and abs(owner.create_time() - started_at) < 2 and processes.is_alive(owner):
                await asyncio.sleep(OWNER_POLL)
        with suppress(NotFound):
            await self.remove(pane)
