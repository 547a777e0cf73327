"""Knowing when a store has changed. watchdog makes that quick, and a poll makes it certain.

Both are needed: a file event comes before SQLite's row is readable, and FSEvents misses writes to files held open.
"""

import asyncio
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from watchdog.events import FileCreatedEvent, FileModifiedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from roost.stores.reader import Batch, Bookmark, Reader, StoreProblem

AFTER_EVENT = (0.005, 0.025)  # seconds after a file event at which to look
HOT_POLL = 0.1  # while something is expected
COLD_POLL = 10.0  # otherwise; a turn's start also shows on the screen


@dataclass(eq=False)
class Interest:
    reader: Reader
    wake: Callable[[], None]
    session: str | None = None
    hot: bool = False
    stored: bool = False  # until it is, each look is a search of the whole store
    folder: Path | None = None
    stamp: Hashable = None
    cursor: Bookmark | None = None  # how far it has read, while only its own session's records matter to it
    unread: Batch | None = None  # what lay beyond that at the last look
    sifting: bool = False

    def has_changed(self) -> bool:
        try:
            stamp = self.reader.stamp(self.session)
        except StoreProblem as problem:
            stamp = problem.message
        before, self.stamp = self.stamp, stamp
        return stamp != before

    def has_news(self) -> bool:
        """Runs in a thread. A record that is still open is read each time, and is news only if it has changed."""
        self.sifting, session, cursor = False, self.session, self.cursor
        if session is None or cursor is None:
            return True
        try:
            before, self.unread = self.unread, self.reader.read(session, cursor)
        except Exception:  # the pane will meet it too, and says what it is
            return True
        return self.unread != before and bool(self.unread.events or self.unread.cursor != cursor)


class Watcher(FileSystemEventHandler):
    def __init__(self) -> None:
        self.problem: str | None = None
        self._loop = asyncio.get_running_loop()
        self._interests: set[Interest] = set()
        self._watches: dict[Path, ObservedWatch | None] = {}
        self._heated = asyncio.Event()
        self._stirred = False
        self._sifter = ThreadPoolExecutor(1)
        self._observer = Observer()
        self._observer.start()

    def follow(self, interest: Interest, session: str | None, *, hot: bool, cursor: Bookmark | None = None) -> None:
        self._interests.add(interest)
        interest.session, interest.hot, interest.cursor = session, hot, cursor
        folder = interest.reader.folder(session)
        interest.stored = folder is not None
        if hot:
            self._heated.set()
            if folder and folder != interest.folder and folder.is_dir():
                self._move(interest, folder)

    def drop(self, interest: Interest) -> None:
        self._interests.discard(interest)
        self._move(interest, None)

    async def poll(self) -> None:
        swept = time.monotonic()
        while True:
            if any(interest.hot for interest in self._interests):
                await asyncio.sleep(HOT_POLL)
            else:
                self._heated.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._heated.wait(), COLD_POLL)
            if cold_too := time.monotonic() - swept >= COLD_POLL:
                swept = time.monotonic()
            self._check(cold_too)

    def on_any_event(self, event: FileSystemEvent) -> None:
        """Runs in watchdog's thread."""
        if not self._stirred:
            self._stirred = True
            self._loop.call_soon_threadsafe(self._stir)

    def _stir(self) -> None:
        self._loop.call_later(AFTER_EVENT[0], setattr, self, "_stirred", False)
        for delay in AFTER_EVENT:
            self._loop.call_later(delay, self._check)

    def _check(self, cold_too: bool = False) -> None:
        due = (each for each in self._interests if each.hot or (cold_too and each.stored))
        changed, doubtful = [each for each in due if each.has_changed()], []
        for interest in changed:
            if len(changed) == 1 or interest.cursor is None or not interest.reader.shares_stamp:
                interest.wake()
            elif not interest.sifting:
                interest.sifting = True
                doubtful.append(interest)
        if doubtful:
            self._sifter.submit(self._sift, doubtful)

    def _sift(self, doubtful: list[Interest]) -> None:
        """Of all the panes that share a database, wake those whose session was written to. A step costs ten reads."""
        for interest in doubtful:
            if interest.has_news():
                self._loop.call_soon_threadsafe(interest.wake)

    def _move(self, interest: Interest, folder: Path | None) -> None:
        old, interest.folder = interest.folder, folder
        if old and all(other.folder != old for other in self._interests) and (watch := self._watches.pop(old, None)):
            self._observer.unschedule(watch)
        if folder and folder not in self._watches:
            try:
                kinds: list[type[FileSystemEvent]] = [FileModifiedEvent, FileCreatedEvent]
                self._watches[folder] = self._observer.schedule(self, str(folder), event_filter=kinds)
            except OSError as error:
                self._watches[folder] = None
                self.problem = f"Cannot watch {folder} ({error.strerror}); it is polled instead."
