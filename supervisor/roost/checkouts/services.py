"""What all checkouts share."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import Any

from roost import config
from roost.records.database import Database
from roost.system.paths import Paths

Start = Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]]  # runs work in the background


class Services:
    def __init__(self, db: Database, paths: Paths, start: Start) -> None:
        self.db, self.paths, self.start = db, paths, start
        # By repository. git's own commands race when two add or remove worktrees at once.
        self.changing_worktrees = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self._check_slots: dict[int, asyncio.Semaphore] = {}

    def settings(self) -> config.Work:
        """Read anew each time, so that an edit needs no restart."""
        return config.load(self.paths.config).work

    def check_slot(self) -> asyncio.Semaphore:
        most = max(1, self.settings().checks)
        return self._check_slots.setdefault(most, asyncio.Semaphore(most))
