"""The daemon's end of a launch's hook: whether it has loaded, what it has noted, and giving it an answer."""

import asyncio
import json
import os
import re
import time
from pathlib import Path

from roost.errors import Conflict
from roost.host.messages import Terminal
from roost.panes.bell import Bell
from roost.panes.pane_state import PaneState
from roost.panes.questions import notes
from roost.panes.questions.asks import TAKES, Question
from roost.panes.questions.notes import Note
from roost.panes.snapshot import elapsed
from roost.policy import post
from roost.records import audit
from roost.vendor import Given, Hook

LOAD_LAG = 3  # seconds by which a hook may load after it is due
POLL = 0.01


class Hookup:
    def __init__(self, pane: PaneState, hook: Hook, folder: Path) -> None:
        self.pane, self.hook, self.folder = pane, hook, folder
        self.loaded = False
        self._due: float | None = None  # when it should have loaded
        self._notes: dict[str, Note] = {}
        self._dialogs: dict[str, float] = {}  # for each note that has had a dialog, when that opened
        self._unread = self._unrecorded = True
        self._bell = Bell(folder, self._hear)

    def close(self) -> None:
        self._bell.close()

    def _hear(self) -> None:
        self._unread = self._unrecorded = True
        self.pane.woken.set()

    async def read(self) -> None:
        if self._unread or not self._bell.works:
            self._unread = False
            self.loaded = self.loaded or (self.folder / "asks" / "loaded").exists()
            known = dict(self._notes)
            self._notes = await self.pane.context.off_loop(notes.read, f"{self.folder}/asks", self.hook, known)

    def record_decisions(self) -> None:
        if self._unrecorded:
            audit.collect(self.pane.db, self.pane.context.paths.state)
            self._unrecorded = False

    def loads_in(self, terminal: Terminal, in_turn: bool, now: float) -> float | None:
        """Seconds for which it may yet load; None until it is due."""
        if self._due is None and (in_turn if self.hook.starts_late else "idle" in terminal.matches):
            self._due = now
        return 0 if self.loaded else self._due and max(0, LOAD_LAG - elapsed(now, self._due))

    def note_distrust(self, dialog: str) -> bool:
        """Whether a dialog says that the CLI does not trust the hook, which is then no longer expected to load."""
        if distrusted := bool(not self.loaded and self.hook.distrust and re.search(self.hook.distrust, dialog)):
            self._due = time.time() - LOAD_LAG
        return distrusted

    def note_of(self, dialog: Question | None, terminal: Terminal, in_turn: bool, now: float) -> Note | None:
        """The note that is being asked now. Only a plugin knows when a person has answered, or no dialog opened."""
        if self.hook.answers == "plugin":
            return next(filter(self.waits, self._notes.values()), None)
        if dialog:
            spent = [ask_id for ask_id, since in self._dialogs.items() if since != dialog.since]
            if found := notes.behind(dialog, self._notes.values(), spent, self.waits):
                self._dialogs[found.shape["id"]] = dialog.since
            return found
        if terminal.status is None or terminal.status["state"] != "blocked":
            resting = not in_turn and "idle" in terminal.matches
            for ask_id, note in list(self._notes.items()):
                if ask_id in self._dialogs or (resting and elapsed(now, note.at) > notes.FRESH):
                    self.withdraw(note)
        return None

    def waits(self, note: Note) -> bool:
        """Whether the hook is there to pass an answer on."""
        return post.ring(f"{note.stem}.wait", b"")

    async def reply(self, note: Note, given: Given) -> None:
        """Returns once the CLI has the answer."""
        assert self.hook.reply
        post.put(f"{note.stem}.reply", json.dumps(self.hook.reply(note.call.arguments, given)))
        post.ring(f"{note.stem}.wait")
        deadline = time.monotonic() + TAKES
        while self.waits(note) and time.monotonic() < deadline:
            await asyncio.sleep(POLL)
        if not os.path.exists(f"{note.stem}.taken"):
            post.discard(f"{note.stem}.reply")
            raise Conflict(f"{self.pane.row.name} did not take the answer.", "Another may have come first.")

    def withdraw(self, note: Note) -> None:
        post.discard(f"{note.stem}.ask", f"{note.stem}.taken")
        post.ring(f"{note.stem}.wait")
        self._notes.pop(note.shape["id"], None)
        self._dialogs.pop(note.shape["id"], None)
