"""All the panes: finding them, taking them up after a restart, and removing them."""

import asyncio
import hmac
import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from roost import shapes
from roost.checkouts.queries import worktree_at
from roost.errors import Forbidden, NotFound, RoostError
from roost.panes import strays
from roost.panes.context import Context
from roost.panes.gateway import generation
from roost.panes.pane import Pane
from roost.panes.starting.plan import Caller
from roost.records import launches, panes, upkeep
from roost.records.rows import Launch, PaneRow
from roost.system import processes
from roost.text import excerpt, suggestion

OWNER_POLL = 0.25  # seconds
HEAD_START = 2  # seconds that adoption may keep the first requests waiting, so that they see no stale state


class Fleet:
    def __init__(self, context: Context) -> None:
        self.context, self.db = context, context.db
        self.panes: dict[int, Pane] = {}
        self.waits: list[tuple[int, int]] = []  # which agent's pane waits on which pane
        self.start_report: dict[str, list[str]] = {"adopted": [], "lost": [], "repaired": []}
        self.bringing_up = asyncio.Lock()  # so that two `up` at once start nothing twice
        self.news = asyncio.Event()  # set, and replaced, at each event
        self.db.listeners.append(self._hear)

    def _hear(self, pane_id: int | None, kind: str) -> None:
        for pane in self.panes.values() if kind in ("pane.renamed", "pane.removed") else [self.panes.get(pane_id or 0)]:
            if pane:  # a pane's view names its parent
                pane.calls_counted += kind == "usage.recorded"
                pane.changed()
        if pane := self.panes.get(pane_id or 0):
            generation.hear(pane, kind)
        self.news.set()
        self.news = asyncio.Event()

    def named(self, name: str) -> Pane:
        if pane := self.panes.get(panes.id_of(self.db, name) or 0):
            return pane
        advice = suggestion(name, [pane.row.name for pane in self.panes.values()])
        raise NotFound(f"No pane is named '{excerpt(name, 80)}'.", advice or "See `roost ls`.")

    def launch_of(self, given: str, *, listed: bool = False) -> Launch | None:
        """The launch whose secret this is, if any launch's is meant. With `listed`, its listed id will do too."""
        launch = launches.by_token(self.db, processes.token_in(given))
        if launch and not (listed and given == launch.token):
            secret = launch.secret.encode()
            if not hmac.compare_digest(given.encode(errors="replace"), secret):
                raise Forbidden("The caller is not a running pane.", f"{processes.TAG} is not that pane's own.")
        return launch

    def calling(self, given: str) -> Pane:
        """The pane that a request speaks for. A dead launch speaks for none."""
        if (launch := self.launch_of(given, listed=True)) and launch.ended_at is None:
            return self.panes[launch.pane]
        raise Forbidden("The caller is not a running pane.")

    def users(self, folder: str) -> list[str]:
        """The panes in a folder. A stopped one counts, and so does a shell that has changed into it.

        A pane in one worktree of work that spans repositories is in them all.
        """
        tree = worktree_at(self.db, folder)
        folder = tree.shared_folder or folder if tree else folder

        def folders(view: shapes.Pane) -> list[str]:
            with suppress(psutil.Error):
                if view["pid"]:
                    return [view["cwd"], psutil.Process(view["pid"]).cwd()]
            return [view["cwd"]]

        views = (pane.view() for pane in self.panes.values())
        return [v["name"] for v in views if any(Path(f).resolve().is_relative_to(folder) for f in folders(v))]

    def register(self, row: PaneRow) -> Pane:
        pane = self.panes[row.id] = Pane(self.context, row.id)
        if row.owner:
            self.context.start(self._follow_owner(pane, *row.owner))
        return pane

    async def adopt_all(self) -> None:
        """What takes longer than the head start goes on in the background."""
        known, work = launches.tokens(self.db), []
        for row in panes.every(self.db):
            if (pane := self.register(row)).launch:
                work.append(self._adopt(pane, row))
            else:
                self.forget(pane)
                self.start_report["repaired"].append(f"Removed {row.name}, which had not got as far as starting.")
        folders = self.context.paths.launch("any").parent.glob("*")
        work += [self._take_in(folder) for folder in folders if folder.name not in known]
        if work:
            await asyncio.wait(map(self.context.start, work), timeout=HEAD_START)

    async def _adopt(self, pane: Pane, row: PaneRow) -> None:
        ran = pane.phase != "exited"
        await pane.catch_up()
        if ran:
            self.start_report["lost" if pane.phase == "exited" and not row.stopped else "adopted"].append(row.name)
        if ran and row.stopped:
            self.start_report["repaired"].append(f"Went on stopping {row.name}.")

    async def _take_in(self, folder: Path) -> None:
        if row := await strays.take_in(self.context, folder):
            self.start_report["repaired"].append(f"Took in {row.name}, which ran but was not in the database.")
            await self.register(row).catch_up()
        else:
            shutil.rmtree(folder, ignore_errors=True)

    async def restore(self, caller: Caller) -> list[shapes.Restored]:
        async def bring_back(pane: Pane) -> shapes.Restored:
            name = pane.row.name
            try:
                await pane.resume(caller)
            except RoostError as error:
                return shapes.Restored(pane=name, error=str(error))
            return shapes.Restored(pane=name, error=None)

        await asyncio.gather(*(pane.catch_up() for pane in self.panes.values()), return_exceptions=True)
        gone = [pane for pane in self.panes.values() if not pane.row.stopped and pane.launch and pane.launch.cut_off]
        return [await bring_back(pane) for pane in gone]

    async def remove(self, pane: Pane) -> shapes.Pane:
        async def forget() -> None:
            if pane.phase == "exited":  # or it was resumed in between
                self.forget(pane)

        while pane.removed_as is None:
            await pane.stop()
            with suppress(NotFound):
                await pane.do(forget)
        await upkeep.give_back_space(self.db)
        return pane.removed_as

    def forget(self, pane: Pane) -> None:
        launch, last, checkouts = pane.launch, pane.view(), [each.checkout for each in pane.work.changesets]
        with self.db.transaction():
            self.db.emit("pane.removed", pane.id)
            self.context.features.removed(pane.row)
            self.db.delete(pane.row)
            self.context.checkouts.forget_author(pane.id)
        for checkout in checkouts:
            checkout.authors.pop(pane.work, None)
        self.panes.pop(pane.id).retire(last)
        if launch:
            shutil.rmtree(self.context.paths.launch(launch.token), ignore_errors=True)

    async def _follow_owner(self, pane: Pane, pid: int, started_at: float) -> None:
        with suppress(psutil.Error):
            owner = psutil.Process(pid)
            while pane.id in self.panes and abs(owner.create_time() - started_at) < 2 and processes.is_alive(owner):
                await asyncio.sleep(OWNER_POLL)
        with suppress(NotFound):
            await self.remove(pane)
