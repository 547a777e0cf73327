"""The task that owns a checkout. Whatever reads all its files, or changes any, is sent to it and done in turn."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, Protocol, TypeVar

from roost.checkouts import queries
from roost.checkouts.location import Location, locate
from roost.checkouts.rows import Landing
from roost.checkouts.services import Services
from roost.checkouts.snapshots import Snapshots
from roost.errors import Conflict, Invalid, RoostError

T = TypeVar("T")


class Author(Protocol):
    """Whoever takes turns in a checkout."""

    @property
    def id(self) -> int: ...

    @property
    def name(self) -> str: ...

    @property
    def in_turn(self) -> bool: ...

    @property
    def variables(self) -> Mapping[str, str]:
        """What it adds to the environment of the programs that run on its work."""

    def wake(self) -> None:
        """What it waited for may be over."""


class Checkout:
    def __init__(self, services: Services, root: str) -> None:
        self.services, self.db, self.root = services, services.db, root
        self.authors: dict[Author, int] = {}  # those who are here, each with its changeset
        self.snapshots = Snapshots()
        self._inbox: deque[tuple[Callable[[], Awaitable[Any]], asyncio.Future[Any]]] = deque()
        self._task: asyncio.Task[None] | None = None
        self._borrower: asyncio.Task[Any] | None = None

    @property
    def location(self) -> Location:
        if not os.path.isdir(self.root):
            raise Invalid(f"The folder {self.root} no longer exists.")
        if (found := locate(self.root)) and str(found.root) == self.root:
            return found
        raise Invalid(f"The folder {self.root} is no longer a git checkout.")

    @property
    def landing(self) -> Landing | None:
        """The one that is under way from here."""
        return next((each for each in queries.open_landings(self.db) if self.root in each.worktrees.values()), None)

    @property
    def is_unused(self) -> bool:
        return not (self.authors or self._task)

    async def do(self, work: Callable[[], Awaitable[T]]) -> T:
        """Have the checkout's task do `work`. Once begun, it is finished even if whoever asked has gone."""
        if asyncio.current_task() in (self._task, self._borrower):
            return await work()
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._inbox.append((work, done))
        self._task = self._task or self.services.start(self._own())
        return await done

    @asynccontextmanager
    async def lent(self) -> AsyncIterator[None]:
        """The checkout's task waits, and for that long the calling task takes its place."""
        free, returned = asyncio.Event(), asyncio.Event()
        if asyncio.current_task() in (self._task, self._borrower):
            yield
            return

        async def stand_by() -> None:
            free.set()
            await returned.wait()

        self.services.start(self.do(stand_by))
        try:
            await free.wait()
            self._borrower = asyncio.current_task()
            yield
        finally:
            if self._borrower is asyncio.current_task():
                self._borrower = None
            returned.set()

    def check_nobody_works(self) -> None:
        for author in self.authors:
            if author.in_turn:
                raise Conflict(f"{author.name} is in the middle of a turn.", "Wait for it, or interrupt it.")

    def check_not_landing(self) -> None:
        if landing := self.landing:
            raise Conflict(
                f"{landing.name} is being landed.", f"Wait for that, or `roost land {landing.name} --cancel`."
            )

    def unfinished(self, what: str) -> Conflict:
        return Conflict(f"A {what} is under way in {self.root}.", "Finish it, or abort it.")

    async def _own(self) -> None:
        while self._inbox:
            work, done = self._inbox.popleft()
            if done.cancelled():
                continue
            try:
                result = await work()
            except Exception as error:
                if not done.cancelled():
                    done.set_exception(explained(error))
            else:
                if not done.cancelled():
                    done.set_result(result)
        self._task = None


def explained(error: Exception) -> Exception:
    """A full disk or a folder without permission is the user's to mend, and no fault in roost."""
    if isinstance(error, OSError):
        where = f" at {os.fsdecode(error.filename)}" if error.filename else ""
        return RoostError(f"{error.strerror or error}{where}.", "Mend that, and try again.")
    return error
