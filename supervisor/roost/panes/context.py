"""What all panes share."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from roost import config
from roost.checkouts.landing.queue import Landings
from roost.checkouts.registry import Checkouts
from roost.checkouts.services import Services
from roost.gateway.client import GatewayClient
from roost.panes.features import Features
from roost.panes.presence import Presence
from roost.panes.starting.fork_server import ForkServer
from roost.records.database import Database
from roost.stores import open_store
from roost.stores.reader import Reader
from roost.stores.watch import Watcher
from roost.system.paths import Paths
from roost.vendor import Vendor

T = TypeVar("T")
Args = TypeVarTuple("Args")
log = logging.getLogger("roost")


class Context:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.db = Database(paths.database)
        self.features = Features()
        self.fork_server = ForkServer()
        self.gateway = GatewayClient(paths.state)
        self.watcher = Watcher()
        self.presences: dict[int, Presence] = {}  # by pane
        self.checkouts = Checkouts(Services(self.db, paths, self.start))
        self.landings = Landings(self.checkouts)
        self.as_user: set[int] = set()  # the pids of the daemon's children that act for the user
        self.readers: dict[tuple[str, str], Reader] = {}  # by vendor and location
        self._reading = ThreadPoolExecutor(3)  # its own, so that no read waits for a slow git or probe
        self._tasks: set[asyncio.Task[Any]] = set()

    def config(self) -> config.Config:
        """Read anew each time, so that an edit needs no restart."""
        return config.load(self.paths.config)

    def reader(self, vendor: Vendor, location: str | None) -> Reader | None:
        if vendor.store is None or location is None:
            return None
        if (vendor.name, location) not in self.readers:
            self.readers[vendor.name, location] = open_store(vendor.store, Path(location))
        return self.readers[vendor.name, location]

    async def off_loop(self, read: Callable[[*Args], T], *args: *Args) -> T:
        """Read a store, or other processes, in a thread."""
        return await asyncio.get_running_loop().run_in_executor(self._reading, read, *args)

    def wake(self, panes: Iterable[int]) -> None:
        for pane in filter(None, map(self.presences.get, panes)):
            pane.woken.set()

    def start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run `work` in the background, for as long as it or the daemon lasts."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("A background task failed", exc_info=task.exception())
